import pytest
from sandbox.requester import connect

from turkscreen.rehearsal.sandbox import Sandbox


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox(tmp_path / "sandbox.db", balance=100_00) as running:
        yield running


@pytest.fixture
def mturk(sandbox):
    return connect(sandbox.url)
