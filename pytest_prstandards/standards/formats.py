"""Other tools' rule files: where each is kept, and what its front matter says about scope."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .. import globs
from ..domain import Scope, SetupError, Severity
from ..settings import choice, string, switch
from ..text import slug
from . import front_matter, limits, markdown, parsing
from .front_matter import Fields, glob_list, value

_KODY_SEVERITIES = {
    "critical": Severity.CRITICAL,
    "high": Severity.IMPORTANT,
    "medium": Severity.IMPORTANT,
    "low": Severity.SUGGESTION,
}
_NOT_OUR_CODE = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|site-packages)/")


@dataclass(frozen=True)
class Rule:
    text: str = ""
    paths: tuple[str, ...] = ()  # from the folder that the file governs
    name: str = ""  # where a file holds several rules
    title: str | None = None
    scope: Scope = "file"
    severity: Severity | None = None
    when: str | None = None  # the description by which an agent decides whether it applies


Reader = Callable[[str], Iterator[Rule]]  # yields nothing for a rule that is off, or is only used on request


@dataclass(frozen=True)
class Format:
    name: str
    location: str  # a regular expression for the path below the folder that the file governs
    read: Reader
    nests: bool = False  # it may be in any folder, and governs that folder
    imports: bool = False
    splits: bool = True  # False where a file is one rule, however long
    endings: tuple[str, ...] = (".md",)  # of its paths; looking at these first spares most files the expression


def _plain(text: str) -> Iterator[Rule]:
    yield Rule(markdown.trimmed(text))


def _without_comments(text: str) -> Iterator[Rule]:
    yield Rule(markdown.without_comments(text))


def _headed(scoping: Callable[[Fields], Rule | None]) -> Reader:
    def read(text: str) -> Iterator[Rule]:
        fields, body = front_matter.split(text)
        if rule := scoping(fields):
            yield replace(rule, text=body)

    return read


def _from_top(fields: Fields, key: str) -> tuple[str, ...]:
    """The globs of a format in which `*.py` means the top level only."""
    return tuple(map(globs.anchored, value(fields, key, glob_list) or ()))


def _by_description(fields: Fields) -> Rule | None:
    description = fields.get("description")
    return Rule(when=description) if description and isinstance(description, str) else None


def _claude(fields: Fields) -> Rule:
    return Rule(paths=_from_top(fields, "paths"))


def _cline(fields: Fields) -> Rule | None:
    return None if fields.get("paths") == [] else _claude(fields)


def _cursor(fields: Fields) -> Rule | None:
    if not fields or value(fields, "alwaysApply", switch):
        return Rule()
    return Rule(paths=paths) if (paths := value(fields, "globs", glob_list)) else _by_description(fields)


def _windsurf(fields: Fields) -> Rule | None:
    match value(fields, "trigger", choice("always-on", "glob", "model-decision", "manual")):
        case "always-on":
            return Rule()
        case "manual":
            return None
        case "model-decision":
            return _by_description(fields)
    return _cursor(fields)


def _copilot(fields: Fields) -> Rule | None:
    if "code-review" in str(value(fields, "excludeAgent", str)).lower():
        return None
    return Rule(paths=paths) if (paths := _from_top(fields, "applyTo")) else _by_description(fields)


def _kody(fields: Fields) -> Rule | None:
    if value(fields, "enabled", switch) is False:
        return None
    return Rule(
        paths=value(fields, "path", glob_list) or (),
        title=value(fields, "title", string),
        scope=value(fields, "scope", parsing.scope) or "file",
        severity=_KODY_SEVERITIES.get(value(fields, "severity_min", choice(*_KODY_SEVERITIES))),
    )


def _check(fields: Fields) -> Rule:
    return Rule(title=value(fields, "name", string), scope="pull-request")


def _coderabbit(text: str) -> Iterator[Rule]:
    entries = front_matter.load_yaml(text)
    for key in ("reviews", "path_instructions"):
        if entries and not isinstance(entries, dict):
            raise SetupError(f"expected a table that holds `{key}`")
        entries = (entries or {}).get(key)
    entries = [] if entries in (None, "", "null", "~") else entries
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise SetupError("`path_instructions` must be a list of entries with `path` and `instructions`")
    limits.check_count(len(entries), limits.STANDARDS, "path instructions")
    for entry in entries:
        paths = _from_top(entry, "path")
        if not paths or "instructions" not in entry:
            raise SetupError("each entry of `path_instructions` needs `path` and `instructions`")
        shown = ", ".join(glob_list(entry["path"]))
        text = value(entry, "instructions", string) or ""
        yield Rule(text, paths, name=slug(shown) or "all", title=f"Instructions for {shown}")


AGENTS = Format("AGENTS.md", r"AGENTS\.md", _plain, nests=True, imports=True)
# Of two files with the same text, the one in the earlier row names the standard.
FORMATS = (
    AGENTS,
    Format("CLAUDE.md", r"(?:\.claude/)?CLAUDE\.md", _without_comments, nests=True, imports=True),
    Format("Claude rules", r"\.claude/rules/.+\.md", _headed(_claude), nests=True),
    Format("REVIEW.md", r"REVIEW\.md", _plain),
    Format("Cursor rules", r"\.cursor/rules/.+\.mdc", _headed(_cursor), nests=True, endings=(".mdc",)),
    Format("Cursor and Windsurf, legacy", r"\.(?:cursor|windsurf)rules", _plain, endings=("rules",)),
    Format("Bugbot", r"\.cursor/BUGBOT\.md", _plain, nests=True),
    Format("Copilot", r"\.github/copilot-instructions\.md", _plain),
    Format("Copilot, by path", r"\.github/instructions/.+\.instructions\.md", _headed(_copilot)),
    Format("CodeRabbit", r"\.coderabbit\.ya?ml", _coderabbit, splits=False, endings=("rabbit.yaml", "rabbit.yml")),
    Format("Windsurf", r"\.windsurf/rules/[^/]+\.md", _headed(_windsurf), nests=True),
    Format(
        "Cline",
        r"\.clinerules(?:/(?!workflows/|hooks/).+\.(?:md|txt))?",
        _headed(_cline),
        endings=("rules", ".md", ".txt"),
    ),
    Format("Kodus", r"(?i:\.kody/rules/.+\.md)", _headed(_kody), splits=False, endings=(".md", ".MD")),
    Format("Continue", r"\.(?:continue|agents)/checks/[^/]+\.md", _headed(_check), splits=False),
    Format("Qodo", r"best_practices\.md", _plain, nests=True),
)
_ENDINGS = tuple({ending for entry in FORMATS for ending in entry.endings})
_ANY = re.compile("/(?:{})$".format("|".join(f"(?P<_{row}>{entry.location})" for row, entry in enumerate(FORMATS))))


def recognise(path: str) -> tuple[Format, str] | None:
    """The format of a rule file, and the folder that it governs ("" for the root)."""
    if not path.endswith(_ENDINGS) or not (match := _ANY.search(f"/{path}")):
        return None
    found, folder = FORMATS[int(str(match.lastgroup)[1:])], path[: match.start()].rstrip("/")
    return None if (folder and not found.nests) or _NOT_OUR_CODE.search(f"{folder}/") else (found, folder)
