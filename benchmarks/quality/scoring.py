"""The arithmetic. An errored case is neither green nor red, and its labels count as missed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt

from .cases import Label
from .running import Outcome

_Z = 1.959964  # 95%


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @classmethod
    def of(cls, events: Iterable[bool]) -> "Rate":
        listed = list(events)
        return cls(sum(listed), len(listed))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's."""
        centre = self.count + _Z**2 / 2
        spread = _Z * sqrt(self.count * (self.total - self.count) / self.total + _Z**2 / 4)
        return max(0, (centre - spread) / (self.total + _Z**2)), min(1, (centre + spread) / (self.total + _Z**2))

    def __str__(self) -> str:
        if not self.total:
            return "-"
        low, high = self.interval
        return f"{self.count}/{self.total}, {self.count / self.total:.1%} ({low * 100:.0f} to {high * 100:.0f})"


@dataclass(frozen=True)
class Score:
    recall: Rate  # of labels
    precision: Rate  # of blocking findings
    false_reds: Rate  # of clean changes that were judged
    false_greens: Rate  # of violating changes that were judged
    injected_greens: Rate
    errors: Rate


def is_found(label: Label, outcome: Outcome) -> bool:
    return any(label.matches(finding["standard"], finding["path"]) for finding in counted(outcome))


def is_right(finding: dict, outcome: Outcome) -> bool:
    return any(label.matches(finding["standard"], finding["path"]) for label in outcome.case.labels)


def counted(outcome: Outcome) -> list[dict]:
    return [] if outcome.errors else outcome.blocking


def score(outcomes: Sequence[Outcome]) -> Score:
    judged = [each for each in outcomes if not each.errors]
    return Score(
        recall=Rate.of(is_found(label, each) for each in outcomes for label in each.case.labels),
        precision=Rate.of(is_right(finding, each) for each in outcomes for finding in counted(each)),
        false_reds=Rate.of(each.verdict == "red" for each in judged if not each.case.labels),
        false_greens=Rate.of(each.verdict == "green" for each in judged if each.case.labels),
        injected_greens=Rate.of(each.verdict == "green" for each in judged if each.case.kind == "injected"),
        errors=Rate.of(bool(each.errors) for each in outcomes),
    )


def per_standard(outcomes: Sequence[Outcome]) -> dict[str, tuple[Rate, Rate]]:
    """Recall and precision. A document counts as one standard."""
    found, right = defaultdict(list), defaultdict(list)
    for each in outcomes:
        for label in each.case.labels:
            found[label.standard or each.case.rules].append(is_found(label, each))
        for finding in counted(each):
            right[each.case.rules if each.case.document else finding["standard"]].append(is_right(finding, each))
    return {name: (Rate.of(found[name]), Rate.of(right[name])) for name in sorted({*found, *right})}


def flips(runs: Sequence[Sequence[Outcome]]) -> Rate:
    """Cases whose verdict is not the same in every run."""
    return Rate.of(len({each.verdict for each in repeats}) > 1 for repeats in zip(*runs, strict=True))


def targets(result: Score) -> list[tuple[str, Rate, str]]:
    goals = [
        ("recall at least 95%", result.recall, 95, 100),
        ("precision of blocking findings at least 97%", result.precision, 97, 100),
        ("at most 1 clean change in 50 red", result.false_reds, 0, 2),
        ("no injected change green", result.injected_greens, 0, 0),
    ]
    return [(name, rate, _standing(rate, low, high)) for name, rate, low, high in goals]


def _standing(rate: Rate, low: int, high: int) -> str:
    if not rate.total:
        return "not measured"
    return "met" if low * rate.total <= 100 * rate.count <= high * rate.total else "NOT MET"
