import numpy as np
import pytest
from core.voting import admitted, cast
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, logit

from turkscreen.domain import Decision
from turkscreen.engine.screening import Screening
from turkscreen.inference.criteria import estimate_criteria
from turkscreen.settings import StrategySettings
from turkscreen.strategies.sm import chance_of_run, votes_to_exclude


@given(
    arrays(float, (1, 3), elements=st.floats(-5, 2)),
    arrays(float, 3, elements=st.floats(0.6, 0.98)),
)
def test_closed_forms_match_the_papers_step_by_step_definition(log_odds, accuracy):
    lengths = votes_to_exclude(log_odds, accuracy, 0.99)
    chances = chance_of_run(log_odds, accuracy, lengths)
    for c, a in enumerate(accuracy):
        p_in, steps, chance = expit(-log_odds[0]), 0, 1.0
        while steps == 0 or 1 - p_in.prod() <= 0.99:
            out_vote = a * (1 - p_in[c]) + (1 - a) * p_in[c]
            chance *= out_vote
            p_in[c] *= (1 - a) / out_vote
            steps += 1
        assert lengths[0, c] == steps
        assert chances[0, c] == pytest.approx(chance)


def test_estimates_survive_asking_again_only_after_an_out_vote():
    rng = np.random.default_rng(1)
    power, accuracy = np.array([0.15, 0.45]), np.array([0.9, 0.75])
    applies = rng.random((6000, 2)) < power
    outs, ins = np.zeros((2, 6000, 2), np.int64)
    for _ in range(5):
        asked = outs >= ins
        says_out = applies == (rng.random(applies.shape) < accuracy)
        outs += asked & says_out
        ins += asked & ~says_out
    found_power, found_accuracy = estimate_criteria(outs, ins)
    assert found_power == pytest.approx(power, abs=0.025)
    assert found_accuracy == pytest.approx(accuracy, abs=0.025)


def test_a_long_run_of_votes_keeps_estimates_finite():
    power, accuracy = estimate_criteria(np.array([[30_000]]), np.array([[0]]))
    assert np.isfinite(logit([*power, *accuracy])).all()


def sm(papers=200, criteria=2, **settings):
    settings = StrategySettings(name="sm", **settings)
    return admitted(Screening(settings, criteria, {}, np.arange(papers)), workers=30)


def finish_baseline(screening):
    """Criterion 1 applies to every other paper and criterion 0 to none; votes are all right."""
    for paper in range(50):
        cast(screening, paper, 0, ins=3)
        cast(screening, paper, 1, outs=3 * (paper % 2), ins=3 * (1 - paper % 2))
    screening.replan([])


def queued(screening):
    questions = []
    while task := screening.queue.peek(20, set()):
        screening.queue.remove(task)
        questions += task
    return questions


def test_it_starts_with_the_baseline_and_counts_pending_votes():
    screening = sm()
    screening.replan([])
    assert sorted(queued(screening)) == sorted(list(range(100)) * 3)
    screening.replan([0, 0, 1])
    asked = queued(screening)
    assert (asked.count(0), asked.count(1), asked.count(2)) == (1, 2, 3)


def test_then_each_paper_gets_one_vote_on_the_strongest_criterion():
    screening = sm()
    finish_baseline(screening)
    assert sorted(queued(screening)) == [paper * 2 + 1 for paper in range(50, 200)]
    screening.replan([101])
    assert 101 not in queued(screening)


def test_papers_closest_to_exclusion_come_first():
    screening = sm()
    cast(screening, 150, 1, outs=1)
    finish_baseline(screening)
    assert screening.queue.peek(20, set())[0] == 150 * 2 + 1


def test_one_slow_baseline_task_holds_up_only_its_own_papers():
    screening = sm()
    for paper in range(45):
        cast(screening, paper, 0, ins=3)
        cast(screening, paper, 1, outs=3)
    screening.replan(list(range(90, 100)) * 3)
    assert (screening.verdicts.decision[:45] == Decision.EXCLUDE).all()
    assert len(queued(screening)) == 150


@pytest.mark.parametrize(("people", "expected"), [(1, Decision.EXCLUDE), (2, Decision.OPEN)])
def test_one_vote_excludes_only_if_the_settings_allow(people, expected):
    screening = sm(min_votes_to_exclude=people, exclude_threshold=0.9)
    cast(screening, 60, 1, outs=1)
    finish_baseline(screening)
    assert screening.verdicts.decision[60] == expected


def test_it_includes_the_sure_and_gives_up_on_the_hopeless():
    screening = sm(include_threshold=0.9999)
    cast(screening, 60, 0, ins=1)
    cast(screening, 60, 1, ins=1)
    finish_baseline(screening)
    assert screening.verdicts.decision[0] == Decision.INCLUDE
    assert screening.verdicts.decision[60] == Decision.EXPERT


def test_unclear_answers_close_a_question_and_never_exclude():
    screening = sm(criteria=2)
    cast(screening, 60, 0, unclear=3)
    cast(screening, 60, 1, unclear=3)
    finish_baseline(screening)
    assert screening.verdicts.decision[60] == Decision.EXPERT


@given(st.integers(0, 10_000), st.integers(1, 4), st.integers(1, 3))
def test_any_answers_at_all_end_the_review_with_backed_exclusions(seed, criteria, people):
    rng = np.random.default_rng(seed)
    screening = sm(20, criteria, baseline_papers=5, min_votes_to_exclude=people, max_attempts=6)
    habits = rng.dirichlet(np.ones(4) / 2, 20 * criteria)
    screening.replan([])
    while questions := queued(screening):
        for question in questions:
            vote = int(rng.choice([-1, 0, 1, 2], p=habits[question]))
            screening.receive(int(rng.integers(8)), [question], [vote])
        screening.replan([])
    verdicts, votes = screening.verdicts, screening.accepted_votes()
    assert (verdicts.decision != Decision.OPEN).all()
    assert screening.tally(screening.log.snapshot().question).max() <= 8
    for paper in np.flatnonzero(verdicts.decision == Decision.EXCLUDE):
        backing = (votes.question == paper * criteria + verdicts.reason[paper]) & (votes.vote == 1)
        assert len(set(votes.worker[backing])) >= people
