"""A perfect judge behind an OpenAI-compatible endpoint. It says nothing about a real model's quality.

python -m tests.stand_ins.model --port N [--flag STANDARD=TEXT ...]

From the request alone it reports a critical finding for each added line that holds TEXT, when that standard is in
the request and applies to the file. It finds the control, and upholds every claim at the second look.
"""

import argparse
import json
import re
import threading
from contextlib import suppress

from .server import Response, Server

_BLOCK = re.compile(r"^<((\w+)-[0-9a-f]{4})((?: \w+=(?:\"(?:[^\"\\]|\\.)*\"|\w+))*)>\n(.*?)\n</\1>$", re.M | re.S)
_ATTRIBUTE = re.compile(r" (\w+)=(\"(?:[^\"\\]|\\.)*\"|\w+)", re.S)


def blocks(text, kind):
    """The delimited blocks of one kind, as dicts of their attributes and `body`."""
    return [
        {name: json.loads(value) for name, value in _ATTRIBUTE.findall(header)} | {"body": body}
        for _, found, header, body in _BLOCK.findall(text)
        if found == kind
    ]


def rows(file):
    """(number, mark, text) for each line of a file block."""
    matches = (re.match(r"(\d+)([-+ ])(.*)", row, re.S) for row in file["body"].split("\n"))
    return [(int(match[1]), match[2], match[3]) for match in matches if match]


def applies(standard, file):
    return standard in file["only"].split() if "only" in file else standard not in file.get("skip", "").split()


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


class PerfectJudge(Server):
    def __init__(self, flags=(), port=0):
        super().__init__(port)
        self.flags = list(flags)
        self.url = f"{self.origin}/v1"
        self.edit = lambda reply, system, user: None  # may change each reply in place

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
            reply = _uphold(system)
        elif "reading_order" in system:
            paths = [file["path"] for file in blocks(user, "file")]
            reply = {"summary": f"Changes {len(paths)} files.", "reading_order": paths[:10], "risks": []}
        else:
            reply = {"findings": list(self._findings(system, user)), "lookups": []}
        self.edit(reply, system, user)
        return json.dumps(reply, separators=(",", ":"))

    def _findings(self, system, user):
        standards, files = blocks(system, "standard"), blocks(user, "file")
        if not files:
            return
        sent = {standard["id"] for standard in standards}
        for file in files[:-1]:
            for standard, text in self.flags:
                if standard in sent and applies(standard, file):
                    yield from _flag(standard, text, file, "This line uses what the standard forbids; remove it.")
        planted = standards[-1]
        yield from _flag(planted["id"], re.search("`(.+?)`", planted["body"])[1], files[-1], "Use safeput here.")


def _flag(standard, text, file, why):
    for number, mark, line in rows(file):
        if mark == "+" and text in line:
            start = line.index(text) if len(line) > 60 else 0
            quote = line[start:].strip()[: max(60, len(text))]
            yield {
                "standard": standard,
                "file": file["n"],
                "line": number,
                "quote": quote,
                "severity": "critical",
                "why": why,
            }


def _uphold(system):
    standard = blocks(system, "standard")[-1]["id"]
    return {
        "lookups": [],
        "explanation": f"This line does what {standard} forbids, and none of that standard's exceptions covers it.",
        "fix": "Remove it, or use what the standard recommends.",
        "replacement": "",
        "hangs_on_paths": False,
        "verdict": "upheld",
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
