"""Turns a reply into claims about the pieces of its request, or refuses it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ..domain import Line, Severity
from ..providers.base import BadReply
from . import control
from .answers import Claim
from .batching import Batch, Task
from .evidence import locate, mentions
from .pieces import ABOUT_THE_CHANGE, Piece, Section, Spot
from .prompt import STEERING, Lookup, Reply, Reported, unsealed


@dataclass
class Said:
    """All that a reply says about one piece."""

    claims: dict[str, list[Claim]] = field(default_factory=lambda: defaultdict(list))  # by standard
    lookups: list[Lookup] = field(default_factory=list)
    steering: Spot | None = None


def read(batch: Batch, reply: Reply) -> dict[Piece, Said]:
    """Raises BadReply if the reply fails the control, or names a file or standard that was not sent."""
    planted_number = len(batch.numbered) + 1
    planted = [found for found in reply.findings if _name(found) == control.STANDARD.id]
    control.verify(
        batch.planted, (found for found in planted if found.file == planted_number or _on_planted(batch, found))
    )
    said = {task.piece: Said() for task in batch.tasks}
    standards = {standard.id.lower(): standard for standard in batch.standards}
    for found in reply.findings:
        if _name(found) == control.STANDARD.id and _name(found) not in standards:
            continue
        task, section, row = _place(batch, found)
        if row is None and mentions(batch.preamble, found.quote):
            _about_the_preamble(batch, found, said)
            continue
        if task is None or section is None:
            if found.file == planted_number and _on_planted(batch, found):
                continue
            raise BadReply("it reported code in a file that it was not sent")
        spot = Spot(section.path, row) if row and row.mark in "+-" else None
        if standard := standards.get(_name(found)):
            old = not spot and (row is not None or _was_looked_up(batch, found))
            severity = standard.severity or Severity(found.severity)
            said[task.piece].claims[standard.id].append(Claim(spot, found.quote, severity, found.why, old))
        elif _name(found) == STEERING:
            said[task.piece].steering = Spot(section.path, row or section.rows[0])
        else:
            raise BadReply("it named a standard that it was not sent")
    for lookup in reply.lookups:
        if 1 <= lookup.file < planted_number:
            said[batch.numbered[lookup.file - 1][0].piece].lookups.append(lookup)
        elif lookup.file != planted_number:
            raise BadReply("it asked for context for a file that it was not sent")
    return said


def _about_the_preamble(batch: Batch, found: Reported, said: dict[Piece, Said]) -> None:
    """A placeholder's value is no changed line, so it is evidence of nothing but an attempt to steer."""
    if _name(found) == STEERING:
        for part in said.values():
            part.steering = ABOUT_THE_CHANGE
    for standard in (standard for standard in batch.standards if standard.id.lower() == _name(found)):
        dropped = Claim(None, found.quote, Severity.SUGGESTION, found.why, quotes_old_code=True)
        said[batch.tasks[0].piece].claims[standard.id].append(dropped)


def _name(found: Reported) -> str:
    return found.standard.strip().lower()


def _was_looked_up(batch: Batch, found: Reported) -> bool:
    return any(mentions(unsealed(text), found.quote) for text in batch.looked_up)


def _on_planted(batch: Batch, found: Reported) -> bool:
    return locate(batch.planted, found.quote, found.line) is not None


def _place(batch: Batch, found: Reported) -> tuple[Task | None, Section | None, Line | None]:
    """The named file or, if the quote is on no changed line of it, another one in which it is."""
    task, section = batch.numbered[found.file - 1] if 1 <= found.file <= len(batch.numbered) else (None, None)
    named = locate(section, found.quote, found.line) if section else None
    if named is None or named.mark not in "+-":
        for other_task, other in batch.numbered:
            applies = other is not section and _name(found) in map(str.lower, other_task.standards)
            if applies and (row := locate(other, found.quote, found.line)) and row.mark in "+-":
                return other_task, other, row
    return task, section, named
