"""The test items: thin shells that wait for an outcome. An xdist worker needs nothing but this."""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import pytest

ROOT = "pr-standards"
_NODE_ID = re.compile(rf"(?:\.\.[/\\])*({ROOT}(?:::.*)?)", re.DOTALL)  # pytest prints "../" in a subfolder


class Entry(NamedTuple):
    """What pytest knows of a check. Under `metadata-only` only `real_id` is not opaque, and it is never printed."""

    standard: str
    path: str
    real_id: str

    @property
    def name(self) -> str:
        return f"{self.standard}::{self.path}"

    @property
    def node_id(self) -> str:
        return f"{ROOT}::{self.name}"


class Source(Protocol):
    entries: Sequence[Entry]

    def outcome(self, index: int) -> tuple[str, str]:
        """Wait for the outcome of an entry, and its text."""


class Arguments(NamedTuple):
    node_ids: list[str]
    paths: list[Path]


def typed(config: pytest.Config, *flags: str) -> bool:
    """Whether one of these is on the command line itself."""
    return any(argument.startswith(flags) for argument in config.invocation_params.args)


def take_arguments(config: pytest.Config) -> Arguments:
    """Remove the arguments that select checks, which pytest would look for on disk."""
    given = config.invocation_params.args  # A path in `addopts` or `testpaths` is meant for the project's tests.
    node_ids = [match[1] for argument in config.args if (match := _NODE_ID.fullmatch(argument))]
    rest = [argument for argument in config.args if not _NODE_ID.fullmatch(argument)]
    if config.option.pr_with_tests:
        config.args = rest
        return Arguments(node_ids, [])
    config.args = []
    return Arguments(node_ids, [(config.invocation_params.dir / path).resolve() for path in rest if path in given])


class Collection:
    def __init__(self, source: Source) -> None:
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
    def __init__(self, *, source: Source, **options: Any) -> None:
        super().__init__(**options)
        self.source = source

    def collect(self) -> Iterator[CheckItem]:
        mark = cache(lambda name: pytest.mark.standard(id=name))
        for index, entry in enumerate(self.source.entries):
            item = CheckItem.from_parent(self, name=entry.name, nodeid=entry.node_id, source=self.source, index=index)
            item.add_marker(mark(entry.real_id))
            if entry.real_id != entry.standard:
                item.extra_keyword_matches.add(entry.real_id)
            yield item


class CheckItem(pytest.Item):
    def __init__(self, *, source: Source, index: int, **options: Any) -> None:
        super().__init__(**options)
        self._source, self._index = source, index

    def setup(self) -> None:
        """What fails here is a JUnit <error>, and what fails in `runtest` a <failure>."""
        outcome, text = self._source.outcome(self._index)
        if outcome == "error":
            pytest.fail(text, pytrace=False)
        if outcome == "skipped":
            raise pytest.skip.Exception(text, _use_item_location=True)

    def runtest(self) -> None:
        outcome, text = self._source.outcome(self._index)
        if outcome == "failed":
            pytest.fail(text, pytrace=False)
        if outcome == "waived":
            pytest.xfail(text)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        described = super().repr_failure(excinfo, style)
        if excinfo.errisinstance(pytest.fail.Exception) and (crash := getattr(described, "reprcrash", None)):
            crash.message = str(excinfo.value).partition("\n")[0]
        return described

    def reportinfo(self) -> tuple[str, int, str]:
        entry = self._source.entries[self._index]
        return f"{self.path}{os.sep}{entry.path}", 0, f"{entry.standard}: {entry.path}"
