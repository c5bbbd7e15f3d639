"""Reads the merged pull requests of a repository and their comments, with as few requests as each forge allows."""

from __future__ import annotations

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any, ClassVar

from ..http import HttpError, json_of
from ..lazy import httpx
from .base import Comment
from .gitea import Gitea
from .github import SECONDARY_LIMIT_WAIT, GitHub, read_comment
from .gitlab import GitLab
from .rest import RestForge, trailing_id

_GITHUB_PULLS = """query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(states: MERGED, orderBy: {field: UPDATED_AT, direction: DESC}, first: 100, after: $after) {
      nodes { id number mergedAt updatedAt headRefOid } pageInfo { hasNextPage endCursor } } } }"""
_GITHUB_COMMENTS = """query($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequest { number
  comments(first: 100) { nodes { url body author { __typename login } } pageInfo { hasNextPage } } } } }"""
_GITLAB_NOTES = """query($project: ID!, $iids: [String!]) { project(fullPath: $project) {
  mergeRequests(iids: $iids, first: 20) { nodes { iid
    notes(first: 100) { nodes { id body system author { username } } pageInfo { hasNextPage } } } } } }"""

# The comments by the number of their pull request. It has None where they do not fit on one page.
_FirstPages = dict[int, list[Comment] | None]


@dataclass(frozen=True)
class MergedPull:
    number: int
    merged_at: datetime
    head: str
    node_id: str = ""  # by which GitHub's GraphQL knows it


class MergedPulls(RestForge):
    """A forge as `pr-standards stats` reads it. Every method raises HttpError."""

    batch_size: ClassVar[int]  # the most pull requests for one call of `comments_on`

    @abstractmethod
    async def merged_since(self, start: datetime) -> list[MergedPull]:
        """Return the pull requests that were merged at or after `start`. Some older ones may be among them."""

    @abstractmethod
    async def comments_on(self, pulls: Sequence[MergedPull]) -> dict[int, list[Comment]]:
        """Return the comments of these pull requests by their number, oldest first."""

    def is_by_a_job(self, comment: Comment) -> bool:
        """Tell whether a comment is from the account that the forge gives to every job, and to no person."""
        return False


class GitHubPulls(MergedPulls, GitHub):
    batch_size = 25
    permissions: ClassVar[dict[str, str]] = dict.fromkeys(GitHub.permissions, "`pull-requests: read`")

    async def merged_since(self, start: datetime) -> list[MergedPull]:
        def read_page(data: Any) -> tuple[list[MergedPull], str | None]:
            if not (data and data["repository"]):  # GraphQL refuses with the status 200 and a null.
                raise HttpError(f"{self.name} shows no such repository: check the name, and that the token can read it")
            page = data["repository"]["pullRequests"]
            recent = [node for node in page["nodes"] if parse_time(node["updatedAt"]) >= start]
            pulls = [
                MergedPull(int(node["number"]), parse_time(node["mergedAt"]), node["headRefOid"], node["id"])
                for node in recent
            ]
            if page["pageInfo"]["hasNextPage"] and len(recent) == len(page["nodes"]):
                return pulls, page["pageInfo"]["endCursor"]
            return pulls, None

        owner, _, name = self.ci.repository.partition("/")
        return await self._graphql_pages(_GITHUB_PULLS, read_page, owner=owner, name=name)

    async def comments_on(self, pulls: Sequence[MergedPull]) -> dict[int, list[Comment]]:
        first_pages = await self._graphql(_GITHUB_COMMENTS, _read_github_pages, ids=[pull.node_id for pull in pulls])
        comments = {}
        for number, page in first_pages.items():
            if page is None:
                comments[number] = await self._list(self._url(f"issues/{number}/comments"), "comment", read_comment)
            else:
                comments[number] = page
        return comments

    def is_by_a_job(self, comment: Comment) -> bool:
        return comment.author == "github-actions[bot]"

    async def _send(self, method: str, url: str, permission: str, **options: Any) -> httpx.Response:
        """Send a request. GraphQL reports its rate limit with the status 200, so that is made an error here."""
        response = await super()._send(method, url, permission, **options)
        if method == "POST" and self._is_rate_limited(json_of(response)):
            as_in_rest = httpx.Response(429, headers=response.headers, request=response.request)
            wait = self._rate_limit_wait(as_in_rest) or SECONDARY_LIMIT_WAIT
            raise HttpError(f"{self.name}'s rate limit is reached", status=429, retryable=True, wait=wait)
        return response

    @staticmethod
    def _is_rate_limited(reply: Any) -> bool:
        match reply:
            case {"errors": [{"type": "RATE_LIMITED" | "RATE_LIMIT"}, *_]}:
                return True
        return False


class GitLabPulls(MergedPulls, GitLab):
    batch_size = 20
    permissions: ClassVar[dict[str, str]] = dict.fromkeys(
        GitLab.permissions, "the scope `read_api` and the Reporter role"
    )

    async def merged_since(self, start: datetime) -> list[MergedPull]:
        def read(request: Any) -> MergedPull:
            merged_at = request["merged_at"] or request["updated_at"]  # An imported one may lack the former.
            return MergedPull(int(request["iid"]), parse_time(merged_at), request["sha"] or "")

        url = f"{self._project}/merge_requests"
        return await self._list(url, "pull", read, state="merged", updated_after=start.isoformat())

    async def comments_on(self, pulls: Sequence[MergedPull]) -> dict[int, list[Comment]]:
        numbers = [str(pull.number) for pull in pulls]
        first_pages = await self._graphql(_GITLAB_NOTES, _read_gitlab_pages, project=self.ci.repository, iids=numbers)
        comments = {}
        for number, page in first_pages.items():
            if page is None:
                comments[number] = [note.comment for note in await self._notes(number)]
            else:
                comments[number] = page
        return comments


class GiteaPulls(MergedPulls, Gitea):
    batch_size = 4  # Gitea has no GraphQL, so these are that many requests at a time.
    permissions: ClassVar[dict[str, str]] = {
        "login": Gitea.permissions["login"],
        "pull": "the scope `read:repository`",
        "comment": "the scope `read:issue`",
    }

    async def merged_since(self, start: datetime) -> list[MergedPull]:
        def read_page(page: Any) -> tuple[list[MergedPull], bool]:
            recent = [pull for pull in page if parse_time(pull["updated_at"]) >= start]
            pulls = [
                MergedPull(int(pull["number"]), parse_time(pull["merged_at"]), pull["head"]["sha"])
                for pull in recent
                if pull["merged"]
            ]
            return pulls, bool(page) and len(recent) == len(page)

        pulls: list[MergedPull] = []
        for number in count(1):
            query = {"state": "closed", "sort": "recentupdate", **self._page(number)}
            found, may_have_more = await self._get(self._url("pulls"), "pull", read_page, **query)
            pulls += found
            if not may_have_more:
                break
        return pulls

    async def comments_on(self, pulls: Sequence[MergedPull]) -> dict[int, list[Comment]]:
        async def comments_of(pull: MergedPull) -> tuple[int, list[Comment]]:
            url = self._url(f"issues/{pull.number}/comments")
            return pull.number, await self._get(url, "comment", lambda comments: list(map(read_comment, comments)))

        return dict(await asyncio.gather(*map(comments_of, pulls)))

    def is_by_a_job(self, comment: Comment) -> bool:
        # The name alone is no proof: on Gitea, a person can take that of Forgejo's account.
        return comment.by_bot and comment.author in ("gitea-actions", "forgejo-actions")


READERS: dict[str, type[MergedPulls]] = {"github": GitHubPulls, "gitlab": GitLabPulls, "gitea": GiteaPulls}


def parse_time(text: str) -> datetime:
    """Read an ISO 8601 time as one in UTC. Raise ValueError if it is none."""
    time = datetime.fromisoformat(text)
    if time.tzinfo is None:
        return time.replace(tzinfo=UTC)
    return time.astimezone(UTC)


def _read_github_pages(data: Any) -> _FirstPages:
    def read(node: Any) -> Comment:
        author = node["author"] or {"__typename": "User", "login": "ghost"}
        login = author["login"]
        if author["__typename"] == "Bot":  # GraphQL leaves out what tells an app from a person of the same name.
            login = login.removesuffix("[bot]") + "[bot]"
        return Comment(trailing_id(node["url"]), login, node["body"] or "")

    pages: _FirstPages = {}
    for pull in data["nodes"]:
        page = pull["comments"]
        pages[int(pull["number"])] = _if_only_page(page, list(map(read, page["nodes"])))
    return pages


def _read_gitlab_pages(data: Any) -> _FirstPages:
    def read(node: Any) -> Comment:
        author = node["author"] or {"username": "ghost"}
        return Comment(trailing_id(node["id"]), author["username"], node["body"] or "")

    pages: _FirstPages = {}
    for request in data["project"]["mergeRequests"]["nodes"]:
        page = request["notes"]
        comments = sorted((read(node) for node in page["nodes"] if not node["system"]), key=lambda each: each.id)
        pages[int(request["iid"])] = _if_only_page(page, comments)
    return pages


def _if_only_page(page: Any, comments: list[Comment]) -> list[Comment] | None:
    if page["pageInfo"]["hasNextPage"]:
        return None
    return comments
