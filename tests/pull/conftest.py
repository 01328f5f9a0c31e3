import socket

import pytest
from review.lead import Lead


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def spare_port():
    return free_port()


@pytest.fixture
def lead(tmp_path):
    """A review on the worker site, with 30 papers to screen."""
    lead = Lead(tmp_path)
    lead.set(
        strategy={"name": "adaptive", "loss_ratio": 10},
        marketplace={"kind": "site", "port": free_port()},
    )
    return lead.prepare(papers=30)
