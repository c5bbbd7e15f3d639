"""Pairs standards with changed files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ..change import Exclusions, GitTree, as_added
from ..domain import (
    BUILT_IN,
    GROUNDING,
    WHOLE_CHANGE,
    Change,
    ChangedFile,
    Check,
    Library,
    PullRequest,
    Standard,
    Verdict,
)
from ..globs import matcher
from ..review.lookups import Lookups
from ..review.work import Subject
from ..text import one_line


def grounding_checks(library: Library) -> list[Check]:
    standard = BUILT_IN[GROUNDING]
    return [Check(standard, reading.name, settled=Verdict(error=reading.error)) for reading in library.readings]


def pair(standards: Sequence[Standard], change: Change, head: GitTree, exclusions: Exclusions) -> list[Check]:
    """File by file, which is the order in which verdicts arrive; then the checks of the whole change."""
    exclusions.prepare(path for file in change.files for path in (file.path, file.old_path) if path)
    views = _Views(head, exclusions)
    by_file = [standard for standard in standards if standard.scope == "file"]
    whole = [standard for standard in standards if standard.scope == "pull-request"]
    pairs = ((standard, file) for file in change.files for standard in by_file if views.applies(standard, file.path))
    return [
        *(_file_check(standard, views.of(standard, file)) for standard, file in pairs),
        *(check for standard in whole if (check := _whole_check(standard, change, views))),
    ]


def subject_of(
    change: Change, head: GitTree, pull: PullRequest | None, library: Library, exclusions: Exclusions
) -> Subject:
    """What a model may be shown: no excluded file, in the change or through a lookup."""
    shown = [file for file in change.files if file.hunks and not exclusions.reason(file.path)]
    return Subject(change, shown, pull, library, Lookups(head, change, exclusions.reason))


class _Views:
    """A changed file as one standard sees it."""

    def __init__(self, head: GitTree, exclusions: Exclusions) -> None:
        self._exclusions = exclusions
        self._matches = cache(lambda globs, path: matcher(globs)(path))
        self._may_be_excluded = cache(exclusions.reason)
        self._all_new = cache(lambda file: as_added(file, head))

    def applies(self, standard: Standard, path: str | None) -> bool:
        return path is not None and self._matches(standard.paths, path)

    def of(self, standard: Standard, file: ChangedFile) -> ChangedFile:
        if skip := self._excluded(standard, file.path):
            return replace(file, hunks=(), skip=skip, error=None)
        old = file.old_path
        entered = self.applies(standard, file.path) and not self.applies(standard, old)
        return self._all_new(file) if old and (entered or self._excluded(standard, old)) else file

    def _excluded(self, standard: Standard, path: str) -> str | None:
        return self._may_be_excluded(path) and self._exclusions.reason(path, standard)


def _file_check(standard: Standard, file: ChangedFile) -> Check:
    settled = Verdict(skip=file.skip, error=file.error) if file.skip or file.error else None
    return Check(standard, file.path, file, settled, content_id=file.blob)


def _whole_check(standard: Standard, change: Change, views: _Views) -> Check | None:
    seen = [views.of(standard, file) for file in change.files]
    own = [file for file in seen if views.applies(standard, file.path) or views.applies(standard, file.old_path)]
    if not own:
        return None
    unread = {file.path: f"{one_line(file.path)}: {file.error}" for file in own if file.error}
    settled = Verdict(error=next(iter(unread.values()))) if unread else None
    files = tuple(file for file in seen if file.hunks)
    return Check(
        standard, WHOLE_CHANGE, settled=settled, files=files, unread=tuple(unread), content_id=change.head or ""
    )
