"""Path globs, read as in `.gitignore`: one without a slash matches at any depth, and a folder covers its content."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from wcmatch import glob
from wcmatch._wcparse import PatternLimitException

from .domain import SetupError

MAX_EXPANSIONS = 1000
_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX


@cache
def matcher(globs: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for paths. `!` excludes, and a list with nothing but exclusions means everything else."""
    wanted = _any_of([pattern for pattern in globs if not pattern.startswith("!")] or ["**"])
    unwanted = _any_of([pattern[1:] for pattern in globs if pattern.startswith("!")])
    return lambda path: wanted(path) and not unwanted(path)


def anchored(pattern: str) -> str:
    """`pattern` so that it counts from the repository's root even if it has no slash."""
    sign = "!" if pattern.startswith("!") else ""
    return f"{sign}/{pattern.removeprefix(sign).removeprefix('./').lstrip('/')}"


def literal(path: str) -> str:
    """The glob for just this file or folder."""
    return "/" + glob.escape(path, unix=True)


def _any_of(patterns: list[str]) -> Callable[[str], bool]:
    spellings = (spelling for pattern in patterns for spelling in _spellings(pattern))
    try:
        parts = [part for text in spellings for part in glob.translate(text, flags=_FLAGS, limit=MAX_EXPANSIONS)[0]]
    except PatternLimitException:
        raise SetupError(f"a glob expands to more than {MAX_EXPANSIONS} patterns: use fewer braces") from None
    match = re.compile("|".join(parts) or "(?!)").fullmatch
    return lambda path: match(path) is not None


def _spellings(pattern: str) -> Iterator[str]:
    at_any_depth = "/" not in pattern.rstrip("/")
    pattern = pattern.removeprefix("./").strip("/")
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", pattern)  # docs/**.md
    if at_any_depth and pattern != "**":
        pattern = f"**/{pattern}"
    # Web frameworks name folders "[id]", which is also a character class.
    for spelling in {pattern, re.sub(r"(?<!\\)([][])", r"\\\1", pattern)}:
        yield spelling or "**"
        if "*" not in spelling.rpartition("/")[2]:
            yield f"{spelling}/**"
