import os
from contextlib import ExitStack

import httpx
import pytest

from pytest_prstandards import providers

from ..stand_ins import vendors
from .asking import GOOD

_SSL = httpx.create_ssl_context()


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No test sees the machine's keys or endpoints, or lets google-auth look for a metadata server."""
    prefixes = ("OPENAI_", "OPENROUTER_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "AZURE_", "OLLAMA_")
    for name in [name for name in os.environ if name.startswith(prefixes) or name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "no-such-file.json")
    # Loading the certificates for each client would take most of these tests' time.
    monkeypatch.setattr("httpx._transports.default.create_ssl_context", lambda **options: _SSL)


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr("pytest_prstandards.http.random.uniform", lambda low, high: 0)


@pytest.fixture
def serve(monkeypatch):
    """Starts a vendor's stand-in, and sets its key."""
    with ExitStack() as servers:

        def start(kind=vendors.Compatible, reply=lambda system, user: GOOD):
            server = servers.enter_context(kind(reply))
            monkeypatch.setenv(server.key_variable, server.env[server.key_variable])
            if kind is vendors.OpenAI:
                monkeypatch.setattr(providers.OpenAI, "default_url", server.url)
            return server

        yield start


@pytest.fixture(params=vendors.VENDORS, ids=lambda kind: kind.__name__)
def vendor(request, serve):
    return serve(request.param)
