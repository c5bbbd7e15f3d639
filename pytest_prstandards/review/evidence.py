"""Code, not the model, decides which line a finding is about."""

from __future__ import annotations

import re

from ..domain import Line
from ..secrets import scrub
from .pieces import HEADING, Section

_SHORTEST_MOVED = 4  # A shorter quote would fit almost any line.
SHOWN_WIDTH = 240


def locate(section: Section, quote: str, number: int) -> Line | None:
    """The row that holds `quote`: the one that the model named, else the nearest changed one, else any."""
    rows = [(row, _squeezed(row.text)) for row in section.rows]
    for needles in _readings(quote):
        holding = [row for row, text in rows if any(_holds(text, needle, row.number == number) for needle in needles)]
        if holding:
            named = [row for row in holding if row.number == number]
            # A quote of several lines is often numbered by its first, which may be unchanged.
            changed = [row for row in holding if row.mark in "+-"] if len(needles) > 1 else []
            candidates = changed or named or holding
            return min(candidates, key=lambda row: (f"+- {HEADING}".index(row.mark), abs(row.number - number)))
    return None


def mentions(text: str, quote: str) -> bool:
    return bool(_squeezed(quote)) and _squeezed(quote) in _squeezed(text)


def excerpt(line: str, position: int) -> str:
    """`line` or, if it is long, the part around `position`."""
    if len(line) <= SHOWN_WIDTH:
        return line
    line = scrub(line)  # Half a secret would no longer be recognised.
    start = max(0, min(position - SHOWN_WIDTH // 4, len(line) - SHOWN_WIDTH))
    return line[start : start + SHOWN_WIDTH]


def _readings(quote: str) -> list[list[str]]:
    """The quote's lines as they are, then without the number, mark, backticks or dots that models add."""
    lines = [line for line in quote.split("\n") if line.strip()] or [""]
    bare = [re.sub(r"^\s*\d*[-+ ]|^`|(\.\.\.|…|`)\s*$", "", line) for line in lines]
    return [[_squeezed(line) for line in reading] for reading in (lines, [line for line in bare if line.strip()])]


def _holds(text: str, needle: str, named: bool) -> bool:
    if not needle:
        return named and not text
    return needle in text and (named or len(needle) >= _SHORTEST_MOVED or needle == text)


def _squeezed(text: str) -> str:
    return "".join(text.split())
