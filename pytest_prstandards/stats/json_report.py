"""The statistics, for programs. What cannot be known is null, and `at_least` names the fields that may be too low."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

from .. import secrets
from ..pull_request.finding_history import Cost, Resolution
from . import wording
from .counting import Count, Findings, RepositoryStats, RuleStats, Stats

VERSION = 1
_Numbers = Mapping[str, tuple[float, bool]]  # a field's name -> its least value, and whether that is exact


def render(stats: Stats) -> str:
    sample = stats.sample
    document = {
        "version": VERSION,
        "source": sample.source,
        "since": _day(sample.period.first),
        "until": _day(sample.period.last),
        "total": _totals(stats.total, stats),
        "repositories": [{"name": each.name or None, **_totals(each, stats)} for each in stats.repositories],
        "rules": [_rule(rule, stats) for rule in stats.rules],
        "never_fired": [{"standard": id, "pull_requests": pulls} for id, pulls in stats.never_fired.items()],
        "weeks": [{"week": _day(monday), **_fields(_cost(cost))} for monday, cost in stats.weeks.items()],
        "concealed": sample.concealed,
        "notes": wording.notes(stats),
        "errors": sample.errors,
    }
    return json.dumps(secrets.scrub_values(document), indent=1) + "\n"


def _totals(repository: RepositoryStats, stats: Stats) -> dict[str, Any]:
    numbers = {**_findings(repository.findings, stats), **_cost(repository.cost)}
    return {"pull_requests": repository.pulls, "with_report": repository.reported, **_fields(numbers)}


def _rule(rule: RuleStats, stats: Stats) -> dict[str, Any]:
    advice = None
    if rule.advice:
        advice = {"action": rule.advice.action, "reason": wording.evidence(rule.advice, stats)}
    return {
        "rule": rule.id,
        "pull_requests": rule.pulls,
        "repositories": rule.repositories,
        **_fields(_findings(rule.findings, stats)),
        "waiver_reasons": [{"reason": reason, "findings": times} for reason, times in rule.waiver_reasons],
        "advice": advice,
    }


def _findings(findings: Findings, stats: Stats) -> _Numbers:
    counts = findings.by_resolution
    knows_merges = stats.sample.source == "forge"
    return {
        "fired": findings.fired,
        "fixed": counts[Resolution.FIXED],
        "waived": counts[Resolution.WAIVED],
        "left_open": counts[Resolution.OPEN],
        "merged_open": counts[Resolution.OPEN] if knows_merges else Count(0, is_exact=False),
        "dismissed": counts[Resolution.DISMISSED],
        "unknown": counts[Resolution.UNKNOWN],
    }


def _cost(cost: Cost) -> _Numbers:
    return {
        "runs": (cost.runs, cost.has_every_run),
        "tokens": (cost.tokens, cost.has_every_run),
        "cost_usd": (cost.usd, cost.has_exact_usd),
    }


def _fields(numbers: _Numbers) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    at_least = []
    for name, (value, is_exact) in numbers.items():
        if is_exact:
            fields[name] = value
        elif value:
            fields[name] = value
            at_least.append(name)
        else:
            fields[name] = None
    return {**fields, "at_least": at_least}


def _day(day: date | None) -> str | None:
    return day.isoformat() if day else None
