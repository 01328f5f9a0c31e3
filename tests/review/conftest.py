import pytest
from review.lead import Lead

from turkscreen.rehearsal.sandbox import Sandbox


@pytest.fixture
def newcomer(tmp_path):
    """A lead with an empty folder."""
    (tmp_path / "review").mkdir()
    return Lead(tmp_path / "review")


@pytest.fixture
def lead(newcomer):
    return newcomer.prepare()


@pytest.fixture
def sandbox(newcomer, tmp_path):
    """The review's market: a sandbox with no crowd, so that the test plays the workers."""
    with Sandbox(tmp_path / "market.db") as market:
        newcomer.set(marketplace={"kind": "mturk", "endpoint": market.url})
        yield market
