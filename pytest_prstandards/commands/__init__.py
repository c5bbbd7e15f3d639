"""The subcommands of `pr-standards`. Each module has `main(argv) -> int`."""

from __future__ import annotations

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, NoReturn, TypeVar

from .. import settings_file
from ..domain import SetupError
from ..gate.project import Project, connection, open_project
from ..http import Http
from ..settings import declare_flags

T = TypeVar("T")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message}. See `{self.prog} --help`.")


def parser(name: str, description: str, every_option: bool = False) -> argparse.ArgumentParser:
    """It takes every `--pr-*` option, but lists them only with `every_option`."""
    made = _Parser(
        prog=f"pr-standards {name}",
        usage="%(prog)s [options]" if every_option else None,
        description=description,
        epilog=None if every_option else "It also takes the --pr-* options of `pr-standards --help`.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )

    def declare(flag: str, help: str, **options: Any) -> None:
        made.add_argument(flag, help=help if every_option else argparse.SUPPRESS, **options)

    declare_flags(declare)
    return made


def with_project(options: argparse.Namespace, work: Callable[[Project, Http], Awaitable[T]]) -> T:
    async def run() -> T:
        chosen = settings_file.given(options)
        async with connection(chosen) as http:
            project = await open_project(chosen, http)
            try:
                if project.settings_problem:
                    raise SetupError(project.settings_problem)
                return await work(project, http)
            finally:
                project.repository.close()

    return asyncio.run(run())
