"""Gathers the rulings of one run, and answers the comments that have no reply yet."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from ..domain import Check, PullRequest, SetupError, Standard, Tree
from ..forges import Forge
from ..http import Http, HttpError
from ..providers.base import Model
from ..settings import Settings
from ..standards.usable import Usable
from .clerk import Clerk
from .deviations import LASTING, Deviations
from .effect import Rulings
from .ledger import Ledger, closest_id
from .reply import Said, said
from .thread import Thread, read_thread
from .waiver import Waiver, reaches
from .waiver_file import WAIVER_FILE, read_waiver_file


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
    """With `answer` off, nothing is posted or recorded. What cannot be read or written becomes a notice."""
    problems: list[Said] = []
    deviations = Deviations(Usable(settings, http), repository)
    thread, _ = await asyncio.gather(_thread(forge, settings, problems), _listing(deviations, problems))
    pull = thread.pull or pull or PullRequest()
    # A merge queue judges a commit of its own making, for which the pull request's head stands.
    head = pull.head_sha if forge and forge.ci.queued else head
    in_file = _in_file(trusted, problems)
    problems += [] if settings.use else _misspelt(in_file, standards)
    standing = [*in_file, *(each for each in deviations.waivers if each.lasting and not deviations.is_revoked(each))]
    ledger = Ledger(settings, standards, checks, pull, repository, head, standing)
    if forge and thread.orders:
        is_current = pull.head_sha in ("", head) and not forge.ci.queued
        clerk = Clerk(ledger, thread, deviations, forge, models, records=answer, replies=answer and is_current)
        problems += await clerk.work()
    counted = {order.comment.id for order in thread.orders}
    waivers = [
        waiver
        for waiver in ledger.waivers
        if not deviations.is_revoked(waiver) and (waiver.comment in counted or not ledger.is_from_here(waiver))
    ]
    problems += [_expiry(waiver) for waiver in waivers if waiver.expired and _would_apply(waiver, checks)]
    return Rulings(
        tuple(waiver for waiver in waivers if not waiver.expired),
        tuple(ledger.acceptances),
        tuple(ledger.contexts),
        tuple(ledger.rechecks),
        deviations.urls(),
        tuple(dict.fromkeys([*thread.notices, *(problem.notice for problem in problems)])),
    )


def _in_file(trusted: Tree, problems: list[Said]) -> Sequence[Waiver]:
    try:
        return read_waiver_file(trusted)
    except SetupError as error:
        problems.append(said("No waiver in the file applies: {}", str(error)))
        return ()


def _misspelt(waivers: Sequence[Waiver], standards: Sequence[Standard]) -> list[Said]:
    """A name that is like no id may be that of a standard which was not discovered this time."""
    unknown = [waiver.standard for waiver in waivers if not any(map(waiver.is_for, standards))]
    template = f"{WAIVER_FILE} names {{}}, which is no standard. Did you mean {{}}?"
    return [said(template, name, close) for name in unknown if (close := closest_id(name, standards))]


async def _thread(forge: Forge | None, settings: Settings, problems: list[Said]) -> Thread:
    try:
        return await read_thread(forge, settings) if forge else Thread()
    except HttpError as error:
        problems.append(said("The comments could not be read, so no command in them applies: {}.", str(error)))
        return Thread()


async def _listing(deviations: Deviations, problems: list[Said]) -> None:
    try:
        if deviations.usable.workspace:
            await deviations.load(LASTING)
    except HttpError as error:
        problems.append(said("The lasting waivers in Usable could not be read, so none applies: {}.", str(error)))


def _would_apply(waiver: Waiver, checks: Sequence[Check]) -> bool:
    ours = (check for check in checks if waiver.is_for(check.standard))
    return any(check.file is None or reaches(waiver.paths, check.path) for check in ours)


def _expiry(waiver: Waiver) -> Said:
    template = f"The waiver of {{}} on {{}} by {{}} expired after {waiver.until}, and no longer applies."
    return said(template, waiver.standard, ", ".join(waiver.paths), waiver.approver)
