import numpy as np
import pytest
from core.voting import admitted

from turkscreen.domain import Decision, Standing
from turkscreen.engine import gate
from turkscreen.engine.answers import MISSING
from turkscreen.engine.gate import Record
from turkscreen.engine.screening import DISAGREES, Screening
from turkscreen.settings import StrategySettings

ENTRY = [1, -1, 1, -1, 1, -1]


def judge(record, checks, **kind):
    gate.judge(record, checks, [given for _, given in checks], **kind)


def entered(given=ENTRY, rushed=False):
    record = Record()
    judge(record, list(zip(ENTRY, given, strict=True)), entry=True, rushed=rushed)
    return record


@pytest.mark.parametrize(
    ("given", "passes"),
    [
        (ENTRY, True),
        ([1, -1, 1, -1, 0, 0], True),
        ([1, -1, 1, -1, 1, 1], False),
        ([1] * 6, False),
        ([-1] * 6, False),
        ([0] * 6, False),
        ([1, 0, 1, 0, 1, 0], False),
    ],
)
def test_entry_needs_no_wrong_answer_and_mostly_right_ones(given, passes):
    assert entered(given).standing == (Standing.ADMITTED if passes else Standing.FAILED)


def test_a_perfect_but_impossibly_fast_entry_fails():
    assert entered(rushed=True).standing == Standing.FAILED


def test_a_failed_worker_gets_no_second_try():
    record = entered([1] * 6)
    judge(record, [(vote, vote) for vote in ENTRY], entry=True, rushed=False)
    assert record.standing == Standing.FAILED


@pytest.mark.parametrize("habit", [1, -1, 0])
def test_one_fixed_answer_is_caught_within_three_tasks_even_after_a_long_good_record(habit):
    record = entered()
    for _ in range(50):
        judge(record, [(1, 1), (-1, -1)], entry=False, rushed=False)
    assert record.standing == Standing.TRUSTED
    for _ in range(3):
        judge(record, [(1, habit), (-1, habit)], entry=False, rushed=False)
    assert record.standing == Standing.BARRED


def test_hidden_gold_bars_most_guessers_and_few_careful_workers():
    rng = np.random.default_rng(0)

    def barred_share(accuracy):
        records = [entered() for _ in range(400)]
        for record in records:
            for right in rng.random((10, 2)) < accuracy:
                checks = [(t, t if ok else -t) for t, ok in zip((1, -1), right, strict=True)]
                judge(record, checks, entry=False, rushed=False)
        return np.mean([record.standing == Standing.BARRED for record in records])

    assert barred_share(0.5) > 0.9
    assert barred_share(0.92) < 0.04


def screening_with_gold():
    gold = dict(zip(range(6), ENTRY, strict=True)) | {6: -1, 7: -1, 8: -1}
    screening = Screening(
        StrategySettings(name="sm", baseline_papers=1, votes=2), 1, gold, np.arange(40)
    )
    for worker in (1, 2, 3):
        screening.receive(worker, range(6), ENTRY, entry=True)
    return screening


def test_gold_seen_before_is_no_test():
    screening = screening_with_gold()
    assert screening.receive(1, [0, 6], [-1, -1]) == [(-1, -1)]
    assert screening.receive(1, [7], [MISSING]) == [(-1, 0)]
    assert screening.receive(1, [7], [-1]) == []


def test_only_a_persons_first_answer_counts_if_valid_and_unhurried():
    screening = screening_with_gold()
    screening.receive(1, [20, 21], [1, MISSING])
    screening.receive(1, [20, 21], [-1, -1])
    screening.receive(2, [20], [1], rushed=True)
    screening.receive(9, [20], [1])
    votes = screening.accepted_votes()
    assert list(zip(votes.worker, votes.question, votes.vote, strict=True)) == [(1, 20, 1)]


def test_unmasking_a_cheat_reopens_only_the_papers_that_rested_on_them():
    screening = screening_with_gold()
    screening.receive(1, range(9, 30), [1] * 21)
    screening.receive(3, [9], [1])
    screening.receive(2, range(9, 40), [1] * 31)
    screening.receive(3, range(20, 40), [1] * 20)
    screening.replan([])
    assert (screening.verdicts.decision[10:] == Decision.EXCLUDE).all()
    screening.receive(1, [6, 7, 8], [1, 1, 1])
    screening.replan([])
    assert (screening.verdicts.decision[10:20] == Decision.OPEN).all()
    assert (screening.verdicts.decision[20:] == Decision.EXCLUDE).all()


@pytest.mark.parametrize("habit", ["coin", "always out", "always in"])
def test_without_gold_a_careless_worker_is_found_by_disagreement(habit):
    rng = np.random.default_rng(3)
    screening = admitted(Screening(StrategySettings(name="sm"), 1, {}, np.arange(300)), 5)
    truth = rng.choice([1, -1], 300, p=[0.35, 0.65])
    for worker in range(5):
        screening.records[worker].pinned = False
    for worker in range(4):
        screening.receive(
            worker, range(300), np.where(rng.random(300) < 0.85, truth, -truth).tolist()
        )
    fixed = {"always out": 1, "always in": -1}
    screening.receive(4, range(300), [fixed.get(habit, rng.choice([1, -1])) for _ in truth])
    assert screening.replan([]) == [4]
    assert screening.records[4].reason == DISAGREES


def test_honest_workers_are_not_barred_when_only_their_out_votes_are_checked():
    rng = np.random.default_rng(4)
    screening = admitted(Screening(StrategySettings(name="sm"), 1, {}, np.arange(1000)), 3)
    truth = rng.choice([1, -1], 1000, p=[0.3, 0.7])
    asked = np.arange(1000)
    for worker in range(3):
        screening.records[worker].pinned = False
        votes = np.where(rng.random(len(asked)) < 0.92, truth[asked], -truth[asked])
        screening.receive(worker, asked.tolist(), votes.tolist())
        asked = asked[votes == 1] if worker == 0 else asked
    assert screening.replan([]) == []


@pytest.mark.parametrize(
    ("vote", "checks", "tasks"), [(1, [(-1, 1)], 1), (MISSING, [], 2), (0, [], 3)]
)
def test_plain_habits_are_caught_when_gold_is_scarce(vote, checks, tasks):
    record = entered()
    for _ in range(tasks):
        assert record.standing.counts
        gate.judge(record, checks, [vote] * 20, entry=False, rushed=False)
    assert record.standing == Standing.BARRED
