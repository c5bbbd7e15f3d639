"""The perfect judge, priced and paced like a hosted model.

Tokens  4 characters are 1 token. The prompt is the tools, the response schema, then each message's role and text.
Cache   A prefix of at least 1,024 tokens, in blocks of 128, is cached once a request with it has had its first token.
Time    The first token takes 0.6 s, and 1 s for each 10,000 uncached tokens. Output then runs at 60 tokens a second.
Think   A model that thinks does so for 256 tokens and 1 for each 20 of its prompt. They count as output,
        which ends at the request's limit.
Cost    uncached + 0.1 x cached + 5 x output.
"""

import json
import math
import threading
import time
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from typing import Any

from tests.stand_ins.model import PerfectJudge, completion, messages
from tests.stand_ins.server import Request, Response, Server
from tests.stand_ins.usable import FakeUsable

CHARS_PER_TOKEN, BLOCK_TOKENS, MIN_CACHED_TOKENS = 4, 128, 1024
LATENCY_S, INPUT_PER_S, OUTPUT_PER_S = 0.6, 10_000, 60
CACHED_PRICE, OUTPUT_PRICE = 0.1, 5
LEAST_THINKING, PROMPT_TOKENS_A_THOUGHT = 256, 20


@dataclass(frozen=True)
class Provider:
    instant: bool = False
    thinks: bool = False
    tokens_a_minute: int | None = None  # of input, cached or not
    flags: tuple[tuple[str, str], ...] = ()  # the standard and the text of each finding to report
    reply: str | None = None  # said in place of the judge's answer


@dataclass(frozen=True)
class Bill:
    arrived: float  # time.time()
    prompt: str = ""  # empty if the rate limit refused the request
    cached: int = 0
    output: int = 0

    @property
    def uncached(self) -> int:
        return tokens(self.prompt) - self.cached

    @property
    def input_cost(self) -> float:
        return self.uncached + CACHED_PRICE * self.cached

    @property
    def cost(self) -> float:
        return self.input_cost + OUTPUT_PRICE * self.output

    @property
    def first_token_s(self) -> float:
        return LATENCY_S + self.uncached / INPUT_PER_S

    @property
    def last_token_s(self) -> float:
        return self.first_token_s + self.output / OUTPUT_PER_S


def tokens(text: str) -> int:
    return math.ceil(len(text) / CHARS_PER_TOKEN)


def output_tokens(prompt: str, reply: str, body: dict[str, Any], thinks: bool) -> int:
    wanted = tokens(reply)
    if thinks:
        wanted += LEAST_THINKING + tokens(prompt) // PROMPT_TOKENS_A_THOUGHT
    return min(wanted, body.get("max_completion_tokens") or body.get("max_tokens") or wanted)


def prompt_text(body: dict[str, Any]) -> str:
    """All that is billed as input, in the order in which it is cached."""
    head = [body[key] for key in ("tools", "response_format") if body.get(key)]
    parts = [json.dumps(item, separators=(",", ":"), ensure_ascii=False) for item in head]
    for message in body["messages"]:
        content = message["content"]
        text = content if isinstance(content, str) else "".join(part["text"] for part in content)
        parts.append(f"{message['role']}\n{text}\n")
    return "".join(parts)


def prefixes(prompt: str) -> list[int]:
    size, key = BLOCK_TOKENS * CHARS_PER_TOKEN, 0
    return [key := hash((key, prompt[end - size : end])) for end in range(size, len(prompt) + 1, size)]


class Allowance:
    """A minute's tokens, refilled evenly."""

    def __init__(self, tokens_a_minute: int) -> None:
        self._most, self._full_at, self._lock = tokens_a_minute, 0.0, threading.Lock()

    def take(self, count: int, now: float) -> float:
        """Take `count` tokens and return 0, or take none and return the seconds until there are enough."""
        with self._lock:
            full_at = max(self._full_at, now) + 60 * count / self._most
            if full_at - now > 60:
                return full_at - now - 60
            self._full_at = full_at
            return 0


class Meter(PerfectJudge):
    def __init__(self) -> None:
        super().__init__()
        self.begin(Provider())

    def begin(self, provider: Provider) -> str:
        """Start a run, with no bills and an empty cache. Returns the endpoint."""
        self._provider, self.flags, self.requests = provider, list(provider.flags), []
        self._allowance = Allowance(provider.tokens_a_minute) if provider.tokens_a_minute else None
        self._bills: list[Bill] = []
        self._cache: set[int] = set()
        return self.url

    def bills(self) -> list[Bill]:
        return self._bills

    def answer(self, request: Request) -> Response:
        arrived, body = time.time(), request.json
        prompt = prompt_text(body)
        if self._allowance and (wait := self._allowance.take(tokens(prompt), arrived)):
            self._bills.append(Bill(arrived))
            return Response({"error": {"code": "rate_limit_exceeded"}}, 429, {"Retry-After": str(math.ceil(wait))})
        keys = prefixes(prompt)
        known = BLOCK_TOKENS * sum(key in self._cache for key in keys)
        text = self._provider.reply or self.reply(*messages(body))
        output = output_tokens(prompt, text, body, self._provider.thinks)
        bill = Bill(arrived, prompt, known if known >= MIN_CACHED_TOKENS else 0, output)
        self._bills.append(bill)
        self._wait_until(arrived + bill.first_token_s)
        self._cache.update(keys)
        self._wait_until(arrived + bill.last_token_s)
        return Response(completion(text) | {"model": body["model"], "usage": _usage(bill)})

    def _wait_until(self, moment: float) -> None:
        if not self._provider.instant:
            time.sleep(max(0.0, moment - time.time()))


def _usage(bill: Bill) -> dict[str, object]:
    return {
        "prompt_tokens": tokens(bill.prompt),
        "completion_tokens": bill.output,
        "total_tokens": tokens(bill.prompt) + bill.output,
        "prompt_tokens_details": {"cached_tokens": bill.cached},
    }


class Workspace(FakeUsable):
    def require(self, texts: dict[str, str]) -> dict[str, str]:
        """Store a fragment for each title, and return the variables that require them all."""
        ids = [self.add(title, text) for title, text in texts.items()]
        return self.env | {"PR_STANDARDS_FRAGMENTS": ",".join(ids)}

    def reads(self) -> int:
        return len(self.requests)


class Servers(BaseManager):
    """A process of their own for the servers. Each one serves until the `with` block ends."""

    meter: Any
    workspace: Any

    def __init__(self) -> None:
        super().__init__(ctx=get_context("spawn"))


def _serving(kind: type[Server]) -> object:
    return kind().__enter__()


Servers.register("meter", partial(_serving, Meter), exposed=["begin", "bills"])
Servers.register("workspace", partial(_serving, Workspace), exposed=["require", "reads"])
