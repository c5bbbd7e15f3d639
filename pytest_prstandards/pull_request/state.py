"""The marker by which we recognise a report comment, and the hidden state that it passes to the next one."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..compat import comments as old_comments
from ..domain import digest
from ..forges.base import PREFIX, REPORT_PREFIX
from ..settings import Settings
from ..text import slug
from . import finding_history, hidden_data
from .finding_history import Cost, Entry, FindingHistory, Resolution

_STATE = re.compile(
    rf"{REPORT_PREFIX}[^\n]*\n{PREFIX}:state:1 (?P<state>{hidden_data.PATTERN}) -->"
    rf"(\r?\n{PREFIX}:history:1 (?P<finding_history>{hidden_data.PATTERN}) -->)?"
)
_MAX_ENCODED, _MAX_ENTRIES = 15_000, 1024
UNKNOWN_SETUP = "unknown"  # It is equal to no job's setup, not even to another unknown one.
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class RecordedFinding(NamedTuple):
    fingerprint: str
    standard: str
    path: str  # of its check
    landmarks: str = ""  # digests by which it is recognised after its line is edited


@dataclass(frozen=True)
class State:
    head: str | None
    failing: frozenset[str] = frozenset()  # `Result.key` of the checks that failed
    findings: tuple[RecordedFinding, ...] = ()
    complete: bool = True  # False where not every finding is listed
    setup: str = ""  # `public_setup` of the run
    after: int = 0  # the id of the newest comment when this head was first reported on
    finding_history: FindingHistory | None = None  # None in a comment of the first release


def distinct_title(settings: Settings) -> str:
    """Return the title that sets this gate apart from the default one, or ""."""
    title = settings.comment_title or ""
    if title.lower() == old_comments.DEFAULT_TITLE.lower():
        return ""
    return title


def public_setup(settings: Settings) -> str:
    """Return `Settings.setup` if it may be posted. Under `metadata-only`, a digest of ids would confirm a guess."""
    names_standards = bool(settings.use) or not all(map(_UUID.fullmatch, settings.fragments))
    if settings.concealed and settings.setup and names_standards:
        return UNKNOWN_SETUP
    return settings.setup


def marker(settings: Settings) -> str:
    """Return the first line of this gate's report comment. Each stage and each title has its own."""
    names = [(name or "").lower() for name in (settings.stage, distinct_title(settings))]
    if not any(names):
        return f"{REPORT_PREFIX} -->"
    return f"{REPORT_PREFIX}:{slug(' '.join(names))[:40]}:{digest(names, 8)} -->"


def gate_id(settings: Settings) -> str:
    """Return a short name for this gate, that is for its stage and title."""
    return digest((marker(settings),), 8)


def is_report(body: str, settings: Settings) -> bool:
    """Tell whether `body` starts with our marker for this title, or with that of usable-pr-validator."""
    if body.startswith(marker(settings)):
        return True
    if settings.stage and not settings.comment_title:
        return False
    return body.startswith(old_comments.marker(settings.comment_title))


def finding_history_of(state: State | None) -> FindingHistory:
    """Return the history to go on from. A state that has none still tells which findings there were."""
    if state is None:
        return FindingHistory()
    if state.finding_history:
        return state.finding_history
    entries = (
        Entry(finding_history.key_of(each.fingerprint), each.standard, Resolution.UNKNOWN) for each in state.findings
    )
    unknown_cost = Cost(has_every_run=False)
    return FindingHistory(tuple(entries), cost=unknown_cost, has_every_push=False, has_every_finding=state.complete)


def embed(state: State) -> str:
    """Encode the state as the lines that follow the comment's marker."""
    lines = [f"{PREFIX}:state:1 {_encode(state)} -->"]
    if state.finding_history:  # It has a line and a size limit of its own, so it takes no room from what verdicts need.
        lines.append(f"{PREFIX}:history:1 {finding_history.encode(state.finding_history)} -->")
    return "\n".join(lines)


def _encode(state: State) -> str:
    """Encode all but the history. A state that is too big keeps its first findings."""
    limit = _MAX_ENTRIES
    while True:
        complete = state.complete and len(state.findings) <= limit
        lists = sorted(state.failing)[:limit], state.findings[:limit]
        value = [state.head, *lists, complete, state.setup, state.after]
        encoded = hidden_data.encode(value)
        if len(encoded) <= _MAX_ENCODED and len(json.dumps(value)) <= hidden_data.MAX_DECODED:
            return encoded
        limit = limit * 3 // 4


def parse(body: str) -> State | None:
    """Decode the state of a report comment. Return None if it has none, or a damaged one."""
    if not (match := _STATE.match(body)):
        return None
    try:
        head, failing, findings, complete, setup, after = hidden_data.decode(match["state"])
        recorded = tuple(RecordedFinding(*map(str, entry)) for entry in findings)
        keys = frozenset(map(str, failing))
        state = State(str(head) if head else None, keys, recorded, bool(complete), str(setup), int(after))
    except (ValueError, TypeError, OverflowError):
        return None
    return replace(state, finding_history=finding_history.decode(match["finding_history"] or ""))
