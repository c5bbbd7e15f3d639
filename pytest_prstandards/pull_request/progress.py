"""Compares a report with the one before it: which findings are new, still open or fixed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..domain import PATH_DIGITS, WHOLE_CHANGE, Finding, Line, Report, Result, digest, without_path
from ..report.history import FixedFinding, SinceLastReport
from ..report.selection import effective_outcome, findings_with_results, worst_first
from . import finding_history
from .finding_history import Resolution
from .state import RecordedFinding, State, finding_history_of

# Why a report lacks a finding. It is "withdrawn" if the code is as it was, or if its standard has stopped applying.
Absence = Literal["fixed", "withdrawn", "not-judged"]
_RESOLUTIONS = {"fixed": Resolution.FIXED, "withdrawn": Resolution.DISMISSED, "not-judged": Resolution.UNKNOWN}
_LANDMARK_DIGITS = 4


@dataclass(frozen=True)
class Progress:
    state: State  # for the next comment
    since: SinceLastReport = field(default_factory=SinceLastReport)


def compare(report: Report, previous: State | None) -> Progress:
    """Return the state to keep for the next report, and what has changed since the state `previous`."""
    pairs = sorted(findings_with_results(report), key=lambda pair: worst_first(pair[1]))
    listed = tuple(_record(result, finding) for result, finding in pairs if finding.dismissed is None)
    failing = frozenset(result.key for result in report.results if result.outcome == "failed" and result.key)
    if previous is None or report.concealed:
        updated = finding_history.updated(finding_history_of(previous), report, kept=(), gone={})
        return Progress(
            State(report.change.head, failing, listed, complete=not report.concealed, finding_history=updated)
        )

    current = current_fingerprints(report, previous)
    absences = Absences(report, previous)
    gone = defaultdict(list)
    for entry in previous.findings:
        if entry.fingerprint not in current:
            gone[absences.explain(entry.standard, entry.path)].append(entry)

    now_open = frozenset(finding.fingerprint for finding in report.findings if finding.is_open)
    still_open = now_open.intersection(current.values())
    new = now_open - still_open if previous.complete else frozenset()
    fixed = tuple(FixedFinding(entry.path, entry.standard) for entry in gone["fixed"])
    resolutions = {entry.fingerprint: _RESOLUTIONS[why] for why, entries in gone.items() for entry in entries}
    updated = finding_history.updated(finding_history_of(previous), report, kept=current, gone=resolutions)
    state = State(report.change.head, failing, (*listed, *gone["not-judged"]), finding_history=updated)
    return Progress(state, SinceLastReport(new, still_open, fixed, len(gone["not-judged"])))


def current_fingerprints(report: Report, previous: State) -> dict[str, str]:
    """Map the fingerprint of each earlier finding that `report` still has to its fingerprint there.

    The two differ where the file was renamed, or where the line was edited and still breaks the rule.
    """
    present = {finding.fingerprint: _record(result, finding) for result, finding in findings_with_results(report)}
    current = {entry.fingerprint: entry.fingerprint for entry in previous.findings if entry.fingerprint in present}
    gone = [entry for entry in previous.findings if entry.fingerprint not in current]
    arrived = [entry for entry in present.values() if entry.fingerprint not in current]

    changed = _changed_paths(report)
    by_line = {without_path(entry.fingerprint): entry.fingerprint for entry in arrived}
    for entry in gone:
        if entry.path not in changed and (renamed := by_line.get(without_path(entry.fingerprint))):
            current[entry.fingerprint] = renamed
    return current | _pair_edited_lines(gone, arrived)


class Absences:
    """Tells why a report lacks a finding that an earlier one had."""

    def __init__(self, report: Report, previous: State | None) -> None:
        self._outcomes = {(result.standard, result.path): effective_outcome(result) for result in report.results}
        self._with_errors = {standard for (standard, _), outcome in self._outcomes.items() if outcome == "error"}
        self._changed = _changed_paths(report)
        self._is_same_commit = previous is not None and previous.head == report.change.head
        self._lacks_checks = bool(report.left_out) or report.grounding == "incomplete"

    def explain(self, standard: str, path: str) -> Absence:
        if path not in self._changed:
            # The file may have been renamed, and the check of its new name may be the one that has no verdict.
            return "not-judged" if standard in self._with_errors else "fixed"

        outcome = self._outcomes.get((standard, path)) or self._outcomes.get((standard, WHOLE_CHANGE))
        if outcome is None and not self._lacks_checks:
            return "withdrawn"
        if outcome not in ("passed", "failed", "waived"):
            return "not-judged"
        if self._is_same_commit and path != WHOLE_CHANGE:  # Without a push, only a title or description can change.
            return "withdrawn"
        return "fixed"


def _changed_paths(report: Report) -> set[str]:
    return {file.path for file in report.change.files} | {WHOLE_CHANGE}


def _pair_edited_lines(gone: Sequence[RecordedFinding], arrived: Sequence[RecordedFinding]) -> dict[str, str]:
    """Pair each finding that has gone with the new one in its file that shares the most landmarks with it, if any."""
    at_landmark = defaultdict(list)
    for entry in arrived:
        for landmark in _landmarks_in_file(entry):
            at_landmark[landmark].append(entry.fingerprint)

    pairs: dict[str, str] = {}
    taken: set[str] = set()
    for entry in gone:
        shared = Counter(each for mark in _landmarks_in_file(entry) for each in at_landmark[mark] if each not in taken)
        if shared:
            pairs[entry.fingerprint] = shared.most_common(1)[0][0]
            taken.add(pairs[entry.fingerprint])
    return pairs


def _landmarks_in_file(entry: RecordedFinding) -> list[tuple[str, str, str]]:
    file = entry.fingerprint[:PATH_DIGITS]
    return [(entry.standard, file, landmark) for landmark in entry.landmarks.split()]


def _record(result: Result, finding: Finding) -> RecordedFinding:
    return RecordedFinding(finding.fingerprint, finding.standard, result.path, _landmarks(finding))


def _landmarks(finding: Finding) -> str:
    """Return digests of what outlasts an edit of the finding's line: the code above it and below it, and its number."""
    facts: list[object] = []
    if finding.line and finding.context:
        other_side = {"new": "-", "old": "+"}[finding.side]
        lines = [line for line in finding.context if line.mark != other_side]
        own = next((index for index, line in enumerate(lines) if line.number == finding.line and line.mark != " "), 0)
        facts += [("above", _first_code(reversed(lines[:own]))), ("below", _first_code(lines[own + 1 :]))]
    facts.append(finding.line)
    return " ".join(digest((finding.rule, finding.side, fact), _LANDMARK_DIGITS) for fact in facts)


def _first_code(lines: Iterable[Line]) -> str:
    return next((line.text.strip() for line in lines if line.text.strip()), "")
