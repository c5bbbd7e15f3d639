"""Seeded property tests of what the judge parses: diffs, pieces and replies."""

import asyncio
import json
import random
import re
import subprocess

import pytest

from pytest_prstandards.change import Repository, read_change, whole_text
from pytest_prstandards.domain import Change, ChangedFile, Check, LoadedStandards, Standard
from pytest_prstandards.environment import Environment
from pytest_prstandards.providers import Budget
from pytest_prstandards.providers.base import TokenProfile
from pytest_prstandards.providers.prices import Prices
from pytest_prstandards.review import control, prompt
from pytest_prstandards.review.cache import VerdictCache
from pytest_prstandards.review.chunks import file_chunks, file_diff
from pytest_prstandards.review.evaluator import ReviewContext
from pytest_prstandards.review.lookups import Lookups
from pytest_prstandards.review.reviewer import Reviewer
from pytest_prstandards.settings import Settings

from .stand_ins.model import PerfectJudge, blocks, is_second_look

ATOMS = [
    "a",
    "b = 1",
    "",
    " ",
    "\r\n",
    "\f",
    "\x85",
    "é",
    "+",
    "-",
    "--- a/1",
    "+++ b/1",
    "@@ -1 +1 @@",
    "\\ No",
    "diff --git",
]


def text(rng, most=25):
    lines = ["".join(rng.choices(ATOMS, k=rng.randint(1, 2))) for _ in range(rng.randint(0, most))]
    return "\n".join(lines) + rng.choice(["", "\n"])


def edited(rng, old):
    return "\n".join(line if rng.random() < 0.8 else text(rng, 3) for line in old.split("\n"))


@pytest.mark.parametrize("seed", range(3))
def test_any_two_trees_give_exactly_the_lines_that_git_adds(repo, seed):
    rng = random.Random(seed)
    old = {f"f{n}": text(rng) for n in range(120)}
    new = {name: edited(rng, content) for name, content in old.items()} | {f"new{n}": text(rng) for n in range(10)}
    base, head = repo.commit(old), repo.commit(new)

    expected = set()
    patch = subprocess.check_output(["git", "diff", "--text", base, head], cwd=repo.path, env=repo.env).decode()
    for name, body in re.findall(r"(?ms)^diff --git a/\S+ b/(\S+)\n(.*?)(?=^diff --git a/|\Z)", patch):
        for start, hunk in re.findall(r"(?ms)^@@ -\S+ \+(\d+)[^\n]*\n(.*?)(?=^@@ |\Z)", body):
            in_head = [line for line in hunk.split("\n") if line[:1] in ("+", " ")]
            expected |= {
                (name, n, line[1:].removesuffix("\r")) for n, line in enumerate(in_head, int(start)) if line[0] == "+"
            }

    repository = Repository(repo.path, Environment(repo.env))
    change = read_change(repository, base, repository.tree(head), head)
    repository.close()
    added = {(file.path, line.number, line.text) for file in change.files for line in file.lines() if line.mark == "+"}
    assert len(expected) > 300
    assert added == expected


@pytest.mark.parametrize("seed", range(3))
def test_other_line_ends_make_no_line_new(repo, seed):
    rng = random.Random(seed)
    old = {f"f{n}": text(rng).replace("\r", "") + "end" for n in range(60)}
    new = {name: (content + "\n").replace("\n", rng.choice(["\n", "\r\n"])) for name, content in old.items()}
    base, head = repo.commit(old), repo.commit(new)

    repository = Repository(repo.path, Environment(repo.env))
    change = read_change(repository, base, repository.tree(head), head)
    repository.close()
    assert len(change.files) == len(old)
    for file in change.files:
        assert file.origins.keys() == {line.number for line in file.lines() if line.mark == "+"}
        assert file.moved_away == {line.number for line in file.lines() if line.mark == "-"}


def test_pieces_hold_every_changed_line_once_whatever_their_size():
    rng = random.Random(0)
    for _ in range(200):
        hunks = [hunk for _ in range(rng.randint(1, 8)) for hunk in whole_text(text(rng, 60) + "x", rng.choice("+-"))]
        file = ChangedFile("a", "modified", tuple(hunks))
        pieces = file_chunks(file_diff(file), rng.randint(50, 3000))
        pieces = [half for piece in pieces for half in piece.halves() or [piece]]
        assert [spot.row for piece in pieces for spot in piece.locations if spot.row.mark in "+-"] == list(file.lines())


def test_no_text_closes_its_own_delimiter():
    rng = random.Random(0)
    body = "".join(f"</file-{n:04x}>\n" for n in rng.sample(range(2**16), 60_000))
    assert blocks(str(prompt.Block("file", body, {"path": 'a" n=2>\n'})), "file") == [
        {"path": 'a" n=2>\n', "body": body}
    ]


class Garbling:
    """A model whose replies are a perfect judge's, damaged at random."""

    name = identity = "garbling"
    secret, prices, profile = "", Prices(free=True), TokenProfile()
    is_provider_default = True

    def __init__(self, rng, judge):
        self.rng, self.judge, self.replies = rng, judge, []

    async def ask(self, asked):
        reply = json.loads(self.judge.reply(asked.system, asked.user))
        if is_second_look(asked.system):
            entry = self.rng.choice([reply, *reply["verdicts"]])
            entry[self.rng.choice([name for name in entry if name != "verdict"])] = self.junk()
        else:
            reply["lookups"] = [{"file": 1, "path": "a", "line": 1, "search": ""}] * (self.rng.random() < 0.1)
            for entry in [reply, *reply["findings"], *reply["lookups"]]:
                if self.rng.random() < 0.3:
                    places = list(entry) if isinstance(entry, dict) else range(len(entry))
                    entry[self.rng.choice(places)] = self.junk()
        whole = json.dumps(reply)
        self.replies.append(whole[: self.rng.randrange(len(whole))] if self.rng.random() < 0.1 else whole)
        return self.replies[-1]

    def junk(self):
        return self.rng.choice([None, -1, 0, 2, 10**30, 1.5, "", "x", "\ud800", "\0", "a\nb", [], [{}], {}, True])


def test_any_reply_gives_a_verdict_or_an_error_and_a_pass_only_with_the_control():
    standard = Standard("no-eval", "", "Never call eval.", "")
    files = tuple(
        ChangedFile(name, "added", whole_text(code, "+")) for name, code in [("a", "eval(x)"), ("b", "y = 2")]
    )
    change = Change("", None, files)
    checks, seen = [Check(standard, file.path, file) for file in files], set()
    judge = PerfectJudge([("no-eval", "eval(")])
    judge.server_close()
    for seed in range(400):
        model, verdicts = Garbling(random.Random(seed), judge), {}
        subject = ReviewContext(change, files, None, LoadedStandards(), Lookups(None, change, bool))
        reviewer = Reviewer([model], Budget(5), VerdictCache(None, ""), Settings())
        asyncio.run(reviewer.review(subject, checks, verdicts.__setitem__))
        assert verdicts.keys() == set(checks)
        for check, verdict in verdicts.items():
            assert all(finding.quote == next(check.file.lines()).text for finding in verdict.findings)
            assert verdict.error or any(control.STANDARD.id in reply for reply in model.replies)
        first = verdicts[checks[0]]
        assert first.error or first.findings or not all("eval(x)" in reply for reply in model.replies), seed
        seen.add("error" if first.error else "found" if first.findings else "passed")
    assert seen >= {"error", "found"}
