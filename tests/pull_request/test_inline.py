"""Inline comments, through the real command."""

import sys

import pytest

from ..forges.conftest import STANDARDS, push, start
from ..harness import NO_EVAL
from ..stand_ins.model import blocks

OLD = "".join(f"line_{number} = {number}\n" for number in range(20))


def places(forge):
    return sorted(note.place for note in forge.inline)


def test_a_finding_is_posted_once_across_pushes(repo, forge):
    start(repo, forge, {"app.py": "print(1)\nprint(1)\n"})
    repo.judge()
    assert places(forge) == [("app.py", "new", 1), ("app.py", "new", 2)]
    push(repo, forge, {"app.py": "x = 1\nprint(1)\nprint(1)\nprint(2)\n"})
    forge.page_size = 1
    for _ in range(2):
        repo.judge()
        assert places(forge) == [("app.py", "new", 2), ("app.py", "new", 3), ("app.py", "new", 4)]


def test_a_run_makes_one_review(repo, github):
    head = start(repo, github, {"a.py": "print(1)\n", "b.py": "print(2)\n"})
    repo.judge()
    [review] = github.reviews
    assert review["commit_id"] == head
    assert review["event"] == "COMMENT"
    assert len(review["comments"]) == 2


def test_someone_elses_copy_of_a_finding_does_not_silence_it(repo, github):
    start(repo, github)
    repo.judge()
    github.inline[0].author = "author"
    repo.judge()
    assert [note.author for note in github.inline] == ["author", github.login]


def test_a_line_that_the_forge_refuses_stays_in_the_main_comment(repo, forge):
    start(repo, forge, dict.fromkeys(("a.py", "b.py", "c.py"), "print(1)\n"))
    forge.outside_diff.add(("b.py", "new", 1))
    run = repo.judge()
    assert places(forge) == [("a.py", "new", 1), ("c.py", "new", 1)]
    assert "b.py:1" in forge.reports[0].body
    assert "Posted 2 inline comments; 1 finding only in the main comment" in run.output


def test_against_an_older_base_only_the_pull_requests_files_get_comments(repo, forge):
    tag = repo.commit(STANDARDS)
    start(repo, forge, {"late.py": "print(2)\n"}, {"early.py": "print(1)\n"})
    forge.files = ["late.py"]
    assert len(repo.judge(f"--pr-base={tag}").findings) == 2
    assert places(forge) == [("late.py", "new", 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_a_name_that_cannot_be_sent_does_not_cost_the_other_comments(repo, github):
    start(repo, github, {"caf\udce9.py": "print(1)\n", "plain.py": "print(2)\n"})
    assert len(repo.judge().findings) == 2
    assert places(github) == [("plain.py", "new", 1)]


def test_gitlab_gets_both_names_of_a_renamed_file(repo, gitlab):
    start(repo, gitlab, {"old.py": None, "new.py": OLD + "print(1)\n"}, STANDARDS | {"old.py": OLD})
    repo.judge()
    [position] = gitlab.positions
    assert position["old_path"] == "old.py"
    assert position["new_path"] == "new.py"
    assert position["new_line"] == 21


def test_a_removed_line_and_a_suggestion(repo, forge, model):
    def edit(reply, system, user):
        if "findings" in reply:
            [number] = [file["n"] for file in blocks(user, "file") if file["path"] == "auth.py"]
            reply["findings"].insert(0, reply["findings"][0] | {"file": number, "line": 2, "quote": "check_access()"})
        else:
            for verdict in reply["verdicts"]:
                verdict["replacement"] = "parse(x)"

    model.edit = edit
    files = {"auth.py": "b = 2\n", "run.py": "eval(x)\n"}
    start(repo, forge, files, {".standards/no-eval.md": NO_EVAL, "auth.py": "b = 2\ncheck_access()\n"})
    repo.judge()
    removed, added = sorted(forge.inline, key=lambda note: note.place)
    assert removed.place == ("auth.py", "old", 2)
    assert added.place == ("run.py", "new", 1)
    fence = "suggestion:-0+0" if "GITLAB_CI" in repo.env else "suggestion"
    assert f"```{fence}\nparse(x)\n```" in added.body
    assert "```suggestion" not in removed.body


def suggest_down_to(model, last_line):
    def edit(reply, system, user):
        for verdict in reply.get("verdicts", []):
            verdict.update(replacement="x = parse(text)", last_line=last_line)

    model.edit = edit


def test_a_suggestion_may_span_lines_and_its_thread_is_found_again(repo, forge, model):
    suggest_down_to(model, 3)
    start(repo, forge, {"run.py": "x = eval(\n    text\n)\n"}, {".standards/no-eval.md": NO_EVAL})
    repo.judge()
    assert "inline" not in repo.judge().output
    (thread,) = forge.inline
    assert thread.place == ("run.py", "new", 1)
    if "GITLAB_CI" in repo.env:
        assert "```suggestion:-0+2\nx = parse(text)\n```" in thread.body
    else:
        assert "```suggestion\nx = parse(text)\n```" in thread.body
        assert thread.lines_below == 2


def test_a_thread_on_other_lines_than_the_edits_offers_no_click(repo, github, model):
    suggest_down_to(model, 3)
    start(repo, github, {"run.py": "x = eval(\n    text\n)\n"}, {".standards/no-eval.md": NO_EVAL})
    repo.judge()
    suggest_down_to(model, 2)
    repo.judge("--pr-no-cache")
    (thread,) = github.inline
    assert "```suggestion" not in thread.body
    assert "Lines 1 to 2 should read" in thread.body


@pytest.mark.parametrize("argument", ["--pr-inline=none", "--pr-visibility=metadata-only", "--pr-fail-on=never"])
def test_nothing_goes_inline(repo, github, argument):
    start(repo, github)
    repo.judge(argument)
    assert len(github.reports) == 1
    assert github.inline == []


def test_a_concealed_run_tells_the_forge_nothing_of_the_change(repo, status_forge):
    forge = status_forge
    start(repo, forge, {"canary_name.py": "print(canary_code)\n"})
    repo.judge("--pr-visibility=metadata-only")
    sent = b"".join(request.body for request in forge.writes).decode().lower()
    assert len(forge.writes) == 3
    assert not any(word in sent for word in ("canary", "no-print", "no print", "logger"))
