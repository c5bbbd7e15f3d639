"""Every provider through every fault: the right verdicts if it passes, errors if it lasts, and never a false pass."""

import json

import pytest

from pytest_prstandards.domain import Change, ChangedFile, Check, Hunk, Line, LoadedStandards, Severity, Standard
from pytest_prstandards.review.cache import VerdictCache
from pytest_prstandards.review.evaluator import ReviewContext
from pytest_prstandards.review.lookups import Lookups
from pytest_prstandards.review.prompt import ReportedFinding
from pytest_prstandards.review.reviewer import Reviewer

from ..stand_ins.model import PerfectJudge
from ..stand_ins.server import DROP, HANG
from .asking import Run

STANDARD = Standard("no-eval", "No eval", "Never pass text to eval().", "", severity=Severity.CRITICAL)
FILES = tuple(
    ChangedFile(path, "added", (Hunk("", (Line("+", 1, "import os"), Line("+", 2, code))),))
    for path, code in [("bad.py", "total = eval(text)"), ("good.py", "total = int(text)")]
)
RIGHT = {"bad.py": [2], "good.py": []}  # the lines with findings
ERRORS = {"bad.py": "error", "good.py": "error"}
ONE_ERROR = {"bad.py": "error", "good.py": []}


def invented(**fields):
    def edit(text):
        reply = json.loads(text)
        for row in reply.get("findings", [])[:-1]:  # The last one is the control's.
            row[:] = ReportedFinding(*row)._replace(**fields)
        return {"text": json.dumps(reply)}

    return edit


# name: (the answer, the verdicts if it happens once, the verdicts if it lasts)
FAULTS = {
    "401": (lambda vendor: vendor.wrong_key(), ERRORS, ERRORS),
    "429": (lambda vendor: vendor.rate_limit(0.001), RIGHT, ERRORS),
    "5xx": (lambda vendor: vendor.outage(), RIGHT, ERRORS),
    "error in a 200": (lambda vendor: vendor.error_in_200(), RIGHT, ERRORS),
    "dropped connection": (lambda vendor: DROP, RIGHT, ERRORS),
    "overflow": (lambda vendor: vendor.overflow(), RIGHT, ERRORS),
    "cut prompt": (lambda vendor: {"sent": 50}, RIGHT, ERRORS),
    "empty": (lambda vendor: {"text": ""}, RIGHT, ERRORS),
    "cut off": (lambda vendor: {"ending": "cut-off"}, RIGHT, ERRORS),
    "fenced": (lambda vendor: lambda text: {"text": f"```json\n{text}\n```"}, RIGHT, RIGHT),
    "refused": (lambda vendor: {"ending": "refused"}, RIGHT, ERRORS),
    "off schema": (lambda vendor: {"text": '{"verdict": "pass"}'}, RIGHT, ERRORS),
    "no findings": (lambda vendor: {"text": '{"findings": [], "lookups": []}'}, RIGHT, ERRORS),
    "invented line": (lambda vendor: invented(line=99), RIGHT, RIGHT),
    "invented file": (lambda vendor: invented(file=99), RIGHT, RIGHT),
    "invented quote": (lambda vendor: invented(quote="launch(rockets)"), RIGHT, RIGHT),
    "invented file and quote": (lambda vendor: invented(file=99, quote="launch(rockets)"), RIGHT, ONE_ERROR),
    "invented standard": (lambda vendor: invented(standard="no-rockets"), RIGHT, ONE_ERROR),
}


@pytest.fixture(scope="module")
def judge():
    with PerfectJudge([("no-eval", "eval(")]) as server:
        yield server


@pytest.fixture
def vendor(vendor, judge):
    vendor.reply = judge.reply
    return vendor


def verdicts(run):
    change, found = Change("base", "head", FILES), {}
    subject = ReviewContext(
        change, FILES, None, LoadedStandards((STANDARD,)), Lookups(None, change, lambda path: False)
    )

    def deliver(check, verdict):
        found[check.path] = "error" if verdict.error else [finding.line for finding in verdict.findings]

    def review(*models):
        reviewer = Reviewer(models, run.budget, VerdictCache(None, ""), run.settings)
        return reviewer.review(subject, [Check(STANDARD, file.path, file) for file in FILES], deliver)

    run.do(review)
    return found


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault(vendor, fault):
    make, once, lasting = FAULTS[fault]
    vendor.script = [make(vendor)]
    assert verdicts(Run(vendor)) == once
    vendor.always = make(vendor)
    assert verdicts(Run(vendor)) == lasting


def test_a_hang(vendor):
    vendor.always, run = HANG, Run(vendor, timeout=0.15)
    assert verdicts(run) == ERRORS
    assert run.seconds < 3
