import pytest

from ..stand_ins.github import GitHub
from ..stand_ins.usable import FakeUsable
from .desk import Desk


@pytest.fixture
def forge(repo):
    with GitHub(repo) as server:
        yield server


@pytest.fixture
def desk(forge, monkeypatch):
    """A pull request that has been reported red."""
    desk = Desk(forge, monkeypatch)
    desk.run()
    return desk


@pytest.fixture
def usable(desk):
    with FakeUsable() as server:
        server.rate_limit = 10_000
        desk.use(server)
        yield server
