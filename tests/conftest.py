import pytest

from .gitea import gitea  # noqa: F401
from .harness import Repo
from .stand_ins.model import PerfectJudge


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


@pytest.fixture
def model(repo):
    """A perfect judge that `repo`'s commands use. It flags `eval(` under `no-eval`; see `model.flags`."""
    with PerfectJudge([("no-eval", "eval(")]) as server:
        repo.env |= {"PR_STANDARDS_MODEL": "openai/stand-in", "PR_STANDARDS_MODEL_URL": server.url}
        yield server
