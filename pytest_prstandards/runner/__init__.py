"""The pytest side: items, the session's wiring, and xdist."""

from __future__ import annotations

import gc
import os
from dataclasses import replace

import pytest

from .items import CollectionPlugin, is_on_command_line, take_selection


def register(config: pytest.Config) -> None:
    """Add the plugins for a run with --pr-standards: those of an xdist worker, or those of the controller."""
    if not config.option.pr_with_tests:
        config.pluginmanager.register(_RareGarbageCollection())
    config.addinivalue_line("markers", "standard(id): a check of the standard with this id")
    expression = config.option.markexpr
    if expression and "standard" not in expression and not is_on_command_line(config, "-m"):
        config.option.markexpr = f"({expression}) or standard"  # In `addopts`, it is meant for the project's tests.
    selection = take_selection(config)
    if hasattr(config, "workerinput"):
        from .workers import Worker

        source = Worker(config)
        config.pluginmanager.register(CollectionPlugin(source))
    else:
        from ..environment import Environment
        from ..options import RunOptions
        from .session import OPTIONS, Controller
        from .summary import JUnitGuard

        given = config.stash.get(OPTIONS, None) or RunOptions(Environment(os.environ))
        options = replace(given, flags=config.option)
        controller = Controller(config, selection, options)
        config.pluginmanager.register(controller)
        config.pluginmanager.register(JUnitGuard())
        config.pluginmanager.register(CollectionPlugin(controller))


class _RareGarbageCollection:
    """Collects garbage rarely, and not at the end, since nearly all objects of a run live until then."""

    def __init__(self) -> None:
        self._usual = gc.get_threshold()
        gc.set_threshold(100_000)

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        gc.set_threshold(*self._usual)
        gc.freeze()
