"""A perfect judge behind an OpenAI-compatible endpoint. It says nothing about a real model's quality.

python -m tests.stand_ins.model --port N [--flag STANDARD=TEXT ...]

From the request alone it reports a critical finding for each new line that holds TEXT, when that standard is in the
request and applies to the file. STANDARD may also be the id of a rule. It passes the exam, finds the control,
upholds every claim on new code, and repairs a finding by deleting its line.
It never finds harm, so an ungraded rule from a rule file only advises.
"""

import argparse
import json
import re
import threading
from contextlib import suppress

from pytest_prstandards.review import control, exam_paper
from pytest_prstandards.review.prompt import ReportedFinding

from .classifier import classify, is_classification
from .server import Response, Server

_BLOCK = re.compile(r"^<((\w+)-[0-9a-f]{4})((?: \w+=(?:\"(?:[^\"\\]|\\.)*\"|\w+))*)>\n(.*?)\n</\1>$", re.M | re.S)
_ATTRIBUTE = re.compile(r" (\w+)=(\"(?:[^\"\\]|\\.)*\"|\w+)", re.S)
_QUOTE_WIDTH = 20
_CHECKPOINT = re.compile(r"\n\(checkpoint (\d+)\)$", re.M)


def blocks(text, kind):
    """The delimited blocks of one kind, as dicts of their attributes and `body`."""
    return [
        {name: json.loads(value) for name, value in _ATTRIBUTE.findall(header)} | {"body": body}
        for _, found, header, body in _BLOCK.findall(_CHECKPOINT.sub("", text))
        if found == kind
    ]


def is_control(file):
    return control.BAD in file["body"] and control.GOOD in file["body"]


def judged_files(user):
    """The file blocks that are to be judged: neither the control nor context."""
    return [file for file in blocks(user, "file") if not is_control(file) and not file.get("context")]


def standard_ids(system):
    return [standard["id"] for standard in blocks(system, "standard") if standard["id"] != control.STANDARD.id]


def rows(file):
    """(number, mark, text) for each line of a file block."""
    matches = (re.match(r"(\d+)([-+<> ])(.*)", row, re.S) for row in file["body"].split("\n"))
    return [(int(match[1]), match[2], match[3]) for match in matches if match]


def applies(standard, file):
    names = file.get("only", file.get("skip", "")).split()
    is_named = any(standard.startswith(name[:-1]) if name.endswith("/*") else standard == name for name in names)
    return is_named == ("only" in file)


def messages(body):
    """The system and user text of a chat completion request."""
    contents = [message["content"] for message in body["messages"]]
    texts = [text if isinstance(text, str) else "".join(part["text"] for part in text) for text in contents]
    return texts[0], texts[-1]


def completion(text, prompt_tokens=None):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": len(text) // 4} if prompt_tokens else None
    return {"id": "stand-in", "object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}


def is_second_look(system):
    return "upheld or refuted" in system


def is_repair(system):
    return "Repair each finding" in system


def is_exam(text):
    """Whether a system message, or a whole request, is the exam's."""
    return all(rule in text for rule in exam_paper.RULES.values())


class PerfectJudge(Server):
    def __init__(self, flags=(), port=0):
        super().__init__(port)
        self.flags = list(flags)
        self.url = f"{self.origin}/v1"
        self.edit = lambda reply, system, user: None  # may change each reply in place
        self.edit_exam = lambda reply, system, user: None  # the same, for the exam

    def is_aside(self, request):
        return is_exam(request.body.decode(errors="replace"))

    @property
    def prompts(self):
        return [messages(request.json) for request in self.requests]

    def answer(self, request):
        if request.method != "POST" or not request.path.endswith("/chat/completions"):
            return super().answer(request)
        system, user = messages(request.json)
        return Response(completion(self.reply(system, user), len(system + user) // 4))

    def reply(self, system, user):
        if is_second_look(system):
            verdicts = [self._verify(claim, user) for claim in blocks(user, "claim")]
            reply = {"lookups": [], "hangs_on_paths": False, "verdicts": verdicts}
        elif is_classification(system):
            reply = classify(user)
        elif is_repair(system):
            reply = {"fixes": list(self._fixes(user))}
        elif "reading_order" in system:
            paths = [file["path"] for file in blocks(user, "file")]
            reply = {"summary": f"Changes {len(paths)} files.", "reading_order": paths[:10], "risks": []}
        else:
            seen = [int(number) for number in _CHECKPOINT.findall(f"{system}\n{user}")]
            reply = {"findings": list(self._findings(system, user)), "lookups": [], "relies": [], "checkpoints": seen}
        edit = self.edit_exam if is_exam(system) else self.edit
        edit(reply, system, user)
        return json.dumps(_as_asked(reply, system), separators=(",", ":"))

    def _findings(self, system, user):
        """The control's finding comes last, where tests that edit a reply expect it."""
        sent = {standard["id"]: standard["body"] for standard in blocks(system, "standard")}
        for file in judged_files(user):
            for name, text in _exam_key(file["path"]) if is_exam(system) else self.flags:
                standard = name if name in sent else name.rpartition("/")[0]
                rule = _rule_number(sent[standard], name.removeprefix(standard), text) if standard in sent else None
                if rule and applies(standard, file):
                    yield from _flag(standard, rule, text, file, "Uses what the standard forbids")
        for file in filter(is_control, blocks(user, "file")):
            yield from _flag(control.STANDARD.id, 1, control.BAD, file, "Calls rawput")

    def _fixes(self, user):
        """Delete the line of each finding."""
        (file,) = blocks(user, "file")
        lines = dict(row.partition(" ")[::2] for row in file["body"].split("\n"))
        findings = blocks(user, "finding")
        for line in dict.fromkeys(finding["line"] for finding in findings):
            edit = {"line": line, "old": lines[str(line)], "new": ""}
            yield {"findings": [each["n"] for each in findings if each["line"] == line], "edits": [edit]}

    def _verify(self, claim, user):
        """Uphold a claim on new code. Uphold one on old code only if a new line of its file holds the flagged text."""
        standard, causes = claim["standard"], []
        if claim.get("unplaced"):
            texts = [text for name, text in self.flags if standard in (name, name.rpartition("/")[0])]
            lines = (row for file in blocks(user, "file") for row in rows(file))
            causes = [f"{n}+{line}" for n, mark, line in lines if mark == "+" and any(text in line for text in texts)]
        verdict = {
            "claim": claim["n"],
            "rule": claim.get("rule", 1),
            "explanation": f"This line does what {standard} forbids, and none of that standard's exceptions covers it.",
            "fix": "Remove it, or use what the standard recommends.",
            "replacement": "",
            "last_line": 0,
            "trigger": "",
            "same_as": 0,
            "cause": causes[0] if causes else "",
            "verdict": "upheld",
        }
        if claim.get("unplaced") and not causes:
            verdict |= {"explanation": "This code was there before the change.", "fix": "", "verdict": "refuted"}
        return verdict


def _as_asked(reply, system):
    """Write each finding as a row, and each verdict with only the fields that the request lists."""
    if is_second_look(system) and "verdicts" in reply:
        asked = re.findall(r"(?m)^- (\w+): ", system.partition("\n\n<")[0])
        return reply | {"verdicts": [{name: each[name] for name in asked} for each in reply["verdicts"]]}
    if reply.get("findings"):
        return reply | {
            "findings": [[str(each[name]) for name in ReportedFinding._fields] for each in reply["findings"]]
        }
    return reply


def _exam_key(path):
    return [(each.rule, each.breach) for each in exam_paper.QUESTIONS if each.path == path and each.breach]


def _rule_number(body, rule_name, text):
    """The rule that is named, or else the first that mentions the flagged text, or else the first."""
    rules = re.split(r"(?m)^\[\d+\] ", body)[1:] or [body]
    wanted = set(re.findall(r"[a-z]+", (rule_name or text).lower()))
    fitting = [number for number, rule in enumerate(rules, 1) if wanted <= set(re.findall(r"[a-z]+", rule.lower()))]
    return next(iter(fitting), None if rule_name else 1)


def _flag(standard, rule, text, file, why):
    for number, mark, line in rows(file):
        if mark == "+" and text in line:
            quote = line[min(line.index(text), max(0, len(line) - _QUOTE_WIDTH)) :].strip()[:_QUOTE_WIDTH]
            yield {
                "standard": standard,
                "rule": rule,
                "file": file["n"],
                "line": number,
                "quote": quote,
                "severity": "critical",
                "why": why,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--port", type=int, default=0, help="0 picks a free port")
    parser.add_argument("--flag", action="extend", nargs="+", default=[], metavar="STANDARD=TEXT")
    options = parser.parse_args()
    if not all(flag.partition("=")[2] for flag in options.flag):
        parser.error("--flag takes STANDARD=TEXT")
    with (
        PerfectJudge([flag.split("=", 1) for flag in options.flag], options.port) as server,
        suppress(KeyboardInterrupt),
    ):
        print(f"listening on {server.server_port}", flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
