"""Lists the last merged changes of a branch, and judges them by today's standards."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..change import History
from ..domain import PullRequest, Report, Result, SetupError
from ..engine import CheckName, CommitRange, Engine, Run
from ..engine.concealing import HIDDEN_CAUSE
from ..text import one_line, plural

MOST_CHANGES = 500
_CAUSES_A_CHANGE = 3
_NO_DESCRIPTIONS = "A commit's message stood in for its pull request's title and description, which git does not keep."


@dataclass(eq=False)
class MergedChange:
    """A commit on the branch, against its first parent."""

    commit: str
    parent: str | None  # None for a root commit
    pull: PullRequest
    run: Run | None = None
    report: Report | None = None
    problem: str | None = None  # why it could not be read

    @property
    def name(self) -> str:
        return f"{self.commit[:10]} {one_line(self.pull.title, 72)}"

    @property
    def results(self) -> Sequence[Result]:
        return self.report.results if self.report else ()

    @property
    def is_red(self) -> bool:
        return any(result.outcome == "failed" for result in self.results)

    @property
    def errors(self) -> list[str]:
        """Why it, or a part of it, could not be judged."""
        reasons = [result.error for result in self.results]
        return list(dict.fromkeys(filter(None, [self.problem, *reasons])))


async def open_changes(engine: Engine, count: int) -> list[MergedChange]:
    """Open a run for each of the last `count` changes, newest first. No model is asked yet."""
    settings = engine.project.settings
    if settings.head:  # from a variable
        raise SetupError("this command takes no --pr-head: name the branch or commit with --pr-base")
    await engine.standards()  # Standards that do not load are no fault of any one change.
    changes = _last_changes(engine.project.history, settings.base, count)
    for change in changes:
        if change.problem:
            continue
        try:
            change.run = await engine.open_past_run(CommitRange(change.parent, change.commit), change.pull)
        except SetupError as error:
            change.problem = str(error)
    return changes


def runs_of(changes: Sequence[MergedChange]) -> list[Run]:
    return [change.run for change in changes if change.run]


async def judge_changes(
    changes: Sequence[MergedChange], on_result: Callable[[CheckName, Result], None] | None = None
) -> None:
    """Judge the changes side by side, and give each its report."""

    async def judge(change: MergedChange) -> None:
        if change.run:
            await change.run.judge(on_result=on_result)
            change.report = await change.run.report()

    await asyncio.gather(*map(judge, changes))


def describe_errors(changes: Sequence[MergedChange], *, concealed: bool) -> list[str]:
    """Write one line for each cause of an error, with the changes that it hit."""
    by_cause: dict[str, list[MergedChange]] = {}
    for change in changes:
        causes = change.errors[:_CAUSES_A_CHANGE]
        if concealed and causes:
            causes = [HIDDEN_CAUSE]
        for cause in causes:
            by_cause.setdefault(cause, []).append(change)
    lines = []
    for cause, group in by_cause.items():
        if concealed or len(group) > 1:
            which = plural(len(group), "change")
        else:
            which = group[0].name
        lines.append(f"{which}: {one_line(cause)}")
    return lines


def collect_notices(changes: Sequence[MergedChange]) -> list[str]:
    """List what the reports have to say besides their findings, each thing once."""
    notices = [notice for change in changes if change.report for notice in change.report.notices]
    checks = (check for run in runs_of(changes) for check in run.plan.checks)
    if any(check.standard.needs_description for check in checks):
        notices.append(_NO_DESCRIPTIONS)
    return [one_line(notice) for notice in dict.fromkeys(notices)]


def _last_changes(history: History, base: str | None, count: int) -> list[MergedChange]:
    """List the changes, newest first. `History.find` fetches a parent that a shallow clone lacks."""
    commit = history.find(base) if base else history.default_branch()
    changes: list[MergedChange] = []
    while len(changes) < count and (change := _read_commit(history, commit)).parent:
        changes.append(change)
        try:
            commit = history.find(change.parent)
        except SetupError:
            change.problem = "this shallow clone lacks all that came before it: run `git fetch --unshallow`"
            break
    if not changes:
        raise SetupError("the branch has only its first commit, so nothing was merged yet. Name another with --pr-base")
    return changes


def _read_commit(history: History, commit: str) -> MergedChange:
    parents, message = history.parents_and_message(commit)
    title, _, description = message.partition("\n")
    pull = PullRequest(title=title, description=description.strip())
    return MergedChange(commit, next(iter(parents), None), pull)
