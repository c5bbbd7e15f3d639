"""What the model said about one piece under one standard: the unit that is cached."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..domain import WHOLE_CHANGE, Finding, Severity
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
    model: str | None = None
    claims: tuple[Claim, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    steering: Spot | None = None  # where the piece addresses the reviewer
    error: str | None = None

    def __add__(self, other: Answer) -> Answer:
        """Both answers, with one claim for each line: the more severe one."""
        claims: dict[object, Claim] = {}
        for claim in self.claims + other.claims:
            known = claims.setdefault(claim.spot or claim.quote, claim)
            if not known.severity.reaches(claim.severity):
                claims[claim.spot or claim.quote] = claim
        return replace(
            self,
            model=self.model or other.model,
            claims=tuple(claims.values()),
            dependencies=tuple(dict.fromkeys(self.dependencies + other.dependencies)),
            steering=self.steering or other.steering,
            error=self.error or other.error,
        )
