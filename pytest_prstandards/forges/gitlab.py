"""GitLab."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote

from ..domain import PullRequest, Side
from ..http import Http, HttpError
from .base import CI, Comment, CommitStatus, LineComment, StatusState, Thread, TokenRights
from .rest import RestForge

DEVELOPER = 30
_STATES = {"pending": "pending", "success": "success", "failure": "failed", "error": "failed"}
_BOT = re.compile(r"(project|group)_\d+_bot|service_account_")
_EDITS = """query($project: ID!, $iid: String!, $after: String) {
  repository: project(fullPath: $project) { pull: mergeRequest(iid: $iid) { entries: notes(after: $after) {
    nodes { name: id edit: lastEditedBy { id } } pageInfo { hasNextPage endCursor } } } } }"""


class _Note(NamedTuple):
    comment: Comment
    author_id: int
    on_line: bool
    hidden: bool  # an event, or a note that not every reader of our reply may see


class GitLab(RestForge):
    name = "GitLab"
    hosts = ("gitlab.com",)
    pull_url = r"(?P<server>https?://[^/]+)/(?P<repository>.+?)(?:/-)?/merge_requests/(?P<number>\d+)"
    file_path = "/-/blob/{commit}/{path}?plain=1"
    pull_ref = "refs/merge-requests/{number}/head"
    suggestion_fence = "suggestion:-0+{lines_below}"
    threads_follow_lines = True
    permissions: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("login", "pull", "comment", "review", "access"), "the scope `api` and the Reporter role"),
        **dict.fromkeys(("status", "resolve"), "the scope `api` and the Developer role"),
    }

    def __init__(self, ci: CI, http: Http, token: str) -> None:
        super().__init__(ci, http, token)
        self._project = f"{ci.api_url}/projects/{quote(ci.repository, safe='')}"
        self._merge_request = f"{self._project}/merge_requests/{self.number}"
        self._user_ids: dict[str, int] = {}

    @staticmethod
    def api_url(server: str) -> str:
        return f"{server}/api/v4"

    @staticmethod
    def token_variables(ci: CI) -> tuple[str, ...]:
        return ("GITLAB_TOKEN",)

    def _headers(self) -> dict[str, str]:
        return {"PRIVATE-TOKEN": self._token}

    async def _ask_login(self) -> str:
        return await self._get(f"{self.ci.api_url}/user", "login", lambda user: str(user["username"]))

    async def token_rights(self) -> TokenRights:
        missing, unchecked = [], []
        try:
            url = f"{self.ci.api_url}/personal_access_tokens/self"
            if "api" not in await self._get(url, "login", lambda token: list(token["scopes"])):
                missing.append("the scope `api`")
        except HttpError as error:
            if error.retryable:
                raise
            unchecked.append("the scope `api`")  # An OAuth token cannot ask for its own scopes here.
        user_id = await self._get(f"{self.ci.api_url}/user", "login", lambda user: int(user["id"]))
        if not await self._is_developer(user_id):
            missing.append(f"the Developer role on {self.ci.repository}")
        return TokenRights(await self.login(), tuple(missing), tuple(unchecked))

    async def pull_request(self) -> PullRequest:
        return await self._get(self._merge_request, "pull", _read_merge_request)

    async def open_target(self, number: int, head: str) -> str | None:
        def read(request: Any) -> str | None:
            is_open_on_head = request["state"] == "opened" and request["sha"] == head
            if is_open_on_head:
                return str(request["target_branch"])
            return None

        with self._ignoring(404):
            return await self._get(f"{self._project}/merge_requests/{number}", "pull", read)
        return None

    async def _list_comments(self) -> list[Comment]:
        comments = [note.comment for note in await self._notes(self.number) if not note.on_line]
        return await self._confirm_edits(comments, _EDITS, project=self.ci.repository, iid=str(self.number))

    async def threads(self) -> list[Thread]:
        """Return the threads. GitLab moves a position to each new head, and leaves an outdated one where it was."""
        listed = await self._list(f"{self._merge_request}/discussions", "review", self._read_discussion)
        if not any(listed):
            return []
        head = (await self.pull_request()).head_sha
        threads = []
        for thread, position_head in filter(None, listed):
            threads.append(thread if position_head == head else replace(thread, line=None))
        return threads

    def _read_discussion(self, discussion: Any) -> tuple[Thread, str] | None:
        """Return a thread and the head commit that its line is counted in, or None for a discussion on no line."""
        first, *later = discussion["notes"]
        if not (position := first.get("position")):
            return None
        side: Side = "new" if position.get("new_line") else "old"
        comment, line = self._read_note(first).comment, position.get(f"{side}_line")
        thread = Thread(comment, position["new_path"], side, line, bool(first.get("resolved")), str(discussion["id"]))
        has_replies = not all(note.get("system") for note in later)
        return replace(thread, has_replies=has_replies), position["head_sha"]

    async def edit_thread(self, thread: Thread, body: str) -> None:
        with self._ignoring(404):
            await self.edit(thread.comment, body)

    async def delete_thread(self, thread: Thread) -> None:
        await self.delete(thread.comment)

    async def resolve(self, thread: Thread) -> None:
        url = f"{self._merge_request}/discussions/{quote(thread.id, safe='')}"
        await self._request("PUT", url, "resolve", json={"resolved": True})

    async def _notes(self, number: int | None) -> list[_Note]:
        url = f"{self._project}/merge_requests/{number}/notes"
        notes = await self._list(url, "comment", self._read_note, sort="asc", order_by="created_at")
        self._user_ids.update((note.comment.author, note.author_id) for note in notes)
        return [note for note in notes if not note.hidden]

    def _read_note(self, note: Any) -> _Note:
        author = note["author"]
        page = (self.ci.pull or PullRequest()).url
        comment = Comment(
            id=int(note["id"]),
            author=author["username"],
            body=note["body"] or "",
            url=page and f"{page}#note_{note['id']}",
            edited=note.get("updated_at") != note.get("created_at"),
            by_bot=bool(author.get("bot") or _BOT.match(author["username"])),
        )
        hidden = bool(note.get("system") or note.get("internal"))
        return _Note(comment, int(author["id"]), note.get("type") == "DiffNote", hidden)

    async def _add_comment(self, body: str) -> Comment:
        response = await self._send("POST", f"{self._merge_request}/notes", "comment", json={"body": body})
        return self._read(response, self._read_note).comment

    async def edit(self, comment: Comment, body: str) -> None:
        await self._request("PUT", f"{self._merge_request}/notes/{comment.id}", "comment", json={"body": body})

    async def delete(self, comment: Comment) -> None:
        with self._ignoring(404):
            await self._request("DELETE", f"{self._merge_request}/notes/{comment.id}", "comment")

    async def react(self, comment: Comment) -> None:
        with self._ignoring(404):  # This is how a repeat is answered.
            url = f"{self._merge_request}/notes/{comment.id}/award_emoji"
            await self._request("POST", url, "comment", json={"name": "eyes"})

    async def changed_paths(self) -> list[str]:
        return await self._list(f"{self._merge_request}/diffs", "pull", lambda file: str(file["new_path"]))

    async def review(self, head: str, summary: str, comments: Sequence[LineComment]) -> int:
        commits = await self._get(self._merge_request, "pull", lambda request: dict(request["diff_refs"] or {}))
        if commits.get("head_sha") != head:  # GitLab has not made this push's diff yet.
            return 0
        few_at_a_time = asyncio.Semaphore(5)

        async def discuss(comment: LineComment) -> bool:
            paths = {"old_path": comment.old_path, "new_path": comment.path}
            position = {"position_type": "text", **commits, **paths, f"{comment.side}_line": comment.line}
            async with few_at_a_time:
                url, payload = f"{self._merge_request}/discussions", {"body": comment.body, "position": position}
                return await self._comment_on_lines(url, [comment], lambda _: payload, 400)

        return sum(await asyncio.gather(*map(discuss, comments)))

    async def set_status(self, head: str, context: str, state: StatusState, description: str, link: str) -> None:
        status = {"state": _STATES[state], "name": context, "description": description, "target_url": link}
        harmless = (400,) if state == "pending" else ()  # GitLab refuses to set a pending status to pending.
        with self._ignoring(*harmless):
            await self._request("POST", f"{self._project}/statuses/{head}", "status", json=status)

    async def statuses(self, head: str) -> list[CommitStatus]:
        def read(status: Any) -> tuple[int, CommitStatus]:
            passed = status["status"] == "success"
            return int(status["id"]), CommitStatus(status["name"], passed, status["target_url"] or "")

        url = f"{self._project}/repository/commits/{head}/statuses"
        by_id = dict(await self._list(url, "status", read, all="true"))
        return [by_id[id] for id in sorted(by_id)]

    async def can_write(self, login: str) -> bool:
        if login not in self._user_ids:
            await self._notes(self.number)
        return login in self._user_ids and await self._is_developer(self._user_ids[login])

    async def _is_developer(self, user_id: int) -> bool:
        with self._ignoring(404):
            url = f"{self._project}/members/all/{user_id}"
            return await self._get(url, "access", lambda member: bool(member["access_level"] >= DEVELOPER))
        return False

    async def rerun_failed_jobs(self, head: str, links: Collection[str]) -> bool:
        return False


def _read_merge_request(request: Any) -> PullRequest:
    return PullRequest(
        number=int(request["iid"]),
        title=request.get("title") or "",
        description=request.get("description") or "",
        author=(request.get("author") or {}).get("username") or "",
        url=request.get("web_url") or "",
        labels=tuple(request.get("labels") or ()),
        base_branch=request.get("target_branch") or "",
        head_branch=request.get("source_branch") or "",
        base_sha=(request.get("diff_refs") or {}).get("base_sha") or "",
        head_sha=request["sha"] or "",
        from_fork=request.get("source_project_id") != request.get("target_project_id"),
    )
