import json

import pytest

from benchmarks.speed import workloads
from benchmarks.speed.install import BenchError
from benchmarks.speed.meter import Meter
from benchmarks.speed.running import INSTANT, Runner
from tests.harness import BIN, require


@pytest.mark.real
@pytest.mark.parametrize(
    ("name", "floor", "checks"), [("small", 5080, 27), ("medium", 13076, 188), ("large", 206453, 1435)]
)
def test_a_real_upgrade_is_judged_whole(tmp_path, name, floor, checks):
    try:
        repo = workloads.upgrade(tmp_path, name)
    except BenchError as error:
        require(False, f"A release from PyPI ({error})")
    report = tmp_path / "report.json"
    with Meter() as meter:
        run = Runner(meter, BIN).ours(repo, f"--pr-json={report}", provider=INSTANT)
    assert (workloads.floor(repo), run.lines) == (floor, 1)
    assert [check["outcome"] for check in json.loads(report.read_bytes())["checks"]] == ["passed"] * checks
