"""What the model said about one piece under one standard: the unit that is cached."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..domain import WHOLE_CHANGE, Finding, Severity
from ..providers.base import Model
from .evidence import excerpt
from .lookups import Dependency
from .pieces import Spot


@dataclass(frozen=True)
class Claim:
    spot: Spot | None  # None if its quote is on no changed line
    quote: str
    severity: Severity
    message: str
    quotes_old_code: bool = False
    asked_again: bool = False  # for a changed line
    second_look: bool = False
    fix: str = ""
    replacement: str | None = None
    dismissed: str | None = None

    def finding(self, standard: str, spot: Spot) -> Finding:
        path, row = spot
        return Finding(
            standard,
            path,
            None if path == WHOLE_CHANGE else row.number,
            self.severity,
            excerpt(row.text, row.text.find(self.quote.strip())),
            self.message,
            "old" if row.mark == "-" else "new",
            self.fix,
            self.replacement,
            self.dismissed,
        )


@dataclass(frozen=True)
class Answer:
    model: Model | None = None  # the one that passed the control for it
    claims: tuple[Claim, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    steering: Spot | None = None  # where the piece addresses the reviewer
    wanted_more: bool = False  # context than the limits allow
    error: str | None = None

    def __add__(self, other: Answer) -> Answer:
        """Both answers. Where both speak of one line the graver has the say, so a repeat is no second finding."""
        ours, theirs = _by_line(self.claims), _by_line(other.claims)
        for line, claims in theirs.items():
            if line not in ours or min(map(_leniency, claims)) < min(map(_leniency, ours[line])):
                ours[line] = claims
        return Answer(
            self.model or other.model,
            tuple(claim for claims in ours.values() for claim in claims),
            tuple(dict.fromkeys(self.dependencies + other.dependencies)),
            self.steering or other.steering,
            self.wanted_more or other.wanted_more,
            self.error or other.error,
        )


def _by_line(claims: Iterable[Claim]) -> dict[object, list[Claim]]:
    """One line can break a standard in two ways."""
    lines: dict[object, list[Claim]] = {}
    for claim in claims:
        place = (claim.spot.path, claim.spot.row.mark, claim.spot.row.number) if claim.spot else claim.quote
        known = lines.setdefault(place, [])
        if not any((each.message, _leniency(each)) == (claim.message, _leniency(claim)) for each in known):
            known.append(claim)
    return lines


def _leniency(claim: Claim) -> tuple[bool, int]:
    return claim.dismissed is not None, list(Severity).index(claim.severity)
