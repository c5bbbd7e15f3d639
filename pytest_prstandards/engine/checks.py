"""Pairs standards with changed files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ..change import Exclusions, GitTree, Links, as_added
from ..domain import (
    BUILT_IN,
    GROUNDING,
    WHOLE_CHANGE,
    Change,
    ChangedFile,
    Check,
    LoadedStandards,
    PullRequest,
    SkipReason,
    Standard,
    Verdict,
)
from ..globs import matcher
from ..review.evaluator import ReviewContext
from ..review.lookups import Lookups
from ..text import one_line
from .limits import refuse_too_many_checks


def grounding_checks(loaded: LoadedStandards) -> list[Check]:
    standard = BUILT_IN[GROUNDING]
    return [Check(standard, reading.name, preset_verdict=Verdict(error=reading.error)) for reading in loaded.readings]


def pair(standards: Sequence[Standard], change: Change, head: GitTree, exclusions: Exclusions) -> list[Check]:
    """File by file, which is the order in which verdicts arrive; then the checks of the whole change.

    Here and in `review_context`, `exclusions` come from `Exclusions.for_change`.
    """
    refuse_too_many_checks(standards, change)
    views = _Views(change, head, exclusions)
    by_file = [standard for standard in standards if standard.scope == "file"]
    whole = [standard for standard in standards if standard.scope == "pull-request"]
    pairs = ((standard, file) for file in change.files for standard in by_file if views.covers(standard, file))
    return [
        *(_file_check(standard, views.of(standard, file)) for standard, file in pairs),
        *(check for standard in whole if (check := _whole_check(standard, change, views))),
    ]


def without_pull_request(checks: Sequence[Check]) -> list[Check]:
    """Skip the checks of the whole change. One commit, or a whole tree, would fail for what is no part of it."""
    skipped = Verdict(skip=SkipReason.NEEDS_A_PULL_REQUEST)
    return [check if check.file else Check(check.standard, check.path, preset_verdict=skipped) for check in checks]


def review_context(
    change: Change,
    head: GitTree,
    pull: PullRequest | None,
    loaded: LoadedStandards,
    exclusions: Exclusions,
    paired: Sequence[Check],
) -> ReviewContext:
    """What a model may be shown: no excluded file, in the change or through a lookup."""
    readable = (file for file in change.files if file.hunks and not exclusions.reason(file.path))
    shown = [_without_origins(file, frozenset(filter(exclusions.reason, _origin_paths(file)))) for file in readable]
    lookups = Lookups(head, change, exclusions.reason, loaded.standards)
    views = {check.file for check in paired if check.file and not check.preset_verdict and not check.standard.patterns}
    return ReviewContext(change, shown, pull, loaded, lookups, head, Counter(view.path for view in views))


class _Views:
    """A changed file as one standard sees it. Standards that see the same get one object, and so share requests."""

    def __init__(self, change: Change, head: GitTree, exclusions: Exclusions) -> None:
        self._head, self._exclusions = head, exclusions
        self._links = Links(head, {file.path for file in change.files})
        self._names = cache(self._list_names)
        self._matches = cache(lambda globs, path: matcher(globs)(path))
        self._may_be_excluded = cache(exclusions.reason)
        self._all_new = cache(lambda file: as_added(file, head))
        self._origin_paths = cache(_origin_paths)
        self._without_origins = cache(_without_origins)

    def covers(self, standard: Standard, file: ChangedFile) -> bool:
        """Whether the standard applies to the file under any name: its own, the one it had, or a link's."""
        return any(self._matches(standard.paths, name) for name in self._names(file.path, file.old_path))

    def of(self, standard: Standard, file: ChangedFile) -> ChangedFile:
        if skip := self._excluded(standard, file.path):
            return replace(file, hunks=(), skip=skip, error=None, origins={}, moved_away=frozenset())
        if file.skip is SkipReason.SYMLINK and file.status != "deleted":
            return self._through_link(standard, file)
        if file.old_path and self._is_new_to(standard, file, file.old_path):
            return self._all_new(file)
        if not file.origins:
            return file
        foreign = frozenset(path for path in self._origin_paths(file) if self._is_new_to(standard, file, path))
        return self._without_origins(file, foreign)

    def _through_link(self, standard: Standard, link: ChangedFile) -> ChangedFile:
        """The target's content under the link's name, unless the standard has its say on the target itself."""
        target = self._head.resolve(link.path)
        if target is None or not self._applies(standard, link.path) or self._applies(standard, target):
            return link
        return link if self._excluded(standard, target) else self._all_new(link)

    def _list_names(self, path: str, old_path: str | None = None) -> list[str]:
        return [path, *([old_path] if old_path else []), *self._links.names_of(path)]

    def _applies(self, standard: Standard, path: str) -> bool:
        return any(self._matches(standard.paths, name) for name in self._names(path))

    def _is_new_to(self, standard: Standard, file: ChangedFile, source: str) -> bool:
        """Whether code that came into `file` from `source` was out of this standard's reach there."""
        entered = self.covers(standard, file) and not self._applies(standard, source)
        return entered or bool(self._excluded(standard, source))

    def _excluded(self, standard: Standard, path: str) -> SkipReason | None:
        return self._may_be_excluded(path) and self._exclusions.reason(path, standard)


def _origin_paths(file: ChangedFile) -> set[str]:
    return {origin.path for origin in file.origins.values()}


def _without_origins(file: ChangedFile, paths: frozenset[str]) -> ChangedFile:
    """`file` with the code that came from `paths` counted as new."""
    if not paths:
        return file
    return replace(file, origins={line: origin for line, origin in file.origins.items() if origin.path not in paths})


def _file_check(standard: Standard, file: ChangedFile) -> Check:
    preset_verdict = None
    if file.skip or file.error:
        preset_verdict = Verdict(skip=file.skip.value if file.skip else None, error=file.error)
    return Check(standard, file.path, file, preset_verdict, content_id=file.blob)


def _whole_check(standard: Standard, change: Change, views: _Views) -> Check | None:
    seen = [views.of(standard, file) for file in change.files]
    own = [view for file, view in zip(change.files, seen, strict=True) if views.covers(standard, file)]
    if not own:
        return None
    unread = {file.path: f"{one_line(file.path)}: {file.error}" for file in own if file.error}
    preset_verdict = Verdict(error=next(iter(unread.values()))) if unread else None
    # A model needs the rest of the change as context. A pattern has no use for it.
    files = tuple(file for file in (own if standard.patterns else seen) if file.hunks)
    return Check(
        standard,
        WHOLE_CHANGE,
        preset_verdict=preset_verdict,
        files=files,
        unread=tuple(unread),
        content_id=change.head or "",
    )
