"""Reading the change: every changed line at its exact place, whatever git's settings and the checkout's shape."""

import json
import subprocess

import pytest
from junitparser import JUnitXml

from .. import awkward
from ..harness import NO_EVAL, NO_PRINT, Repo
from ..stand_ins.model import blocks, rows

BASE = {".standards/no-print.md": NO_PRINT, "a.py": "x = 1\n"}
BAD = {"a.py": "x = 1\nprint(x)\n"}
HOSTILE_GIT = (
    "[diff]\nexternal = true\nnoprefix = true\nrenames = false\n[color]\nui = always\n[core]\nautocrlf = true\n"
)


@pytest.mark.parametrize("judge", ["patterns", "model"])
def test_every_marked_line_of_the_awkward_repository_is_found_and_nothing_else(repo, model, judge):
    expected = awkward.build(repo.path)
    model.flags = [("no-forbidden-call", awkward.MARKER)]
    if judge == "patterns":
        repo.git("switch", "--quiet", "main")
        repo.commit({".standards/no-forbidden-call.md": "---\npatterns: ['FORBIDDEN_CALL\\(']\n---\nNever.\n"})
    (repo.folder / ".gitconfig").write_text(HOSTILE_GIT, encoding="utf-8")
    junit = repo.folder / "junit.xml"

    run = repo.judge("--pr-base=main", "--pr-head=feature", f"--junitxml={junit}", env={"GIT_DIFF_OPTS": "-u0"})

    outcomes = {path: outcome for (_, path), outcome in run.outcomes.items()}
    assert outcomes.keys() == expected.keys()
    unjudged = {path for path in expected if outcomes[path] in ("skipped", "error") and expected[path]["marker_lines"]}
    assert unjudged == {"enc/nul_byte.js"} | ({"dist/app.min.js", "poetry.lock"} if judge == "model" else set())
    marked = [(path, line) for path in expected if path not in unjudged for line in expected[path]["marker_lines"]]
    assert sorted((path, line) for _, path, line in run.findings) == sorted(marked)
    assert outcomes["enc/nul_byte.js"] == "error"
    assert bool(model.requests) == (judge == "model")
    cases = [case for suite in JUnitXml.fromfile(str(junit)) for case in suite]
    assert {case.classname for case in cases} == {"no-forbidden-call"}
    assert {case.name for case in cases} == {path.replace("\n", "\\n").replace("\t", "\\t") for path in expected}


def test_the_working_tree_is_the_default_head_with_its_untracked_files_and_standards(repo):
    repo.commit({"a.py": "x = 1\n", ".gitignore": "ignored.py\n"})
    repo.write({".standards/no-print.md": NO_PRINT, **BAD, "new.py": "print(1)\n", "ignored.py": "print(2)\n"})
    before = repo.git("status", "--porcelain")

    assert repo.judge().findings == [("no-print", "a.py", 2), ("no-print", "new.py", 1)]
    assert repo.git("status", "--porcelain") == before


def test_reports_of_an_earlier_run_are_no_part_of_the_working_tree(repo):
    repo.pull_request(BASE, BAD)
    arguments = ("--junitxml=junit.xml", "--pr-markdown=out/comment.md")
    assert repo.judge(*arguments).outcomes == repo.judge().outcomes == {("no-print", "a.py"): "failed"}
    repo.git("add", "junit.xml")
    assert ("no-print", "junit.xml") in repo.judge().outcomes


@pytest.mark.parametrize("command", ["--pr-all", "--pr-staged", "--pr-examples", "calibrate"])
def test_neither_is_the_report_of_another_kind_of_run(repo, model, command):
    repo.commit({".standards/no-print.md": NO_PRINT + "\n## Bad\n```python\nprint(1)\n```\n"})
    repo.pull_request(BAD, {"b.py": "x = 1\n"})
    repo.run(command, "--pr-html=page.html")
    assert (repo.path / "page.html").exists()
    assert repo.judge().outcomes == {("no-print", "b.py"): "passed"}


def test_a_tag_is_a_base_and_the_head_may_be_detached(repo):
    repo.pull_request(BASE, BAD)
    repo.git("tag", "--annotate", "--message=First", "v1", "main")
    repo.git("switch", "--quiet", "--detach")
    assert repo.judge("--pr-base=v1").findings == [("no-print", "a.py", 2)]


def test_a_sha_256_repository(tmp_path):
    (tmp_path / "repo").mkdir()
    repo = Repo(tmp_path)
    repo.git("init", "--quiet", "--object-format=sha256", "--initial-branch=main")
    repo.pull_request(BASE, BAD)
    assert repo.check().findings == [("no-print", "a.py", 2)]


def test_a_name_that_is_not_utf_8(repo, model):
    repo.pull_request({**BASE, ".standards/no-eval.md": NO_EVAL}, {"caf\udce9.py": "print(eval(x))\n"})
    run = repo.check(f"--junitxml={repo.folder / 'junit.xml'}", f"--pr-markdown={repo.folder / 'comment.md'}")
    assert [(standard, line) for standard, _, line in run.findings] == [("no-eval", 1), ("no-print", 1)]
    assert JUnitXml.fromfile(str(repo.folder / "junit.xml")).failures == 2


def test_a_file_that_moves_into_a_standard_is_all_new_for_it(repo):
    scoped = NO_PRINT.replace("severity", "paths: [src/**]\nseverity")
    files = {"scripts/a.py": "print('a')\n", "src/b.py": "print('b')\n"}
    moved = {"scripts/a.py": None, "src/a.py": "print('a')\n", "src/b.py": None, "src/c.py": "print('b')\n"}
    repo.pull_request({".standards/no-print.md": scoped, **files}, moved)
    assert repo.check().outcomes == {("no-print", "src/a.py"): "failed", ("no-print", "src/c.py"): "skipped"}


@pytest.mark.parametrize(
    ("before", "after"), [("", "1," * 6_000_000), ("", "\n" * 2_000_001), ("1," * 6_000_000, "1\n")], ids=range(3)
)
def test_a_file_over_the_limit_is_named_and_the_rest_is_judged(repo, before, after):
    repo.pull_request({**BASE, "data.csv": before}, {"data.csv": after, **BAD})
    run = repo.check()
    assert run.outcomes == {("no-print", "a.py"): "failed", ("no-print", "data.csv"): "error"}
    assert "10 MiB" in run.output


def test_hunks_name_the_enclosing_method(repo, model):
    body = "class A:\n    async def fetch(\n        self,\n    ):\n" + "        if x:\n            pass\n" * 5
    repo.pull_request({".standards/no-eval.md": NO_EVAL, "a.py": body}, {"a.py": body + "            sleep(1)\n"})
    repo.check()
    file = blocks(model.prompts[0][1], "file")[0]
    assert file["body"].startswith("@@ async def fetch(\n")
    assert [mark for _, mark, _ in rows(file)] == [" ", " ", " ", "+"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--pr-base=nope"], "cannot find the commit, branch or tag 'nope'"),
        (["--pr-base=--upload-pack=touch"], "cannot find the commit"),
        (["--pr-base=other"], "share no history"),
    ],
)
def test_a_wrong_base_is_a_usage_error(repo, arguments, message):
    repo.pull_request(BASE, BAD)
    repo.git("branch", "other", repo.git("commit-tree", "-m", "Other", "main^{tree}"))
    run = repo.judge(*arguments)
    assert run.code == 4, run.output
    assert message in run.output


def test_outside_a_repository(repo):
    run = repo.run(cwd=repo.folder)
    assert run.code == 4
    assert "not in a git checkout" in run.output


@pytest.fixture
def upstream(repo):
    """A pull request far behind main, which has moved the offending line and made the standard stricter."""
    lenient = NO_PRINT.replace("critical", "suggestion")
    filler = "".join(f"v{n} = {n}\n" for n in range(10))
    head = repo.pull_request({".standards/no-print.md": lenient, "a.py": filler}, {"a.py": filler + "print(1)\n"})
    old_tip = repo.git("rev-parse", "main")
    repo.git("switch", "--quiet", "main")
    tip = repo.commit({"a.py": "top = 1\n" + filler, "b.py": "print('main')\n"})
    script = f"tip={tip}; for n in $(seq 60); do tip=$(git commit-tree -m $n -p $tip main^{{tree}}); done; echo $tip"
    repo.git("reset", "--quiet", "--hard", subprocess.getoutput(f"cd {repo.path}; {_exports(repo)}; {script}"))
    repo.git("switch", "--quiet", "--create", "merge")
    repo.git("merge", "--quiet", "--no-edit", "pr")
    repo.git("switch", "--quiet", "main")
    repo.commit({".standards/no-print.md": NO_PRINT})
    pull = {"number": 1, "title": "T", "head": {"sha": head, "ref": "pr"}, "base": {"sha": old_tip, "ref": "main"}}
    for side in ("head", "base"):
        pull[side]["repo"] = {"full_name": "o/r"}
    (repo.folder / "event.json").write_text(json.dumps({"pull_request": pull}), encoding="utf-8")
    return repo


def _exports(repo):
    return "export " + " ".join(f"{name}={value}" for name, value in repo.env.items() if name.startswith("GIT_"))


def shallow_clone(upstream, branch):
    folder = upstream.folder / "clone"
    upstream.git("clone", "--quiet", "--depth=1", f"--branch={branch}", upstream.path.as_uri(), str(folder / "repo"))
    return Repo(folder)


def github(upstream):
    event = str(upstream.folder / "event.json")
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": event,
        "GITHUB_REPOSITORY": "o/r",
    }


def test_a_shallow_merge_commit_is_judged_at_the_head_by_the_current_standards(upstream):
    run = shallow_clone(upstream, "merge").judge(env=github(upstream))
    assert run.code == 1
    assert run.findings == [("no-print", "a.py", 11)]
    assert "::error file=a.py,line=11" in run.output


def test_a_shallow_clone_finds_the_default_branch_outside_ci(upstream):
    assert shallow_clone(upstream, "pr").judge("--pr-head=HEAD").findings == [("no-print", "a.py", 11)]


def test_history_that_cannot_be_had_says_what_to_change(upstream):
    clone = shallow_clone(upstream, "merge")
    clone.git("remote", "set-url", "origin", str(upstream.folder / "gone"))
    run = clone.judge(env=github(upstream))
    assert run.code == 4, run.output
    assert "fetch-depth: 0" in run.output


def test_in_ci_pr_base_moves_only_the_diff(upstream):
    upstream.git("tag", "v1", "pr~1")  # where the standard was a suggestion
    assert upstream.judge("--pr-base=v1", env=github(upstream)).code == 1
    assert upstream.judge("--pr-base=v1", "--pr-head=pr").code == 0


@pytest.mark.parametrize("named", ["pr", "origin/pr", "merge"])
def test_in_ci_the_head_branch_and_the_merge_commit_mean_the_pull_requests_head(upstream, named):
    head = upstream.git("rev-parse", "pr")
    upstream.git("branch", "--force", "pr", "main")  # as when a fork's branch has the name of one of ours
    assert upstream.judge(f"--pr-head={named}", env=github(upstream)).report["head"] == head
    other = upstream.judge("--pr-head=main", env=github(upstream))
    assert other.code == 4
    assert "remove it" in other.output


def test_common_binary_files_are_named_skips(repo):
    names = [".DS_Store", "a.MP4", "a.deb", "a.docx", "a.mp3", "a.ogg", "a.parquet", "a.png", "a.pyc", "a.wasm"]
    repo.pull_request(BASE, {name: b"\0" + name.encode() for name in names})
    assert repo.check().outcomes == {("no-print", name): "skipped" for name in names}


def test_in_the_middle_of_a_merge_the_other_side_is_not_blamed(repo):
    repo.pull_request(BASE, {"b.py": "y = 2\n"})
    repo.git("switch", "--quiet", "main")
    repo.commit(BAD)
    repo.git("switch", "--quiet", "pr")
    repo.git("merge", "--quiet", "--no-commit", "main")
    assert repo.judge().outcomes == {("no-print", "b.py"): "passed"}


def test_a_partial_clone_fetches_the_changed_files_at_once(repo):
    repo.pull_request(BASE, {f"f{n}.py": f"print({n})\n" for n in range(10)})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", "--filter=blob:none", "--branch=main", repo.path.as_uri(), "../clone/repo")
    clone = Repo(repo.folder / "clone")
    packs = len(list(clone.path.glob(".git/objects/pack/*.pack")))
    assert len(clone.judge("--pr-base=main", "--pr-head=pr").findings) == 10
    assert len(list(clone.path.glob(".git/objects/pack/*.pack"))) == packs + 1


def test_a_ref_may_start_with_an_at_sign(repo):
    repo.pull_request(BASE, BAD)
    assert repo.judge("--pr-base", "@~1", "--pr-head", "@").findings == [("no-print", "a.py", 2)]


def test_a_cache_folder_hides_no_file_of_the_change(repo):
    repo.pull_request(BASE, {"tools/a.py": "print(1)\n"})
    assert repo.judge("--pr-cache-dir=tools").code == 1
