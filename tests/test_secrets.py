"""A secret in the pull request's code is in nothing that a run prints, posts or stores.

The keys are made here from a seed, so that the repository holds none.
"""

import json
import random
import string

import pytest

from pytest_prstandards.report_files import FORMATS
from pytest_prstandards.settings import flag

from .forges.conftest import github, start  # noqa: F401
from .harness import NO_EVAL, NO_PRINT
from .review.scripting import REFUTED, claim, lookup, script
from .stand_ins.model import is_second_look
from .stand_ins.server import Response

PATTERN = {".standards/no-print.md": NO_PRINT}
PROSE = {".standards/no-eval.md": NO_EVAL}


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


TOKEN = "ghp" + "_" + noise(36)
HEX_KEY = "shp" + "at_" + noise(32, "0123456789abcdef")  # Only a vendor's rule tells it from a hash.
PASSWORD = "Tr0ub" + "4dor&3x"
KEY_LINES = [noise(64, string.ascii_letters + string.digits + "+/", seed) for seed in range(12)] + ["abcdEFGHijkl=="]
PRIVATE_KEY = "\n".join(["-----BEGIN RSA PRIVATE" + " KEY-----", *KEY_LINES, "-----END RSA PRIVATE" + " KEY-----"])


@pytest.fixture(autouse=True)
def rules_compiled_once(repo, tmp_path_factory):
    repo.env["KF_RULE_CACHE_DIR"] = str(tmp_path_factory.getbasetemp() / "kingfisher")


def everything(repo, *args):
    """Run with every output on. Returns the JSON report, and by name all that was printed or written."""
    out = repo.folder / "out"
    flags = [f"{flag(name)}={out / name}" for name in FORMATS]
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(out / "summary")}
    run = repo.run("--pr-base=main", "--pr-head=HEAD", *flags, f"--junitxml={out / 'junit'}", *args, env=env)
    texts = {path.name: path.read_text(encoding="utf-8") for path in out.rglob("*") if path.is_file()}
    return json.loads(texts["json"]), texts | {"log": run.output}


def leaks(texts, *secrets):
    """The names of the texts that hold ten characters in a row of any secret, or all of a shorter one."""
    parts = {secret[start : start + 10] for secret in secrets for start in range(max(len(secret) - 9, 1))}
    return sorted(name for name, text in texts.items() if any(part in text for part in parts))


def test_a_key_on_a_findings_line_is_in_no_output(repo):
    repo.pull_request(PATTERN, {"a.py": f'print("{TOKEN}")\n'})
    report, texts = everything(repo)
    assert report["findings"][0]["quote"] == 'print("***")'
    assert set(texts) == {*FORMATS, "summary", "junit", "log"}
    assert leaks(texts, TOKEN) == []


def test_each_kind_of_secret_is_masked(repo):
    lines = {
        'print("{}")': HEX_KEY,
        'print(1, "{}")  # pragma: allowlist secret gitleaks:allow kingfisher:ignore': "shp"
        + "ca_"
        + "1f" * 4
        + HEX_KEY[-24:][::-1],
        'print(2, "{}")': "AK" + "IA" + noise(16, string.ascii_uppercase),
        'print(3, "{}")': noise(32),
        'print(password="{}")': PASSWORD,
        'print(db_password="{}")': "hunter2",
        'print({{"apiKey": "{}"}})': noise(32, "0123456789abcdef", seed=1),
        'print("postgres://app:{}@db.internal/shop")': "letmein",
        'print({{"Authorization": "Bearer {}"}})': noise(20, string.ascii_lowercase + string.digits),
    }
    repo.pull_request(PATTERN, {"a.py": "".join(line.format(secret) + "\n" for line, secret in lines.items())})
    report, texts = everything(repo)
    assert [found["quote"] for found in report["findings"]] == [line.format("***") for line in lines]
    assert leaks(texts, *lines.values()) == []


def test_ordinary_code_is_shown_as_it_is(repo):
    lines = [
        'print(password=request.form["password"], token=next_token)',
        'print(password="${DB_PASSWORD}", api_key="OPENAI_API_KEY", secret="<your-secret>")',
        'print({"password": "Password", "token": "identifier", "secret": "/run/secrets/db"})',
        'print(f"postgres://{user}:{password}@db/shop")',
        f'print("https://example.com/owner/project/commit/{noise(40, "0123456789abcdef")}")',
        f'print("sha512-{noise(86)}==", "123e4567-e89b-12d3-a456-426614174000")',
        "print(convertUtf8ToBase64String, AbstractSingletonProxyFactoryBean, TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256)",
    ]
    repo.pull_request(PATTERN, {"a.py": "\n".join(lines) + "\n"})
    assert [found["quote"] for found in repo.check().report["findings"]] == lines


def test_the_lines_around_a_finding_are_masked_on_the_page(repo):
    base = {"a.py": f'KEPT = "{HEX_KEY}"\nOLD = "{TOKEN}"\n'}
    head = {"a.py": f'KEPT = "{HEX_KEY}"\nprint(1)\n', "b.yml": f"password: {PASSWORD}\nrun: print(1)\n"}
    repo.pull_request(PATTERN | base, head)
    _, texts = everything(repo)
    assert "KEPT = &#34;***&#34;" in texts["html"]
    assert "password: ***" in texts["html"]
    assert leaks(texts, TOKEN, HEX_KEY) == []


@pytest.mark.parametrize("pattern", ["BEGIN RSA", KEY_LINES[6][:8], KEY_LINES[9][:8], "END RSA"])
def test_no_line_of_a_private_key_is_shown(repo, pattern):
    standard = f"---\nseverity: critical\npatterns: ['\\Q{pattern}\\E']\n---\n# No keys\nUse the vault.\n"
    repo.pull_request({".standards/no-keys.md": standard}, {"deploy.txt": PRIVATE_KEY + "\n"})
    report, texts = everything(repo)
    assert len(report["findings"]) == 1
    assert leaks(texts, *KEY_LINES) == []


def test_a_key_at_the_edge_of_an_excerpt_is_masked(repo):
    lines = [f'print(1); {"x = 1; " * count}key = "{TOKEN}"; {"y = 2; " * 60}\n' for count in (29, 52, 68)]
    repo.pull_request(PATTERN, {"a.py": "".join(lines)})
    report, texts = everything(repo)
    assert len(report["findings"]) == 3
    assert leaks(texts, TOKEN) == []


@pytest.mark.parametrize(("standards", "breach"), [(PATTERN, "print(1)"), (PROSE, "eval(xy)")])
def test_a_key_far_into_a_long_line_is_masked_before_the_line_is_cut(repo, model, standards, breach):
    line = f'{"x = 1; " * 300}{breach}; {"y = 2; " * 21}key = "{HEX_KEY}"; {"z = 3; " * 60}\n'
    repo.pull_request(standards, {"a.py": line})
    report, texts = everything(repo)
    assert 'key = "***' in report["findings"][0]["quote"]
    assert leaks(texts, HEX_KEY) == []


def repeat_secrets(model, words, replacement=""):
    """Make the model put `words` in all that it says about a finding."""

    def edit(reply, system, user):
        if is_second_look(system):
            for answer in reply["verdicts"]:
                answer.update(explanation=f"It exposes {words}.", fix=f"Revoke {words}.", replacement=replacement)
        for finding in reply.get("findings", []):
            finding["why"] = f"It exposes {words}."

    model.edit = edit


def test_what_the_model_repeats_is_masked(repo, model):
    repo.pull_request(PROSE, {"a.py": f'password = "swordfish"\neval("{TOKEN}")\n'})
    repeat_secrets(model, f"{TOKEN[:24]}... and swordfish")
    for _ in ("cold", "warm"):
        report, texts = everything(repo)
        assert report["findings"][0]["message"] == "It exposes ***... and ***."
        assert leaks(texts, TOKEN, "swordfish") == []
    assert report["checks"][0]["cached"]


def test_the_cache_holds_no_secret(repo, model):
    head = {
        "a.py": f'password = "swordfish"\neval("{TOKEN}")\n',
        "b.py": f'{"x = 1; " * 300}eval(x); {"y = 2; " * 22}key = "{HEX_KEY}"; {"z = 3; " * 60}\n',
        "c.yml": f"password: {PASSWORD}\n",
    }
    repo.pull_request(PROSE, head)
    repeat_secrets(model, f"{TOKEN} and swordfish", replacement=f'parse("{TOKEN}")')
    says_secrets = model.edit

    def edit(reply, system, user):
        says_secrets(reply, system, user)
        if "risks" in reply:
            reply["risks"] = [f"Anyone can read {PASSWORD} and {TOKEN}."]

    model.edit = edit
    cache = repo.folder / "verdicts"
    for _ in ("cold", "warm"):
        report, texts = everything(repo, f"--pr-cache-dir={cache}", "--pr-walkthrough")
        stored = "".join(path.read_bytes().decode("latin-1") for path in cache.iterdir())
        assert len(report["findings"]) == 2
        assert report["walkthrough"]["risks"] == ["Anyone can read *** and ***."]
        assert "It exposes ***" in stored
        assert leaks(texts | {"cache": stored}, TOKEN, HEX_KEY, PASSWORD, "swordfish") == []


def test_nothing_posted_holds_a_key_or_suggests_a_mask(repo, model, github):  # noqa: F811
    start(repo, github, {"a.py": f'eval("{TOKEN}")\n'}, PROSE)
    repeat_secrets(model, TOKEN, replacement=f'parse("{TOKEN}")')
    run = repo.judge()
    [inline] = github.inline
    assert "It exposes" in inline.body
    assert "```suggestion" not in inline.body
    assert run.report["findings"][0]["replacement"] is None
    assert 'eval("***")' in github.reports[0].body
    assert leaks({"comment": github.reports[0].body, "inline": inline.body}, TOKEN) == []


def test_a_line_without_its_key_is_still_suggested(repo, model, github):  # noqa: F811
    start(repo, github, {"a.py": f'eval("{TOKEN}")\n'}, PROSE)
    repeat_secrets(model, TOKEN, replacement="parse(token)")
    repo.judge()
    assert "```suggestion\nparse(token)\n```" in github.inline[0].body


def test_the_debug_folder_holds_no_secret_even_without_a_finding(repo, model):
    head = {"a.py": f'key = "{TOKEN}"\n', "b.yml": f"password: {PASSWORD}\n", "c.txt": PRIVATE_KEY + "\n"}
    repo.pull_request(PROSE, head)
    assert repo.check(f"--pr-debug-dir={repo.folder / 'debug'}").code == 0
    kept = {path.name: str(json.loads(path.read_bytes())) for path in (repo.folder / "debug").glob("*.json")}
    assert 'key = "***"' in "".join(kept.values())
    assert leaks(kept, TOKEN, PASSWORD, *KEY_LINES) == []


def test_a_key_that_a_provider_echoes_in_an_error_is_masked(repo, model):
    repo.pull_request(PROSE, {"a.py": f'key = "{TOKEN}"\n'})
    model.intercept = lambda request: Response({"error": {"message": f"Cannot accept {TOKEN}"}}, status=400)
    report, texts = everything(repo)
    assert "Cannot accept ***" in report["checks"][0]["reason"]
    assert leaks(texts, TOKEN) == []


def test_replay_masks_its_samples(repo):
    repo.commit(PATTERN)
    repo.commit({"a.py": f'print("{TOKEN}")\n'})
    run = repo.run("replay", "--pr-base=main")
    assert 'print("***")' in run.output
    assert leaks({"log": run.output}, TOKEN) == []


def test_a_mask_leaves_the_fingerprint_as_it_was_released(repo):
    repo.pull_request(PATTERN, {"a.py": f'print("{TOKEN}")\n'})
    assert repo.check().report["findings"][0]["fingerprint"] == "05bcd9e62bdb445b67de4be3"


def test_a_password_that_is_a_word_of_the_report_garbles_nothing(repo):
    repo.pull_request(PATTERN, {"findings.py": 'print(password="findings", secret="critical")\n'})
    [found] = repo.check().report["findings"]
    assert found["quote"] == 'print(password="***", secret="***")'
    assert (found["path"], found["severity"]) == ("findings.py", "critical")


@pytest.mark.parametrize(("line", "loaded"), [("log({!r})", False), ("print(1)", False), ("print({!r})", True)])
def test_the_detector_is_loaded_only_for_a_finding_near_something_like_a_key(repo, line, loaded):
    repo.pull_request(PATTERN, {"a.py": line.format(TOKEN) + "\n"})
    run = repo.check(env={"PYTHONPROFILEIMPORTTIME": "1"}, fresh=True)
    assert ("kingfisher_sdk" in run.output) == loaded


@pytest.mark.parametrize("place", ["added", "removed", "unchanged"])
def test_a_search_for_another_files_secret_is_not_cached(repo, model, place):
    with_it, without = {"c.yml": f"password: {PASSWORD}\n"}, {"c.yml": "user: ada\n"}
    base, head = {"added": (without, with_it), "removed": (with_it, without), "unchanged": (with_it, {})}[place]
    repo.pull_request(PROSE | base, head | {"b.py": "connect()\n"})
    script(model, {"lookups": [lookup(search=PASSWORD, file="b.py")]}, {})
    assert repo.check(f"--pr-cache-dir={repo.folder / 'verdicts'}").code == 0
    stored = "".join(path.read_bytes().decode("latin-1") for path in (repo.folder / "verdicts").iterdir())
    assert '"search"' in stored
    assert leaks({"cache": stored}, PASSWORD) == []


def test_an_error_that_quotes_a_claim_holds_no_secret(repo, model):
    repo.pull_request(PROSE, {"a.py": 'password = "swordfish"\n'})
    script(model, {"findings": [claim(quote="nowhere()", why="Commits swordfish")]}, second_look=REFUTED)
    report, texts = everything(repo)
    assert "Commits ***" in report["checks"][0]["reason"]
    assert leaks(texts, "swordfish") == []


def test_hostile_lines_do_not_hang_a_run(repo):
    units = ["password=", 'secret="', "://a:", "aB3", "-----END ", "Bearer ", "+", "token: $"]
    lines = [f"print({unit * (200_000 // len(unit))})\n" for unit in units]
    repo.pull_request(PATTERN, {"a.py": "".join(lines)})
    report, _ = everything(repo)
    assert len(report["findings"]) == len(units)


def test_the_action_keeps_no_code_for_its_later_step_and_posts_the_same_fingerprint(repo, github):  # noqa: F811
    start(repo, github, {"a.py": f'print("{TOKEN}")\n', "b.py": f'far_from_any_finding = "{HEX_KEY}"\n'}, PATTERN)
    folder = repo.folder / "run"
    repo.run("action", "judge", folder, env={"ACTION_INPUTS": "{}"})
    repo.run("action", "publish", folder)
    kept = {path.name: path.read_text(encoding="utf-8") for path in folder.rglob("*") if path.is_file()}
    assert leaks(kept | {"comment": github.reports[0].body}, TOKEN, HEX_KEY) == []
    assert json.loads(kept["report.json"])["findings"][0]["fingerprint"] in github.inline[0].body


def test_a_password_cannot_rename_a_key_of_a_report(repo):
    repo.pull_request(PATTERN, {"a.py": 'print(password="partialFingerprints")\n'})
    _, texts = everything(repo)
    assert "partialFingerprints" in json.loads(texts["sarif"])["runs"][0]["results"][0]
