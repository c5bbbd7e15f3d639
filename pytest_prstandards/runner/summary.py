"""What the run prints at its end, and how its checks are named in JUnit XML."""

from __future__ import annotations

import os
import traceback
from collections.abc import Container, Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import pytest
from _pytest.junitxml import LogXML, xml_key

from ..domain import Result, Status
from ..report.terminal import findings_that_do_not_block
from ..report_files import FORMATS
from ..settings import SPECS, flag
from ..text import for_log
from ..urls import for_display
from .items import ItemName

ISOLATED = "pr_standards_isolated"  # the name of the plugin that marks a run of the `pr-standards` command
_COLOURS = {"passed": "green", "partial": "yellow", "failed": "red", "incomplete": "red"}
# A rerun must not overwrite the full run's reports.
_NOT_REPEATED = (*FORMATS, "defer_publishing", "debug_dir", "walkthrough")


def rerun_command(config: pytest.Config, paths: Iterable[Path]) -> list[str]:
    """Return the command that judges the same change with the same flags."""
    is_own_command = config.pluginmanager.has_plugin(ISOLATED)
    command = ["pr-standards" if is_own_command else "pytest"]
    if config.option.pr_examples:
        command.append("--pr-examples")
    elif not is_own_command:
        command.append("--pr-standards")
    for name, spec in SPECS.items():
        value = getattr(config.option, f"pr_{name}")
        if not value or name in _NOT_REPEATED:
            continue
        if spec.metavar == "URL":
            value = for_display(value)
        if spec.metavar:
            command.append(f"{flag(name)}={value}")
        else:
            command.append(flag(name))
    return [*command, *(os.path.relpath(path, config.invocation_params.dir) for path in paths)]


def write(terminal: Any, lines: Iterable[str], status: Status | None, verdict_at: int = -1) -> None:
    """Print our section. The line with the index `verdict_at` gets the colour of `status`."""
    terminal.section("pr-standards")
    for number, line in enumerate(lines):
        if status and number == verdict_at:
            terminal.line(for_log(line), bold=True, **{_COLOURS[status]: True})
        else:
            terminal.line(for_log(line))


@contextmanager
def told_in_our_section(terminal: Any, ours: Container[str]) -> Iterator[None]:
    """Hide from pytest's lists what our own section tells better.

    An outage hits many checks, and we name each cause once. Under `--tb=line` we give each finding a line.
    """
    kinds = []
    if getattr(terminal.config.option, "durations", None) is None:
        kinds.append("")  # the reports of set-up and teardown, all of which pytest would search for each failure
    if wants_one_line_each(terminal.config):
        kinds += ["error", "failed"]
    elif terminal.verbosity <= 0:
        kinds.append("error")
    complete = {kind: terminal.stats[kind] for kind in kinds if kind in terminal.stats}
    for kind, reports in complete.items():
        terminal.stats[kind] = [report for report in reports if report.nodeid not in ours]
    try:
        yield
    finally:
        terminal.stats.update(complete)


def wants_one_line_each(config: pytest.Config) -> bool:
    return bool(getattr(config.option, "tbstyle", None) == "line")


def junit_destination(config: pytest.Config) -> dict[str, Path]:
    if xml := config.stash.get(xml_key, None):
        return {"--junitxml": Path(xml.logfile)}
    return {}


class JUnitGuard:
    """Makes a JUnit file that cannot be written one line and a failure, like any other report."""

    def __init__(self) -> None:
        self._problem: str | None = None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        try:
            yield
        except OSError as error:
            xml = session.config.stash.get(xml_key, None)
            modules = {frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)}
            if not xml or LogXML.__module__ not in modules:
                raise
            self._problem = f"Could not write {xml.logfile}: {error.strerror}"
            session.config.pluginmanager.unregister(xml)  # It would announce the file.
            del session.config.stash[xml_key]
            if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._problem:
            terminalreporter.line(for_log(self._problem), red=True)


def name_in_junit(config: pytest.Config, report: pytest.TestReport, item_name: ItemName) -> None:
    """Name a test case by its standard and file. pytest would cut names at "[" and "::", which paths may hold."""
    if xml := config.stash.get(xml_key, None):
        classname = ".".join(filter(None, (xml.prefix, item_name.standard)))
        xml.node_reporter(report).attrs.update(classname=classname, name=item_name.path)


def add_findings_to_junit(config: pytest.Config, report: pytest.TestReport, result: Result) -> None:
    """Give a test case its findings that do not block, as its output. The blocking ones are in its failure."""
    xml = config.stash.get(xml_key, None)
    if xml and (text := findings_that_do_not_block(result)):
        output = Element("system-out")
        output.text = text
        xml.node_reporter(report).append(output)
