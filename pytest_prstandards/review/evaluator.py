"""What the two ways of judging, patterns and the model, have in common."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..domain import Change, ChangedFile, Check, LoadedStandards, PullRequest, Standard, Tree, Verdict
from .lookups import Lookups

Deliver = Callable[[Check, Verdict], None]


@dataclass(frozen=True)
class ReviewContext:
    """What is judged, and what may be looked up around it."""

    change: Change
    files: Sequence[ChangedFile]  # those that are not excluded
    pull: PullRequest | None
    loaded: LoadedStandards
    lookups: Lookups
    head: Tree | None = None  # with the excluded files, so a model reads it only through `lookups`
    # In how many forms each path is sent, as moved code can be old to one standard and new to another.
    forms: Mapping[str, int] = field(default_factory=dict)


class Evaluator(Protocol):
    def judges(self, standard: Standard) -> bool:
        """Tell whether this kind of standard is its to judge."""

    async def evaluate(self, context: ReviewContext, checks: Sequence[Check], deliver: Deliver) -> None:
        """Call `deliver` once for each check, as soon as its verdict is known."""
