"""Works out which changed files belong together: one names the other, or something that the other defines.

The verdict on `session.get(url)` rests on the file that sets that session's timeout. So related files share a request,
and a cached verdict ends when a related file changes. It works on words, so that it serves any language.
"""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .batching import MAX_FILES, room_in_a_request
from .chunks import FileDiff

_NAME = r"[A-Za-z_$][\w$]*"
_WORD = re.compile(_NAME)
_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|final|abstract|async|data|sealed"
    r"|open|override|declare|local|readonly|const|let|var|val)[ \t]+)*"
)
_DEFINITION = re.compile(
    rf"""\n(?P<indent>[ \t]*+){_MODIFIERS}(?:
        (?:def|class|fn|func|function|fun|sub|interface|struct|enum|trait|type|module|object|record|\#define)
        [ \t]+(?:\([^()\n]*\)[ \t]*|self\.)?({_NAME})                  # after a keyword, and Go's receiver
      | (?i:create(?:\ or\ replace)?\ (?:table|view|function)(?:\ if\ not\ exists)?)[ \t]+({_NAME})
      | (?<=\n)(?:[\w*]+[ \t]+){{0,4}}\*?({_NAME})[ \t]*(?::[^=\n]*)?=(?!=)  # assigned at the left margin
      | (?:[\w<>\[\]]+[ \t]+)?(?:const[ \t]+)?["']?([A-Z][A-Z0-9_]{{2,}})["']?[ \t]*[:=](?!=)  # a constant
      | (?=[^\n]*\{{[ \t]*(?:\n|\Z))(?:[\w<>\[\],.*&:]+[ \t]+){{0,3}}\*?({_NAME})\(  # a function, as C writes it
    )""",
    re.VERBOSE,
)
_IMPORT = re.compile(
    r"\n[ \t]*+(?:(?:import|from|use|using|\#include|source|load|require\w*)\b|(?:const|\})[^\n]*(?:require\(|from ))"
    r"(?:[^\n(]*\([^()]*\)|[^\n]*)"
)
_QUALIFIER = re.compile(rf"(?<![\w$])({_NAME})(?:\.(?=\w)|::)|/({_NAME})")  # net.get, net::get, lib/net
_NAMED_BY_ITS_FOLDER = ("__init__", "index", "mod")
_NEED_IMPORTS = (".py", ".pyi", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".rs")
_KEYWORDS = frozenset({"if", "for", "while", "switch", "catch", "function", "import", "from", "as", "const", "require"})
# A name that more files define, such as `run` or `setUp`, says nothing about which of them is meant.
_MOST_DEFINERS = 8


class _Names(NamedTuple):
    """The names in one changed file."""

    defined: set[str]
    plain_members: set[str]  # those of `defined` that are methods with an everyday name, such as `get`
    used: set[str]  # by its diff
    modules: set[str]  # the words of its diff that may name a file
    imported: set[str]  # by the whole file


class _Link(NamedTuple):
    rank: int  # The surest links have the lowest.
    user: str
    used: str


class RelatedFiles:
    def __init__(
        self, diffs: Sequence[FileDiff], read: Callable[[str], str], limit: int, forms: Mapping[str, int]
    ) -> None:
        """`read` gives a file's whole text at the head, and `limit` the characters that fill a request.

        `forms` is as in `ReviewContext`.
        """
        self._limit = limit
        self._diffs = {diff.path: diff for diff in diffs}
        self._links: dict[str, set[str]] = defaultdict(set)
        self._groups = {path: [path] for path in self._diffs}
        # A group is known by its first path.
        self._sizes = {path: diff.size_with_header * forms.get(path, 1) for path, diff in self._diffs.items()}
        self._full: set[str] = set()
        self._room = room_in_a_request(sum(self._sizes.values()), limit)
        if len(diffs) < 2:
            return
        links = list(_links(diffs, read))
        for _, one, other in links:
            self._links[one].add(other)
            self._links[other].add(one)
        for _, one, other in sorted(links, key=self._priority):
            self._join(one, other)

    def of(self, path: str) -> set[str]:
        """Return the paths of all the files that are related to this one."""
        return self._links.get(path, set())

    def group(self, path: str) -> str:
        """Name the group of files with which this one shares a request."""
        return self._groups.get(path, [path])[0]

    def shown_with(self, path: str) -> tuple[FileDiff, ...]:
        """Return the related files in this one's group. The model always sees them with it, in a warm run too."""
        group = self.group(path)
        return tuple(self._diffs[other] for other in sorted(self.of(path)) if self.group(other) == group)

    def _priority(self, link: _Link) -> tuple[int, int, _Link]:
        """Order the surest links first and, among them, those of the files that have the fewest to choose from."""
        choices = min(len(self._links[link.user]), len(self._links[link.used]))
        return link.rank, choices.bit_length(), link  # One link more or less seldom changes the order.

    def _join(self, one: str, other: str) -> None:
        """Merge the groups of two files. If they do not fit in one request, the larger takes in no more.

        Were it topped up with small files, a push of a few lines would force one out, which would force another out of
        the next group, and so on. All the files whose company changed would be judged again.
        """
        ours, theirs = self._groups[one], self._groups[other]
        is_split = max(self._diffs[one].size, self._diffs[other].size) > self._limit
        if ours is theirs or is_split or ours[0] in self._full or theirs[0] in self._full:
            return
        size = self._sizes[ours[0]] + self._sizes[theirs[0]]
        if size > self._room or len(ours) + len(theirs) > MAX_FILES:
            self._full.add(max(ours[0], theirs[0], key=self._sizes.__getitem__))
            return
        ours += theirs
        self._sizes[ours[0]] = size
        self._groups.update(dict.fromkeys(theirs, ours))


def _links(diffs: Sequence[FileDiff], read: Callable[[str], str]) -> Iterator[_Link]:
    """Yield a link for each file whose diff uses another file."""
    names = {diff.path: _names_in(diff.code, read(diff.path)) for diff in diffs}
    definers: dict[str, list[str]] = defaultdict(list)
    modules: dict[str, list[str]] = defaultdict(list)
    for path, found in names.items():
        modules[_module_name(path)].append(path)
        for name in found.defined:
            definers[name].append(path)
    for path, found in names.items():
        named = {other for _, other in _owners(found.modules, modules)}
        used = set()
        for name, other in _owners(found.used - found.defined, definers):
            if name not in names[other].plain_members or _can_reach(path, found, other):
                used.add(other)
        for other in (named | used) - {path}:
            yield _Link(-(other in named) - (other in used), path, other)


def _names_in(shown: str, whole: str) -> _Names:
    """Read a file's names from its diff, which has what the change removed, and from its whole text."""
    top_level, members = set(), set()
    for match in _DEFINITION.finditer(f"\n{whole}\n{shown}"):
        name = match[match.lastindex or 0]
        if match["indent"] and name.isalpha() and name.islower():
            members.add(name)
        else:
            top_level.add(name)
    used = set(_WORD.findall(shown))
    modules = {qualifier or segment for qualifier, segment in _QUALIFIER.findall(shown)}
    imported: set[str] = set()
    for statement in _IMPORT.findall(f"\n{whole}\n{shown}"):
        words = set(_WORD.findall(statement)) - _KEYWORDS
        imported |= words
        if not words.isdisjoint(used):  # This sees through an alias, whose import is seldom in the diff.
            modules |= words
    return _Names((top_level | members) - _KEYWORDS, members - top_level, used, modules, imported)


def _can_reach(path: str, names: _Names, other: str) -> bool:
    """Tell whether a file can call the methods of another: it imports it, or the language needs no import."""
    if _module_name(other) in names.imported:
        return True
    return not path.endswith(_NEED_IMPORTS) and posixpath.dirname(path) == posixpath.dirname(other)


def _module_name(path: str) -> str:
    """Return the word by which code names this file: its stem, or the last word of a stem such as `http-client`."""
    folder, name = posixpath.split(path)
    stem = name.lstrip(".").partition(".")[0]
    if stem in _NAMED_BY_ITS_FOLDER:
        stem = posixpath.basename(folder)
    return stem.rpartition("-")[2]


def _owners(names: set[str], owners: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Yield each of these names with each path that owns it."""
    for name in names & owners.keys():
        if len(owners[name]) <= _MOST_DEFINERS:
            yield from ((name, path) for path in owners[name])
