"""The pytest entry point. It declares the options, and imports the rest only when switched on."""

import sys
from collections.abc import Generator

import pytest

from .settings import declare_flags


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pr-standards", "checking a pull request against written standards")
    group.addoption("--pr-standards", action="store_true", help="Judge the change against the standards.")
    group.addoption("--pr-with-tests", action="store_true", help="Also run the project's own tests.")
    group.addoption("--pr-examples", action="store_true", help="Test each standard against its own examples.")
    declare_flags(group.addoption)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    options = early_config.known_args_namespace
    if (options.pr_standards or options.pr_examples) and not options.pr_with_tests:
        options.noconftest = True
        options.cov_source = []  # With no tests to run, a coverage threshold in `addopts` would fail every change.
        # pytest would parse all our modules to rewrite their asserts, on each new install.
        rewriter: object = early_config.pluginmanager.rewrite_hook
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not rewriter]
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    if config.option.pr_standards or config.option.pr_examples:
        from .runner import register

        register(config)
    elif config.option.pr_with_tests:
        raise pytest.UsageError("--pr-with-tests judges nothing by itself: add --pr-standards")
