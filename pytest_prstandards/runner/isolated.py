"""Runs pytest so that nothing in the checkout is obeyed or imported: no ini file, conftest, plugin or module."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from ..engine.user_cache import user_cache_folder
from ..environment import Environment
from ..options import RunOptions
from ..settings import SPECS, flag
from ..text import did_you_mean, for_log
from .refusal import report_refusal
from .session import OPTIONS
from .summary import ISOLATED

# They have nothing to do here, yet cost time for each item or at the end.
_IDLE_PLUGINS = ("debugging", "doctest", "legacypath", "threadexception", "unittest", "unraisableexception")
_MAY_ASK_FOR_LOGS = re.compile(r"^--log|^@|log_")  # a flag, a file of more arguments, or an ini option


class _IsolationPlugin:
    """Marks a run of the `pr-standards` command, and hands the caller's options to its session."""

    __name__ = ISOLATED

    def __init__(self, options: RunOptions) -> None:
        self._options = options
        self.started = False

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        self.started = True  # From here on, the session itself reports a usage error to the pull request.
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_parse(self) -> Generator[None, pytest.Config, pytest.Config]:
        try:
            return (yield)
        except pytest.UsageError as error:
            raise pytest.UsageError(_in_our_words(error)) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        config.stash[OPTIONS] = self._options
        if config.option.pr_with_tests:
            raise pytest.UsageError("`pr-standards` runs no code of the checkout: use `pytest` for --pr-with-tests")

    @pytest.hookimpl(wrapper=True)
    def pytest_report_header(self) -> Generator[None, list[str | list[str]], list[str | list[str]]]:
        """Leave out the header's lines on the ini file and the cache, which are ours and not the project's."""
        lines: list[str | list[str]] = []
        for part in (yield):
            if isinstance(part, str):
                lines.append(part)
            else:
                lines += part
        return [line for line in lines if not str(line).startswith(("configfile:", "cachedir:"))]


def run(arguments: list[str], given: RunOptions | None = None) -> int:
    """Run pytest with these arguments. Their flags count before the settings in `given`."""
    given = given or RunOptions(Environment(os.environ))
    if cache := user_cache_folder():
        return _run(arguments, given, cache)
    with tempfile.TemporaryDirectory() as temporary:
        return _run(arguments, given, Path(temporary))


def _run(arguments: list[str], given: RunOptions, cache: Path) -> int:
    here = Path.cwd()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
    # What --lf remembers stays out of the checkout too, where a pull request could plant it.
    state = cache / "pytest"
    state /= hashlib.sha256(os.fsencode(here)).hexdigest()[:16]
    options = [f"--config-file={os.devnull}", f"--rootdir={here}", "-o", f"cache_dir={state}"]
    options += ["--noconftest", "--assert=plain", "-p", "pytest_prstandards.plugin", "-p", "xdist.plugin"]
    options += ["--capture=sys", *(f"-pno:{name}" for name in _IDLE_PLUGINS)]
    if not any(map(_MAY_ASK_FOR_LOGS.search, arguments)):
        options.append("-pno:logging")  # It takes a sixth of an item's time.
    isolated = _IsolationPlugin(given)
    code = pytest.main([*options, "--pr-standards", *_with_values_attached(arguments)], plugins=[isolated])
    if code == pytest.ExitCode.USAGE_ERROR and not isolated.started:
        report_refusal(list(_with_values_attached(arguments)), given)
    return int(code)


def _in_our_words(error: pytest.UsageError) -> str:
    """Keep argparse's sentence. pytest puts its usage before it, and the ini file and the root folder after it."""
    sentence = str(error).split(": error: ", 1)[-1].partition("\n")[0]
    ours = {flag(name) for name in SPECS} | {"--pr-examples"}
    unknown = [word for word in re.findall(r"--pr-[\w-]+", sentence) if word not in ours]
    hint = did_you_mean(unknown[0], ours) if unknown else ""
    return for_log(f"{sentence.removesuffix('.')}.{hint} See `pr-standards --help`.")


def _with_values_attached(arguments: list[str]) -> Iterator[str]:
    """Turn `--flag @value` into `--flag=@value`, since pytest reads a lone `@value` as a file of more arguments."""
    with_value = {flag(name) for name, spec in SPECS.items() if spec.metavar}
    rest = list(reversed(arguments))
    while rest:
        argument = rest.pop()
        if argument in with_value and rest and rest[-1].startswith("@"):
            argument += f"={rest.pop()}"
        yield argument
