"""Measure time, memory and cost beside pr-agent, and print the tables of docs/performance.md."""

import argparse
import os
import platform
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import install, workloads
from .meter import Servers
from .rows import ROWS, SIDE_BY_SIDE, WITH_PEER, Bench
from .running import INSTANT, Runner
from .tables import Results


def main() -> int:
    options = _options()
    rows = [name for name in ROWS if name in options.only]
    try:
        print("Installing into .tools/bench", file=sys.stderr)
        peer = install.pr_agent(options.peer_python) if WITH_PEER & set(rows) and not options.no_peer else None
        product = install.product()
        with tempfile.TemporaryDirectory() as folder, Servers() as servers:
            runner = Runner(servers.meter(), product, peer)
            bench = Bench(Path(folder), servers, runner, options.loads, options.repeats)
            _warm_up(bench)
            results = _measure_all(bench, rows)
    except install.BenchError as error:
        print(f"ERROR: {error}", file=sys.stderr)
        return 1
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"Measured on {machine}, with `--repeats {options.repeats}`.\n")
    print(sum((result for result in results if result), Results()).markdown())
    return int(None in results)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    for flag, names in (("--only", list(ROWS)), ("--loads", list(workloads.UPGRADES))):
        parser.add_argument(flag, nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    parser.add_argument("--repeats", type=int, choices=range(1, 100), default=3, metavar="N", help="runs to a median")
    parser.add_argument("--no-peer", action="store_true", help="leave out pr-agent and the targets that need it")
    parser.add_argument("--peer-python", metavar="PATH", help="a Python 3.12 to install pr-agent with")
    return parser.parse_args()


def _warm_up(bench: Bench) -> None:
    """No timed run is the first to read a tool's files from disk."""
    repo = bench.upgrade("small")
    bench.runner.ours(repo, program="pytest", provider=INSTANT)
    bench.runner.pr_agent(repo)


def _measure_all(bench: Bench, rows: list[str]) -> list[Results | None]:
    results = {name: _measure(bench, name) for name in rows if name not in SIDE_BY_SIDE}
    with ThreadPoolExecutor() as pool:
        together = {name: pool.submit(_measure, bench, name) for name in rows if name in SIDE_BY_SIDE}
    return [together[name].result() if name in together else results[name] for name in rows]


def _measure(bench: Bench, name: str) -> Results | None:
    """A row that fails does not cost the others."""
    started = time.monotonic()
    try:
        results = ROWS[name](bench)
    except install.BenchError as error:
        print(f"ERROR in {name}: {error}", file=sys.stderr)
        return None
    print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return results


if __name__ == "__main__":
    sys.exit(main())
