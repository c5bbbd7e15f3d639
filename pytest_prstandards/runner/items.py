"""The test items: thin shells that wait for an outcome. An xdist worker needs nothing but this."""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pytest

from ..files import real_path
from .channel import ItemOutcome

ROOT = "pr-standards"
_NODE_ID = re.compile(rf"(?:\.\.[/\\])*({ROOT}(?:::.*)?)", re.DOTALL)  # pytest prints "../" in a subfolder


class ItemName(NamedTuple):
    """A check's name in pytest. Under `metadata-only`, the first two are aliases, and `real_id` is never printed."""

    standard: str
    path: str
    real_id: str

    @property
    def name(self) -> str:
        return f"{self.standard}::{self.path}"

    @property
    def node_id(self) -> str:
        return f"{ROOT}::{self.name}"


class OutcomeSource(Protocol):
    """Where items get their names and outcomes: the controller, or an xdist worker's link to it."""

    names: Sequence[ItemName]

    def outcome(self, index: int) -> ItemOutcome:
        """Wait for the outcome of the check with this index in `names`."""


class Selection(NamedTuple):
    """The command's arguments that select checks."""

    node_ids: list[str]
    paths: list[Path]


def is_on_command_line(config: pytest.Config, *flags: str) -> bool:
    """Tell whether one of these flags is on the command line itself, and not only in `addopts`."""
    return any(argument.startswith(flags) for argument in config.invocation_params.args)


def take_selection(config: pytest.Config) -> Selection:
    """Remove the arguments that select checks, which pytest would look for on disk."""
    given = config.invocation_params.args  # A path in `addopts` or `testpaths` is meant for the project's tests.
    node_ids = [match[1] for argument in config.args if (match := _NODE_ID.fullmatch(argument))]
    rest = [argument for argument in config.args if not _NODE_ID.fullmatch(argument)]
    if config.option.pr_with_tests:
        config.args = rest
        return Selection(node_ids, [])
    config.args = []
    return Selection(node_ids, [real_path(config.invocation_params.dir / path) for path in rest if path in given])


class CollectionPlugin:
    """Adds the checks to what the session collects."""

    def __init__(self, source: OutcomeSource) -> None:
        self._source = source

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session) and report.passed:
            report.result.insert(0, Standards.from_parent(collector, name=ROOT, nodeid=ROOT, source=self._source))
        return report


class Standards(pytest.Collector):
    def __init__(self, *, source: OutcomeSource, **options: Any) -> None:
        super().__init__(**options)
        self.source = source

    def collect(self) -> Iterator[CheckItem]:
        mark = cache(lambda name: pytest.mark.standard(id=name))
        for index, item_name in enumerate(self.source.names):
            item = CheckItem.from_parent(
                self, name=item_name.name, nodeid=item_name.node_id, source=self.source, index=index
            )
            item.add_marker(mark(item_name.real_id))
            if item_name.real_id != item_name.standard:
                item.extra_keyword_matches.add(item_name.real_id)
            yield item


class CheckItem(pytest.Item):
    def __init__(self, *, source: OutcomeSource, index: int, **options: Any) -> None:
        super().__init__(**options)
        self._source, self._index = source, index
        self._message = ""  # of this check's own failure; another plugin can fail the item too

    def setup(self) -> None:
        """Raise for an error or a skip. JUnit reports what fails here as <error>, and in `runtest` as <failure>."""
        outcome, message, details = self._source.outcome(self._index)
        if outcome == "error":
            pytest.fail(details, pytrace=False)
        if outcome == "skipped":
            raise pytest.skip.Exception(message, _use_item_location=True)

    def runtest(self) -> None:
        outcome, message, details = self._source.outcome(self._index)
        if outcome == "failed":
            self._message = message
            pytest.fail(details, pytrace=False)
        if outcome == "waived":
            pytest.xfail(message)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        described = super().repr_failure(excinfo, style)
        if excinfo.errisinstance(pytest.fail.Exception) and (crash := getattr(described, "reprcrash", None)):
            crash.message = self._message or str(excinfo.value).partition("\n")[0]
        return described

    def reportinfo(self) -> tuple[str, int, str]:
        path, line, heading = self.location
        return f"{self.path}{os.sep}{path}", line, heading

    @cached_property
    def location(self) -> tuple[str, int, str]:
        """pytest would work this out from `reportinfo`, which takes a tenth of an item's time."""
        item_name = self._source.names[self._index]
        return item_name.path.replace("/", os.sep), 0, f"{item_name.standard}: {item_name.path}"
