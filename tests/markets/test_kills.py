"""A real daemon process is killed, again and again, and the books still agree."""

import random
import signal
import time

import pytest
from markets.doomed import STEPS, launched
from markets.rig import DAY, assert_books_agree, write_toml

from turkscreen.api import Review
from turkscreen.api.folder import open_store
from turkscreen.rehearsal.crowd import SimulatedCrowd
from turkscreen.rehearsal.made_up import write_made_up_review
from turkscreen.rehearsal.recording import read_recording
from turkscreen.rehearsal.sandbox import Faults, Sandbox
from turkscreen.rehearsal.world import World
from turkscreen.store import money

KILLED, NEEDS_LEAD = -signal.SIGKILL, 3
SECONDS_BEFORE_GIVING_UP = 120
WRITES = [
    "CreateQualificationType",
    "CreateHIT",
    "AssociateQualificationWithWorker",
    "ApproveAssignment",
    "RejectAssignment",
    "SendBonus",
    "UpdateExpirationForHIT",
]


def wait(process, folder, meanwhile=lambda: None):
    """The daemon's exit code. The budget is watched for as long as it lives."""
    budget = Review(folder).settings.budget_cents
    deadline = time.monotonic() + SECONDS_BEFORE_GIVING_UP
    with open_store(folder) as store:
        while process.exitcode is None:
            assert time.monotonic() < deadline, (folder / "daemon.log").read_text()
            meanwhile()
            process.join(0.02)
            assert money.committed(store) <= budget
    assert "Traceback" not in (folder / "daemon.log").read_text()
    return process.exitcode


def live(folder, *doom, **options):
    with launched(folder, *doom, **options) as process:
        return wait(process, folder)


@pytest.fixture
def recording(tmp_path):
    write_made_up_review(tmp_path / "made-up", papers=120)
    return read_recording(tmp_path / "made-up")


def configure(folder, recording, budget, **marketplace):
    marketplace |= {"bonus": 0.13, "reject_failed": True, "idle_hours": 1e6}
    tables = {"marketplace": marketplace, "tasks": {"size": 10}}
    write_toml(folder, budget, {c.id: c.question for c in recording.criteria}, tables)


def make_review(folder, recording, budget=2000, **marketplace):
    configure(folder, recording, budget, **marketplace)
    review = Review(folder)
    review.import_papers(folder / "made-up" / "papers.csv")
    review.add_gold(folder / "made-up" / "gold.csv")
    return review


def crowd_for(recording, seed):
    papers = {paper.id: paper for paper in recording.papers}
    truth = [(papers[p], criterion, answer) for (p, criterion), answer in recording.truth.items()]
    return SimulatedCrowd(World(), recording.criteria, truth, seed)


def live_until_struck(folder, sandbox, rng):
    """Kill the daemon from outside, some moment after a random number of its calls."""
    calls = sandbox.books().calls.total() + rng.randrange(3, 30)
    with launched(folder) as process:

        def strike_when_due():
            if sandbox.books().calls.total() >= calls:
                time.sleep(rng.random() / 50)
                process.kill()

        return wait(process, folder, strike_when_due)


def assert_finished(review, books):
    assert review.status().finished
    assert books.bonuses
    assert_books_agree(review.folder, books)


@pytest.mark.parametrize("step", STEPS)
def test_a_kill_after_each_step_of_the_tick(make_rig, step):
    rig = make_rig(bonus=0.13)
    rig.admit("AANN")
    rig.everyone_works(["AANN", "ABOB"])
    rig.close()
    assert live(rig.folder, step, "after") == KILLED
    rig.restart()
    rig.finish()


@pytest.mark.parametrize("operation", WRITES)
def test_a_kill_just_before_and_after_each_write_and_a_day_away(make_rig, operation):
    under_way = operation not in ("CreateQualificationType", "CreateHIT")
    rig = make_rig(start=under_way, papers=5, bonus=0.13, reject_failed=True, lifetime_hours=100)
    if under_way:
        rig.admit("AANN")
        rig.work(rig.wait_for_offer(), "AANN")
        rig.work(rig.wait_for_offer(entry=True), "AFAIL", wrong=True)
    if operation == "UpdateExpirationForHIT":
        rig.review.stop()
    rig.close()
    calls = rig.sandbox.books().calls[operation]
    assert live(rig.folder, operation, "before") == KILLED
    assert live(rig.folder, operation, "after") == KILLED
    assert rig.sandbox.books().calls[operation] == calls + 1
    rig.sandbox.advance(DAY + 1)  # request tokens are forgotten
    rig.restart()
    if operation == "UpdateExpirationForHIT":
        assert "withdrawn" in rig.play(workers=()).needs
    rig.finish()


@pytest.mark.parametrize("seed", range(2))
def test_kills_at_random_with_faults_and_a_budget_that_runs_out(tmp_path, recording, seed):
    rng, crowd, faults = random.Random(seed), crowd_for(recording, seed), Faults(*[0.04] * 4)
    with Sandbox(tmp_path / "market.db", crowd, speed=50_000, faults=faults, seed=seed) as sandbox:
        review = make_review(tmp_path, recording, budget=40, endpoint=sandbox.url)
        ends = [live_until_struck(tmp_path, sandbox, rng) for _ in range(5)]
        assert KILLED in ends and set(ends) <= {KILLED, NEEDS_LEAD}
        assert live(tmp_path) == NEEDS_LEAD
        assert_books_agree(tmp_path, sandbox.books())
        assert sandbox.books().spent <= 40_00
        configure(tmp_path, recording, 2000, endpoint=sandbox.url)
        for _ in range(5):
            assert live(tmp_path, "any", "after", rng.randrange(5, 40)) == KILLED
        assert live(tmp_path) == 0
        assert_finished(review, sandbox.books())


def test_kills_that_take_the_built_in_sandbox_along(tmp_path, recording):
    terms = {"kind": "sandbox", "crowd": "made-up", "speed": 50_000, "faults": 0.1}
    review = make_review(tmp_path, recording, **terms)
    for operation in ("CreateHIT", "ApproveAssignment", "SendBonus"):
        assert live(tmp_path, operation, "after") == KILLED, operation
    assert live(tmp_path) == 0
    with Sandbox(tmp_path / "sandbox.db") as sandbox:
        assert_finished(review, sandbox.books())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_polite_signal_lets_the_call_in_hand_be_recorded(rig, number):
    assignment = rig.work(rig.wait_for_offer(entry=True), "AANN")
    rig.close()
    assert live(rig.folder, "ApproveAssignment", "before", number=number) == 0
    assert rig.status_of(assignment) == "Approved"
    assert rig.review.status().money.spent == rig.sandbox.books().spent
    rig.restart()
    rig.finish()
