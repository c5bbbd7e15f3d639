"""The standards in `.standards/`."""

import re
from collections import defaultdict
from dataclasses import replace

from ..domain import Example, Library, SetupError, Standard, Tree
from ..text import some
from . import limits
from .example_names import file_name
from .parsing import parse, readable, safe_id
from .source import combined, read_file

FOLDER = ".standards"
_STANDARD = re.compile(r"(?is)(.+)\.(?:md|markdown)")
_EXAMPLE = re.compile(r"(?is)(?P<stem>.+)\.(?P<name>(?P<kind>good|bad)(?:[-_]?\d+|-[^./]+)?\.(?P<suffix>[^./]+))")
_LOOKS_LIKE_A_STANDARD = re.compile(r"(?is).*/[^./]+|.*\.(?:txt|mdx|mdc|rst)")


def holds(path: str) -> bool:
    return path[: len(FOLDER) + 1].lower() in (FOLDER, f"{FOLDER}/")


def files_in(tree: Tree) -> list[str]:
    return [path for path in tree.paths() if path[0] == "." and holds(path)]


def is_used(tree: Tree) -> bool:
    return any(map(_STANDARD.fullmatch, files_in(tree)))


def read(tree: Tree, taken: set[str]) -> Library:
    """`taken` are files that the settings put to another use."""
    files = [path for path in files_in(tree) if path not in taken]
    stems = {path: match[1] for path in files if (match := _STANDARD.fullmatch(path))}
    beside, known = defaultdict(list), set(stems.values())
    for match in filter(None, map(_EXAMPLE.fullmatch, files)):
        if match["stem"] in known:
            beside[match["stem"]].append(match)
            stems.pop(match[0], None)
    limits.check_count(len(stems), limits.STANDARDS, f"standards in {FOLDER}/")
    examples = {match[0] for matches in beside.values() for match in matches}
    own = [path for path in stems if (target := tree.resolve(path)) == path or target not in stems]
    others = [path for path in files if path not in stems and path not in examples]
    return combined([*(_read(tree, path, stems[path], beside[stems[path]]) for path in own), _strays(tree, others)])


def _read(tree: Tree, path: str, stem: str, beside: list[re.Match[str]]) -> Library:
    at = path  # the file to blame
    try:
        standard = parse(read_file(tree, path), stem[len(FOLDER) + 1 :], path, ours=True)
        limits.check_count(len(beside), limits.EXAMPLES, "examples")
        examples = list(standard.examples)
        for match in beside:
            at = match[0]
            examples.append(_example(standard, match, read_file(tree, at)))
    except SetupError as error:
        return Library(broken={at: str(error)})
    return Library((replace(standard, file=tree.resolve(path), examples=tuple(examples)),))


def _example(standard: Standard, file: re.Match[str], code: str) -> Example:
    path = file_name(file["suffix"], standard.paths)
    return Example(safe_id(file["name"]), file["kind"].lower() == "good", path, readable(code), standard.text)


def _strays(tree: Tree, paths: list[str]) -> Library:
    """Files that someone meant as standards or examples, and that are neither."""
    links = [path for path in paths if tree.resolve(path) is None]
    unread = [path for path in paths if _LOOKS_LIKE_A_STANDARD.fullmatch(path) or _EXAMPLE.fullmatch(path)]
    notice = f"Not read, as a standard ends in .md and an example is named after its standard: {some(unread)}."
    return Library(
        notices=(notice,) if unread else (),
        broken=dict.fromkeys(links, "it links to a folder or out of the repository: put the files themselves here"),
    )
