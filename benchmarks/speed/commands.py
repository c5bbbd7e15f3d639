"""Time each local command on a pull request of each real repository, with a model that answers at once."""

import argparse
import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from tests.agents.support import STOP_INPUTS, mcp_server
from tests.stand_ins.model import PerfectJudge

from ..quality.history.cases import Repository
from ..quality.history.clone import Clone
from . import install, real_repositories
from .running import MODEL
from .tables import figure, table

REPORTS, CHANGES = 1000, 20
NO_LIMIT = "--pr-max-cost=100000"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.commands", description=__doc__)
    real_repositories.add_clone_option(parser)
    parser.add_argument("--bin", type=Path, help="the folder of an installed pr-standards. Default: install this tree")
    options = parser.parse_args()
    program = (options.bin.absolute() if options.bin else install.product()) / "pr-standards"
    columns = {}
    for repository, clone in real_repositories.clones(options):
        with PerfectJudge() as model:
            columns[repository.name] = dict(_measure(program, repository, clone, model))
    names = next(iter(columns.values()))
    rows = [[name, *(figure(column[name], "s") for column in columns.values())] for name in names]
    print(table(["Command", *columns], "-" + "|-:" * len(columns), rows))


def _measure(program: Path, repository: Repository, clone: Clone, model: PerfectJudge) -> Iterator[tuple[str, float]]:
    def timed(*arguments: str, stdin: str = "") -> float:
        model.requests.clear()  # It would hold every prompt in memory.
        started = time.perf_counter()
        options = {"cwd": clone.path, "env": clone.env, "input": stdin, "capture_output": True, "text": True}
        done = subprocess.run([program, *arguments], **options)
        if done.returncode:
            output = done.stdout[-2000:] + done.stderr
            raise SystemExit(f"{repository.name}: {arguments} exited {done.returncode}:\n{output}")
        return time.perf_counter() - started

    clone.env |= {"PR_STANDARDS_MODEL": f"openai/{MODEL}", "PR_STANDARDS_MODEL_URL": model.url}
    _stage(clone, repository.cases[0].base, repository.cases[0].head)
    path = clone.git("diff", "--cached", "--name-only", "--diff-filter=AM").split("\n")[-1]
    report = clone.folder / "reports" / "0.json"

    yield "`list`", timed("list")
    yield "`show`", timed("show", path)
    yield "`waivers`", timed("waivers")
    yield "`doctor`", timed("doctor")
    yield "`--co`", timed("--co")
    yield "A first run", timed(f"--pr-json={report}")
    yield "A rerun", timed()
    yield "`--pr-staged`", timed("--pr-staged")
    yield "`hook`", timed("hook", stdin=json.dumps(STOP_INPUTS["claude"]))
    started = time.perf_counter()
    with mcp_server(clone, program=program) as server:
        server.call("check")
        yield "`mcp`: start, and one check", time.perf_counter() - started

    reported = json.loads(report.read_bytes())
    standard = max((check["standard"] for check in reported["checks"] if check["path"] == path), key=len)  # a section
    model.flags = [(standard, "PLANTED")]
    clone.write({path: (clone.path / path).read_bytes() + b"PLANTED\n"})
    yield "A first finding", timed()
    yield "`fix`, one finding", timed("fix", "--yes")

    for number in range(REPORTS):
        report.with_stem(str(number)).write_text(json.dumps(reported | {"pull_request": number + 1}), encoding="utf-8")
    yield f"`stats`, {REPORTS:,} reports", timed("stats", f"--reports={report.parent}")
    history = [f"--pr-base={repository.calibrate_up_to}", f"-n{CHANGES}", NO_LIMIT, "--pr-no-cache"]
    yield f"`replay`, {CHANGES} changes", timed("replay", *history)
    yield f"`calibrate`, {CHANGES} changes", timed("calibrate", *history)
    yield "`--pr-all`, one standard", timed("--pr-all", f"--pr-use={standard}", NO_LIMIT)
    yield "`init`", timed("init", "--forge=github")


def _stage(clone: Clone, base: str, head: str) -> None:
    """Make the files of `base` the branch `main`, and stage those of `head` on another branch."""
    clone.check_out(base)
    clone.git("switch", "--quiet", "--force-create", "main")
    clone.git("commit", "--quiet", "--allow-empty", "--message=Leave out what the clone lacks")
    clone.check_out(head)
    clone.git("update-ref", "refs/heads/pr", "main")
    clone.git("symbolic-ref", "HEAD", "refs/heads/pr")


if __name__ == "__main__":
    main()
