"""The definition that encloses a hunk, in any language. Git's own guess names the class, not the method."""

import re
from collections.abc import Iterator, Sequence

from ..domain import Line

_MAX_LINES_UP, _WIDTH = 500, 120
_DEFINITION = re.compile(
    r"(export|async|pub|public|private|protected|static|def|class|fn|func|function|fun|sub|impl|interface)\b"
    r"|(?!(if|else|for|foreach|while|switch|catch|using|with|return)\b)\w[^(=]*\(.*\{$"
)
_NO_HEADING = (")", "]", "}", "{", "#", "//", "/*", "*", "--")


def is_definition(line: str) -> bool:
    return _DEFINITION.match(line[:_WIDTH]) is not None


def enclosing_signature(hunk: Sequence[Line], file: Sequence[str], start: int) -> str:
    """Return the definition around `hunk`, which starts at line `start`; "" if the hunk shows it itself."""
    leading = next(index for index, line in enumerate(hunk) if line.mark != " ")
    first = next((line.text for line in hunk[leading:] if line.text.strip()), "")
    number = next(definitions_above(file, start + leading, indent_of(first)), start)
    return signature(file[number - 1]) if number < start else ""


def definitions_above(file: Sequence[str], below: int, indent: str) -> Iterator[int]:
    """Yield the first line of each definition around code with this indent at line `below`, the innermost first.

    Whatever stands at the left margin counts as one.
    """
    for number in range(below - 1, max(0, below - _MAX_LINES_UP), -1):
        if not indent:
            return
        line = file[number - 1]
        if not line.startswith(indent) and (text := line.lstrip()) and not text.startswith(_NO_HEADING):
            indent = indent_of(line)
            if not indent or is_definition(text.rstrip()):
                yield number


def signature(line: str) -> str:
    return line.strip()[:_WIDTH]


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
