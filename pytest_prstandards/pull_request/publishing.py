"""Puts a report on its pull request: the comment, the inline threads and the commit status."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from ..domain import PullRequest, Report, Status
from ..forges.base import PREFIX, REPORT_PREFIX, Comment, Forge, StatusState
from ..http import HttpError
from ..report.headline import headline
from ..settings import Settings
from ..text import one_line
from . import comment, state
from .status import Comparison, StatusText, set_verdict, status_context
from .thread_plan import EarlierReports
from .threads import ThreadUpdater

T = TypeVar("T")
_Tasks = dict[str, Awaitable[str]]  # by what each posts; the result says what was done
MIN_POSTING_TIME = 30  # seconds. A run that ends at its deadline must still replace an earlier green.
_STATES: dict[Status, StatusState] = {
    "passed": "success",
    "partial": "success",
    "failed": "failure",
    "incomplete": "error",
}


async def own_comments(forge: Forge, comments: Iterable[Comment]) -> list[Comment]:
    """Return our comments: those with our marker and our account. Anyone can have one of the two."""
    return await _by_us(forge, [each for each in comments if each.body.startswith(PREFIX)])


async def last_state(forge: Forge, comments: Iterable[Comment], settings: Settings) -> state.State | None:
    last = await _last_report(forge, comments, settings)
    return state.parse(last.body) if last else None


async def _last_report(forge: Forge, comments: Iterable[Comment], settings: Settings) -> Comment | None:
    reports = await _own_reports(forge, comments, settings)
    return reports[-1] if reports else None


async def _own_reports(forge: Forge, comments: Iterable[Comment], settings: Settings) -> list[Comment]:
    return await _by_us(forge, [each for each in comments if state.is_report(each.body, settings)])


async def _by_us(forge: Forge, comments: list[Comment]) -> list[Comment]:
    login = await forge.login() if comments else None
    return [each for each in comments if each.author == login]


async def publish(forge: Forge, comparison: Comparison, report: Report, settings: Settings) -> list[str]:
    """Post a whole run's report. Returns a line for each thing that was done, and for each reason why one was not."""

    def write_comments(listing: Awaitable[list[Comment]]) -> _Tasks:
        tasks: _Tasks = {"the comment": _comment(forge, report, settings, listing)}
        if not report.concealed:
            tasks["inline comments"] = _threads(forge, comparison.head, report, settings, listing)
        return tasks

    return await _post(forge, comparison, settings, _verdict(report), write_comments)


async def publish_no_verdict(forge: Forge, comparison: Comparison, settings: Settings, why: str) -> list[str]:
    """Say that a run ended without a verdict, in place of an earlier status and of a report that shows no failure."""

    def write_comments(listing: Awaitable[list[Comment]]) -> _Tasks:
        return {"the comment": _withdraw_report(forge, settings, why, listing)}

    return await _post(forge, comparison, settings, StatusText("error", why), write_comments)


async def _post(
    forge: Forge,
    comparison: Comparison,
    settings: Settings,
    verdict: StatusText,
    write_comments: Callable[[Awaitable[list[Comment]]], _Tasks],
) -> list[str]:
    """Write the comments and set the status side by side, as far as this job may."""
    forge.allow_time(MIN_POSTING_TIME)
    if settings.comment == "none" and not forge.ci.posts_status:
        return []
    current = _current_pull(forge)
    tasks: _Tasks = {}
    if settings.comment != "none" and not forge.ci.queued:
        tasks = write_comments(asyncio.ensure_future(_listed(forge, comparison, current)))
    if forge.ci.posts_status:
        tasks["the commit status"] = _status(forge, comparison, settings, verdict, current)
    outcomes = await asyncio.gather(*map(_outcome, tasks.values()))
    return _lines(dict(zip(tasks, outcomes, strict=True)))


def _current_pull(forge: Forge) -> Awaitable[PullRequest]:
    """Ask once for the pull request as it is now. The answer can be awaited any number of times."""

    async def ask() -> PullRequest:
        if forge.ci.queued:
            return PullRequest()
        return await forge.pull_request()

    return asyncio.ensure_future(ask())


async def _outcome(task: Awaitable[T]) -> T | HttpError:
    try:
        return await task
    except HttpError as error:
        return error


def _lines(outcomes: dict[str, str | HttpError]) -> list[str]:
    missed = defaultdict(list)
    for what, outcome in outcomes.items():
        if isinstance(outcome, HttpError):
            missed[str(outcome)].append(what)
    done = [one_line(outcome) for outcome in outcomes.values() if outcome and isinstance(outcome, str)]
    return done + [f"Did not post {' or '.join(things)}: {why}." for why, things in missed.items()]


async def _require_current(comparison: Comparison, current: Awaitable[PullRequest]) -> None:
    """Raise HttpError if the pull request has another head or target than the run judged."""
    pull = await current
    if pull.head_sha and pull.head_sha != comparison.head:
        raise HttpError(f"this run judged {comparison.head[:7]}, but the pull request's head is {pull.head_sha[:7]}")
    if comparison.target and pull.base_branch != comparison.target:
        raise HttpError(f"this run was for {comparison.target}, but the pull request goes into {pull.base_branch}")


async def _listed(forge: Forge, comparison: Comparison, current: Awaitable[PullRequest]) -> list[Comment]:
    """Return the comments once we know that we may write. The login is asked for meanwhile, in case it is needed."""
    comments, refusal, _ = await asyncio.gather(
        _outcome(forge.comments()), _outcome(_require_current(comparison, current)), _outcome(forge.login())
    )
    if refusal:
        raise refusal
    if isinstance(comments, HttpError):
        raise comments
    return comments


async def _comment(forge: Forge, report: Report, settings: Settings, listing: Awaitable[list[Comment]]) -> str:
    comments = await listing
    last = await _last_report(forge, comments, settings)
    newest_id = max((each.id for each in comments), default=0)
    body = comment.render(report, settings, state.parse(last.body) if last else None, newest_id)
    if last and settings.comment == "update":
        try:
            await forge.edit(last, body)
            return f"Updated the comment {last.url}".strip()
        except HttpError as error:
            if error.status != 404:  # Somebody has just deleted it.
                raise
    posted = await forge.post(body)
    if settings.comment == "update":
        with suppress(HttpError):  # The report is posted, whatever becomes of a second one.
            posted = await _keep_one_report(forge, settings, newest_id) or posted
    return f"Posted the comment {posted.url}".strip()


async def _keep_one_report(forge: Forge, settings: Settings, newest_id: int) -> Comment | None:
    """If another run also posted a report after the comment `newest_id`, delete all but one, and return that.

    Both runs may get here, so they must choose the same: the newest report on the pull request's present head.
    """
    reports = [each for each in await _own_reports(forge, await forge.comments(), settings) if each.id > newest_id]
    if len(reports) < 2:
        return None
    head = (await forge.pull_request()).head_sha
    on_head = [each for each in reports if (found := state.parse(each.body)) and found.head == head]
    kept = (on_head or reports)[-1]
    await asyncio.gather(*(forge.delete(each) for each in reports if each is not kept))
    return kept


async def _withdraw_report(forge: Forge, settings: Settings, why: str, listing: Awaitable[list[Comment]]) -> str:
    last = await _last_report(forge, await listing, settings)
    if not last:
        return ""
    previous = state.parse(last.body)
    if previous and previous.failing:  # It is not green, and its findings are still of use.
        return ""
    await forge.edit(last, comment.render_no_verdict(why, settings, previous))
    return f"Updated the comment {last.url}".strip()


async def _threads(
    forge: Forge, head: str, report: Report, settings: Settings, listing: Awaitable[list[Comment]]
) -> str:
    comments, threads = await asyncio.gather(_outcome(listing), _outcome(forge.threads()))
    if isinstance(comments, HttpError):
        raise comments
    if isinstance(threads, HttpError):
        raise threads

    listed_by_other_gates: set[str] = set()
    for each in await _by_us(forge, [each for each in comments if each.body.startswith(REPORT_PREFIX)]):
        if not state.is_report(each.body, settings) and (other := state.parse(each.body)):
            listed_by_other_gates.update(finding.fingerprint for finding in other.findings)
    earlier = EarlierReports(await last_state(forge, comments, settings), listed_by_other_gates)
    return await ThreadUpdater(forge, head, report, settings, earlier).run(threads)


def _verdict(report: Report) -> StatusText:
    description = headline(report)
    if report.status == "partial":
        description = description.replace(":", ", patterns only (--pr-model none):", 1)
    return StatusText(_STATES[report.status], description)


async def _status(
    forge: Forge, comparison: Comparison, settings: Settings, verdict: StatusText, current: Awaitable[PullRequest]
) -> str:
    shown = await set_verdict(forge, comparison, settings, verdict, current)
    line = f"Set the commit status {status_context(settings)} to {shown.state}"
    if shown != verdict:
        return f"{line}, because another verdict counts for this commit: {shown.description}"
    return line
