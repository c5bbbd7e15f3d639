"""Finds the globs that match no file: a typo in one switches a standard off in silence."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import bracex

from .. import globs
from ..domain import Standard
from ..text import some

_WILD = re.compile(r"\[[^]]*\]|[*?/\\]")


def notices(standards: Sequence[Standard], paths: Sequence[str]) -> tuple[str, ...]:
    idle = list(_idle(standards, paths))
    return (f"Globs that match no file in the repository: {some(idle)}.",) if idle else ()


def _idle(standards: Sequence[Standard], paths: Sequence[str]) -> Iterator[str]:
    @cache
    def holding(part: str) -> list[str]:
        return [path for path in paths if part in path]

    @cache
    def finds_a_file(pattern: str) -> bool:
        for spelling in bracex.iexpand(pattern, limit=globs.MAX_EXPANSIONS):
            # Looking for the literal parts first is a hundred times as fast as matching every path.
            candidates = min(map(holding, _WILD.split(spelling)), key=len)
            if any(map(globs.matcher((pattern,)), candidates)):
                return True
        return False

    for standard in standards:
        wanted = [pattern for pattern in standard.paths if not pattern.startswith("!")]
        applies = any(map(finds_a_file, wanted))
        if len(wanted) > 1 and not applies:
            # Such a list names what may come anywhere one day, as migrations or a workflow do.
            if not all(pattern.startswith(("**/", ".")) for pattern in wanted):
                yield f"all those of {standard.id}"
            continue
        for pattern in wanted:
            # A list of languages rightly holds some that a repository lacks. A folder that it lacks is a mistake.
            names_a_folder = "/" in pattern.removeprefix("**/").strip("/") and not pattern.startswith(("**", "."))
            if (names_a_folder or not applies) and not finds_a_file(pattern):
                yield f"{pattern} ({standard.id})"
