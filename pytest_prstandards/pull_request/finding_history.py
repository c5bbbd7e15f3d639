"""The history of a pull request: what became of each finding over all its pushes, and what its runs cost.

It is hidden in the report comment, and `pr-standards stats` reads it after the merge. No verdict depends on it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

from ..domain import BUILT_IN, Finding, Report, Usage, digest
from ..report.entries import rule_id
from ..report.selection import effective_outcome, worst_first
from ..text import one_line
from . import hidden_data

_MAX_ENCODED, _MAX_ENTRIES = 5000, 1024
_LONGEST_REASON = 160
_LARGEST_NUMBER = 1e15


class Resolution(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    WAIVED = "waived"
    DISMISSED = "dismissed"  # The second look refuted it, or a later run dropped it although the code is as it was.
    UNKNOWN = "unknown"  # The last run did not judge its check.


class Entry(NamedTuple):
    key: str  # see `key_of`
    rule: str  # or a standard's id, where the rule is not known
    resolution: Resolution
    blocks: bool = False  # It failed its check, or would have without a waiver.
    waiver_reason: str = ""


@dataclass(frozen=True)
class Cost:
    runs: int = 0
    tokens: int = 0
    usd: float = 0.0  # of the runs whose price is known
    unpriced_runs: int = 0
    has_every_run: bool = True

    @classmethod
    def of_run(cls, usage: Usage) -> Cost:
        is_unpriced = usage.cost_usd is None and usage.requests > 0
        return cls(1, usage.input_tokens + usage.output_tokens, usage.cost_usd or 0.0, int(is_unpriced))

    @property
    def has_exact_usd(self) -> bool:
        return self.has_every_run and not self.unpriced_runs

    def __add__(self, other: Cost) -> Cost:
        return Cost(
            self.runs + other.runs,
            self.tokens + other.tokens,
            round(self.usd + other.usd, 10),
            self.unpriced_runs + other.unpriced_runs,
            self.has_every_run and other.has_every_run,
        )


@dataclass(frozen=True)
class FindingHistory:
    entries: tuple[Entry, ...] = ()
    standards: tuple[str, ...] = ()  # the ids of those that judged something
    cost: Cost = Cost()
    has_every_push: bool = True  # False: findings may have come and gone unrecorded
    has_every_finding: bool = True  # False: some findings of the last run are missing
    concealed: bool = False  # Under `metadata-only`, it holds only the cost.


def key_of(fingerprint: str) -> str:
    """Shorten a fingerprint, so that more entries fit in a comment."""
    return digest(fingerprint, 8)


def updated(
    finding_history: FindingHistory, report: Report, kept: Iterable[str], gone: Mapping[str, Resolution]
) -> FindingHistory:
    """Return `finding_history` after the run of `report`.

    `kept` are the earlier fingerprints of the findings that the report still has. `gone` says, by fingerprint, what
    became of the others.
    """
    cost = finding_history.cost + Cost.of_run(report.usage)
    if report.concealed:
        return concealed(cost)

    entries = {key_of(each.fingerprint): _entry_of(each) for each in sorted(report.findings, key=worst_first)}
    superseded = set(map(key_of, kept))
    resolutions = {key_of(fingerprint): resolution for fingerprint, resolution in gone.items()}
    for entry in finding_history.entries:
        if entry.key in entries or entry.key in superseded:
            continue
        if entry.resolution in (Resolution.FIXED, Resolution.DISMISSED):
            entries[entry.key] = entry
        else:
            resolution = resolutions.get(entry.key, Resolution.UNKNOWN)
            entries[entry.key] = entry._replace(resolution=resolution, waiver_reason="")

    judged = {each.standard for each in report.results if effective_outcome(each) in ("passed", "failed", "waived")}
    standards = sorted(judged.union(finding_history.standards).difference(BUILT_IN))
    return FindingHistory(tuple(entries.values()), tuple(standards), cost, finding_history.has_every_push)


def concealed(cost: Cost) -> FindingHistory:
    return FindingHistory(cost=cost, has_every_push=False, has_every_finding=False, concealed=True)


def encode(finding_history: FindingHistory) -> str:
    """Return the history as hidden data. One that is too big keeps its first entries, and says so."""
    limit = _MAX_ENTRIES
    while True:
        if len(finding_history.entries) > limit:
            finding_history = replace(
                finding_history, entries=finding_history.entries[:limit], has_every_push=False, has_every_finding=False
            )
        flags = finding_history.has_every_push, finding_history.has_every_finding, finding_history.concealed
        encoded = hidden_data.encode(
            [finding_history.entries, finding_history.standards[:limit], astuple(finding_history.cost), *flags]
        )
        if len(encoded) <= _MAX_ENCODED:
            return encoded
        limit = limit * 3 // 4


def decode(encoded: str) -> FindingHistory | None:
    """Return the history, or None if it is damaged."""
    try:
        entries, standards, cost, has_every_push, has_every_finding, is_concealed = hidden_data.decode(encoded)
        return FindingHistory(
            tuple(_read_entry(*entry) for entry in entries),
            tuple(map(str, standards)),
            _read_cost(*cost),
            bool(has_every_push),
            bool(has_every_finding),
            bool(is_concealed),
        )
    except (ValueError, TypeError, OverflowError):
        return None


def amount(value: Any) -> float:
    """Return a count or a price from a file or a comment. Raise ValueError for one that would spoil a sum."""
    number = float(value)
    if math.isnan(number) or not 0 <= number < _LARGEST_NUMBER:
        raise ValueError(f"{number} is no amount")
    return number


def _entry_of(finding: Finding) -> Entry:
    resolution = Resolution.OPEN
    if finding.dismissed is not None:
        resolution = Resolution.DISMISSED
    elif finding.waived:
        resolution = Resolution.WAIVED
    reason = one_line(" ".join(finding.waiver_reason.split()), _LONGEST_REASON)
    blocks = finding.blocking or finding.waived
    return Entry(key_of(finding.fingerprint), rule_id(finding), resolution, blocks, reason)


def _read_entry(key: Any, rule: Any, resolution: Any, blocks: Any, waiver_reason: Any) -> Entry:
    return Entry(str(key), str(rule), Resolution(resolution), bool(blocks), str(waiver_reason))


def _read_cost(runs: Any, tokens: Any, usd: Any, unpriced_runs: Any, has_every_run: Any) -> Cost:
    return Cost(int(amount(runs)), int(amount(tokens)), amount(usd), int(amount(unpriced_runs)), bool(has_every_run))
