"""Gathers the sources into one Library."""

from ..domain import Library, Tree
from ..http import Http
from ..settings import Settings
from . import folder


async def load(tree: Tree, settings: Settings, http: Http, repository: str) -> Library:
    return load_local(tree, settings)


def load_local(tree: Tree, settings: Settings) -> Library:
    return folder.read(tree, set())


def is_standard_file(path: str, settings: Settings) -> bool:
    return folder.holds(path)
