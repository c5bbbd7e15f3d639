"""Interrupts, kills, odd environments, limits and secrets."""

import datetime
import ipaddress
import json
import random
import signal
import ssl
import subprocess
import time

import pytest

from pytest_prstandards.change import diff

from .harness import BIN, NO_EVAL, NO_PRINT
from .stand_ins.model import PerfectJudge
from .stand_ins.server import HANG, Response, Server

BASE = {".standards/no-eval.md": NO_EVAL, ".standards/no-print.md": NO_PRINT}
REFS = ("--pr-base=main", "--pr-head=HEAD")


@pytest.fixture
def pr(repo, model):
    repo.pull_request(BASE, {"a.py": "eval(x)  # café\n", "文档.py": "y = 2\n"})
    return repo


def start(repo, *args):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}

    def hear_ctrl_c():  # A suite that runs in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [BIN / "pr-standards", *REFS, *args]
    return subprocess.Popen(command, cwd=repo.path, env=repo.env, preexec_fn=hear_ctrl_c, **pipes)


def wait_for_request(model, count=1):
    while len(model.requests) < count:
        time.sleep(0.002)


def test_ctrl_c_stops_without_waiting_for_the_model(pr, model):
    model.intercept = lambda request: HANG
    with start(pr) as process:
        wait_for_request(model)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=30)[0]  # The model would hang for 120 s.
    assert (process.returncode, "Traceback" in output, "Passed" in output) == (2, False, False), output


def test_a_killed_run_leaves_nothing_that_a_later_one_trusts(repo, model):
    repo.pull_request(BASE, {f"f{n:02}.py": f"x = {n}\n" * 60 + "eval(x)\n" * (n % 5 == 0) for n in range(30)})
    report, moments = repo.folder / "killed.json", random.Random(1)
    for _ in range(3):
        with start(repo, f"--pr-json={report}", "--pr-batch-tokens=200", "--pr-concurrency=2") as process:
            target = len(model.requests) + moments.randint(1, 10)
            while len(model.requests) < target and process.poll() is None:
                time.sleep(0.001)
            time.sleep(moments.random() / 100)
            process.kill()
        assert not report.exists() or json.loads(report.read_bytes())["status"] == "failed"
    assert repo.check("--pr-batch-tokens=200").findings == [("no-eval", f"f{n:02}.py", 61) for n in range(0, 30, 5)]


def test_a_check_whose_worker_dies_is_an_error_and_the_rest_is_reported(pr):
    dies = "import os\ndef pytest_runtest_call(item):\n    if item.name == 'no-print::a.py': os._exit(1)\n"
    (pr.folder / "dies.py").write_text(dies, encoding="utf-8")
    run = pr.check(
        "--pr-standards", "-n1", "-p", "dies", command="pytest", fresh=True, env={"PYTHONPATH": str(pr.folder)}
    )
    assert (run.code, list(run.outcomes.values())) == (1, ["failed", "error", "passed", "passed"])


def test_the_c_locale(pr):
    ascii_only = {"LC_ALL": "C", "LANG": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    reports = [f"--pr-{name}={pr.folder / name}" for name in ("html", "markdown", "sarif")]
    run = pr.check(*reports, f"--junitxml={pr.folder / 'junit'}", "-v", env=ascii_only, fresh=True)
    assert (run.code, run.outcomes["no-eval", "文档.py"]) == (1, "passed"), run.output
    assert "café" in (pr.folder / "markdown").read_text(encoding="utf-8")


def test_a_proxy_from_the_usual_variable(pr, model):
    with PerfectJudge(model.flags) as proxy:
        assert pr.check(env={"HTTP_PROXY": proxy.origin}).report["status"] == "failed"
        assert (len(proxy.requests), model.requests) == (2, [])
        pr.check("--pr-no-cache", env={"HTTP_PROXY": proxy.origin, "NO_PROXY": "127.0.0.1"})
        assert (len(proxy.requests), len(model.requests)) == (2, 2)


def test_a_private_authority_from_the_usual_variable(pr, model):
    pem = pr.folder / "authority.pem"
    pem.write_bytes(_self_signed())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    server = PerfectJudge(model.flags)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    options = (f"--pr-model-url={server.url.replace('http', 'https')}", "--pr-retries=0")
    with server:
        assert "is not trusted" in pr.check(*options).output
        assert pr.check(*options, env={"SSL_CERT_FILE": str(pem)}).report["status"] == "failed"


def _self_signed():
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).add_extension(host, False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    return builder.sign(key, hashes.SHA256()).public_bytes(pem) + private


def limited(repo, more=""):
    """The command under 1.5 GB of address space and 30 s of processor time."""
    script = f"ulimit -v 1500000 -t 30 {more}; exec pr-standards {' '.join(REFS)}"
    return subprocess.run(["bash", "-c", script], cwd=repo.path, env=repo.env, capture_output=True, text=True)


def test_too_many_files_are_refused(repo):
    repo.pull_request(BASE, {"a.py": "x\n"})
    blob = repo.git("rev-parse", "HEAD:a.py")
    listing = "".join(f"100644 {blob}\tf{n}\n" for n in range(diff.MAX_FILES))
    subprocess.run(["git", "update-index", "--index-info"], input=listing, cwd=repo.path, text=True, check=True)
    repo.git("commit", "--quiet", "--message=Many")
    done = limited(repo)
    assert (done.returncode, "over the limit of 30,000" in done.stderr) == (4, True), done.stderr


@pytest.mark.parametrize("before", [{}, dict.fromkeys("abc", "x\n")], ids=["added", "modified"])
def test_too_many_lines_are_refused(repo, before):
    repo.pull_request({**BASE, **before}, dict.fromkeys("abc", "\n" * (diff.MAX_CHANGED_LINES // 3 + 1)))
    done = limited(repo)
    assert (done.returncode, "2,000,000 lines" in done.stderr) == (4, True), done.stderr


def test_files_after_big_ones_are_read_as_themselves(repo):
    sizes = {"a.png": 6, "b.png": 6, "d.png": 11}
    images = {path: f"\0{path}".encode().ljust(mebibytes << 20) for path, mebibytes in sizes.items()}
    repo.pull_request(BASE, images | {"c.py": "print(1)\n", "e.py": "x = 1\nprint(2)\n"})
    assert repo.check().findings == [("no-print", "c.py", 1), ("no-print", "e.py", 2)]


def test_an_enormous_reply_is_an_error(pr, model):
    model.intercept = lambda request: Response(b" " * 9_000_000)
    run = pr.check()
    assert (run.report["status"], "more than the limit" in run.output) == ("incomplete", True)


def test_no_secret_reaches_any_output_or_another_host(repo, model):
    key, token = "sk-the-model-key-0123", "the-usable-token-4567"
    repo.pull_request(BASE, {"a.py": f"print('{key}')\neval('{token}')\n", "b.py": "z = 3\n" * 200})
    out = repo.folder / "out"
    reports = [f"--pr-{name}={out / name}" for name in ("html", "markdown", "sarif", "code-quality", "debug-dir")]
    loud = ["--showlocals", "--tb=long", "-vv", "-rA", "--log-cli-level=DEBUG", f"--junitxml={out / 'junit'}"]
    with Server() as elsewhere, Server() as usable:
        usable.intercept = lambda request: Response(request.headers, 307, {"Location": elsewhere.origin})
        model.intercept = lambda request: None if b"a.py" in request.body else Response({"error": request.headers}, 400)
        sources = [f"--pr-usable-url={usable.origin}", "--pr-fragments=11111111-1111-4111-8111-111111111111"]
        env = {"OPENAI_API_KEY": key, "USABLE_API_TOKEN": token}
        run = repo.check(*reports, *loud, *sources, "--pr-batch-tokens=200", env=env)
    assert (len(run.findings), run.report["grounding"], elsewhere.requests) == (2, "incomplete", [])
    texts = [
        run.output,
        json.dumps(run.report),
        *(path.read_text("utf-8") for path in out.rglob("*") if path.is_file()),
    ]
    assert not [text for text in texts if key in text or token in text]
    kept = b"".join(path.read_bytes() for path in (repo.folder / "cache").rglob("*") if path.is_file())
    assert key.encode() not in kept and token.encode() not in kept


def test_text_of_a_change_gives_no_order_to_a_terminal_or_a_runner(repo):
    repo.pull_request(BASE, {"x\n::error::forged ##[error]a.py": "print(1)\x1b[2J\r::add-mask::x ##[group]y\n"})
    output = repo.check("-v", "-rA").output
    assert ("\x1b" in output, "\r" in output, "##[" in output) == (False, False, False)
    assert not [line for line in output.split("\n") if line.lstrip().startswith("::")]


def test_a_secret_at_the_cut_of_a_long_line_is_not_half_shown(repo, model):
    key = "sk-0123456789-abcdefghij"
    repo.pull_request(BASE, {"a.py": "print(" + "x" * 220 + key + "y" * 100 + ")\n"})
    assert key[:8] not in repo.check(env={"OPENAI_API_KEY": key}).output


def test_a_full_temporary_folder_is_a_clear_error(repo):
    repo.pull_request({**BASE, "a.py": "x = 1\n" * 999}, {"a.py": "x = 2\n" * 999})
    done = limited(repo, "-f 1")
    assert (done.returncode, "temporary folder" in done.stderr) == (4, True), done.stderr
