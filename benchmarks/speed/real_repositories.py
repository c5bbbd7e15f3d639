"""Clones of the public repositories that the quality benchmark names."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..quality.history import cases
from ..quality.history.clone import Clone


def add_clone_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clone", nargs="+", default=[], metavar="OWNER/NAME=SOURCE", help="in place of GitHub's")


def clones(options: argparse.Namespace) -> Iterator[tuple[cases.Repository, Clone]]:
    sources = dict(entry.partition("=")[::2] for entry in options.clone)
    for repository in cases.load(cases.CASES_FILE):
        source = sources.get(repository.name, repository.url)
        with tempfile.TemporaryDirectory() as folder:
            yield repository, Clone(Path(folder), repository, source)
