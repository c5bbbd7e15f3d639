"""The pytest side: items, the session's wiring, and xdist."""

from __future__ import annotations

import pytest


def register(config: pytest.Config) -> None:
    from .items import Collection, take_arguments

    config.addinivalue_line("markers", "standard(id): a check of the standard with this id")
    arguments = take_arguments(config)
    if hasattr(config, "workerinput"):
        from .workers import Worker

        source = Worker(config)
        config.pluginmanager.register(Collection(source))
    else:
        from .session import Controller

        controller = Controller(config, arguments)
        config.pluginmanager.register(controller)
        config.pluginmanager.register(Collection(controller))
