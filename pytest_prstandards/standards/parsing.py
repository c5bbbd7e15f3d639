"""Markdown with our front matter -> Standard, for a file, a fragment or an MCP resource alike."""

import re
from dataclasses import replace

from ..domain import BUILT_IN, SetupError, Severity, Standard
from ..settings import LEVELS, choice, string
from ..text import closest, one_line
from . import front_matter, limits, markdown
from .examples import examples_in, is_label
from .front_matter import Fields, glob_list, value
from .patterns import compile_pattern

_KEYS = ("severity", "paths", "scope", "patterns")
_OTHER_NAMES = {"level": "severity"} | dict.fromkeys(("regex", "regexp", "regexes"), "patterns")
_OTHER_NAMES |= dict.fromkeys(("glob", "globs", "applyto", "applies_to", "applies-to", "files", "include"), "paths")
_OTHER_NAMES |= dict.fromkeys(("exclude", "excludes", "ignore", "paths-ignore", "exclude_paths"), "paths")
_SETTING, _RULER = rf"[ \t]*(?:{'|'.join(_KEYS)})[ \t]*[:=].*", r"[ \t]*(?:-{2,}|\+{3}|[\u2013\u2014]-*)[ \t]*"
_MISPLACED = re.compile(rf"(?m)^(?:{_RULER}\n{_SETTING}|{_SETTING}\n{_RULER})$")


def parse(text: str, name: str, source: str, *, title: str | None = None, ours: bool = False) -> Standard:
    """`name` is the id unless the front matter has one. `ours` is for a file that no other tool reads."""
    fields, body = front_matter.split(readable(text), exact=("patterns", "id"))
    _refuse_near_misses(fields, ours)
    if not fields and _MISPLACED.search(markdown.without(body, "fence")):
        raise SetupError("front matter must come first, as YAML between two lines of `---`")
    if fields.get("patterns") == "":  # YAML reads `patterns: #TODO` so.
        raise SetupError("`patterns` is empty: put each pattern in single quotes, or remove the key")
    patterns = value(fields, "patterns", _pattern_list) or ()
    if not patterns and not markdown.without_comments(body):
        raise SetupError("it has no text: write the rule, or remove it")
    identifier, severity = _id(value(fields, "id", string), name), value(fields, "severity", choice(*LEVELS))
    title = value(fields, "title", string) or title
    if title and not title_of(body):  # A title kept apart from the text is often the rule itself.
        body = f"# {one_line(title)}\n\n{body}".rstrip()
    title = title or title_of(body) or identifier
    standard = Standard(
        id=identifier,
        title=one_line(title, 200),
        text=body or title,
        source=source,
        severity=Severity(severity) if severity else None,
        paths=value(fields, "paths", glob_list) or (),
        scope=value(fields, "scope", scope) or "file",
        patterns=patterns,
    )
    return replace(standard, examples=examples_in(standard))


def prose(text: str, name: str, source: str, title: str) -> Standard:
    """The standard that is left of `text` without its front matter."""
    return parse(f"---\nid: {name}\n---\n{front_matter.without(readable(text))}", name, source, title=title)


def readable(text: str) -> str:
    if "\0" in limits.check_size(text, limits.STANDARD_BYTES):
        raise SetupError("it is not text: save it as UTF-8")
    return markdown.normalised(text)


def safe_id(name: str) -> str:
    """`name` so that it can be pasted into a shell, `-k`, `-m` and a node id."""
    return "/".join(re.sub(r"[^\w.+-]+", "-", part).strip("-") or "_" for part in name.split("/"))


def title_of(body: str) -> str | None:
    heading = markdown.opening_heading(body)
    return None if heading is None or is_label(heading) else heading


def scope(raw: object) -> str:
    word = re.sub(r"(?i)^(pr|pull ?request)$", "pull-request", str(raw))
    return str(choice("file", "pull-request")(word))


def _id(given: str | None, name: str) -> str:
    identifier = safe_id(given or name)
    if given and given != identifier:
        raise SetupError(f"an id holds only letters, digits and `_.+-/`: write `id: {one_line(identifier, 80)}`")
    if identifier.lower() in BUILT_IN:
        raise SetupError(f"the id {identifier!r} belongs to a built-in check: set another `id:` in the front matter")
    if len(identifier) > limits.ID_LENGTH:
        raise SetupError(f"its id is longer than {limits.ID_LENGTH} characters: set a short `id:` in the front matter")
    return identifier


def _pattern_list(raw: str | list[str]) -> tuple[str, ...]:
    patterns = [entry.removesuffix("\n") for entry in ([raw] if isinstance(raw, str) else raw)]
    limits.check_count(len(patterns), limits.PATTERNS, "patterns")
    for pattern in patterns:
        if re.fullmatch("(?s)[\u2018\u201c].*[\u2019\u201d]", pattern):
            raise SetupError("a pattern is in curly quotes: use straight single ones")
        compile_pattern(pattern)
    return tuple(patterns)


def _refuse_near_misses(fields: Fields, ours: bool) -> None:
    for key in fields:
        meant = closest(key, _KEYS, cutoff=0.8) or (_OTHER_NAMES.get(key) if ours else None)
        if meant and meant != key:
            raise SetupError(f"unknown front matter key {one_line(key, 80)!r}. Did you mean {meant!r}?")
