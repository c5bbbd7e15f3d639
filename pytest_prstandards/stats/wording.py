"""The words and numbers that the terminal, the page and the JSON share."""

from __future__ import annotations

from datetime import date

from ..pull_request.finding_history import Cost, Resolution
from ..report.headline import format_cost
from ..text import plural
from .advice import FEWEST_PULLS, Action, Advice
from .counting import Count, Findings, RuleStats, Stats
from .sample import Period

LEGEND = "“3+” is at least 3, and “?” cannot be known."
NO_ADVICE = f"No rule stands out to reword, promote or retire. Advice needs findings in {FEWEST_PULLS} pull requests."
HEADINGS = {
    Action.REWORD: "Reword: say when the rule does not apply",
    Action.PROMOTE: "Promote: let the rule block",
    Action.RETIRE: "Retire: turn the rule off, unless you mean to enforce it",
}


def columns(stats: Stats) -> dict[Resolution, str]:
    """Return the heading of each resolution. That of unknown ones is left out if there are none."""
    headings = {
        Resolution.FIXED: "fixed",
        Resolution.WAIVED: "waived",
        Resolution.OPEN: _open(stats),
        Resolution.DISMISSED: "dismissed",
    }
    if stats.total.findings.by_resolution[Resolution.UNKNOWN].at_least:
        headings[Resolution.UNKNOWN] = "unknown"
    return headings


def summary(stats: Stats) -> list[str]:
    total, sample = stats.total, stats.sample
    if sample.source == "forge":
        read = f"{plural(total.pulls, 'merged pull request')}{_place(stats)}{_period(sample.period)}"
        read += f", {total.reported:,} with a report."
    else:
        read = f"{plural(len(sample.expenses), 'report')}{_period(sample.period)}"
        read += f", on {plural(total.pulls, 'pull request')}{_place(stats)}."
    if not sample.expenses:
        return [read]
    counts = (f"{count(total.findings.by_resolution[each])} {heading}" for each, heading in columns(stats).items())
    findings = f"Findings: {count(total.findings.fired)} fired; {', '.join(counts)}."
    return [read, findings, f"Cost: {dollars(total.cost)}. Tokens: {tokens(total.cost)}. Runs: {runs(total.cost)}."]


def notes(stats: Stats) -> list[str]:
    """Say what the numbers leave out."""
    sample, lines = stats.sample, list(stats.sample.notes)
    if sample.concealed:
        hidden = plural(sample.concealed, "pull request" if sample.source == "forge" else "report")
        lines.append(f"`metadata-only` hides the findings of {hidden}, so they are counted under no rule.")
    if unpriced := stats.total.cost.unpriced_runs:
        lines.append(f"The model's price is unknown for {plural(unpriced, 'run')}, of which only the tokens count.")
    return lines


def has_estimates(stats: Stats) -> bool:
    """Tell whether some number is shown with one of the signs that `LEGEND` explains."""
    every_part = [stats.total, *stats.repositories]
    has_whole_cost = all(each.cost.has_exact_usd for each in every_part)
    return not (has_whole_cost and all(_is_exact(each.findings) for each in every_part))


def by_action(stats: Stats) -> dict[Action, list[tuple[RuleStats, str]]]:
    """Return the rules that have advice, each with its evidence in words."""
    groups: dict[Action, list[tuple[RuleStats, str]]] = {action: [] for action in Action}
    for rule in stats.rules:
        if rule.advice:
            groups[rule.advice.action].append((rule, evidence(rule.advice, stats)))
    return {action: rules for action, rules in groups.items() if rules}


def evidence(advice: Advice, stats: Stats) -> str:
    what = {Action.REWORD: "waived or dismissed", Action.PROMOTE: "fixed", Action.RETIRE: _open(stats)}
    return f"{what[advice.action]} in {advice.pulls:,} of {plural(advice.of_pulls, 'pull request')}"


def count(number: Count) -> str:
    return _marked(f"{number.at_least:,}", number.at_least, number.is_exact)


def dollars(cost: Cost) -> str:
    return _marked(format_cost(cost.usd), cost.usd, cost.has_exact_usd)


def tokens(cost: Cost) -> str:
    return count(Count(cost.tokens, cost.has_every_run))


def runs(cost: Cost) -> str:
    return count(Count(cost.runs, cost.has_every_run))


def week(monday: date | None) -> str:
    return monday.isoformat() if monday else "no date"


def _marked(text: str, at_least: float, is_exact: bool) -> str:
    if is_exact:
        return text
    return f"{text}+" if at_least else "?"


def _is_exact(findings: Findings) -> bool:
    return all(each.is_exact for each in findings.by_resolution.values())


def _open(stats: Stats) -> str:
    return "merged open" if stats.sample.source == "forge" else "left open"


def _place(stats: Stats) -> str:
    names = [repository.name for repository in stats.repositories if repository.name]
    if len(names) > 1:
        return f" in {len(names):,} repositories"
    if names and len(stats.repositories) == 1:
        return f" in {names[0]}"
    return ""


def _period(period: Period) -> str:
    since = f" from {period.first}" if period.first else ""
    until = f" up to {period.last}" if period.last else ""
    return since + until
