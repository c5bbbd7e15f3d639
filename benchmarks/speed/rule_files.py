"""Compare the first requests for real pull requests with the floor: the rules that apply and the diff, sent once."""

import argparse
import asyncio

from pytest_prstandards.engine import CommitRange, open_run
from tests.stand_ins.model import is_exam

from ..quality.history import cases
from ..quality.history.clone import Clone
from . import real_repositories
from .meter import Meter, tokens
from .running import INSTANT, MODEL
from .tables import Results


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.rule_files", description=__doc__)
    real_repositories.add_clone_option(parser)
    results = Results()
    with Meter() as meter:
        for repository, clone in real_repositories.clones(parser.parse_args()):
            measured = [asyncio.run(_measure(clone, case, meter)) for case in repository.cases]
            sent, floor = map(sum, zip(*measured, strict=True))
            results.ratio(
                f"{repository.name}: input of {len(measured)} pull requests", sent, 1.1, floor, "", "the floor of"
            )
    print(results.markdown())


async def _measure(clone: Clone, case: cases.Case, meter: Meter) -> tuple[float, int]:
    """Return the cost of the input, without the exam, and the floor."""
    settings = {"model": f"openai/{MODEL}", "model_url": meter.begin(INSTANT), "no_cache": True}
    async with open_run(clone.path, settings, clone.env, CommitRange(case.base, case.head)) as run:
        await run.judge()
        judged = [check for check in run.plan.checks if not check.preset_verdict]
    rules = "".join({check.standard.text for check in judged})
    paths = sorted({f":(literal){check.path}" for check in judged if check.file})
    floor = tokens(rules + clone.git("diff", f"{case.base}...{case.head}", "--", *paths))
    return sum(bill.input_cost for bill in meter.bills() if not is_exam(bill.prompt)), floor


if __name__ == "__main__":
    main()
