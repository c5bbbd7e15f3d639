"""Real git repositories, and the real commands run in them."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parent.parent
NO_EVAL = "---\nseverity: critical\n---\n# No dynamic evaluation\nNever pass text to eval().\n"
NO_PRINT = "---\nseverity: critical\npatterns: ['\\bprint\\(']\n---\n# No print\nUse the logger.\n"
installs_afresh = pytest.mark.skipif(not os.environ.get("CI"), reason="installs a new environment; set CI=true")

# A fork of a process that has the libraries loaded starts ten times as fast as the command.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.preload"])


def require(found, what):
    """Skip where a real server or program is missing, except in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing; .ci/run installs it")
    return found


def clean_environment(home):
    """No key, CI variable or git configuration of the machine."""
    kept = {name: os.environ[name] for name in ("SYSTEMROOT", "TMPDIR", "LANG") if name in os.environ}
    return kept | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "COLUMNS": "200",
        "PYTEST_ADDOPTS": "-p no:randomly -p no:asyncio -p no:cov",  # installed for test_neighbours alone
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{role}_NAME": "Example" for role in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{role}_EMAIL": "dev@example.com" for role in ("AUTHOR", "COMMITTER")},
    }


@dataclass
class Run:
    code: int
    output: str  # stdout and stderr
    report: dict | None = None

    @property
    def outcomes(self):
        assert self.report, self.output
        return {(check["standard"], check["path"]): check["outcome"] for check in self.report["checks"]}

    @property
    def findings(self):
        assert self.report, self.output
        return [(found["standard"], found["path"], found["line"]) for found in self.report["findings"]]


class Repo:
    """A repository at `folder/repo`. `env` is the environment of every command run in it."""

    def __init__(self, folder):
        self.folder, self.path = folder, folder / "repo"
        self.env = clean_environment(folder)
        if not self.path.exists():
            self.path.mkdir(parents=True)
            self.git("init", "--quiet", "--template=", "--initial-branch=main")

    def git(self, *args):
        return subprocess.check_output(["git", *args], cwd=self.path, env=self.env, text=True).strip()

    def write(self, files):
        """Write text or bytes; None deletes."""
        for name, content in files.items():
            target = self.path / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                target.unlink()
            else:
                target.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.git("rev-parse", "HEAD")

    def pull_request(self, base, head):
        """Commit `base` on main and `head` on the branch `pr`, and return the head commit."""
        self.commit(base, "Base")
        self.git("switch", "--quiet", "--create", "pr")
        return self.commit(head)

    def check(self, *args, **options):
        """`pr-standards` on main...HEAD, with the JSON report loaded."""
        return self.judge("--pr-base=main", "--pr-head=HEAD", *args, **options)

    def judge(self, *args, **options):
        """`pr-standards` with only these arguments, and the JSON report loaded."""
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        run = self.run(*args, f"--pr-json={report}", **options)
        run.report = json.loads(report.read_text(encoding="utf-8")) if report.exists() else None
        return run

    def run(self, *args, env=None, command="pr-standards", cwd=None, fresh=False):
        """Run `pr-standards` or `pytest`. `fresh` starts the installed program in place of a fork."""
        env, cwd, args = self.env | (env or {}), cwd or self.path, [str(arg) for arg in args]
        with tempfile.NamedTemporaryFile() as output:
            if fresh:
                done = subprocess.run([BIN / command, *args], cwd=cwd, env=env, stdout=output, stderr=output)
                code = done.returncode
            else:
                process = _forks.Process(target=_main, args=(command, args, cwd, env, output.name))
                process.start()
                process.join()
                code = process.exitcode
            text = Path(output.name).read_text(encoding="utf-8", errors="replace")
        assert "Traceback (most recent" not in text and "INTERNALERROR" not in text, text
        return Run(code, text)


def _main(command, args, cwd, env, output):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    descriptor = os.open(output, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    sys.argv = [command, *args]
    if command == "pytest":
        sys.exit(int(pytest.main()))
    from pytest_prstandards.cli import main

    sys.exit(main())
