"""Front matter as people write it: YAML, in which globs often lack the quotes that YAML needs."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import bracex
import yaml

from .. import globs
from ..domain import SetupError
from ..settings import Parser, phrases, string
from ..settings_file import parsed
from ..text import one_line
from . import limits
from .markdown import normalised, trimmed

Fields = Mapping[str, Any]  # by key in lower case; every scalar is a string
_OPENING = re.compile(r"(?:\s*+<!--(?:(?!-->).)*+-->)*+\s*+-{3,}[ \t]*\n", re.DOTALL)
_CLOSING = re.compile(r"(?m)^(?:-{3,}|\.{3})[ \t]*$")
_KEY = re.compile(r"""(?m)^["']?(\w[\w.-]*)["']?[ \t]*:""")
_GAP = re.compile(r"""(\*(?:\.[\w.{},]+)?)["']?[\s;]+""")  # "*.py *.ts" is two globs, and "My Docs/**" is one.
_COMMENT = re.compile(r"(?m)(?:^|(?<=[ \t]))#.*")


class _Unreadable(SetupError):
    """Not YAML, which a line of front matter may get away with."""


class _Loader(yaml.BaseLoader):
    """Keeps `id: 007` and `title: no` as text, and refuses what would exhaust memory or lose a value."""

    depth = aliases = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        self.depth += 1
        self.aliases += isinstance(event, yaml.AliasEvent)
        if self.depth > limits.YAML_DEPTH:
            raise SetupError(f"its YAML nests deeper than the limit of {limits.YAML_DEPTH} levels: flatten it")
        limits.check_count(self.aliases, limits.YAML_ALIASES, "YAML aliases")
        if (getattr(event, "tag", None) or "").startswith("!"):  # YAML reads `- !legacy/**` as an empty string.
            raise yaml.MarkedYAMLError(problem="a value starts with `!`", problem_mark=event.start_mark)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        _unique((key.value, None) for key, _ in node.value)
        return {key.lower(): value for key, value in mapping.items()}  # type: ignore[attr-defined]


def load_yaml(text: str, first_line: int = 1) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        raise _Unreadable(
            f"line {line} is not valid YAML ({one_line(str(error.problem), 120)}): "
            "close each bracket, indent with spaces, and put special characters in single quotes"
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise _Unreadable("its YAML holds a control character or a bad escape: remove it") from None


def split(text: str, exact: Iterable[str] = ()) -> tuple[Fields, str]:
    """The front matter and the body. The values of the keys in `exact` must be valid YAML."""
    text = normalised(text)
    if not (opening := _OPENING.match(text)):
        return {}, trimmed(text)
    if not (closing := _CLOSING.search(text, opening.end())):
        raise SetupError("its front matter never ends: add a line `---` below it")
    header = limits.check_size(text[opening.end() : closing.start()], limits.FRONT_MATTER_BYTES, "its front matter")
    return _fields(header, opening[0].count("\n") + 1, set(exact)), trimmed(text[closing.end() :])


def without(text: str) -> str:
    """The body, whatever is wrong with the front matter."""
    text = normalised(text)
    if opening := _OPENING.match(text):
        text = text[(_CLOSING.search(text, opening.end()) or opening).end() :]
    return trimmed(text)


def value(fields: Fields, key: str, parse: Parser) -> Any:
    """`fields[key]`, parsed; None if it is absent or empty."""
    raw = fields.get(key.lower(), "")
    if raw in ("", "~", "null"):
        return None
    flat = isinstance(raw, str) or (isinstance(raw, list) and all(isinstance(entry, str) for entry in raw))
    if not flat:
        raise SetupError(f"`{key}` holds a nested list or table: put each value in single quotes")
    if "\ufffd" in "".join(raw) and parse is not string:  # Such a pattern or glob would never match.
        raise SetupError(f"`{key}` holds a character that is not UTF-8: save the file as UTF-8")
    return parsed(parse, raw, f"`{key}`")


def glob_list(raw: object) -> tuple[str, ...]:
    """Globs from a list or from a string with commas. A backslash between names is a Windows separator."""
    entries = (pattern for entry in phrases(raw) for pattern in _GAP.sub(r"\1\n", entry).split("\n"))
    found = tuple(re.sub(r"\\(?=[\w*])", "/", pattern.strip("\"'")) for pattern in entries if pattern)
    _check_globs(found)
    return found


def _check_globs(found: tuple[str, ...]) -> None:
    limits.check_count(len(found), limits.GLOBS, "globs")
    limits.check_count(max(map(len, found), default=0), limits.GLOB_LENGTH, "characters in a glob")
    if any(mark in pattern for pattern in found for mark in "\u201c\u201d\u2018\u2019"):
        raise SetupError("a glob is in curly quotes: use straight ones")
    if unclosed := [pattern for pattern in found if pattern.count("{") != pattern.count("}")]:
        raise SetupError(f"the braces in the glob {one_line(unclosed[0], 80)!r} do not pair up: close them")
    try:
        room = globs.MAX_EXPANSIONS
        for pattern in found:
            room -= len(bracex.expand(pattern, limit=max(room, 1)))
    except bracex.ExpansionLimitException:
        raise SetupError(f"its globs expand to more than {globs.MAX_EXPANSIONS} patterns: use fewer braces") from None


def _fields(header: str, first_line: int, exact: set[str]) -> Fields:
    try:
        whole = load_yaml(header, first_line)
    except _Unreadable as error:
        return _key_by_key(header, first_line, exact, error)
    if isinstance(whole, dict) or not whole:
        return whole or {}
    return _key_by_key(header, first_line, exact, SetupError("its front matter must be lines of `key: value`"))


def _key_by_key(header: str, first_line: int, exact: set[str], fault: SetupError) -> Fields:
    before, *parts = _KEY.split(header)
    if _COMMENT.sub("", before).strip():
        raise fault
    entries, line = [], first_line + before.count("\n")
    for key, raw in zip(parts[::2], parts[1::2], strict=True):
        try:
            entries.append((key, load_yaml(f"{key}: {raw}", line)[key.lower()]))
        except _Unreadable:
            if key.lower() in exact or (loose := _loose(raw)) is None:
                raise
            entries.append((key, loose))
        line += raw.count("\n")
    return _unique(entries)


def _loose(raw: str) -> str | None:
    """A value as plain text with one list entry a line; None if its end is in doubt."""
    first, *more = _COMMENT.sub("", raw).rstrip().split("\n")
    if any(line[:1] not in ("", " ", "\t", "-", "]") for line in more):
        return None
    text = "\n".join([first.strip(), *(line.strip().removeprefix("- ") for line in more)]).strip()
    if text.startswith("[") and text.count("[") != text.count("]"):
        return None
    return text[1:-1] if text.startswith("[") and text.endswith("]") else text


def _unique(entries: Iterable[tuple[str, Any]]) -> Fields:
    fields: dict[str, Any] = {}
    for key, entry in entries:
        if key.lower() in fields:
            raise SetupError(f"`{one_line(key, 80)}` is set twice: keep one")
        fields[key.lower()] = entry
    return fields
