import os

import pytest

from tests.llm.server import serving


@pytest.fixture
def server(monkeypatch):
    """A mock that repeats each segment, until a test sets its `answer`."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    with serving() as mock:
        yield mock
