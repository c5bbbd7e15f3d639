"""The other names that symlinks give to files."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Container

from .repository import SYMLINK, GitTree


class Links:
    def __init__(self, head: GitTree, changed: Container[str]) -> None:
        """Index the links of `head`, except those to a file that are among the `changed` paths and judged there."""
        self._links_to: dict[str, list[str]] = defaultdict(list)
        for link, entry in head.entries.items():
            if not entry.startswith(SYMLINK):
                continue
            file = head.resolve(link)
            if file is None:
                written = (head.repository.blob(entry.split()[2]) or b"").decode("utf-8", "surrogateescape")
                self._links_to[posixpath.normpath(posixpath.join(posixpath.dirname(link), written))].append(link)
            elif link not in changed:
                self._links_to[file].append(link)

    def names_of(self, path: str) -> list[str]:
        """List the paths that reach this file through a link to it, or to a folder above it."""
        if not self._links_to:
            return []
        ends = (end.start() for end in re.finditer(r"/|\Z", path))
        return [link + path[end:] for end in ends for link in self._links_to.get(path[:end], ())]
