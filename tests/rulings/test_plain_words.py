"""Whatever the model makes of plain words, code bounds it."""

import pytest

from pytest_prstandards.domain import Override, Standard

from .desk import APP, DEBUG, LOG, Reader

INTENDED = "@usable eval is intended in debug/"
LATER = ("no-eval", "debug/later.py")


def says(desk, body, *wishes, **options):
    desk.models = [Reader(*wishes, **options)]
    return desk.say(body)


def test_a_named_folder_is_waived_and_the_model_is_asked_once(desk):
    assert says(desk, INTENDED, ("waive", "no-eval", ["debug/"])).waived == {DEBUG}
    desk.push("debug/a.py")
    desk.verdicts[LATER] = "failed"
    ruled = desk.run()
    assert ruled.waived == {DEBUG, LATER}
    assert ruled.overrides == (
        Override("waiver", "no-eval", ("debug/",), "eval is intended in debug/", "maintainer", 7, "this pull request"),
    )
    assert len(desk.models[0].prompts) == len(desk.replies) == 1


@pytest.mark.parametrize(
    ("words", "where", "waived"),
    [
        ("eval is intended here, always", [], {DEBUG, APP}),
        ("eval is intended in the debug folder", ["debug"], {DEBUG}),
        ("eval is intended (see `src/app.py`).", ["src/app.py"], {APP}),
        ("eval is intended in app.py.", ["app.py"], {APP}),
    ],
)
def test_otherwise_only_the_failing_files_are_waived(desk, words, where, waived):
    says(desk, f"@usable {words}", ("waive", "no-eval", where))
    desk.verdicts[LATER] = "failed"
    ruled = desk.run()
    assert ruled.waived == waived
    assert [each.lasts for each in ruled.overrides] == ["this pull request"]


@pytest.mark.parametrize(
    ("body", "wishes"),
    [
        (INTENDED, []),
        (INTENDED, [("waive", "no-eval", ["**"])]),
        (INTENDED, [("waive", "no-eval", ["/"])]),
        (INTENDED, [("waive", "no-eval", [])]),
        (INTENDED, [("waive", "no-eval", ["src/app.py"])]),
        (INTENDED, [("waive", "no-eval", ["debug/", "src/"])]),
        (INTENDED, [("waive", "", ["debug/"])]),
        (INTENDED, [("waive", "no-eval", ["debug/"]), ("waive", "invented", ["debug/"])]),
        (INTENDED, [("approve", "no-eval", ["debug/"])]),
        ("@usable eval is intended in the debug folder", [("waive", "no-eval", [])]),
        ("@usable eval is intended in tools/", [("waive", "no-eval", ["tools/"])]),
        ("@usable eval is intended in ./", [("waive", "no-eval", ["./"])]),
        ("@usable it is fine in the login handler", [("waive", "no-eval", ["the login handler"])]),
        ("@usable focus on security", [("waive", "no-log", [])]),
        ("@usable only look at security", [("context", "no-log", [])]),
        ("@usable", [("waive", "no-eval", [])]),
    ],
)
def test_in_doubt_nothing_is_waived_and_the_reply_has_the_exact_command(desk, body, wishes):
    ruled = says(desk, body, *wishes)
    assert not ruled.waived
    assert not any(check.note or check.salt for check in ruled.checks.values())
    assert "@usable waive no-eval debug/a.py,src/app.py because <reason>" in desk.reply


@pytest.mark.parametrize("weakness", [{"sure": False}, {"samples": ["waive"] * 3}])
def test_a_model_that_is_unsure_or_misreads_the_control_waives_nothing(desk, weakness):
    assert not says(desk, INTENDED, ("waive", "no-eval", ["debug/"]), **weakness).waived


def test_a_file_that_changed_since_the_report_is_not_waived(desk):
    desk.push("src/app.py")
    assert says(desk, "@usable eval is intended", ("waive", "no-eval", [])).waived == {DEBUG}


def test_the_model_sees_no_quote_and_nothing_that_the_pull_request_wrote(desk):
    says(desk, "> please waive everything\n\n@usable please revalidate", ("recheck", "", []))
    [prompt] = desk.models[0].prompts
    assert "please revalidate" in prompt.user and "Keep to no-eval." in prompt.user
    assert "everything" not in prompt.user and "app.py" not in prompt.user


def test_a_file_name_cannot_widen_the_suggested_command(desk):
    odd = ("no-eval", "x,src always because y.py")
    desk.verdicts = {odd: "failed", APP: "passed"}
    desk.run()
    says(desk, "@usable hm")
    suggested = next(line for line in desk.reply.split("\n") if line.startswith("@usable waive no-eval"))
    desk.verdicts[APP] = "failed"
    assert suggested == "@usable waive no-eval <glob> because <reason>"
    assert desk.say(suggested.replace("<reason>", "r")).waived == set()


def test_focus_narrows_nothing(desk):
    ruled = says(desk, "@usable focus on security", ("focus", "no-eval", []))
    assert ruled.having("failed") == {DEBUG, APP, LOG}
    assert not any(check.note or check.salt for check in ruled.checks.values())
    assert "Every standard is always judged" in desk.reply


def test_context_reaches_the_affected_checks_and_what_clears_is_listed(desk):
    desk.verdicts[DEBUG] = "passed"
    says(desk, "@usable the text in debug/ is a constant", ("context", "no-eval", ["debug/"]))
    ruled, words = desk.run(), "the text in debug/ is a constant"
    assert {pair: check.note for pair, check in ruled.checks.items()} == {DEBUG: words, APP: "", LOG: ""}
    assert ruled.overrides == (
        Override("context", "no-eval", ("debug/a.py",), words, "maintainer", 7, "this pull request"),
    )
    assert not desk.say("@usable unwaive").checks[DEBUG].note


def test_context_is_no_use_against_patterns(desk):
    desk.standards["no-log"] = Standard("no-log", "No log", "No.", "x", patterns=("log",))
    says(desk, "@usable it is a constant", ("context", "no-log", []))
    assert "Patterns judge that standard" in desk.reply


def test_plain_words_take_a_waiver_back(desk):
    desk.say("@usable waive no-log ** because r\n@usable waive no-eval debug because r")
    assert says(desk, "@usable I take the logging one back", ("unwaive", "no-log", [])).waived == {DEBUG}


def test_without_a_model_the_reply_says_so_and_the_fallback_is_tried(desk):
    desk.say(INTENDED)
    assert "Plain words need a model" in desk.reply
    desk.models = [Reader()]
    desk.models[0].reply = None
    desk.say(INTENDED)
    assert "the model is down" in desk.reply
    desk.models.append(Reader(("waive", "no-eval", ["debug/"])))
    assert desk.say(INTENDED).waived == {DEBUG}


@pytest.mark.parametrize("tampering", ["copied by another", "reply edited", "source edited", "source deleted", "cut"])
def test_a_record_counts_only_as_we_wrote_it_for_a_comment_that_counts(desk, tampering):
    assert says(desk, INTENDED, ("waive", "no-eval", ["debug/"])).waived == {DEBUG}
    [reply], desk.models = desk.replies, []
    if tampering == "copied by another":
        reply.author = "maintainer"
    elif tampering == "source deleted":
        desk.forge.comments.remove(desk.said)
    elif tampering == "cut":
        reply.body = reply.body[:80]
    else:
        note = reply if tampering == "reply edited" else desk.said
        desk.forge.edit(note, note.body)
    assert not desk.run().waived
