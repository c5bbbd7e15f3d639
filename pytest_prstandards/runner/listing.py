"""The checks as pytest lists them, and those that the command's arguments choose."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from ..domain import Check
from ..report.conceal import Aliases
from ..text import for_log, one_line
from .items import Arguments, Entry


def listed(checks: Sequence[Check], aliases: Aliases | None) -> dict[Check, Entry]:
    if aliases:
        return {c: Entry(aliases.standard(c.standard.id), aliases.path(c.path), c.standard.id) for c in checks}
    shown: dict[str, str] = {}
    encoding = sys.getfilesystemencoding()
    taken = {check.path for check in checks}
    for path in dict.fromkeys(check.path for check in checks):
        # pytest puts each node id in a variable, which holds only what the locale can encode.
        name = for_log(one_line(path)).encode(encoding, "backslashreplace").decode(encoding)
        while name != path and name in taken:  # A line end is shown as \n, which another name may really hold.
            name += "'"
        taken.add(name)
        shown[path] = name
    return {check: Entry(check.standard.id, shown[check.path], check.standard.id) for check in checks}


def chosen(entries: dict[Check, Entry], arguments: Arguments, root: Path) -> dict[Check, Entry]:
    """Those under the given node ids, files and folders; all if there are none."""
    if not (arguments.node_ids or arguments.paths) or any(root.is_relative_to(path) for path in arguments.paths):
        return entries
    found: dict[str, list[Check]] = {}
    for node_id in arguments.node_ids:
        found[node_id] = [c for c, entry in entries.items() if f"{entry.node_id}::".startswith(f"{node_id}::")]
    wanted = {check for checks in found.values() for check in checks}
    if wanted and (missing := [node_id for node_id, checks in found.items() if not checks]):
        raise pytest.UsageError(f"this change has no check {one_line(missing[0])}: `--co -q` lists them")
    for path in arguments.paths:
        prefix = f"{path.relative_to(root).as_posix()}/" if path.is_relative_to(root) else None
        under = {check for check in entries if prefix and f"{check.path}/".startswith(prefix)}
        if not (under or path.exists()):
            raise pytest.UsageError(f"file or directory not found: {one_line(str(path))}")
        wanted |= under
    return {check: entry for check, entry in entries.items() if check in wanted}
