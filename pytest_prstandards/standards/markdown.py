"""As much Markdown as standards need: fences, headings and comments, with the text kept word for word."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_FENCE = re.compile(r"([ \t>]*)(`{3,}(?=[^`]*$)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(===+|---+)[ \t]*")
_CODE_SPAN = re.compile(r"``[^`\n]*(?:`[^`\n]+)*``|`[^`\n]*`")


class Block(NamedTuple):
    """A fence, a comment, a heading, or one line of anything else."""

    kind: Literal["fence", "comment", "heading", "line"]
    start: int  # line numbers from 0, as in a slice
    end: int
    text: str  # a fence's code, a heading's words, or the line
    level: int = 0  # of a heading
    info: str = ""  # of a fence


def normalised(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def trimmed(text: str) -> str:
    """`text` without blank lines around it."""
    return re.sub(r"\A\s*\n", "", text).rstrip()


def blocks(text: str) -> Iterator[Block]:
    lines, at = text.split("\n"), 0
    last_close = max((number for number, line in enumerate(lines) if "-->" in line), default=-1)
    while at < len(lines):
        block = _fence(lines, at) or (_comment(lines, at) if at <= last_close else None) or _heading_or_line(lines, at)
        yield block
        at = block.end


def prose(text: str) -> str:
    """`text` without its code and comments."""
    return "\n".join(_CODE_SPAN.sub(" ", block.text) for block in blocks(text) if block.kind in ("heading", "line"))


def without(text: str, kind: Literal["fence", "comment"]) -> str:
    lines = text.split("\n")
    kept = (block for block in blocks(text) if block.kind != kind)
    return "\n".join(line for block in kept for line in lines[block.start : block.end])


def without_comments(text: str) -> str:
    return trimmed(without(text, "comment"))


def opening_heading(text: str) -> str | None:
    first = next((block for block in blocks(text) if block.kind != "comment" and block.text.strip()), None)
    return first.text if first and first.kind == "heading" else None


def _fence(lines: list[str], start: int) -> Block | None:
    if not (opening := _FENCE.fullmatch(lines[start])):
        return None
    margin, marks, info = opening.groups()
    end = start + 1
    while end < len(lines) and not _closes(lines[end], margin, marks):
        end += 1
    code = "\n".join(
        line.removeprefix(margin) if line.strip() != margin.strip() else "" for line in lines[start + 1 : end]
    )
    return Block("fence", start, end + 1, code, info=info.strip())


def _closes(line: str, margin: str, marks: str) -> bool:
    rest = line.lstrip(" \t>")
    return rest.startswith(marks) and not rest.rstrip().strip(marks[0]) and len(line) - len(rest) < len(margin) + 4


def _comment(lines: list[str], start: int) -> Block | None:
    if not lines[start].lstrip().startswith("<!--"):
        return None
    end = next(number for number in range(start, len(lines)) if "-->" in lines[number])
    if lines[end].partition("-->")[2].strip():  # Text follows the comment, and must not be lost with it.
        return Block("line", start, end + 1, "\n".join(lines[start : end + 1]))
    return Block("comment", start, end + 1, "")


def _heading_or_line(lines: list[str], at: int) -> Block:
    line = lines[at]
    if heading := _HEADING.fullmatch(line):
        words = heading[2].rstrip()
        closed = words.rstrip("#")
        return Block("heading", at, at + 1, closed.rstrip() if closed.endswith(" ") else words, len(heading[1]))
    starts_paragraph = line[:1].isalnum() and (at == 0 or not lines[at - 1].strip())
    if starts_paragraph and at + 1 < len(lines) and _UNDERLINE.fullmatch(lines[at + 1]):
        return Block("heading", at, at + 2, line.strip(), 1 if lines[at + 1][0] == "=" else 2)
    return Block("line", at, at + 1, line)
