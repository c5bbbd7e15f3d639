"""Gathers the rulings of one run."""

from __future__ import annotations

from collections.abc import Sequence

from ..domain import Check, PullRequest, SetupError, Standard, Tree
from ..forges.base import Forge
from ..http import Http
from ..providers.base import Model
from ..settings import Settings
from .effect import Rulings
from .waiver_file import read_waiver_file


async def load_rulings(
    *,
    settings: Settings,
    trusted: Tree,
    checks: Sequence[Check],
    standards: Sequence[Standard],
    head: str | None,
    pull: PullRequest | None,
    repository: str,
    forge: Forge | None,
    http: Http,
    models: Sequence[Model],
    answer: bool,
) -> Rulings:
    try:
        return Rulings(tuple(waiver for waiver in read_waiver_file(trusted) if not waiver.expired))
    except SetupError as error:
        return Rulings(notices=(f"No waiver in the file applies. {error}",))
