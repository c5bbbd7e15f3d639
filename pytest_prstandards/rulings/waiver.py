"""A waiver, and how far it reaches."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, date, datetime

from .. import globs
from ..domain import WHOLE_CHANGE, Override


def today() -> date:
    return datetime.now(UTC).date()


def reaches(paths: tuple[str, ...], path: str) -> bool:
    """Whether globs that count from the root cover `path`. Only `**` covers a title or a description."""
    if path == WHOLE_CHANGE:
        return paths in (("**",), (WHOLE_CHANGE,))
    return globs.matcher(tuple(map(globs.anchored, paths)))(path)


@dataclass(frozen=True)
class Waiver:
    standard: str  # an id, or a fragment's UUID
    paths: tuple[str, ...]
    reason: str
    approver: str
    pull_request: int | None = None  # where it was approved
    lasting: bool = False  # it holds in other pull requests too
    until: date | None = None  # its last day, in UTC
    url: str | None = None  # of its record

    @property
    def expired(self) -> bool:
        return self.until is not None and self.until < today()

    @property
    def lasts(self) -> str:
        if self.until:
            return f"until {self.until}" if self.lasting else f"this pull request, until {self.until}"
        return "always" if self.lasting else "this pull request"

    @property
    def override(self) -> Override:
        return Override(
            "waiver", self.standard, self.paths, self.reason, self.approver, self.pull_request, self.lasts, self.url
        )
