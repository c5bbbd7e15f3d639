"""A verdict knows what it rested on, so a warm run agrees with a cold one."""

import random
import re

import pytest

from ..stand_ins.model import blocks, is_second_look, judged_files, rows
from .scripting import claim, files_of, first_looks, paid

BASE = {".standards/timeouts.md": "---\nseverity: critical\n---\nEvery request has a timeout.\n"}


@pytest.fixture
def model(model):
    """A judge that passes `NAME.get(` only if a file in the request gives NAME a timeout."""

    def leans_on_its_neighbours(reply, system, user):
        if is_second_look(system):
            return
        added = "\n".join(text for file in blocks(user, "file") for _, mark, text in rows(file) if mark in "+ >")
        for file in judged_files(user):
            for number, mark, text in rows(file):
                call = re.search(r"(\w+)\.get\(", text)
                if mark == "+" and call and not re.search(rf"\b{call[1]}\b.*timeout", added):
                    reply["findings"].insert(0, claim(standard="timeouts", file=file["n"], line=number, quote=text))

    model.edit = leans_on_its_neighbours
    return model


def test_a_verdict_follows_the_file_that_it_leans_on(repo, model):
    repo.pull_request(BASE, {"api.py": "session.get(url)\n", "net.py": "session = Session(timeout=5)\n"})
    assert repo.check().code == 0
    repo.commit({"net.py": "session = Session()\n"})
    assert repo.check().findings == [("timeouts", "api.py", 1)]
    repo.commit({"net.py": "session = Session(timeout=9)\n"})
    assert repo.check().code == 0
    repo.commit({"net.py": None})
    assert repo.check().findings == [("timeouts", "api.py", 1)]


def test_a_push_to_an_unrelated_file_pays_for_that_file_alone(repo, model):
    files = {"api.py": "session.get(url)\n", "net.py": "session = Session(timeout=5)\n", "cli.py": "show(1)\n"}
    repo.pull_request(BASE, files)
    repo.check()
    paid(model)
    repo.commit({"cli.py": "show(2)\n"})
    assert repo.check().code == 0
    assert [file["path"] for file in blocks(first_looks(model)[0], "file") if file.get("context")] == []
    assert paid(model) == ({("timeouts", "cli.py")}, 1)


FAR_ABOVE = "\n" * 10


@pytest.mark.parametrize(
    ("user", "provider"),
    [
        pytest.param(("a.py", "", "import lib.net\n"), ("lib/net.py", "", "x\n"), id="import"),
        pytest.param(
            ("a.py", "from net import pool as p\n" + FAR_ABOVE, "p.go()\n"), ("net.py", "", "x\n"), id="alias"
        ),
        pytest.param(("a.py", "", "fetch_all()\n"), ("b.py", "def fetch_all():\n" + FAR_ABOVE, "x\n"), id="function"),
        pytest.param(("a.go", "", "c.Dial()\n"), ("b.go", "", "func (c *Conn) Dial() {\n"), id="Go method"),
        pytest.param(("a.ts", "", "retry(1)\n"), ("b.ts", "", "export const retry = (n) => n\n"), id="constant"),
        pytest.param(("a.ts", "", "import './http-pool'\n"), ("http-pool/index.ts", "", "x\n"), id="folder"),
        pytest.param(("A.java", "", "b.send(m);\n"), ("B.java", "", "  public void send(Msg m) {\n"), id="Java"),
        pytest.param(("a.sh", "", "cat conf/limits.yaml\n"), ("conf/limits.yaml", "", "x\n"), id="path"),
        pytest.param(("a.sql", "", "DELETE FROM carts;\n"), ("b.sql", "", "CREATE TABLE carts (id int);\n"), id="SQL"),
    ],
)
def test_a_push_to_either_of_two_related_files_asks_about_both(repo, model, user, provider):
    before = {path: old for path, old, _ in (user, provider) if old}
    after = {path: old + new for path, old, new in (user, provider)}
    repo.pull_request(BASE | before, after | {"other.txt": "words\n"})
    repo.check()
    for path, text in after.items():
        paid(model)
        repo.commit({path: f"{text}more\n"})
        repo.check()
        assert {asked for _, asked in paid(model)[0]} == set(after)


def test_a_file_that_the_model_says_it_relied_on_counts_although_no_name_links_them(repo, model):
    def relies(reply, system, user):
        numbers = {file["path"]: file["n"] for file in judged_files(user)}
        if len(numbers) == 3:
            reply["relies"] = [[numbers["a.py"], numbers["proxy.conf"]]]

    repo.pull_request(BASE, {"a.py": "call()\n", "b.py": "other()\n", "proxy.conf": "timeout 5\n"})
    model.edit = relies
    repo.check()
    paid(model)
    repo.commit({"proxy.conf": "timeout 0\n"})
    repo.check()
    assert {path for _, path in paid(model)[0]} == {"a.py", "proxy.conf"}


def test_related_files_share_a_request_however_far_apart_they_sort(repo, model):
    between = {f"m{n:02}.py": f"show({n})\n" * 40 for n in range(12)}
    repo.pull_request(BASE, {"a.py": "session.get(url)\n", **between, "z.py": "session = Session(timeout=5)\n"})
    assert repo.check("--pr-batch-tokens=400").code == 0
    assert len(first_looks(model)) > 3
    assert sum("z.py" in user for user in first_looks(model)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_push_to_a_large_web_of_files_is_paid_for_by_a_few_of_them(repo, model, seed):
    chance, size = random.Random(seed), "--pr-batch-tokens=1000"
    files = {}
    for index in range(120):
        uses = "".join(f"pool{other}.close()\n" for other in chance.sample(range(120), 4))
        files[f"f{index}.py"] = f"pool{index} = Session()\n{uses}" + "show(1)\n" * chance.choice([1, 5, 20, 80])
    repo.pull_request(BASE, files)
    repo.check(size)
    paid(model)
    asked = 0
    for path in chance.sample(sorted(files), 5):
        repo.commit({path: files[path] + "show(2)\n" * 40})
        repo.check(size)
        asked += len(paid(model)[0])
    assert asked / 5 < 12


def test_a_selection_gets_the_verdict_of_a_full_run(repo, model):
    repo.pull_request(BASE, {"api.py": "session.get(url)\n", "net.py": "session = Session(timeout=5)\n"})
    assert repo.check("-k", "api.py").outcomes == {("timeouts", "api.py"): "passed"}
    assert list(map(files_of, first_looks(model))) == [["api.py"]]


def random_file(chance, index):
    lines = [f"pool{index} = Session({chance.choice(['timeout=5', ''])})"] * (chance.random() < 0.8)
    lines += [f"pool{other}.get(url)" for other in chance.sample(range(8), chance.randint(0, 2))]
    lines += [f"show({index}, {line})" for line in range(chance.randint(1, 25))]
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(("seed", "batch_tokens"), [(0, 10000), (1, 10000), (2, 10000), (3, 300), (4, 300), (5, 200)])
def test_after_any_pushes_a_warm_run_agrees_with_a_cold_one(repo, model, seed, batch_tokens):
    chance, size = random.Random(seed), f"--pr-batch-tokens={batch_tokens}"
    files = {f"f{index}.py": random_file(chance, index) for index in range(6)}
    repo.pull_request(BASE, files)
    outcomes, cached = set(), 0
    for _ in range(6):
        warm, cold = repo.check(size), repo.check(size, "--pr-no-cache")
        assert warm.findings == cold.findings
        assert warm.outcomes == cold.outcomes
        outcomes.update(warm.outcomes.values())
        cached += sum(check["cached"] for check in warm.report["checks"])
        index = chance.randrange(8)
        path = f"f{index}.py"
        files[path] = None if files.get(path) and chance.random() < 0.2 else random_file(chance, index)
        repo.commit({path: files[path]})
    assert outcomes == {"passed", "failed"}
    assert cached > 0
