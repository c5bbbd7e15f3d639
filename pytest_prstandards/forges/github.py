"""GitHub, with Enterprise."""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote

import httpx

from ..domain import PullRequest
from ..http import HttpError, retry_after
from .base import CI, CONTEXT, Comment, LineComment, StatusState
from .rest import RestForge, host_of

SECONDARY_LIMIT_WAIT = 60
EDITS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pull: pullRequest(number: $number) { comments(first: 100, after: $after) {
    nodes { name: url edit: lastEditedAt } pageInfo { hasNextPage endCursor } } } } }"""


class _Job(NamedTuple):
    id: int
    failed: bool
    runner: str
    started: str  # All times are UTC in one format, so they compare as text.
    completed: str


class _Status(NamedTuple):
    posted: str
    id: int
    context: str
    description: str
    link: str


class GitHub(RestForge):
    name = "GitHub"
    hosts: ClassVar[tuple[str, ...]] = ("github.com",)
    pull_url = r"(?P<server>https?://[^/]+)/(?P<repository>[^/]+/[^/]+)/pull/(?P<number>\d+)"
    file_path = "/blob/{commit}/{path}"
    pull_ref = "refs/pull/{number}/head"
    suggestion_fence: str | None = "suggestion"
    permissions: ClassVar[dict[str, str]] = {
        "login": "`metadata: read`",
        "pull": "`pull-requests: write`",
        "comment": "`pull-requests: write`",
        "review": "`pull-requests: write`",
        "status": "`statuses: write`",
        "access": "`metadata: read`",
        "rerun": "`actions: write`",
    }
    _limited_since: float | None = None

    @staticmethod
    def api_url(server: str) -> str:
        return f"https://api.{host_of(server)}" if _is_hosted(server) else f"{server}/api/v3"

    @staticmethod
    def token_variables(ci: CI) -> tuple[str, ...]:
        """Outside Actions these follow `gh`: a token for github.com is not one for an Enterprise Server."""
        if ci.native or _is_hosted(ci.api_url):
            return ("GITHUB_TOKEN", "GH_TOKEN")
        return ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}", "Accept": "application/vnd.github+json"}

    def _url(self, path: str) -> str:
        return f"{self.ci.api_url}/repos/{self.ci.repository}/{path}"

    def _failure(self, response: httpx.Response, needs: str) -> HttpError:
        if (wait := self._rate_limit_wait(response)) is None:
            return super()._failure(response, needs)
        message = f"{self.name}'s rate limit is reached: run the job again in {max(1, round(wait / 60))} min"
        return HttpError(message, status=429, retryable=True, wait=wait)

    def _rate_limit_wait(self, response: httpx.Response) -> float | None:
        """None if this is no rate limit. GitHub reports one as 403 or as 429."""
        if response.status_code not in (403, 429):
            return None
        if (wait := retry_after(response.headers)) is not None:
            return wait
        if response.headers.get("x-ratelimit-remaining") == "0":
            with suppress(KeyError, ValueError):
                return max(0.0, int(response.headers["x-ratelimit-reset"]) - time.time()) + 1
        if response.status_code == 403 and "rate limit" not in response.text.lower():
            return None
        self._limited_since = self._limited_since or time.time()
        return SECONDARY_LIMIT_WAIT + round(time.time() - self._limited_since)  # The wait doubles each time.

    async def _ask_login(self) -> str:
        with self._unless(403):
            return await self._get(f"{self.ci.api_url}/user", "login", lambda user: str(user["login"]))
        return await self._app_login()

    async def _app_login(self) -> str:
        """An installation token, such as that of Actions, may not ask `/user`."""
        try:
            app = await self._graphql("{viewer{login}}", lambda data: str(data["viewer"]["login"]))
        except HttpError as error:
            if error.retryable or not self.ci.native:
                raise
            app = "github-actions"
        return app.removesuffix("[bot]") + "[bot]"

    async def pull_request(self) -> PullRequest:
        if self.ci.pull and not self.number:
            return self.ci.pull
        return await self._get(self._url(f"pulls/{self.number}"), "pull", read_pull)

    async def _list_comments(self) -> list[Comment]:
        comments = await self._list(self._url(f"issues/{self.number}/comments"), "comment", read_comment)
        owner, _, name = self.ci.repository.partition("/")
        return await self._confirm_edits(comments, EDITS, owner=owner, name=name, number=self.number)

    async def _add_comment(self, body: str) -> Comment:
        response = await self._send("POST", self._url(f"issues/{self.number}/comments"), "comment", json={"body": body})
        return self._read(response, read_comment)

    async def edit(self, comment: Comment, body: str) -> None:
        await self._request("PATCH", self._url(f"issues/comments/{comment.id}"), "comment", json={"body": body})

    async def react(self, comment: Comment) -> None:
        url = self._url(f"issues/comments/{comment.id}/reactions")
        await self._request("POST", url, "comment", json={"content": "eyes"})

    async def line_comments(self) -> list[Comment]:
        return await self._list(self._url(f"pulls/{self.number}/comments"), "review", read_comment)

    async def changed_paths(self) -> list[str]:
        return await self._list(self._url(f"pulls/{self.number}/files"), "pull", lambda file: str(file["filename"]))

    async def review(self, head: str, summary: str, comments: Sequence[LineComment]) -> int:
        if await self._submit(head, summary, comments, refusal=422):
            return len(comments)

        def alone(only: Sequence[LineComment]) -> object:
            return {"commit_id": head, **self._place(only[0])}

        # One line outside the forge's diff rejects the whole review, and the answer does not say which.
        url = self._url(f"pulls/{self.number}/comments")
        return sum([await self._comment_on_lines(url, [comment], alone, 422) for comment in comments])

    async def _submit(self, head: str, summary: str, comments: Sequence[LineComment], refusal: int) -> bool:
        def review(these: Sequence[LineComment]) -> object:
            return {"commit_id": head, "event": "COMMENT", "body": summary, "comments": list(map(self._place, these))}

        return await self._comment_on_lines(self._url(f"pulls/{self.number}/reviews"), comments, review, refusal)

    def _place(self, comment: LineComment) -> dict[str, object]:
        side = "RIGHT" if comment.side == "new" else "LEFT"
        return {"path": comment.path, "body": comment.body, "line": comment.line, "side": side}

    async def set_status(self, head: str, context: str, state: StatusState, description: str) -> None:
        status = {"state": state, "context": context, "description": description, "target_url": self._job_link()}
        await self._request("POST", self._url(f"statuses/{head}"), "status", json=status)

    def _job_link(self) -> str | None:
        """A job cannot learn its own id, so the link names its runner, which `rerun_failed_jobs` looks for."""
        runner = os.environ.get("RUNNER_NAME") if self.ci.native else None
        return f"{self.ci.job_url}#runner={quote(runner)}" if self.ci.job_url and runner else self.ci.job_url or None

    async def can_write(self, login: str) -> bool:
        with self._unless(404):
            url = self._url(f"collaborators/{quote(login, safe='')}/permission")
            return await self._get(url, "access", lambda reply: reply["permission"] in ("owner", "admin", "write"))
        return False

    async def rerun_failed_jobs(self, head: str, context: str) -> bool:
        # Only a comment's job reruns, and only a pull request's job is rerun, so there can be no loop.
        if self.ci.comment_id is None:
            return False
        with self._unless(404):  # The run is gone, or the server has no Actions. A missing permission is a 403.
            runs, statuses = await asyncio.gather(self._failed_runs(head), self._statuses(head))
            ours = [status for status in statuses if status.context == context]
            jobs = await asyncio.gather(*(self._failed_gate_jobs(run, ours) for run in runs))
            for found in filter(None, jobs):  # GitHub takes one rerun at a time in a run.
                await self._send("POST", self._url(f"actions/jobs/{found[0]}/rerun"), "rerun", json={})
            return any(jobs)
        return False

    async def gates(self, head: str) -> dict[str, str]:
        with self._unless(403, 404):
            statuses = sorted(await self._statuses(head), key=lambda status: (status.id, status.posted))
            return {each.context: each.description for each in statuses if each.context.partition("/")[0] == CONTEXT}
        return {}

    async def _failed_runs(self, head: str) -> list[int]:
        def read(run: Any) -> int | None:
            failed = run["event"] in ("pull_request", "pull_request_target") and run["conclusion"] == "failure"
            return int(run["id"]) if failed else None

        runs = await self._list(self._url("actions/runs"), "rerun", read, "workflow_runs", head_sha=head)
        return [run for run in runs if run]

    async def _statuses(self, head: str) -> list[_Status]:
        return await self._list(self._url(f"commits/{head}/statuses"), "status", _read_status)

    async def _failed_gate_jobs(self, run: int, statuses: list[_Status]) -> list[int]:
        """The gate's job is the one that was on the status's runner when the status was posted."""
        link = re.compile(rf"/actions/runs/{run}(?:#runner=(.*))?$")
        posts = [(match[1], status.posted) for status in statuses if (match := link.search(status.link))]
        jobs = await self._list(self._url(f"actions/runs/{run}/jobs"), "rerun", _read_job, "jobs") if posts else []
        for runner, posted in posts:
            there = [job for job in jobs if runner in (None, job.runner) and job.started <= posted <= job.completed]
            if len(there) == 1:
                return [job.id for job in there if job.failed]
        return []


def read_pull(pull: Any) -> PullRequest:
    """From the API or from an event."""
    base, head = pull.get("base") or {}, pull.get("head") or {}
    base_repository, head_repository = ((end.get("repo") or {}).get("full_name") for end in (base, head))
    return PullRequest(
        number=int(pull["number"]),
        title=pull.get("title") or "",
        description=pull.get("body") or "",
        author=(pull.get("user") or {}).get("login") or "",
        url=pull.get("html_url") or "",
        labels=tuple(label["name"] for label in pull.get("labels") or ()),
        base_branch=base.get("ref") or "",
        head_branch=head.get("ref") or "",
        base_sha=base.get("sha") or "",
        head_sha=head.get("sha") or "",
        from_fork=base_repository is not None and head_repository != base_repository,  # A deleted fork is null.
    )


def read_comment(comment: Any) -> Comment:
    user = comment["user"] or {"login": "ghost"}
    return Comment(
        id=int(comment["id"]),
        author=user["login"],
        body=comment.get("body") or "",
        url=comment.get("html_url") or "",
        edited=comment.get("updated_at") != comment.get("created_at"),
        by_bot=user.get("type") == "Bot" or user.get("id") == -2,  # The latter is Gitea's user for Actions.
    )


def _read_status(status: Any) -> _Status:
    texts = status["context"], status["description"] or "", status["target_url"] or ""
    return _Status(status["created_at"], int(status["id"]), *texts)


def _read_job(job: Any) -> _Job:
    runner = quote(job.get("runner_name") or "")
    return _Job(int(job["id"]), job["conclusion"] == "failure", runner, job["started_at"], job["completed_at"] or "")


def _is_hosted(url: str) -> bool:
    return f".{host_of(url)}".endswith((".github.com", ".ghe.com"))
