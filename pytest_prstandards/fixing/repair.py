"""Tries the proposed fixes on copies of the files, and keeps those whose finding is gone with no new one."""

from __future__ import annotations

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ..change.content import is_notebook
from ..change.working_tree import WorkingTreeSnapshot
from ..domain import WHOLE_CHANGE, Edit, Finding, Report, SkipReason
from ..engine import Engine, Run
from ..providers.base import ModelError
from ..report.entries import rule_id
from .proposals import Fix, propose
from .source_file import CannotFix, SourceFile

_NOT_PROPOSED = "the model knows no repair within this file"
_NO_MODEL = "a repair takes a model: set --pr-model"
# The edit has left nothing new in the file.
_NOTHING_TO_JUDGE = (SkipReason.EMPTY, SkipReason.ONLY_RENAMED, SkipReason.ONLY_MODE, SkipReason.ONLY_ENCODING)


@dataclass
class FileRepair:
    """What can be repaired in one file. Nothing is written until `apply`."""

    path: str
    findings: list[Finding]  # those to repair
    source: SourceFile | None = None
    kept: list[Fix] = field(default_factory=list)
    left: dict[Finding, str] = field(default_factory=dict)  # each with why

    @property
    def fixed(self) -> list[Finding]:
        return [finding for fix in self.kept for finding in fix.findings]

    def content(self, more: Sequence[Fix] = ()) -> bytes:
        """Return the file with the kept fixes, and with these too. Raises CannotFix."""
        assert self.source
        return self.source.edited(_without_overlap(edit for fix in (*self.kept, *more) for edit in fix.edits))

    def apply(self) -> None:
        """Write the kept fixes. If that fails, their findings are left."""
        try:
            if self.source and self.kept:
                self.source.write(self.content())
        except CannotFix as problem:
            self.leave(self.fixed, str(problem))
            self.kept = []

    def leave(self, findings: Iterable[Finding], why: str) -> None:
        self.left |= dict.fromkeys(findings, why)


async def repair(engine: Engine, run: Run, report: Report, findings: Sequence[Finding]) -> list[FileRepair]:
    """Work out verified fixes for these findings of `report`, which is that of `run` on the working tree."""
    by_path: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_path[finding.path].append(finding)
    repairs = [FileRepair(path, ours) for path, ours in by_path.items()]
    configuration = run.configuration_files()
    proposals = await asyncio.gather(*(_propose(run, each, each.path in configuration) for each in repairs))

    # A file's fixes are tried together first, as that mostly works, and else one by one.
    trials = {each.path: [fixes] for each, fixes in zip(repairs, proposals, strict=True) if fixes}
    while current := [(each, trials[each.path].pop(0)) for each in repairs if trials.get(each.path)]:
        problems = await _try(engine, report, current)
        for each, fixes in current:
            if each.path not in problems:
                each.kept += fixes
            elif len(fixes) > 1:
                trials[each.path] += [[fix] for fix in fixes]
            else:
                each.leave(fixes[0].findings, problems[each.path])
    return repairs


async def _propose(run: Run, file: FileRepair, is_configuration: bool) -> list[Fix]:
    try:
        if is_configuration:
            raise CannotFix("standards, settings and waivers are never edited")
        if not run.reviewer.models:
            raise CannotFix(_NO_MODEL)
        file.source = _read(run, file.path)
        fixes = await propose(run.reviewer.models, file.source.lines, file.findings, run.standards)
    except (CannotFix, ModelError) as problem:
        file.leave(file.findings, str(problem))
        return []
    covered = {finding for fix in fixes for finding in fix.findings}
    file.leave((finding for finding in file.findings if finding not in covered), _NOT_PROPOSED)
    return fixes


def _read(run: Run, path: str) -> SourceFile:
    snapshot = run.project.uncommitted
    assert isinstance(snapshot, WorkingTreeSnapshot)
    if path == WHOLE_CHANGE or path not in snapshot.entries:
        raise CannotFix("it is in no file of the working tree")
    if is_notebook(path):
        raise CannotFix("notebooks are not edited")
    if run.plan.context.lookups.is_excluded(path):  # Patterns judge such a file, but a repair would send all of it.
        raise CannotFix("it is excluded, generated or vendored")
    source = SourceFile(run.project.root / path)
    if not snapshot.holds(path, source.data):
        raise CannotFix("it has changed meanwhile: run the command again")
    return source


async def _try(engine: Engine, before: Report, trials: Sequence[tuple[FileRepair, list[Fix]]]) -> dict[str, str]:
    """Judge each file with its kept fixes and these. Return the paths for which that went wrong, each with why."""
    problems, contents = {}, {}
    for file, fixes in trials:
        try:
            contents[file.path] = file.content(fixes)
        except CannotFix as problem:
            problems[file.path] = str(problem)
    if not contents:
        return problems

    run = await engine.open_edited_run(contents)
    await run.judge([check for check in run.checks if check.path in contents or check.path == WHOLE_CHANGE])
    after = await run.report()
    for file, fixes in trials:
        meant = [*file.fixed, *(finding for fix in fixes for finding in fix.findings)]
        if file.path in contents and (why := _failure(file.path, meant, before, after)):
            problems[file.path] = why
    return problems


def _failure(path: str, meant: Sequence[Finding], before: Report, after: Report) -> str | None:
    """Say why the edited file is not better, or return None if the `meant` findings are gone and none is new."""
    for source in after.readings:
        if source.error:  # The findings of its standards would seem to be gone.
            return f"the edited file could not be judged: {source.error}"
    skipped_before = {(result.standard, result.path) for result in before.results if result.outcome == "skipped"}
    for result in after.results:
        is_newly_skipped = result.outcome == "skipped" and (result.standard, result.path) not in skipped_before
        if result.reason in _NOTHING_TO_JUDGE:
            continue
        is_unjudged = result.outcome == "error" or result.error
        if result.path in (path, WHOLE_CHANGE) and (is_unjudged or is_newly_skipped):
            return f"the edited file could not be judged: {result.reason}"
    allowed = Counter(map(_identity, _standing(before, path))) - Counter(map(_identity, meant))
    for finding in _standing(after, path):
        allowed[_identity(finding)] -= 1
        if allowed[_identity(finding)] < 0:
            return f"the edited file would break {rule_id(finding)}"
    return None


def _standing(report: Report, path: str) -> list[Finding]:
    return [finding for finding in report.findings if finding.path == path and finding.dismissed is None]


def _identity(finding: Finding) -> tuple[str, str, str]:
    """What stays the same in a finding when lines above it come or go."""
    return finding.rule, finding.side, finding.quote.strip()


def _without_overlap(edits: Iterable[Edit]) -> list[Edit]:
    """Drop repeats, such as one import that two fixes add. Raise CannotFix if two edits change the same line."""
    ordered = sorted(set(edits), key=lambda edit: (edit.first_line, edit.last_line, edit.lines))
    if any(second.first_line <= first.last_line for first, second in pairwise(ordered)):
        raise CannotFix("its edit overlaps another: run the command again")
    return ordered
