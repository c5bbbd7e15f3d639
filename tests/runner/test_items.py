"""It is ordinary pytest: items, outcomes, selection, exit codes, JUnit and xdist."""

import re
import shlex
import socket
import subprocess
import sys
import time

import pytest
from junitparser import Error, Failure, JUnitXml, Skipped

from ..harness import NO_EVAL, NO_PRINT
from ..stand_ins.model import is_second_look, judged_files, standard_ids

TIDY = "---\nseverity: suggestion\npaths: ['src/**']\n---\n# Be tidy\nLeave no TODO behind.\n"
STANDARDS = {".standards/no-eval.md": NO_EVAL, ".standards/no-print.md": NO_PRINT, ".standards/tidy.md": TIDY}
OUTCOMES = {
    ("no-eval", "a.py"): "failed",
    ("no-print", "a.py"): "passed",
    ("no-eval", "logo.png"): "skipped",
    ("no-print", "logo.png"): "skipped",
    ("no-eval", "src/[id].py"): "passed",
    ("no-print", "src/[id].py"): "failed",
    ("tidy", "src/[id].py"): "passed",
}


@pytest.fixture
def pr(repo, model):
    model.flags.append(("tidy", "TODO"))
    repo.pull_request(STANDARDS, {"a.py": "x = eval(y)\n", "src/[id].py": "print(1)  # TODO\n", "logo.png": b"\0\1"})
    return repo


def asked(model):
    """The standards and files of the first looks, without the control."""
    prompts = [(system, user) for system, user in model.prompts if not is_second_look(system)]
    standards = {name for system, _ in prompts for name in standard_ids(system)}
    return standards, sorted(block["path"] for _, user in prompts for block in judged_files(user))


@pytest.mark.parametrize("command", [["pr-standards"], ["pytest", "--pr-standards"]])
def test_a_failure_reads_like_an_assertion_and_its_rerun_command_works(pr, command):
    run = pr.check(*command[1:], command=command[0], fresh=True)

    assert run.code == 1
    assert run.report["status"] == "failed"
    assert run.outcomes == OUTCOMES
    assert (
        "a.py:1: No dynamic evaluation\nStandard: no-eval (.standards/no-eval.md)\n\n"
        "Rule: no-eval/no-dynamic-evaluation\n"
        "|   # No dynamic evaluation\n|   Never pass text to eval().\n\n"
        "a.py:1: critical\n>   x = eval(y)\nWhy: This line does what no-eval forbids"
    ) in run.output
    assert "\nFix: Remove it" in run.output
    assert "src/[id].py:1: suggestion: " in run.output
    assert "2 critical, 1 suggestion" in run.output
    usage = run.report["usage"]
    assert usage["requests"] > 0
    assert f"{usage['requests']} requests, {usage['input_tokens']:,} input tokens" in run.output
    assert "pytest_prstandards" not in run.output
    program, *arguments = shlex.split(re.search(r"^  (.*no-eval.*)$", run.output, re.M)[1])
    assert program == command[0]
    assert {standard for standard, _ in pr.judge(*arguments, command=program).outcomes} == {"no-eval"}


@pytest.mark.parametrize(
    ("selection", "code", "status", "standards", "files"),
    [
        (["-k", "tidy"], 0, "partial", {"tidy"}, ["src/[id].py"]),
        (["-m", "standard(id='no-eval')"], 1, "failed", {"no-eval"}, ["a.py", "src/[id].py"]),
        (["pr-standards::no-eval::src/[id].py"], 0, "partial", {"no-eval"}, ["src/[id].py"]),
        (["pr-standards::no-print"], 1, "failed", set(), []),
        (["--deselect", "pr-standards::no-"], 0, "partial", {"tidy"}, ["src/[id].py"]),
        (["src"], 1, "failed", {"no-eval", "tidy"}, ["src/[id].py"]),
        (["-k", "tidy", "-n", "2"], 0, "partial", {"tidy"}, ["src/[id].py"]),
        (["-k", "nothing"], 5, "partial", set(), []),
        (["pr-standards::nothing::a.py"], 5, "partial", set(), []),
    ],
)
def test_only_selected_checks_cost_a_request(pr, model, selection, code, status, standards, files):
    run = pr.check(*selection)
    assert run.code == code, run.output
    assert run.report["status"] == status, run.output
    assert asked(model) == (standards, files), run.output


def test_a_mistyped_node_id_beside_a_right_one_is_refused(pr):
    assert pr.check("pr-standards::tidy", "pr-standards::no-eval::b.py").code == 4


def test_last_failed(pr):
    pr.check()
    assert pr.check("--lf").outcomes == {pair: outcome for pair, outcome in OUTCOMES.items() if outcome == "failed"}


def test_collect_only_lists_and_estimates_without_a_request(pr, model):
    run = pr.check("--co", "-q", "--pr-model=openai/gpt-4.1")
    assert run.code == 0
    assert model.requests == []
    assert "pr-standards::tidy::src/[id].py\n" in run.output
    assert re.search(r"Estimate: 2 requests to openai/gpt-4.1, about [\d,]+ input tokens, about \$0.0\d", run.output)


def test_exit_first_stops_unsent_requests(repo, model):
    files = {f"f{n:02}.py": f"x = {n}\n" * 100 for n in range(30)}
    repo.pull_request(STANDARDS, {".hook.py": "print(1)\n" * 100, **files})
    model.intercept = lambda request: time.sleep(0.1)
    run = repo.check("-x", "--pr-batch-tokens=300", "--pr-concurrency=1")
    assert run.code == 1
    assert len(run.outcomes) == 2
    assert len(model.requests) < 10


def test_junit_tells_a_breach_from_an_outage_and_a_skip(pr):
    junit = pr.folder / "junit.xml"
    run = pr.check(f"--junitxml={junit}", env={"PR_STANDARDS_MODEL": "", "PR_STANDARDS_MODEL_URL": ""})
    cases = {(case.classname, case.name): case.result for suite in JUnitXml.fromfile(str(junit)) for case in suite}
    assert cases.keys() == OUTCOMES.keys()
    kinds = [[type(entry) for entry in cases[pair]] for pair in list(OUTCOMES)[:3] + list(OUTCOMES)[5:6]]
    assert kinds == [[Error], [], [Skipped], [Failure]]
    assert ">   print(1)" in cases["no-print", "src/[id].py"][0].text
    assert run.output.count("no model is chosen") == 1


@pytest.mark.parametrize("workers", [[], ["-n", "1"]])
def test_junit_has_the_reason_of_a_failure_and_the_findings_that_do_not_block(pr, workers):
    junit = pr.folder / "junit.xml"
    pr.check(f"--junitxml={junit}", *workers)
    cases = {(case.classname, case.name): case for suite in JUnitXml.fromfile(str(junit)) for case in suite}
    [failure] = cases["no-eval", "a.py"].result
    assert failure.message.startswith("a.py:1: No dynamic evaluation: This line does what no-eval forbids")
    noted = cases["tidy", "src/[id].py"]
    assert noted.result == []
    assert "Leave no TODO behind." in noted.system_out
    assert "src/[id].py:1: suggestion\n>   print(1)  # TODO" in noted.system_out
    assert cases["no-print", "a.py"].system_out is None


def test_without_a_model_prose_standards_are_named_skips(pr, model):
    run = pr.check("--pr-model=none", "--pr-fail-on=never")
    assert run.code == 0
    assert run.report["status"] == "partial"
    assert model.requests == []
    assert run.outcomes["no-eval", "a.py"] == "skipped"
    assert run.findings == [("no-print", "src/[id].py", 1)]


def test_fail_on_moves_the_line(pr):
    assert pr.check("--pr-fail-on=suggestion").outcomes["tidy", "src/[id].py"] == "failed"


@pytest.mark.parametrize("workers", [[], ["-n", "1"]])
def test_a_change_to_which_no_standard_applies_passes_and_says_so(repo, workers):
    repo.pull_request({".standards/tidy.md": TIDY}, {"README.md": "Hello\n"})
    run = repo.check(*workers)
    assert run.code == 0
    assert run.report["status"] == "passed"
    assert "no standard applies" in run.output


def test_no_standards_at_all_is_a_usage_error(repo):
    repo.pull_request({"a.py": ""}, {"a.py": "x\n"})
    run = repo.check()
    assert run.code == 4
    assert "pr-standards init" in run.output


def test_four_workers_give_the_same_results_and_ask_nothing_twice(pr, model):
    alone = pr.check("--pr-no-cache")
    prompts = sorted(model.prompts)
    model.requests.clear()
    junit = pr.folder / "junit.xml"

    spread = pr.check("--pr-no-cache", "-n", "4", f"--junitxml={junit}")

    assert spread.code == 1
    assert spread.report | {"time": None} == alone.report | {"time": None}
    assert sorted(model.prompts) == prompts
    assert spread.output.count("Rerun a failed standard") == 1
    assert {(case.classname, case.name) for suite in JUnitXml.fromfile(str(junit)) for case in suite} == OUTCOMES.keys()


def test_a_remote_worker_needs_neither_the_repository_nor_the_settings(pr):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    elsewhere = pr.folder / "elsewhere"
    elsewhere.mkdir()
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", f"127.0.0.1:{port}"]
    env = {"PATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    with subprocess.Popen(command, cwd=elsewhere, env=env, stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            run = pr.check("-d", "--tx", f"socket=127.0.0.1:{port}")
        finally:
            server.kill()
    assert run.code == 1, run.output
    assert run.outcomes == OUTCOMES, run.output


@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_with_tests_runs_both(pr, workers):
    pr.write({"conftest.py": "import pytest\n@pytest.fixture\ndef one(): return 1\n"})
    pr.write({"test_it.py": "def test_it(one): assert one == 1\n"})
    run = pr.check("--pr-standards", "--pr-with-tests", *workers, command="pytest")
    assert run.outcomes == OUTCOMES
    assert "2 failed, 4 passed, 2 skipped" in run.output


def test_from_a_subfolder_the_whole_change_is_judged_and_printed_ids_can_be_pasted(pr):
    pr.write({"pytest.ini": "[pytest]\ntestpaths = tests\n"})
    options = {"command": "pytest", "cwd": pr.path / "src"}
    run = pr.check("--pr-standards", **options)
    assert run.outcomes == OUTCOMES
    node_id = re.search(r"^FAILED (\S+)", run.output, re.M)[1]
    assert pr.check("--pr-standards", node_id, **options).outcomes == {("no-eval", "a.py"): "failed"}


def test_pytests_own_logs_and_durations_can_be_asked_for(repo, model):
    repo.pull_request({".standards/tidy.md": "Be tidy.\n"}, {"a.py": "x = 1\n"})
    log = repo.folder / "run.log"
    run = repo.check(f"--log-file={log}", "--log-level=INFO", "--durations=0", "-vv")
    assert "POST 127.0.0.1" in log.read_text(encoding="utf-8")
    assert "s setup " in run.output
