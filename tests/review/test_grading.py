"""The team decides what blocks, rule by rule. A rule's tone never does, and nothing unverified is shown."""

import pytest

from .scripting import REFUTED, on_main, paid, script, second_looks

AGENTS = "# Rules\n\n- Keep examples simple.\n- NEVER pass text to eval().\n- Do not call exec(), except in tools/.\n"
CHECK = ("AGENTS.md", "a.py")
HARM = {"trigger": "A request's `q` runs as code on the server."}


@pytest.fixture
def pr(repo, model):
    repo.pull_request({"AGENTS.md": AGENTS}, {"a.py": "eval(q)\nexec(q)\n"})
    model.flags = [("AGENTS.md", "eval("), ("AGENTS.md", "exec(")]
    return repo


def graded(name, severity):
    return {"pr-standards.toml": f'[standard."{name}"]\nseverity = "{severity}"\n'}


def blocking_lines(run):
    return [finding["line"] for finding in run.report["findings"] if finding["blocking"]]


@pytest.mark.parametrize("fail_on", ["critical", "suggestion"])
def test_an_ungraded_rule_from_a_rule_file_only_advises_however_loud_it_is(pr, fail_on):
    run = pr.check(f"--pr-fail-on={fail_on}")
    assert run.outcomes == {CHECK: "passed"}
    assert [finding["severity"] for finding in run.report["findings"]] == ["important", "important"]


def test_it_blocks_for_harm_whose_trigger_the_second_look_states(pr, model):
    script(model, second_look=lambda user, claimed: HARM if "eval" in claimed else {})
    run = pr.check()
    assert blocking_lines(run) == [1]
    assert HARM["trigger"] in run.output


def test_a_standard_written_for_the_gate_keeps_the_models_grade(repo, model):
    repo.pull_request({".standards/no-eval.md": AGENTS}, {"a.py": "eval(q)\n"})
    assert blocking_lines(repo.check()) == [1]


def test_a_finding_names_its_rule_and_shows_its_words(pr):
    first, second = pr.check().report["findings"]
    assert first["rule_text"] == "- NEVER pass text to eval()."
    assert second["rule_text"] == "- Do not call exec(), except in tools/."
    assert first["rule"].startswith("AGENTS.md/never-pass")


def test_a_grade_decides_for_its_own_rule_and_costs_no_request(pr, model):
    rule = pr.check().report["findings"][0]["rule"]
    paid(model)
    on_main(pr, graded(rule, "critical"))
    assert blocking_lines(pr.check()) == [1]
    on_main(pr, graded("AGENTS.md", "critical"))
    assert blocking_lines(pr.check()) == [1, 2]
    on_main(pr, graded(rule, "off"))
    assert pr.check().findings == [(*CHECK, 2)]
    assert paid(model)[1] == 0


def test_a_rule_that_the_team_set_to_advise_does_not_block_even_for_harm(pr, model):
    on_main(pr, graded("AGENTS.md", "suggestion"))
    script(model, second_look=HARM)
    assert blocking_lines(pr.check()) == []


def test_a_finding_that_does_not_block_gets_its_second_look_too(pr, model):
    script(model, second_look=lambda user, claimed: REFUTED if "exec" in claimed else {})
    assert pr.check("--pr-fail-on=never").findings == [(*CHECK, 1)]
    assert len(second_looks(model)) == 1


def test_the_second_look_can_correct_the_rule(pr, model):
    script(model, second_look={"rule": 1})
    assert {finding["rule_text"] for finding in pr.check().report["findings"]} == {"- Keep examples simple."}


def test_a_rule_that_is_not_there_is_no_evidence(pr, model):
    script(model, second_look={"rule": 9})
    assert pr.check().outcomes == {CHECK: "error"}


def test_the_second_look_sees_competing_rules_and_its_verdict_ends_with_them(pr, model):
    exception = "# Plugins\n\nA plugin loader may pass text to eval() once it is signed.\n"
    on_main(pr, {".claude/rules/plugins.md": exception, ".claude/rules/docs.md": "Write docs in English.\n"})
    script(model, second_look=lambda user, claimed: REFUTED if "plugin loader" in user and "eval" in claimed else {})
    assert pr.check().findings == [(*CHECK, 2)]
    assert "English" not in second_looks(model)[0]
    on_main(pr, {".claude/rules/plugins.md": None})
    assert pr.check().findings == [(*CHECK, 1), (*CHECK, 2)]


def test_a_breach_that_two_documents_forbid_is_marked_as_one(pr, model):
    on_main(pr, {"CLAUDE.md": "Evaluating strings is forbidden.\n"})
    model.flags = [("AGENTS.md", "eval("), ("CLAUDE.md", "eval(")]
    script(model, second_look={"same_as": 1})
    first, second = pr.check().report["findings"]
    assert second["same_as"] == first["rule"]
    assert not first["same_as"]
