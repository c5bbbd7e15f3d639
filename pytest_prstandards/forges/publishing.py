"""Put a report on its pull request: the comment, the inline review and the commit status."""

from __future__ import annotations

import asyncio
import re
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from typing import TypeVar

from ..domain import Finding, PullRequest, Report, Status
from ..http import HttpError
from ..report import comment, inline, state
from ..report.headline import STATUS_LIMIT, headline
from ..settings import Settings
from ..text import one_line, plural, slug
from .base import CONTEXT, Comment, Forge, LineComment, StatusState

T = TypeVar("T")
GRACE = 30  # seconds. A run that ends at its deadline must still replace an earlier green.
MOST_INLINE = 50  # GitHub allows 80 new comments a minute.
_STATES: dict[Status, StatusState] = {
    "passed": "success",
    "partial": "success",
    "failed": "failure",
    "incomplete": "error",
}
_REVIEW_SUMMARY = f"{state.PREFIX}:review -->\nNew findings. The main comment has the whole report."


def status_context(settings: Settings) -> str:
    title = state.distinct_title(settings)
    name = settings.stage or slug(title) or title
    return f"{CONTEXT}/{one_line(name, 100)}" if name else CONTEXT


async def own_comments(forge: Forge, comments: Iterable[Comment]) -> list[Comment]:
    """Anyone can paste a marker, and a person may share our account, so it takes both."""
    return await _by_us(forge, [each for each in comments if each.body.startswith(state.PREFIX)])


async def last_state(forge: Forge, comments: Iterable[Comment], settings: Settings) -> state.State | None:
    last = await _last_report(forge, comments, settings)
    return state.parse(last.body) if last else None


async def is_same_gate(forge: Forge, comments: Sequence[Comment], gates: Mapping[str, str], settings: Settings) -> bool:
    """Whether a run with these settings would judge and report as the last one did. True if there was none."""
    description = gates.get(status_context(settings))
    if settings.comment == "none" and description is not None:
        return "".join(re.findall(r" \[(\w+)\]$", description)) == settings.setup
    if last := await last_state(forge, comments, settings):
        return last.setup == settings.setup
    reports = [each for each in comments if each.body.startswith((state.REPORT_PREFIX, state.OLD_PREFIX))]
    return not (gates or await _by_us(forge, reports))


async def _last_report(forge: Forge, comments: Iterable[Comment], settings: Settings) -> Comment | None:
    reports = await _by_us(forge, [each for each in comments if state.is_report(each.body, settings)])
    return reports[-1] if reports else None


async def _by_us(forge: Forge, comments: list[Comment]) -> list[Comment]:
    login = await forge.login() if comments else None
    return [each for each in comments if each.author == login]


async def publish(forge: Forge, report: Report, settings: Settings) -> list[str]:
    """One line for each thing that was done, and one for each reason why something was not."""
    head = report.change.head
    if head is None or report.left_out:
        return []
    forge.allow_time(GRACE)
    tasks: dict[str, Awaitable[str]] = {}
    if settings.comment != "none" and not forge.ci.queued:
        is_current = asyncio.ensure_future(_require_current(forge, head))
        tasks["the comment"] = _comment(forge, report, settings, is_current)
        if findings := inline.chosen(report, settings):
            tasks["inline comments"] = _review(forge, head, findings, report, settings, is_current)
    tasks["the commit status"] = _status(forge, head, report, settings)
    return _lines(dict(zip(tasks, await asyncio.gather(*map(_outcome, tasks.values())), strict=True)))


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


async def _require_current(forge: Forge, head: str) -> None:
    now = (await forge.pull_request()).head_sha
    if now and now != head:
        raise HttpError(f"this run judged {head[:7]}, but the pull request's head is {now[:7]}")


async def _listed(forge: Forge, listing: Awaitable[list[Comment]], is_current: Awaitable[None]) -> list[Comment]:
    """The listing, once we know that we may write. The login is asked for meanwhile, in case it is needed."""
    comments, refusal, _ = await asyncio.gather(_outcome(listing), _outcome(is_current), _outcome(forge.login()))
    if refusal:
        raise refusal
    if isinstance(comments, HttpError):
        raise comments
    return comments


async def _comment(forge: Forge, report: Report, settings: Settings, is_current: Awaitable[None]) -> str:
    comments = await _listed(forge, forge.comments(), is_current)
    last, newest = await _last_report(forge, comments, settings), max((each.id for each in comments), default=0)
    body = comment.render(report, settings, state.parse(last.body) if last else None, newest)
    if last and settings.comment == "update":
        try:
            await forge.edit(last, body)
            return f"Updated the comment {last.url}".strip()
        except HttpError as error:
            if error.status != 404:  # Somebody has just deleted it.
                raise
    return f"Posted the comment {(await forge.post(body)).url}".strip()


async def _review(
    forge: Forge, head: str, findings: list[Finding], report: Report, settings: Settings, is_current: Awaitable[None]
) -> str:
    earlier = await own_comments(forge, await _listed(forge, forge.line_comments(), is_current))
    posted = {inline.fingerprint_in(each.body) for each in earlier}
    placeable = (await _on_forges_diff(forge, findings, report, settings))[:MOST_INLINE]
    old_paths = {file.path: file.old_path for file in report.change.files}
    new = [
        LineComment(
            finding.path,
            one_line(old_paths.get(finding.path) or finding.path),
            finding.side,
            finding.line,
            inline.render(finding, report, forge.suggestion_fence),
        )
        for finding in placeable
        if finding.line and state.fingerprint(finding) not in posted
    ]
    if not new:
        return ""
    placed = await forge.review(head, _REVIEW_SUMMARY, new)
    left = len(new) - placed + len(findings) - len(placeable)
    rest = f"; {plural(left, 'finding')} only in the main comment" if left else ""
    return f"Posted {plural(placed, 'inline comment') if placed else 'no inline comment'}{rest}"


async def _on_forges_diff(forge: Forge, findings: list[Finding], report: Report, settings: Settings) -> list[Finding]:
    """Against another base, such as the last tag, other files are changed and removed lines have other numbers."""
    findings = [finding for finding in findings if one_line(finding.path) == finding.path]  # JSON has no raw bytes.
    if not settings.base or report.change.base == (forge.ci.pull or PullRequest()).base_sha:
        return findings
    paths = set(await forge.changed_paths())
    return [finding for finding in findings if finding.side == "new" and finding.path in paths]


async def _status(forge: Forge, head: str, report: Report, settings: Settings) -> str:
    context, outcome, description = status_context(settings), _STATES[report.status], headline(report)
    if report.status == "partial":
        description = one_line(description.replace(":", ", patterns only (--pr-model none):", 1), STATUS_LIMIT)
    if settings.comment == "none" and settings.setup:  # No comment holds it for `is_same_gate`.
        description = f"{one_line(description, 125)} [{settings.setup}]"
    await forge.set_status(head, context, outcome, description)
    return f"Set the commit status {context} to {outcome}"
