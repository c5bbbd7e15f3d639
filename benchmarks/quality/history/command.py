"""Judge real pull requests with the real command, and print the figures as Markdown."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import platformdirs

from pytest_prstandards.text import one_line, plural

from ..relay import Relay
from ..running import Command, provider_environment
from . import cases, figures
from .adjudication import adjudicate
from .cases import Repository
from .clone import Clone
from .measuring import Calibrated, CaseResult, Measurer


def main(argv: Sequence[str]) -> int:
    options = _options(argv)
    repositories = _chosen(options)
    with _model(options) as (command, relay):
        results, calibrations = _measure(repositories, Measurer(command, options.work / "results"), options)
    if relay and relay.list_unanswered():
        return 1

    folder = options.work / "adjudication"
    folder.mkdir(exist_ok=True)
    requests = [request for result in results if (request := adjudicate(result, folder))]
    (folder / "unanswered.txt").write_text("".join(f"{request}\n" for request in requests), encoding="utf-8")

    errors = [f"{result.case.id}: {error}" for result in results for error in figures.errors_of(result)]
    print(f"# Real history: {plural(len(results), 'case')} of the {options.split} split\n")
    print(figures.table(results), end="\n\n")
    for name, calibrated in calibrations.items():
        proposed = ", ".join(f"{count} {grade}" for grade, count in calibrated.proposed.items())
        print(f"Calibrated {name} on up to {plural(options.changes, 'change')}: {proposed or 'no proposal'}.")
        errors += [f"calibrating {name}: {error}" for error in calibrated.errors]
    if options.verbose:
        print("", *map(figures.details, results), sep="\n")
    for error in errors:
        print(f"Error in {one_line(error, 600)}")
    if requests:
        print(f"\n{plural(len(requests), 'case')} to adjudicate, listed in {folder / 'unanswered.txt'}.")
        print("Have a separate reader answer each request as it says, and run this again.")
    return int(bool(errors or requests))


def _options(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality history", description=__doc__)
    add, several = parser.add_argument, {"action": "extend", "nargs": "+", "default": []}
    add("--model", metavar="PROVIDER/NAME", help="default: PR_STANDARDS_MODEL")
    add("--relay", type=Path, metavar="DIR", help="ask through files in DIR instead")
    add("--split", choices=("tune", "score"), default="tune", help="default: tune")
    add("--only", metavar="GLOB", **several, help="cases with this id")
    add("--clone", metavar="OWNER/NAME=SOURCE", **several, help="a folder or URL in place of the one on GitHub")
    add("--changes", type=int, default=20, metavar="N", help="merged changes to calibrate on, or 0; default: 20")
    add("--work", type=Path, metavar="DIR", help="for clones, verdicts and adjudication; default: in the user's cache")
    add("--jobs", type=int, default=4, metavar="N", help="commands at a time; default: 4")
    add("--cases", type=Path, default=cases.CASES_FILE, metavar="FILE", help="another list of cases")
    add("--verbose", action="store_true", help="list each case and finding")
    options = parser.parse_args(argv)
    options.model = options.model or os.environ.get("PR_STANDARDS_MODEL")
    if not (options.model or options.relay):
        parser.error("name a model with --model, or pass --relay DIR for one that is reached through files")
    if options.jobs < 1 or options.changes < 0:
        parser.error("--jobs must be at least 1, and --changes at least 0")
    if not options.cases.is_file():
        parser.error(f"--cases: there is no file {options.cases}")
    # The clones hold other projects' rule files, which a coding agent in this checkout must not take for ours.
    options.work = (options.work or platformdirs.user_cache_path("pytest-prstandards") / "real-history").resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    options.sources = {name: source for name, _, source in (entry.partition("=") for entry in options.clone)}
    return options


def _chosen(options: argparse.Namespace) -> list[Repository]:
    known = cases.load(options.cases)
    names = [repository.name for repository in known]
    for name, source in options.sources.items():
        if name not in names or not source:
            raise SystemExit(f"--clone takes OWNER/NAME=SOURCE, for one of {', '.join(names)}")
    chosen = []
    for repository in known:
        wanted = [
            case for case in repository.cases if any(fnmatchcase(case.id, glob) for glob in options.only or ["*"])
        ]
        if repository.split == options.split and wanted:
            chosen.append(replace(repository, cases=wanted))
    if not chosen:
        raise SystemExit(f"no case of the {options.split} split has such an id")
    return chosen


@contextmanager
def _model(options: argparse.Namespace) -> Iterator[tuple[Command, Relay | None]]:
    """Give every run one verdict cache, so that the exam is taken once and a new grade costs no request."""
    shared = [f"--pr-cache-dir={options.work / 'verdicts'}"]
    if not options.relay:
        yield Command([*shared, f"--pr-model={options.model}"], provider_environment()), None
        return
    # Cached verdicts belong to the model's address, so a relay folder keeps its port.
    port_file = options.relay / "port.txt"
    port = int(port_file.read_text(encoding="utf-8")) if port_file.exists() else 0
    try:
        relay = Relay(options.relay.resolve(), wait=0, port=port)
    except OSError as error:
        raise SystemExit(f"cannot start the relay on the port in {port_file}: {error.strerror}") from None
    with relay:
        port_file.write_text(str(relay.server_port), encoding="utf-8")
        yield Command([*shared, "--pr-model=openai/relay", f"--pr-model-url={relay.url}"], {}), relay


def _measure(
    repositories: Sequence[Repository], measurer: Measurer, options: argparse.Namespace
) -> tuple[list[CaseResult], dict[str, Calibrated]]:
    results: list[CaseResult] = []
    calibrations: dict[str, Calibrated] = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        for repository in repositories:
            print(f"{repository.name}: {plural(len(repository.cases), 'case')}", file=sys.stderr)
            source = options.sources.get(repository.name, repository.url)
            clone = Clone(options.work / "clones" / repository.slug, repository, source)
            calibrating = None
            if options.changes and any(case.label is None for case in repository.cases):
                calibrating = pool.submit(measurer.calibrate, clone, repository, options.changes)
            measuring = [pool.submit(measurer.measure, clone, case) for case in repository.cases]
            measured = [future.result() for future in measuring]
            results += measured
            if calibrating:
                calibrated = calibrations[repository.name] = calibrating.result()
                _judge_after(calibrated, measured, measurer, pool)
    return results, calibrations


def _judge_after(
    calibrated: Calibrated, results: Sequence[CaseResult], measurer: Measurer, pool: ThreadPoolExecutor
) -> None:
    if not calibrated.severities:
        return
    merged = [result for result in results if not result.case.label and not result.default.errors]
    list(pool.map(lambda result: measurer.judge_after(result, calibrated), merged))
