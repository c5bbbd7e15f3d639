"""What the rest of the program knows of a CI system and of a forge."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Protocol

from ..domain import PullRequest


@dataclass(frozen=True)
class CI:
    name: str
    pull: PullRequest | None = None  # on a comment event it has a number, but no commits
    forge: Literal["github", "gitlab", "gitea"] | None = None
    repository: str = ""  # owner/name
    api_url: str = ""
    file_url: str | None = None  # as in Report.file_url
    pull_ref: str = ""  # where the head can be fetched, such as refs/pull/7/head
    comment_id: int | None = None  # of the new comment that started this job
    history_advice: str = ""  # what to change in this system to get the whole history
    key_advice: str = ""  # why this job has no secrets (a fork, Dependabot), and the fix


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    url: str = ""
    edited: bool = False
    by_bot: bool = False
    changed_at: str = ""  # the forge's `updated_at`, in ISO 8601


class Forge(Protocol):
    """One pull request on one forge. Every method raises HttpError, which names a missing permission."""

    async def login(self) -> str:
        """The account that our comments appear under."""

    async def pull_request(self) -> PullRequest:
        """As it is now."""

    async def comments(self) -> list[Comment]:
        """All of the main thread, oldest first."""

    async def post(self, body: str) -> Comment:
        """Add a comment; a retry never adds it twice."""

    async def edit(self, comment: Comment, body: str) -> None: ...

    async def can_write(self, login: str) -> bool:
        """False also where the forge cannot tell."""

    async def react(self, comment: Comment) -> None: ...

    async def rerun_failed_jobs(self, head: str) -> bool:
        """Start the failed standards job of this commit again. False where the forge has no way to."""
