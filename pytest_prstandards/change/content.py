"""A file's bytes as the rows that are compared and judged, each with the number of its line in the file."""

from __future__ import annotations

import codecs
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from ..domain import Line
from ..text import decode, lines_of
from .notebook import Row, notebook_rows
from .repository import MAX_FILE_BYTES, GitTree, Repository

MAX_FILE_LINES = 1_000_000
MAX_LARGE_FILE_BYTES = 100 * 2**20  # for a file of which little or nothing is judged, such as a notebook with plots
# Python or JavaScript ends a line at these, and git does not. A comment could hide the code behind one.
_HIDDEN_LINE_END = re.compile("(\r(?!\n)|[\u2028\u2029](?!\r?\n))(?!\\Z)")
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_ASCII_RUN = re.compile(rb"[\t -~]{6,}")


class Content(NamedTuple):
    text: str  # one row a line
    numbers: tuple[int, ...] = ()  # none if the rows are the file's own lines

    def number(self, row: int) -> int:
        """Return the line of the file that holds this row. Both count from 1."""
        return self.numbers[row - 1] if self.numbers else row


NOTHING = Content("")


class WholeText(Sequence[Line]):
    """The lines of a file that is added or deleted as a whole. They are made only when something reads them."""

    def __init__(self, content: Content, mark: str) -> None:
        self.content, self.mark = content, mark

    @cached_property
    def _lines(self) -> tuple[Line, ...]:
        rows = enumerate(lines_of(self.content.text), 1)
        return tuple(Line(self.mark, self.content.number(row), text) for row, text in rows)

    def __getitem__(self, index: Any) -> Any:
        return self._lines[index]

    def __iter__(self) -> Iterator[Line]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_content(repository: Repository, path: str, blob: str) -> Content | None:
    """Read a file for comparing. Return None if it is over the limits of one file."""
    data = large_blob(repository, blob) if is_notebook(path) else repository.blob(blob)
    if data is None:
        return None
    content = content_of(path, data)
    is_too_long = len(data) > MAX_FILE_BYTES and len(content.text) > MAX_FILE_BYTES
    if is_too_long or content.text.count("\n") > MAX_FILE_LINES:
        return None
    return content


def large_blob(repository: Repository, blob: str) -> bytes | None:
    """Return a file's bytes, or None if it is over the larger size limit."""
    data = repository.blob(blob)
    if data is None and int(repository.line("cat-file", "-s", blob)) <= MAX_LARGE_FILE_BYTES:
        return repository.run("cat-file", "blob", blob)
    return data


def content_of(path: str, data: bytes) -> Content:
    text = decode(data)
    if "\0" in text or text.count("\n") + text.count("\r") > 2 * MAX_FILE_LINES:
        return Content(text.replace("\r", "\n"))  # It will be refused, so its rows are not worth the memory.
    rows: Iterable[Row] | None = None
    if is_notebook(path):
        rows = notebook_rows(text)
    if rows is None and data[:2] in _UTF_16 and b"\0" in data:
        rows = _with_ascii_readings(text, _UTF_16[data[:2]])
    if rows is None:
        is_plain = not any(character in text for character in "\r\u2028\u2029")  # far quicker to tell
        if is_plain or not _HIDDEN_LINE_END.search(text):
            return Content(text)
        rows = _numbered(text)
    # A row that is cut off ends with CRLF, so that it keeps a CR of its own for a pattern to find.
    split = [(number, part) for number, row in rows for part in _HIDDEN_LINE_END.sub("\\1\r\n", row).split("\n")]
    return Content("".join(f"{part}\n" for _, part in split), tuple(number for number, _ in split))


def read_readable(tree: GitTree, path: str) -> str | None:
    """Return `readable_text` of a file in `tree`. Raise SetupError for one that is over the limit."""
    if is_notebook(path) and (data := large_blob(tree.repository, tree.entries[path].split()[2])):
        return readable_text(path, data)
    return tree.read(path)


def readable_text(path: str, data: bytes) -> str:
    """Return the file as a model may read it. Lines keep their numbers, and what a notebook leaves out is blank."""
    text = decode(data)
    rows = notebook_rows(text) if is_notebook(path) else None
    if rows is None:
        return text
    by_line: dict[int, list[str]] = defaultdict(list)
    for number, row in rows:
        by_line[number].append(row)
    return "".join("\r".join(by_line.get(number, ())) + "\n" for number in range(1, max(by_line, default=0) + 1))


def _numbered(text: str) -> Iterator[Row]:
    return enumerate(text.removesuffix("\n").split("\n"), 1)


def _with_ascii_readings(text: str, encoding: str) -> Iterator[Row]:
    """Yield the lines of UTF-16 text, each followed by any words that its bytes spell in ASCII.

    A program that ignores the byte order mark runs those words, while in UTF-16 they read as Chinese.
    """
    for number, line in _numbered(text):
        yield number, line
        if line.isascii():
            continue
        for run in _ASCII_RUN.findall(line.encode(encoding)):
            if re.search(rb"[A-Za-z]{3}", run):
                yield number, run.decode()
