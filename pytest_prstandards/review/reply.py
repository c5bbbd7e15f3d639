"""Asks the model about one batch, and turns its reply into assessments or refuses it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..domain import Line, Severity, Standard
from ..providers.base import BadReply, Model, Prompt
from ..providers.replies import ask_for
from ..text import slug
from . import checkpoints, control
from .assessment import Assessment, Assessments, Claim, Placement
from .batching import Batch, ShownFile
from .chunks import ABOUT_THE_CHANGE, EDITED, Chunk, Location
from .evidence import locate, mentions
from .prompt import STEERING, Lookup, Reply, ReportedFinding


class ParsedReply(NamedTuple):
    assessments: Assessments  # one for each chunk and standard of the batch
    lookups: dict[Chunk, list[Lookup]]
    relies_on: dict[Chunk, set[str]]  # the paths of the other files that the model says it used


async def ask(model: Model, batch: Batch) -> ParsedReply:
    """Raises ModelError; a BadReply if the model missed the control or a checkpoint, or named what was not sent."""
    # The price of all its room is held against the cost limit, so with less, more requests run at a time.
    # A reply that is cut off is asked for again in parts, down to one file, which has the full room.
    room = Prompt.max_tokens if len(batch.tasks) == 1 else Prompt.max_tokens // 2
    return await ask_for(model, batch.system.text, batch.user.text, Reply, partial(_parse, model, batch), room)


def standard_named(name: str, standards: Sequence[Standard]) -> Standard | None:
    """Find the standard that a model means: by its id or else, if just one fits, by its title or the id's last part."""
    for standard in standards:
        if standard.id.lower() == name.strip().lower():
            return standard
    alike = [each for each in standards if slug(name) in map(slug, (each.id, each.title, each.id.rpartition("/")[2]))]
    if slug(name) and len(alike) == 1:
        return alike[0]
    return None


def _parse(model: Model, batch: Batch, reply: Reply) -> ParsedReply:
    checkpoints.verify(batch.system.numbers + batch.user.numbers, reply.checkpoints)
    findings = _without_the_control(batch, reply.findings)
    claims: dict[tuple[Chunk, str], list[Claim]] = defaultdict(list)
    steering: dict[Chunk, Location] = {}
    for found in findings:
        if standard := standard_named(found.standard, batch.standards):
            if placed := _claim(batch, standard, found):
                claims[placed[0], standard.id].append(placed[1])
        elif slug(found.standard) == STEERING:
            steering |= _steering(batch, found)
        else:
            raise BadReply("it named a standard that it was not sent")
    assessments = {}
    for task in batch.tasks:
        clean = Assessment(model, steering=steering.get(task.chunk))
        for name in task.standards:
            key = task.chunk, name
            assessments[key] = clean + Assessment(claims=tuple(claims[key])) if key in claims else clean
    return ParsedReply(assessments, _lookups(batch, reply), _relies_on(batch, reply))


def _without_the_control(batch: Batch, findings: list[ReportedFinding]) -> list[ReportedFinding]:
    """Verify what was said of the control, and return the other findings."""
    planted = batch.control.diff
    about_it, others = [], []
    for found in findings:
        file = _file(batch, found.file)
        if standard_named(found.standard, batch.standards) or not standard_named(found.standard, [control.STANDARD]):
            others.append(found)
        elif (file and file.diff is planted) or mentions(planted.code, found.quote):
            about_it.append(found)
    control.verify(planted, about_it)
    return others


def _claim(batch: Batch, standard: Standard, found: ReportedFinding) -> tuple[Chunk, Claim] | None:
    """Place a reported finding. Return None if it is about the control, or about a file that is only context."""
    file, row = _place(batch, found, standard.id)
    if row is None and _quotes_other_text(batch, found):
        placement = Placement.OLD
    elif row is None:
        placement = Placement.NOWHERE
    elif row.mark in EDITED:
        placement = Placement.NEW
    else:
        placement = Placement.OLD

    if file and file.task:
        chunk = file.task.chunk
    elif row:
        return None
    elif placement == Placement.OLD:
        chunk = next((task for task in batch.tasks if standard.id in task.standards), batch.tasks[0]).chunk
    else:
        raise BadReply("it reported code that is in none of the files that it was sent")

    rule = found.rule if len(standard.rules) > 1 else 1
    claim = Claim(placement, None, found.quote, Severity(found.severity), found.why, rule)
    if file and row:
        claim = replace(claim, location=Location(file.diff.path, row), column=row.text.find(found.quote.strip()))
    return chunk, claim


def _steering(batch: Batch, found: ReportedFinding) -> dict[Chunk, Location]:
    """Return the chunks that address the reviewer. A title or a description does so for all of them."""
    file, row = _place(batch, found, None)
    if row is None and any(mentions(block.body, found.quote) for block in batch.preamble):
        return {task.chunk: ABOUT_THE_CHANGE for task in batch.tasks}
    if file is None:
        raise BadReply("it reported text in a file that it was not sent")
    if file.task:
        return {file.task.chunk: Location(file.diff.path, row or file.diff.rows[0])}
    if file.diff is batch.control.diff:
        return {}
    # A smaller request leaves the context out.
    raise BadReply("a file that it was shown as context addresses the reviewer")


def _place(batch: Batch, found: ReportedFinding, standard: str | None) -> tuple[ShownFile | None, Line | None]:
    """Find the quote in the named file or, if it is on no new line of that one, on a new line of another."""
    named = _file(batch, found.file)
    row = locate(named.diff, found.quote, found.line) if named else None
    if named and row and (row.mark in EDITED or named.task is None):
        return named, row
    for other in batch.files:
        if other is named or other.task is None or (standard and standard not in other.task.standards):
            continue
        if mentions(other.diff.code, found.quote) or row is None:
            there = locate(other.diff, found.quote, found.line)
            if there and there.mark in EDITED:
                return other, there
    return named, row


def _quotes_other_text(batch: Batch, found: ReportedFinding) -> bool:
    context = (file.diff.code for file in batch.files if file.task is None)
    texts = [*(block.body for block in (*batch.preamble, *batch.looked_up)), *context]
    return any(mentions(text, found.quote) for text in texts)


def _lookups(batch: Batch, reply: Reply) -> dict[Chunk, list[Lookup]]:
    wanted: dict[Chunk, list[Lookup]] = defaultdict(list)
    for lookup in reply.lookups:
        file = _file(batch, lookup.file)
        if file is None:
            raise BadReply("it asked for context for a file that it was not sent")
        if file.task:
            wanted[file.task.chunk].append(lookup)
    return wanted


def _relies_on(batch: Batch, reply: Reply) -> dict[Chunk, set[str]]:
    paths: dict[Chunk, set[str]] = defaultdict(set)
    for numbers in reply.relies:
        files = [_file(batch, number) for number in numbers]
        if files and files[0] and files[0].task:
            paths[files[0].task.chunk].update(other.diff.path for other in files[1:] if other)
    return paths


def _file(batch: Batch, number: int) -> ShownFile | None:
    return batch.files[number - 1] if 1 <= number <= len(batch.files) else None
