"""Cuts a diff down to what surrounds some of its rows, and widens that to the functions that hold them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ..change.signature import definitions_above, indent_of, is_definition, signature
from ..domain import Line
from .chunks import HEADING, IN_HEAD, FileDiff
from .evidence import excerpt

_LINES_ABOVE, _LINES_BELOW = 25, 10  # around code that is in no function
_MARGIN = 3  # lines above a function, for its decorators and its comment
_OUTER_FUNCTIONS_WITHIN, _MOST_BELOW = 50, 30  # lines
_LONGEST_WHOLE, _PART = 300, 60  # Of a longer function, the start and the end are shown.
_TYPE = re.compile(
    r"(?:(?:\w+|pub\(\w+\)) +)*?"
    r"(?:(?:class|interface|impl|trait)[ <]|(?:struct|enum|object|module|namespace) +[\w:.]+ *(?:[{:<]|$))"
)


def spans_around(diff: FileDiff, rows: Collection[Line], lines: Sequence[str]) -> list[range]:
    """Return the numbers of the head's `lines` that a reader needs to understand these rows."""
    wanted: set[int] = set()
    for number, row in _with_head_numbers(diff.rows):
        if row in rows:
            wanted.update(*_spans_around(min(max(number, 1), len(lines)), row, lines))
    starts = sorted(number for number in wanted if number - 1 not in wanted)
    stops = sorted(number + 1 for number in wanted if number + 1 not in wanted)
    return list(map(range, starts, stops))


def widened(diff: FileDiff, near: FileDiff, spans: Sequence[range], lines: Sequence[str]) -> FileDiff:
    """Return the rows of `diff` that are in `near` or in `spans`, with the head's other lines in `spans` between them.

    What a split file changes in its other parts is shown as unchanged: it is judged there.
    """
    wanted, near_rows = {number for span in spans for number in span}, set(near.rows)
    numbered = list(_with_head_numbers(diff.rows))
    kept = [(number, row) for number, row in numbered if number in wanted or row in near_rows]
    is_partial = diff.partial or len(kept) < len(numbered)
    for number in wanted.difference(row.number for row in diff.rows if row.mark in IN_HEAD):
        kept.append((number, Line(" ", number, excerpt(lines[number - 1], 0))))
    kept.sort(key=lambda entry: (entry[0], entry[1].mark not in IN_HEAD))

    rows, last = [], 0
    for number, row in kept:
        if number > last + 1:
            rows.append(Line(HEADING, 0, _heading(min(number, len(lines)), row, lines)))
        rows.append(row)
        last = number
    return replace(diff, rows=tuple(rows), partial=is_partial)


def _with_head_numbers(rows: Sequence[Line]) -> Iterator[tuple[int, Line]]:
    """Yield each row of code with its number in the head. A removed one gets that of the line above it."""
    number = 0
    for row in rows:
        if row.mark in IN_HEAD:
            number = row.number
        if row.mark != HEADING:
            yield number, row


def _spans_around(number: int, row: Line, lines: Sequence[str]) -> list[range]:
    start = _start_of_function(number, row, lines)
    if start is None or (end := _end_of_function(start, number, lines)) == start:
        return [range(max(1, number - _LINES_ABOVE), min(number + _LINES_BELOW, len(lines)) + 1)]
    whole = range(max(1, start - _MARGIN), end + 1)
    if len(whole) > _LONGEST_WHOLE:
        return [whole[:_PART], whole[-_PART - _MOST_BELOW :]]
    return [whole]


def _start_of_function(number: int, row: Line, lines: Sequence[str]) -> int | None:
    """Find the function that holds this row. A callback is shown with the function around it, if that is close."""
    starts = list(definitions_above(lines, number + 1, indent_of(row.text)))
    if row.mark in IN_HEAD and is_definition(row.text.strip()):
        starts.insert(0, number)
    functions = [start for start in starts if not _TYPE.match(signature(lines[start - 1]))]
    close = [start for start in functions if number - start <= _OUTER_FUNCTIONS_WITHIN]
    return min(close or functions[:1], default=None)


def _end_of_function(start: int, number: int, lines: Sequence[str]) -> int:
    """Find the last line that is indented under line `start`, or that closes it. Look only a little past `number`."""
    depth, end = len(indent_of(lines[start - 1])), number
    for following, line in enumerate(lines[number : number + _MOST_BELOW], number + 1):
        text = line.strip()
        if not text:
            continue
        if len(indent_of(line)) <= depth and not text.startswith((")", "]", "{", "}")):
            break
        end = following
    return end


def _heading(number: int, row: Line, lines: Sequence[str]) -> str:
    start = next(definitions_above(lines, number, indent_of(row.text)), None)
    return signature(lines[start - 1]) if start else ""
