"""The subcommands of `pr-standards`. Each module has `main(argv) -> int`."""

from __future__ import annotations

import argparse
import asyncio
import os
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ..domain import SetupError
from ..engine import Engine, open_engine
from ..engine.project import Project
from ..environment import Environment
from ..options import RunOptions
from ..settings import declare_flags, flag

T = TypeVar("T")

# The settings that have an effect on a command which reads Usable, loads the standards, or asks a model.
USABLE_SETTINGS = ("stage", "trust", "timeout", "retries", "workspace", "usable_url", "usable_token_variable")
STANDARDS_SETTINGS = (
    *USABLE_SETTINGS,
    *(
        "exclude",
        "use",
        "packs",
        "rule_files",
        "rule_documents",
        "follow_links",
        "prompt_file",
        "prompt_fragment",
        "context",
        "allow_web_fetch",
    ),
    *("fragments", "fragment_tags", "fragment_type", "discover", "usable_mcp_url"),
)
MODEL_SETTINGS = (
    *("model", "model_url", "model_key_variable"),
    *("fallback_model", "fallback_model_url", "fallback_model_key_variable"),
    *(
        "effort",
        "concurrency",
        "max_cost",
        "batch_tokens",
        "max_reads",
        "max_searches",
        "cache_dir",
        "no_cache",
        "debug_dir",
    ),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message}. See `{self.prog} --help`.")


class _Refused(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        parser.error(f"{parser.prog} takes no {self.option_strings[0]}")


def parser(name: str, description: str, *, takes: Collection[str] | None = None) -> argparse.ArgumentParser:
    """Make a command's parser. It lists the flags of the settings in `takes`, and refuses the other `--pr-*` flags.

    Without `takes` it accepts them all, and lists none.
    """
    command = _Parser(
        prog=f"pr-standards {name}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if takes is None:
        command.epilog = "It also takes the --pr-* options of `pr-standards --help`."
    else:
        command.usage = "%(prog)s [options]"
    listed = {flag(setting) for setting in takes or ()}

    def declare(option: str, help: str, **details: Any) -> None:
        if takes is None:
            command.add_argument(option, help=argparse.SUPPRESS, **details)
        elif option in listed:
            command.add_argument(option, help=help, **details)
        else:
            command.add_argument(option, action=_Refused, nargs="?", help=argparse.SUPPRESS)

    declare_flags(declare)
    return command


def refuse_idle_base(options: argparse.Namespace, project: Project) -> None:
    """Refuse a --pr-base that has no effect, in a command that only reads files from the base."""
    if options.pr_base and (project.pull or not project.trusted_commit):
        raise SetupError("--pr-base has no effect here: to read the base's files in a local run, add --pr-head HEAD")


def options_from(flags: object) -> RunOptions:
    """Return these parsed flags together with the process's variables."""
    return RunOptions(Environment(os.environ), flags)


def with_engine(options: RunOptions, work: Callable[[Engine], Awaitable[T]]) -> T:
    """Do `work` on the project in the current folder. Settings that do not load are a usage error."""

    async def run() -> T:
        async with open_engine(Path.cwd(), options.parse(), options.environment) as engine:
            if engine.project.settings_problem:
                raise SetupError(engine.project.settings_problem)
            return await work(engine)

    return asyncio.run(run())
