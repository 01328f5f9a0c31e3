"""Rehearsal never mixes with the real thing, and nothing remote is reached unless it is named."""

import os
import subprocess
import sys

import pytest
from review.by_hand import HONEST, on_offer, passing_for_real, play, work

from turkscreen.api import InputError, Review

# Ends the process before a forbidden call is made, where no library can catch it.
WATCHED_DEMO = """
import os, sys

connections = []

def watch(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        allowed = arguments[1][0] in ("127.0.0.1", "::1")
        connections.append(event)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        # Neither is a name to look up. Waitress parses the second, its default, and never binds it.
        allowed = arguments[0] in ("127.0.0.1", "0.0.0.0")
    elif event == "open":
        allowed = ".aws" not in str(arguments[0])
    else:
        allowed = event not in ("subprocess.Popen", "os.system")
    if not allowed:
        print("forbidden:", event, arguments, file=sys.stderr, flush=True)
        os._exit(9)

sys.addaudithook(watch)

import botocore.credentials
botocore.credentials.CredentialResolver.load_credentials = lambda _: os._exit(8)

from turkscreen.cli import main
main(sys.argv[1:], standalone_mode=False)
print(connections.count("socket.connect"))
"""


@pytest.fixture
def real(sandbox):
    with passing_for_real(sandbox) as address:
        yield {"kind": "mturk", "endpoint": address}


def test_a_paid_market_states_the_most_it_can_spend_and_asks(lead, sandbox, real):
    lead.set(marketplace=real)
    for typing in ("n\n", "\n", ""):
        said = lead("run", typing=typing, exits=2).stderr
        assert f"up to $500.00 on {real['endpoint']}" in said
    with pytest.raises(InputError, match="Not confirmed"):
        Review(lead.folder).run()
    with pytest.raises(InputError, match="changed while you were being asked"):
        Review(lead.folder).run(confirm=lambda _: lead.set(budget=600) or True)
    assert set(sandbox.books().calls) == {"ListHITs"}

    lead("run", "--once", typing="y\n")
    work(sandbox, HONEST)
    assert "Go on?" not in lead("run", "--once", "--yes").stderr
    left = 600 - lead.status()["money"]["spent"]
    assert left < 600
    assert f"up to ${left:.2f}" in lead("run", exits=2).stderr


def test_going_live_archives_the_rehearsal_and_there_is_no_way_back(lead, sandbox, real):
    play(lead, sandbox)
    rehearsed, gold = lead.status(), lead.query("SELECT paper, criterion, answer FROM gold")
    assert rehearsed["rehearsal"]
    assert "rehearsal" in lead("status").stdout
    assert "must not be reported" in lead("export").stderr
    assert all("not real votes" in row["origin"] for row in lead.table("decisions"))
    for what in ("votes", "workers", "ledger"):
        assert {row["origin"] for row in lead.table(what)} == {"sandbox"}
    submissions = lead.query("SELECT * FROM submissions")

    lead.set(marketplace=real)
    assert "will be archived" in lead("run", typing="n\n", exits=2).stderr
    assert lead.status() == rehearsed

    lead("run", "--once", "--yes")
    [archive] = lead.folder.glob("rehearsal-*.db")
    assert lead.query("SELECT * FROM submissions", file=archive) == submissions
    assert lead.query("SELECT paper, criterion, answer FROM gold") == gold
    status = lead.status()
    assert (status["rehearsal"], status["votes"], status["money"]["spent"]) == (False, 0, 0)
    assert (status["papers"]["total"], status["papers"]["open"]) == (18, 6)

    play(lead, sandbox)
    assert "rehearsal" not in lead("export").output
    for what in ("decisions", "votes", "workers", "ledger"):
        assert {row["origin"] for row in lead.table(what)} == {"mturk"}

    live = lead.status()
    for stand_in in ({"endpoint": sandbox.url}, {"kind": "sandbox"}):
        lead.set(marketplace=stand_in)
        assert "holds real work" in lead("run", exits=2).stderr
    assert lead.status() == live


def test_the_market_cannot_change_while_tasks_are_open(lead, sandbox, real):
    lead("run", "--once")
    calls = sandbox.books().calls
    lead.set(marketplace=real)
    for command in (["run", "--yes"], ["stop"], ["finish"]):
        assert "cannot change while tasks are open" in lead(*command, exits=2).stderr
    assert sandbox.books().calls == calls
    assert lead.status()["papers"]["open"] == 6

    lead.set(marketplace={"endpoint": sandbox.url})
    lead("run", "--once")
    assert on_offer(sandbox)
    lead("stop")
    lead.set(marketplace=real)
    lead("run", "--once", "--yes")
    assert not lead.status()["rehearsal"]


def test_the_demo_stays_on_loopback_and_looks_for_no_credentials(tmp_path):
    (tmp_path / ".aws").mkdir()
    for name in ("config", "credentials"):
        (tmp_path / ".aws" / name).write_text("[default]\naws_access_key_id = decoy\n")
    demo = subprocess.run(
        [sys.executable, "-c", WATCHED_DEMO, "-C", tmp_path, "demo"],
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert demo.returncode == 0, demo.stderr
    assert int(demo.stdout) > 0
    assert (tmp_path / "turkscreen-demo" / "decisions.csv").exists()
