"""Pairs standards with changed files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from ..change import Exclusions, GitTree, as_added
from ..domain import GROUNDING, WHOLE_CHANGE, Change, ChangedFile, Check, Library, Standard, Verdict
from ..globs import matcher
from ..text import one_line

_GROUNDING = Standard(GROUNDING, "Required standards must be read", "", "")


def grounding_checks(library: Library) -> list[Check]:
    return [Check(_GROUNDING, reading.name, settled=Verdict(error=reading.error)) for reading in library.readings]


def pair(standards: Sequence[Standard], change: Change, head: GitTree, exclusions: Exclusions) -> list[Check]:
    """File by file, which is the order in which verdicts arrive; then the checks of the whole change."""
    exclusions.prepare(path for file in change.files for path in (file.path, file.old_path) if path)
    by_file = [standard for standard in standards if standard.scope == "file"]
    whole = [standard for standard in standards if standard.scope == "pull-request"]
    return [
        *(check for file in change.files for check in _file_checks(by_file, file, head, exclusions)),
        *(check for standard in whole if (check := _whole_check(standard, change, exclusions))),
    ]


def shown_files(change: Change, exclusions: Exclusions) -> list[ChangedFile]:
    """Those whose lines a standard about the whole change sees."""
    return [file for file in change.files if file.hunks and not exclusions.reason(file.path)]


def _file_checks(
    standards: Sequence[Standard], file: ChangedFile, head: GitTree, exclusions: Exclusions
) -> Iterator[Check]:
    applies = cache(lambda globs, path: matcher(globs)(path))
    all_new = cache(lambda: as_added(file, head))
    may_be_excluded = exclusions.reason(file.path)
    for standard in standards:
        if not applies(standard.paths, file.path):
            continue
        old = file.old_path
        moved_in = old and (not applies(standard.paths, old) or exclusions.reason(old, standard))
        seen = all_new() if moved_in else file
        skip = (may_be_excluded and exclusions.reason(file.path, standard)) or seen.skip
        settled = Verdict(skip=skip) if skip else Verdict(error=seen.error) if seen.error else None
        yield Check(standard, file.path, seen, settled, content_id=file.blob)


def _whole_check(standard: Standard, change: Change, exclusions: Exclusions) -> Check | None:
    applies = matcher(standard.paths)
    if not any(applies(file.path) for file in change.files):
        return None
    unread = next((file for file in change.files if file.error and not exclusions.reason(file.path)), None)
    settled = Verdict(error=f"{one_line(unread.path)}: {unread.error}") if unread else None
    return Check(standard, WHOLE_CHANGE, settled=settled, content_id=change.head or "")
