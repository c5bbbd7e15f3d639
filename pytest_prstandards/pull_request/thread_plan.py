"""Decides what each inline thread must say after a run, and which findings need a new thread. It does no I/O.

No forge can move a thread. So one that is not on its finding's line is replaced by a new one. The old one is deleted
if nobody has replied to it or resolved it, and otherwise closed as outdated. A thread is never unresolved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..domain import Finding, Report, without_path
from ..forges.base import Forge, Thread
from . import inline_comment
from .inline_comment import Marker, ThreadState
from .progress import Absences, current_fingerprints
from .state import State


@dataclass(frozen=True)
class EarlierReports:
    """What the report comments said before this run."""

    own: State | None  # of this gate
    listed_by_other_gates: Collection[str] = ()  # fingerprints


class NewThread(NamedTuple):
    finding: Finding
    body: str


class Update(NamedTuple):
    thread: Thread
    body: str | None  # None deletes it
    resolve: bool = False


class _Tracked(NamedTuple):
    thread: Thread
    marker: Marker
    finding: Finding | None  # as the report has it now


class ThreadPlan:
    """Compares `threads`, which our account started, with the findings of one gate's report."""

    def __init__(
        self, forge: Forge, threads: Iterable[Thread], report: Report, gate: str, earlier: EarlierReports
    ) -> None:
        self._forge, self._report, self._gate, self._earlier = forge, report, gate, earlier
        previous = earlier.own or State(None)
        self._absences = Absences(report, earlier.own)
        self._recorded_standards = {entry.fingerprint: entry.standard for entry in previous.findings}
        self._current_fingerprints = current_fingerprints(report, previous)
        self._by_fingerprint = {finding.fingerprint: finding for finding in report.findings}
        self._by_place = {(each.standard, each.path, each.side, each.line): each for each in report.findings}

        self._tracked: list[_Tracked] = []  # oldest first
        self._of_finding: dict[str, list[_Tracked]] = defaultdict(list)
        for thread in sorted(threads, key=lambda each: each.comment.id):
            if marker := inline_comment.read_marker(thread.comment.body):
                tracked = _Tracked(thread, marker, self._finding_of(thread, marker))
                self._tracked.append(tracked)
                if tracked.finding:
                    self._of_finding[tracked.finding.fingerprint].append(tracked)
        self._comments = {each.thread.comment.id: each.thread.comment for each in self._tracked}

    def new_threads(self, findings: Sequence[Finding]) -> list[NewThread]:
        """Return a thread for each of these findings that no thread shows yet, whichever gate posted it."""
        new = []
        for finding in findings:
            existing = self._of_finding[finding.fingerprint]
            if not any(self._shows(each, finding) for each in existing):
                new.append(NewThread(finding, self._render(finding, _last_discussion(existing))))
        return new

    def updates(self) -> list[Update]:
        """Return an edit for each thread of this gate that does not say what is true now."""
        ours = [each for each in self._tracked if self._is_ours(each) and each.marker.state != "outdated"]
        return list(filter(None, map(self._update, ours)))

    def _update(self, tracked: _Tracked) -> Update | None:
        thread, marker, finding = tracked
        state = self._true_state(tracked)
        if state == "open" and finding:
            said = (marker.state, marker.gate, marker.fingerprint, marker.wording)
            if said == ("open", self._gate, finding.fingerprint, inline_comment.wording_of(finding)):
                return None
            return Update(thread, self._render(finding, marker.earlier, thread.lines_below))
        if state == marker.state:
            return None

        is_replaced = state == "outdated" and finding and self._thread_to_keep(finding)
        if is_replaced and not thread.has_replies and not _resolved_by_person(tracked):
            return Update(thread, None)

        was_open = marker.state == "open"
        marker = replace(
            marker,
            gate=self._gate,
            standard=self._standard_of(tracked),
            resolved_by_person=_resolved_by_person(tracked),
        )
        body = inline_comment.close(thread.comment.body, marker, state, self._report.change.head or "")
        return Update(thread, body, resolve=was_open and not thread.resolved)

    def _true_state(self, tracked: _Tracked) -> ThreadState:
        thread, marker, finding = tracked
        if finding is None:
            absence = self._absences.explain(self._standard_of(tracked), thread.path)
            if absence == "not-judged" or marker.state in ("fixed", "withdrawn"):
                return marker.state
            return absence
        if finding.dismissed is not None:
            return "withdrawn"
        if finding.waived:
            return "waived"
        if tracked is self._thread_to_keep(finding):
            return "open"
        return "outdated"

    def _thread_to_keep(self, finding: Finding) -> _Tracked | None:
        """Return this gate's one thread for `finding`. Two runs at once may each have posted one, and agree on this."""
        ours = [each for each in self._of_finding[finding.fingerprint] if self._is_ours(each)]
        showing = [each for each in ours if self._shows(each, finding)]
        on_the_line = [each for each in showing if self._is_on_line(each, finding)]
        return next(iter(on_the_line + showing), None)

    def _shows(self, tracked: _Tracked, finding: Finding) -> bool:
        """Tell whether a thread makes a new one for `finding` needless."""
        marker = tracked.marker
        line_stands = without_path(marker.fingerprint) == without_path(finding.fingerprint)
        if line_stands and _resolved_by_person(tracked) and marker.state not in ("fixed", "outdated"):
            return True
        return marker.state == "open" and self._is_on_line(tracked, finding)

    def _is_on_line(self, tracked: _Tracked, finding: Finding) -> bool:
        thread = tracked.thread
        if (thread.path, thread.side, thread.line) != (finding.path, finding.side, finding.line):
            return False
        return self._forge.threads_follow_lines or tracked.marker.fingerprint == finding.fingerprint

    def _finding_of(self, thread: Thread, marker: Marker) -> Finding | None:
        fingerprint = self._current_fingerprints.get(marker.fingerprint, marker.fingerprint)
        finding = self._by_fingerprint.get(fingerprint)
        if finding and (finding.path, finding.line) == (thread.path, thread.line):
            return finding
        # Equal lines are told apart by their order, which changes when one is removed. The forge knows which is left.
        if self._forge.threads_follow_lines and thread.line and marker.state == "open":
            return self._by_place.get((marker.standard, thread.path, thread.side, thread.line), finding)
        return finding

    def _is_ours(self, tracked: _Tracked) -> bool:
        """Tell whether this gate looks after a thread. One without a gate is ours unless only another reports it."""
        if tracked.marker.gate:
            return tracked.marker.gate == self._gate
        return bool(tracked.finding) or tracked.marker.fingerprint not in self._earlier.listed_by_other_gates

    def _standard_of(self, tracked: _Tracked) -> str:
        return tracked.marker.standard or self._recorded_standards.get(tracked.marker.fingerprint, "")

    def _render(self, finding: Finding, earlier: int, lines_below: int | None = None) -> str:
        """`lines_below` are those of a thread that exists. One click there would replace just them."""
        fence = self._forge.suggestion_fence
        if lines_below not in (None, finding.edited_lines_below):
            fence = None
        return inline_comment.render(finding, self._report, fence, self._gate, self._comments.get(earlier))


def _last_discussion(threads: Sequence[_Tracked]) -> int:
    """Return the id of the newest comment with replies among these threads and those that they link to, or 0."""
    discussed = [each.thread.comment.id if each.thread.has_replies else each.marker.earlier for each in threads]
    return max(discussed, default=0)


def _resolved_by_person(tracked: _Tracked) -> bool:
    """We resolve a thread only when we close it, so it was a person who resolved one that was open."""
    return tracked.thread.resolved and (tracked.marker.state == "open" or tracked.marker.resolved_by_person)
