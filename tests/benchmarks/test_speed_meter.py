import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from benchmarks.speed import workloads
from benchmarks.speed.meter import Allowance, Bill, Meter, Provider
from benchmarks.speed.running import Run, typical
from benchmarks.speed.tables import Results

QUICK = Provider(instant=True, reply="12345678")
SHARED = "abcdefg " * 1000  # 2,000 tokens


@pytest.fixture
def meter():
    with Meter() as server:
        server.begin(QUICK)
        yield server


def ask(meter, text, **fields):
    body = {"model": "any", "messages": [{"role": "user", "content": text}], **fields}
    return httpx.post(f"{meter.url}/chat/completions", json=body, trust_env=False, verify=False)


def test_price_and_pace():
    bill = Bill(0, "x" * 120_000, cached=10_000, output=120)
    assert (bill.cost, bill.first_token_s, bill.last_token_s) == pytest.approx((21_600, 2.6, 4.6))


def test_the_schema_and_the_role_are_billed(meter):
    usage = ask(meter, "abc", response_format={"type": "json_object"}).json()["usage"]
    assert meter.bills()[0].prompt == '{"type":"json_object"}user\nabc\n'
    assert (usage["prompt_tokens"], usage["completion_tokens"], meter.bills()[0].cost) == (8, 2, 18)


@pytest.mark.parametrize(
    ("second", "cached"),
    [(SHARED + "more", 1920), (SHARED[:4091] + "!" * 999, 1024), (SHARED[:4090] + "!" * 999, 0), ("!" + SHARED, 0)],
    ids=["whole blocks", "the shortest prefix", "too short", "no prefix"],
)
def test_only_a_long_prefix_is_cached(meter, second, cached):
    ask(meter, SHARED)
    ask(meter, second)
    assert [bill.cached for bill in meter.bills()] == [0, cached]


def test_each_run_starts_with_an_empty_cache(meter):
    ask(meter, SHARED)
    meter.begin(QUICK)
    ask(meter, SHARED)
    assert [bill.cached for bill in meter.bills()] == [0]


def test_requests_sent_together_wait_and_share_no_cache(meter):
    meter.begin(Provider(reply="1234"))
    started = time.time()
    with ThreadPoolExecutor() as pool:
        list(pool.map(ask, [meter] * 2, [SHARED] * 2))
    assert time.time() - started > 0.8
    assert [bill.cached for bill in meter.bills()] == [0, 0]


def test_an_allowance_refills_evenly():
    allowance = Allowance(6000)
    waits = [allowance.take(count, now) for count, now in [(5000, 0), (2000, 0), (2000, 10), (6000, 999), (100, 999)]]
    assert waits == pytest.approx([0, 10, 0, 0, 1])


def test_a_refused_request_is_free_and_told_when_to_return(meter):
    meter.begin(Provider(instant=True, tokens_a_minute=3000, reply="1234"))
    first, second = ask(meter, SHARED), ask(meter, SHARED)
    assert (first.status_code, second.status_code) == (200, 429) and 15 < int(second.headers["Retry-After"]) <= 21
    assert [bill.cost for bill in meter.bills()] == [2007, 0]


def test_changed_lines_leave_out_headers_and_blanks(repo):
    repo.pull_request({"a.sql": "-- old\nkept\n"}, {"a.sql": "kept\n\n++ new\n", "b.py": "pass\npass\n"})
    assert workloads.changed_lines(repo) == {("-", "-- old"): 1, ("+", "++ new"): 1, ("+", "pass"): 2}


def test_a_line_is_sent_only_with_its_mark_and_as_often_as_it_changed():
    changed = Counter({("+", "pass"): 2, ("-", "old()"): 1, ("+", "new()"): 1})
    assert workloads.share_sent(changed, ["1+pass\n2 +pass\n-old()", "7+new()"]) == 1
    assert workloads.share_sent(changed, ["1+pass\n3+old()\n7 new()"]) == 0.25


def test_a_target_is_met_up_to_its_limit():
    results = Results()
    results.ratio("wall", 2, 0.5, 4, "s", "theirs")
    results.ratio("wall", 2.01, 0.5, 4, "s", "theirs")
    results.target("lines", 0.99999, 1, "%", least=True)
    assert results.markdown().splitlines()[2:] == [
        "| wall | 2.00 s (0.50 x) | at most 2.00 s (0.5 x theirs 4.00 s) | met |",
        "| wall | 2.01 s (0.50 x) | at most 2.00 s (0.5 x theirs 4.00 s) | NOT MET |",
        "| lines | 99.9% | at least 100% | NOT MET |",
    ]


def test_a_median_hides_no_lost_line():
    runs = [Run(seconds, 50, 1, 1, 0, 100, lines) for seconds, lines in [(9, 1), (1, 0.5), (2, 1)]]
    assert typical(runs) == Run(2, 50, 1, 1, 0, 100, 0.5)
