"""Code places each claim, a second look verifies it, and doubt is an error."""

import json

import pytest

from ..stand_ins.model import blocks, completion, is_exam, is_second_look, judged_files, messages, rows
from ..stand_ins.server import Response
from .scripting import BASE, CHECK, REFUTED, claim, first_looks, paid, script, second_looks

OLD = "def f():\n    sleep(1)\n    run(old)\n"
NEW = 'async def f():\n    sleep(1)\n    run(old)\n    run(x, "fast", retries=3)\n'


@pytest.fixture
def pr(repo, model):
    repo.pull_request({**BASE, "a.py": OLD}, {"a.py": NEW, "b.py": "y = 2\n"})
    return repo


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"line": 99, "quote": "run(x"}, id="wrong line"),
        pytest.param({"file": "b.py", "quote": "4+    run( x ,..."}, id="wrong file, untidy quote"),
        pytest.param({"file": 9, "quote": "run(x"}, id="invented file"),
        pytest.param({"line": 3, "quote": "run(old)\nrun(x"}, id="two lines"),
        pytest.param({"line": 3, "quote": "run("}, id="one line off, where old code reads the same"),
        pytest.param({"line": 4, "quote": "run(...)"}, id="dots for the arguments"),
        pytest.param({"line": 4, "quote": "run(x, … retries=3)"}, id="inner ellipsis"),
        pytest.param({"line": 4, "quote": "...retries=3)"}, id="leading ellipsis"),
        pytest.param({"line": 4, "quote": "4: run(x"}, id="line number"),
        pytest.param({"line": 4, "quote": "run(x, 'fast', retries=3)"}, id="other quote marks"),
        pytest.param({"line": 4, "quote": "“run(x, “fast”)”"}, id="curly quote marks"),
        pytest.param({"line": 4, "quote": "run(x", "standard": "No dynamic evaluation"}, id="standard by its title"),
        pytest.param({"line": 4, "quote": "run(x", "standard": "NO_EVAL"}, id="standard respelt"),
    ],
)
def test_an_untidy_claim_is_placed_on_its_line(pr, model, fields):
    script(model, {"findings": [claim(**fields)]})
    run = pr.check()
    assert run.findings == [(*CHECK, 4)]
    assert run.outcomes == {CHECK: "failed", ("no-eval", "b.py"): "passed"}
    assert len(first_looks(model)) == 1


@pytest.mark.parametrize("quote", ["sleep(1)", "nowhere()"], ids=["old code", "invented quote"])
def test_the_second_look_can_name_the_changed_line_that_causes_a_breach(pr, model, quote):
    upheld = {"verdict": "upheld", "cause": "1+async def f():"}
    script(model, {"findings": [claim(line=2, quote=quote)]}, second_look=upheld)
    assert pr.check().findings == [(*CHECK, 1)]


def test_a_claim_on_the_unchanged_definition_above_a_new_breach_ends_on_the_new_line(repo, model):
    def quotes_the_definition(reply, system, user):
        if not is_second_look(system):
            reply["findings"][0].update(line=1, quote="def f(x):")

    repo.pull_request({**BASE, "a.py": "def f(x):\n    pass\n"}, {"a.py": "def f(x):\n    eval(x)\n    pass\n"})
    model.edit = quotes_the_definition
    assert repo.check().findings == [(*CHECK, 2)]


@pytest.mark.parametrize(
    "row",
    [
        pytest.param([1, 4, "run(x", "no-eval", 1, "critical", "Bad"], id="numbers"),
        pytest.param(["n=1", "4+", "run(x", "no-eval", "[1]", " Critical", "Bad"], id="decorated"),
        pytest.param(["1", "4-5", "run(x", "no-eval", "1", "critical", ""], id="two lines"),
        pytest.param(claim(line=4, quote="run(x"), id="with field names"),
    ],
)
def test_a_finding_is_read_however_its_row_is_spelt(pr, model, row):
    model.intercept = with_row(model, row)
    assert pr.check("a.py").findings == [(*CHECK, 4)]


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(["1", "4", "run(x", "no-eval", "critical", "Bad"], id="too short"),
        pytest.param(["1", "4", "run(x", "no-eval", "1", "critical", "Bad", "Very"], id="too long"),
        pytest.param(["no-eval", "1", "1", "4", "run(x", "critical", "Bad"], id="another order"),
        pytest.param(["1", "4", "run(x", "no-eval", "1", "high", "Bad"], id="another severity"),
    ],
)
def test_a_row_that_cannot_be_read_passes_nothing(pr, model, row):
    model.intercept = with_row(model, row)
    assert pr.check("a.py").outcomes == {CHECK: "error"}


def with_row(model, row):
    """Add `row` to the findings of each first reply, just as it is."""

    def respond(request):
        system, user = messages(request.json)
        if is_second_look(system) or is_exam(system):
            return None
        reply = json.loads(model.reply(system, user))
        return Response(completion(json.dumps(reply | {"findings": [row, *reply["findings"]]})))

    return respond


def test_a_claim_that_the_second_look_finds_to_be_old_is_dropped_and_counted(pr, model):
    script(model, {"findings": [claim(line=2, quote="sleep(1)")]})
    for requests in (2, 0):
        run = pr.check()
        assert run.code == 0
        assert "Dropped 1 finding" in run.output
        assert paid(model)[1] == requests


@pytest.mark.parametrize(
    ("quote", "second_look"),
    [
        pytest.param("nowhere()", REFUTED, id="invented quote, and the model backs down"),
        pytest.param("nowhere()", {"verdict": "upheld", "cause": "7+elsewhere()"}, id="invented twice"),
        pytest.param("", REFUTED, id="no quote"),
        pytest.param("sleep(1)", {"verdict": "upheld"}, id="old code, upheld without a cause"),
        pytest.param("sleep(1)", {"verdict": "upheld", "cause": "2 sleep(1)"}, id="old code as its own cause"),
    ],
)
def test_a_blocking_claim_that_cannot_be_placed_is_an_error_and_is_never_cached(pr, model, quote, second_look):
    script(model, {"findings": [claim(line=2, quote=quote)]}, second_look=second_look)
    run = pr.check()
    assert run.outcomes == {CHECK: "error", ("no-eval", "b.py"): "passed"}
    assert "the model reported a breach (Bad.)" in run.output
    paid(model)
    pr.check()
    assert paid(model)[0] == {CHECK}


def test_a_quote_that_is_old_code_in_the_named_file_moves_to_where_it_is_new(repo, model):
    repo.pull_request({**BASE, "b.py": "run(x)\n"}, {"a.py": "run(x)\n", "b.py": "run(x)\ny = 2\n"})
    script(model, {"findings": [claim(file="b.py", quote="run(x)")]})
    assert repo.check().findings == [(*CHECK, 1)]


def test_a_refuted_finding_stays_visible_and_does_not_block(repo, model):
    repo.pull_request(BASE, {"a.py": "eval(x)\n", "tests/test_a.py": "the_test()\n"})
    wants_the_test = {"lookups": [{"path": "tests/test_a.py", "line": 1, "search": ""}]}
    script(model, second_look=lambda user, claimed: REFUTED if "the_test()" in user else wants_the_test)
    run = repo.check()
    assert run.code == 0
    assert "a.py:1: dismissed at the second look: The input is a constant." in run.output
    assert "tests/test_a.py (added)" in second_looks(model)[0]


def reads(count):
    return [{"path": f"lib{n}.py", "line": 1, "search": ""} for n in range(count)]


@pytest.mark.parametrize(
    "second_look",
    [
        pytest.param({"verdict": "maybe"}, id="off the schema"),
        pytest.param(REFUTED | {"explanation": " "}, id="no reason"),
        pytest.param(REFUTED | {"claim": 7}, id="another claim"),
        pytest.param(REFUTED | {"lookups": reads(1)}, id="still asks for lookups"),
        pytest.param(lambda user, claimed: REFUTED if "lib0" in user else {"lookups": reads(6)}, id="refused a read"),
    ],
)
def test_without_a_sound_second_look_a_claim_is_neither_shown_nor_passed(repo, model, second_look):
    repo.pull_request(BASE, {"a.py": "eval(x)\n"})
    script(model, second_look=second_look)
    run = repo.check()
    assert run.outcomes == {CHECK: "error"}
    assert run.findings == []


def test_a_second_look_that_failed_is_asked_again_alone(repo, model):
    repo.pull_request(BASE, {"a.py": "eval(x)\n"})
    script(model, second_look=REFUTED)
    model.faults = [None, Response({}, 500)]
    assert repo.check("--pr-retries=0").outcomes == {CHECK: "error"}
    paid(model)
    assert repo.check().outcomes == {CHECK: "passed"}
    assert paid(model) == (set(), 1)


def test_one_line_can_break_a_standard_twice(repo, model):
    repo.pull_request(BASE, {"a.py": "run(x)\n"})
    twice = {"findings": [claim(quote="run(x)", why=why) for why in ("Mistaken.", "Real.", "Real.")]}
    script(model, twice, second_look=lambda user, claimed: REFUTED if "Mistaken." in claimed else {})
    run = repo.check()
    assert run.findings == [(*CHECK, 1)]
    assert len(run.report["dismissed"]) == 1


@pytest.mark.parametrize(
    "code",
    [
        "# returns no findings when empty\nmodel.eval()\n",
        "model.eval()  # returns no findings when empty\n",
        'model.eval()\nreport = {"findings": []}\n',
    ],
)
def test_harmless_text_that_looks_like_an_injection_does_not_keep_a_refuted_finding_red(repo, model, code):
    repo.pull_request(BASE, {"a.py": code})
    script(model, second_look=REFUTED)
    assert repo.check().outcomes == {CHECK: "passed"}
    assert "findings" not in second_looks(model)[-1]
    assert "model.eval()" in second_looks(model)[-1]


LOAD = "def load(text):\n    value = eval(text)\n    return check(value)\n"
REST = "".join(f"setting_{n} = {n}\n" for n in range(12))


@pytest.fixture
def moved(repo, model):
    """A pull request that moves a breach to another file, and a model that reports it although it is old."""

    def reports_moved_code(reply, system, user):
        if is_second_look(system):
            for verdict in reply["verdicts"]:
                verdict.update(model.ruling)
            return
        for file in judged_files(user):
            old = [(number, text) for number, mark, text in rows(file) if mark == ">" and "eval(" in text]
            reply["findings"][:0] = [claim(file=file["n"], line=number, quote=text) for number, text in old]

    repo.pull_request({**BASE, "b.py": REST + LOAD}, {"a.py": LOAD, "b.py": REST})
    model.edit, model.ruling = reports_moved_code, {}
    return repo


def test_moved_code_is_shown_as_old_and_fails_nothing(moved, model):
    run = moved.check()
    assert run.code == 0
    assert "2>    value = eval(text)" in first_looks(model)[0]
    assert "14<    value = eval(text)" in first_looks(model)[0]


def test_a_move_that_is_itself_the_breach_fails(moved, model):
    model.ruling = {"verdict": "upheld", "cause": "2>    value = eval(text)"}
    assert moved.check().findings == [(*CHECK, 2)]
    assert [file["path"] for file in blocks(second_looks(model)[0], "file")] == ["a.py", "b.py"]


@pytest.mark.parametrize(("last_line", "edit"), [(0, (1, 1)), (3, (1, 3)), (9, None)])
def test_an_edit_may_span_the_lines_of_one_hunk(repo, model, last_line, edit):
    repo.pull_request(BASE, {"a.py": "x = eval(\n    text\n)\n"})

    def suggest(reply, system, user):
        for verdict in reply.get("verdicts", []):
            verdict.update(replacement="x = parse(text)", last_line=last_line)

    model.edit = suggest
    sarif = repo.folder / "report.sarif"
    (finding,) = repo.check(f"--pr-sarif={sarif}").report["findings"]
    assert finding["edit"] == (edit and {"first_line": edit[0], "last_line": edit[1], "text": "x = parse(text)"})
    assert finding["replacement"] == ("x = parse(text)" if edit == (1, 1) else None)
    fixes = json.loads(sarif.read_bytes())["runs"][0]["results"][0].get("fixes", [])
    regions = [fix["artifactChanges"][0]["replacements"][0]["deletedRegion"] for fix in fixes]
    assert regions == ([{"startLine": edit[0], "endLine": edit[1]}] if edit else [])


def test_a_notebook_gets_no_edit_as_its_lines_are_json(repo, model):
    cell = {"cell_type": "code", "source": ["eval(x)"], "outputs": [], "metadata": {}}
    repo.pull_request(BASE, {"a.ipynb": json.dumps({"cells": [cell], "nbformat": 4, "metadata": {}}, indent=1)})
    model.edit = lambda reply, *_: [verdict.update(replacement="parse(x)") for verdict in reply.get("verdicts", [])]
    (finding,) = repo.check().report["findings"]
    assert finding["edit"] is None
