"""Installed outside the checkout, it does its main job."""

import shutil
import subprocess
import sys

import pytest

from .harness import NO_EVAL, ROOT, Repo, installs_afresh

pytestmark = [pytest.mark.real, installs_afresh, pytest.mark.timeout(900)]


def copy_of_the_project(folder):
    source = Repo(folder)
    shutil.copytree(
        ROOT / "pytest_prstandards", source.path / "pytest_prstandards", ignore=shutil.ignore_patterns("*.pyc")
    )
    source.commit({name: (ROOT / name).read_bytes() for name in ("pyproject.toml", "README.md", "LICENSE")})
    return source.path


@pytest.mark.parametrize("way", ["wheel with the oldest pytest", "git URL"])
def test_an_installed_copy_judges_reports_and_initialises(repo, model, tmp_path, way):
    source, venv = copy_of_the_project(tmp_path / "source"), tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip = [venv / "bin" / "python", "-m", "pip", "--quiet"]
    wanted = [f"git+{source.as_uri()}"]
    if way != "git URL":
        subprocess.run([*pip, "wheel", "--no-deps", f"--wheel-dir={tmp_path}", source], check=True)
        wanted = [*tmp_path.glob("*.whl"), "pytest==8.3.*"]
    subprocess.run([*pip, "install", *wanted], check=True)
    shutil.rmtree(source)
    repo.pull_request({".standards/no-eval.md": NO_EVAL}, {"src/[id].py": "eval(x)\n", "logo.png": b"\0"})

    for command, *options in (["pr-standards", "-n2"], ["pytest", "--pr-standards"]):
        reports = ["--pr-html=../page.html", "--junitxml=../junit.xml"]
        run = repo.check(*options, *reports, command=venv / "bin" / command, fresh=True)
        assert (run.code, run.findings) == (1, [("no-eval", "src/[id].py", 1)])
        assert "eval(x)" in (tmp_path / "page.html").read_text(encoding="utf-8")
        assert 'classname="no-eval" name="src/[id].py"' in (tmp_path / "junit.xml").read_text(encoding="utf-8")
    assert repo.run("init", "--starter", command=venv / "bin" / "pr-standards", fresh=True).code == 0
    assert len(list((repo.path / ".standards").rglob("*.md"))) > 5
    assert list(venv.glob("lib/*/site-packages/pytest_prstandards/py.typed"))
