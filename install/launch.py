"""Start the `pr-standards` that install.py set up. The first argument is install.py's command line, as JSON.

Few runs need the libraries for MCP, Vertex AI or Bedrock, and only the target branch's settings tell which. So each is
installed when the run first imports it, from pinned wheels like all the rest.
"""

import json
import os
import subprocess
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder

GROUP_OF_MODULE = {"mcp": "mcp", "google": "vertex", "botocore": "bedrock"}
IMPORTED_LAST = (
    "markdown_it",
    "httpx",
    "genai_prices.data",
    "httpcore",
    "anyio._backends._asyncio",
    "pydantic.type_adapter",
)


class InstallOnImport:
    """The last finder on `sys.meta_path`, so Python asks it only for a module that is missing."""

    def __init__(self, install_command: list[str]) -> None:
        self._install_command = install_command

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in GROUP_OF_MODULE:
            return None
        command = [*self._install_command, f"--group={GROUP_OF_MODULE[name]}"]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
        )
        if done.returncode:
            from pytest_prstandards.http import HttpError  # The run reports it like any other outage.

            last_line = done.stderr.strip().rpartition("\n")[2]
            raise HttpError(f"the library {name} could not be installed from the package index ({last_line})")
        invalidate_caches()
        return PathFinder.find_spec(name)


def compiling_ahead() -> AbstractContextManager[object]:
    """Have another core compile the libraries that the run imports last, unless an earlier run did."""
    first = PathFinder.find_spec(IMPORTED_LAST[0])
    if first and first.cached and os.path.exists(first.cached):  # noqa: PTH110
        return nullcontext()
    command, nowhere = [sys.executable, "-I", "-c", f"import {', '.join(IMPORTED_LAST)}"], subprocess.DEVNULL
    return subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)


if __name__ == "__main__":
    sys.meta_path.append(InstallOnImport(json.loads(sys.argv.pop(1))))
    with compiling_ahead():
        from pytest_prstandards.cli import main

        sys.exit(main())
