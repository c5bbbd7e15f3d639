"""Standards from the rule files that a team keeps for other tools."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import globs
from ..domain import Document, Library, SetupError, Standard, Tree
from ..settings import Settings
from ..text import one_line, slug, some
from . import front_matter, imports, limits, markdown
from .examples import examples_in
from .formats import AGENTS, FORMATS, Format, Rule, recognise
from .parsing import readable, safe_id, title_of
from .sections import Section, sections
from .source import read_file

_LINKED_FOLDERS = (".claude/rules", ".cursor/rules", ".windsurf/rules")  # Only a link to a folder has such a path.
_NEAREST_WINS = Document(
    "AGENTS.md", "Where two AGENTS.md files conflict, only the one in the folder nearest to the changed file applies."
)


def find(tree: Tree) -> dict[str, tuple[Format, str]]:
    """Each rule file's format and folder, by format and then from the root down."""
    found = {path: known for path in tree.paths() if (known := recognise(path))}
    overridden = {path.replace(".continue/", ".agents/", 1) for path in found if path.startswith(".continue/")}
    kept = sorted(found.keys() - overridden, key=lambda path: (FORMATS.index(found[path][0]), path.count("/"), path))
    return {path: found[path] for path in kept}


def read(tree: Tree, settings: Settings, others: Sequence[Standard]) -> Library:
    """`others` are the repository's own standards, which a rule file must not repeat."""
    found, reader = find(tree), _Reader(tree, settings, others)
    limits.check_count(len(found), limits.STANDARDS, "rule files")
    for path, (kind, folder) in found.items():
        reader.read(path, kind, folder)
    reader.follow()
    nested = sum(kind is AGENTS for kind, _ in found.values()) > 1
    return Library(
        standards=tuple(reader.standards.values()),
        context=(_NEAREST_WINS,) if nested else (),
        notices=tuple(reader.notices()),
        broken=reader.broken,
    )


class _Reader:
    def __init__(self, tree: Tree, settings: Settings, others: Sequence[Standard]) -> None:
        self.standards: dict[object, Standard] = {}  # by text and what else must agree
        self.broken: dict[str, str] = {}
        self._tree, self._links, self._others = tree, settings.follow_links, others
        self._ids = Counter[str]()
        self._unused: list[str] = []
        self._missing = [path for path in tree.paths() if path.endswith(_LINKED_FOLDERS)]
        self._pending: list[tuple[str, Rule, Format, int]] = []  # documents whose imports are still to be read

    def read(self, path: str, kind: Format, folder: str) -> None:
        if self._tree.resolve(path) is None:  # The tool that it was written for finds nothing there either.
            self._missing.append(path)
            return
        try:
            rules = list(kind.read(readable(read_file(self._tree, path))))
            for rule in rules:
                self._add(path, replace(rule, paths=_under(folder, rule.paths)), kind, 0)
        except SetupError as error:
            self.broken[path] = str(error)
        else:
            if not rules and not path.startswith(".coderabbit"):  # Most of these hold only settings.
                self._unused.append(path)

    def follow(self) -> None:
        """Read what the files bring in, nearest first, once for each scope."""
        seen = {(self._tree.resolve(path), rule.paths) for path, rule, _, _ in self._pending}
        for path, rule, kind, hops in self._pending:  # It grows as it is read.
            for target in self._targets(self._tree.resolve(path) or path, rule, kind) if hops < imports.HOPS else ():
                if (target, rule.paths) in seen:
                    continue
                seen.add((target, rule.paths))
                limits.check_count(len(seen), limits.STANDARDS, "rule files and imports")
                try:
                    body = front_matter.split(readable(read_file(self._tree, target)))[1]
                    self._add(target, Rule(body, rule.paths, scope=rule.scope), kind, hops + 1)
                except SetupError as error:
                    self.broken[target] = str(error)

    def notices(self) -> Iterator[str]:
        if self._unused:
            yield f"Not used, as their own front matter does not apply them to a review: {some(self._unused)}."
        if self._missing:
            yield f"Links and imports that lead to no file in the repository: {some(sorted(set(self._missing)))}."

    def _targets(self, file: str, rule: Rule, kind: Format) -> Iterator[str]:
        for spelling, target in imports.imported(self._tree, file, rule.text) if kind.imports else ():
            if target:
                yield target
            elif posixpath.splitext(spelling)[1]:  # Without a suffix it is a mention of a person or a package.
                self._missing.append(f"@{spelling} in {file}")
        yield from imports.linked(self._tree, file, rule.text, self._links)

    def _add(self, path: str, rule: Rule, kind: Format, hops: int) -> None:
        self._pending.append((path, rule, kind, hops))
        if any(_covers(other, rule) for other in self._others) or (kind.imports and imports.is_only_imports(rule.text)):
            return
        title = rule.title or title_of(rule.text)
        for section in sections(rule.text) if kind.splits else [Section((), rule.text)]:
            if words := " ".join(markdown.without_comments(section.text).split()):
                self._keep((words, rule.when), self._standard(path, rule, title, section))

    def _standard(self, path: str, rule: Rule, title: str | None, section: Section) -> Standard:
        names = [slug(name)[:60].strip("-") or "section" for name in (rule.name, *section.headings) if name]
        titles = [*dict.fromkeys(filter(None, (title, *section.headings)))]
        # "Naming" means little without "Go services" above it.
        notes = {"under the heading": " > ".join(name for name in titles if name not in section.text)}
        notes |= {"applies only when": rule.when or ""}
        return Standard(
            id=safe_id("/".join([path, *names])),
            title=one_line(": ".join(titles) or path, 200),
            text=section.text,
            source=path,
            file=self._tree.resolve(path),
            severity=rule.severity,
            paths=rule.paths,
            scope=rule.scope,
            context=tuple(Document(name, text) for name, text in notes.items() if text),
        )

    def _keep(self, meaning: tuple[str, str | None], standard: Standard) -> None:
        """The same text reached twice is one standard, for the files of both."""
        exclusions = [pattern for pattern in standard.paths if pattern.startswith("!")]
        key = (meaning, standard.scope, standard.severity, standard.paths if exclusions else ())
        if twin := self.standards.get(key):
            paths = tuple(dict.fromkeys(twin.paths + standard.paths)) if twin.paths and standard.paths else ()
            self.standards[key] = replace(twin, paths=paths)
            return
        limits.check_count(len(self.standards) + 1, limits.STANDARDS, "standards")
        name = standard.id
        while self._ids[name.lower()]:
            self._ids[standard.id.lower()] += 1
            name = f"{standard.id}-{self._ids[standard.id.lower()]}"
        self._ids[name.lower()] += 1
        self.standards[key] = replace(standard, id=name, examples=examples_in(standard))


def _covers(own: Standard, rule: Rule) -> bool:
    return own.text == rule.text and own.paths in ((), rule.paths)


def _under(folder: str, patterns: tuple[str, ...]) -> tuple[str, ...]:
    """Globs that count from `folder`, as globs that count from the root."""
    if not folder:
        return patterns
    root, moved = globs.literal(folder), []
    for pattern in patterns:
        sign, body = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
        depth = "" if "/" in body.rstrip("/") else "**/"
        # Authors write these from the folder or from the root, and the tools differ on which is right.
        moved.append(f"{sign}{root}/{depth}{body.removeprefix('./').lstrip('/').removeprefix(f'{folder}/')}")
    return (f"{root}/**", *moved) if all(pattern.startswith("!") for pattern in moved) else tuple(moved)
