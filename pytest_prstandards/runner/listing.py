"""The checks as pytest lists them, and those that the command's arguments select."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from ..engine import CheckName
from ..files import exists, under
from ..text import for_log, one_line
from .items import ItemName, Selection


def item_names(checks: Sequence[CheckName]) -> dict[CheckName, ItemName]:
    """Name each check so that its node id is one printable line, and differs from every other."""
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
    return {check: ItemName(check.standard, shown[check.path], check.real_standard) for check in checks}


def select(names: dict[CheckName, ItemName], selection: Selection, root: Path) -> dict[CheckName, ItemName]:
    """Keep the checks under the given node ids, files and folders, or all if none are given."""
    if not (selection.node_ids or selection.paths):
        return names
    wanted = _under_node_ids(names, selection.node_ids)
    for path in selection.paths:
        is_under = under([path], root)
        found = {check for check in names if is_under(check.real_path)}
        if not (found or exists(path)):
            raise pytest.UsageError(f"file or directory not found: {one_line(str(path))}")
        wanted |= found
    return {check: item_name for check, item_name in names.items() if check in wanted}


def _under_node_ids(names: dict[CheckName, ItemName], node_ids: Sequence[str]) -> set[CheckName]:
    wanted: set[CheckName] = set()
    missing = []
    for node_id in node_ids:
        found = {check for check, item_name in names.items() if f"{item_name.node_id}::".startswith(f"{node_id}::")}
        wanted |= found
        if not found:
            missing.append(node_id)
    if wanted and missing:
        raise pytest.UsageError(f"this change has no check {one_line(missing[0])}: `--co -q` lists them")
    return wanted
