"""Runs of the rulings in this process, against the stand-ins, with given verdicts in place of judging."""

import asyncio
import hashlib
import json
import os
from collections import Counter
from dataclasses import dataclass, replace

from pytest_prstandards import forges
from pytest_prstandards.domain import (
    WHOLE_CHANGE,
    Change,
    ChangedFile,
    Check,
    Finding,
    Report,
    Result,
    Severity,
    Standard,
    Verdict,
)
from pytest_prstandards.http import Http
from pytest_prstandards.providers.base import ModelError
from pytest_prstandards.report import comment, state
from pytest_prstandards.rulings import load_rulings
from pytest_prstandards.settings import Settings

from ..stand_ins.usable import TOKEN, WORKSPACE

DEBUG, APP, LOG = ("no-eval", "debug/a.py"), ("no-eval", "src/app.py"), ("no-log", "debug/a.py")


class Files(dict):
    """A tree."""

    read = dict.get


class Reader:
    """A model that reads any plain words as `wishes`."""

    def __init__(self, *wishes, sure=True, samples=("recheck", "waive", "unwaive")):
        listed = [dict(zip(("action", "standard", "where"), wish, strict=True)) for wish in wishes]
        self.reply, self.prompts = json.dumps({"wishes": listed, "sure": sure, "samples": samples}), []

    async def ask(self, prompt):
        self.prompts.append(prompt)
        if self.reply is None:
            raise ModelError("the model is down")
        return self.reply


@dataclass
class Ruled:
    checks: dict
    results: dict
    overrides: tuple
    notices: str

    def having(self, outcome):
        return {pair for pair, result in self.results.items() if result.outcome == outcome}

    @property
    def waived(self):
        return self.having("waived")


class Desk:
    def __init__(self, forge, monkeypatch):
        self.forge, self.monkeypatch = forge, monkeypatch
        self.verdicts = dict.fromkeys([DEBUG, APP, LOG], "failed")  # or passed, error, or "error with a finding"
        self.settings, self.trusted, self.models, self.standards = Settings(), Files(), [], {}
        self.head, self.blobs, self.repository = "1" * 40, {}, "acme/shop"
        self.unread = ()

    def use(self, usable):
        self.monkeypatch.setenv("USABLE_API_TOKEN", TOKEN)
        self.set(workspace=WORKSPACE, usable_url=usable.url)

    def set(self, **settings):
        self.settings = replace(self.settings, **settings)

    def push(self, *changed):
        self.head = hashlib.sha1(self.head.encode()).hexdigest()
        self.blobs |= dict.fromkeys(changed, self.head)

    def say(self, body, author="maintainer", **options):
        self.said = self.forge.comment(author, body)
        return self.run(**options)

    @property
    def replies(self):
        return [note for note in self.forge.own if note.body.startswith("<!-- pr-standards:reply")]

    @property
    def reply(self):
        return self.replies[-1].body.partition("\n")[2]

    def run(self, answer=True, queued=False, head=None, with_forge=True):
        env = self.forge.environment("0" * 40, *([head, "merge_group"] if queued else [self.head]))
        with self.monkeypatch.context() as patch:
            patch.setattr(os, "environ", env | {"USABLE_API_TOKEN": os.environ.get("USABLE_API_TOKEN", "")})
            return asyncio.run(self._run(answer, head or self.head, with_forge))

    async def _run(self, answer, head, with_forge):
        checks = [self._check(*pair) for pair in self.verdicts]
        ci = forges.detect()
        async with Http(30, 0) as http:
            rulings = await load_rulings(
                settings=self.settings,
                trusted=self.trusted,
                checks=checks,
                standards=[*{check.standard.id: check.standard for check in checks}.values()],
                head=head,
                pull=ci.pull if with_forge else None,
                repository=self.repository,
                forge=forges.connect(ci, http) if with_forge else None,
                http=http,
                models=self.models,
                answer=answer,
            )
        checks = [rulings.adjust(check) for check in checks]
        results = [rulings.apply(check, self._result(check)) for check in checks]
        if answer and with_forge and self.settings.comment != "none" and head == self.head:
            self._report(results)
        by_pair = (dict(zip(self.verdicts, each, strict=True)) for each in (checks, results))
        return Ruled(*by_pair, rulings.overrides(zip(checks, results, strict=True)), "\n".join(rulings.notices))

    def _check(self, name, path):
        standard = self.standards.get(name) or Standard(name, name, f"Keep to {name}.", name)
        file = None if path == WHOLE_CHANGE else ChangedFile(path, "added")
        unread = () if file else self.unread
        settled = Verdict(error="unreadable") if unread else None
        return Check(standard, path, file, settled, content_id=self.blobs.get(path, ""), unread=unread)

    def _result(self, check):
        name, verdict = check.standard.id, self.verdicts[check.standard.id, check.path]
        verdict = "error" if check.settled else verdict
        places = ["debug/a.py", WHOLE_CHANGE] if check.path == WHOLE_CHANGE else [check.path]
        found = [Finding(name, path, None, Severity.CRITICAL, "x", "No.", blocking=True) for path in places]
        findings = tuple(found) if verdict in ("failed", "error with a finding") else ()
        reason = "an outage" if "error" in verdict else None
        return Result(name, check.path, verdict.split()[0], reason, findings, key=check.key)

    def _report(self, results):
        report = Report("failed", "not-required", tuple(results), Counter(), Change("0" * 40, self.head, ()))
        body = comment.render(report, self.settings, None)
        if last := [note for note in self.forge.reports if state.is_report(note.body, self.settings)]:
            self.forge.edit(last[-1], body)
        else:
            self.forge.comment(self.forge.login, body)
