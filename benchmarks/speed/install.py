"""What the benchmark fetches from PyPI, kept under .tools/bench."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.harness import ROOT

TOOLS = ROOT / ".tools" / "bench"
PR_AGENT = "0.49.0"
# One fixed target, so that every host gets the same wheels.
WHEEL_TARGET = ["--only-binary=:all:", "--python-version=3.11", "--platform=manylinux2014_x86_64"]


class BenchError(Exception):
    """Something that stops a measurement, and what to do about it."""


def wheel(package: str, version: str) -> Path:
    folder = TOOLS / "wheels" / f"{package}-{version}"
    if not any(folder.glob("*.whl")):
        _pip(sys.executable, "download", "--no-deps", *WHEEL_TARGET, f"--dest={folder}", f"{package}=={version}")
    return next(folder.glob("*.whl"))


def product() -> Path:
    """The working tree as users get it: a compiled wheel, with none of the plugins that the tests need."""
    folder = TOOLS / "product"
    if not (folder / "bin" / "pip").exists():
        _run(sys.executable, "-m", "venv", str(folder))
    _pip(str(folder / "bin" / "python"), "install", str(ROOT))
    return folder / "bin"


def pr_agent(python: str | None) -> Path:
    folder = TOOLS / f"pr-agent-{PR_AGENT}"
    if not (folder / "bin" / "pr-agent").exists():
        _run(python or _newer_python(), "-m", "venv", "--clear", str(folder))
        _pip(str(folder / "bin" / "python"), "install", f"pr-agent=={PR_AGENT}")
    return folder / "bin"


def _newer_python() -> str:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    found = [shutil.which("python3.12"), *map(str, pyenv.glob("versions/3.12*/bin/python")), sys.executable]
    check = "import sys; sys.exit(sys.version_info < (3, 12))"  # A shim on the path may not run at all.
    for python in filter(None, found):
        if subprocess.run([python, "-c", check], capture_output=True).returncode == 0:
            return python
    raise BenchError("pr-agent needs Python 3.12: name one with --peer-python, or leave pr-agent out with --no-peer")


def _pip(python: str, *arguments: str) -> None:
    _run(python, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)


def _run(*command: str) -> None:
    if not shutil.which(command[0]):
        raise BenchError(f"{command[0]} is not a program")
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"`{' '.join(command)}` failed:\n{done.stderr}")
