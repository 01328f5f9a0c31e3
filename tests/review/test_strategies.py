"""What every strategy promises, in memory and in the daemon."""

import numpy as np
import pytest
from core.voting import admitted, cast
from hypothesis import given, settings
from hypothesis import strategies as st
from review.by_hand import play
from review.lead import truth

from turkscreen.domain import Decision, Vote
from turkscreen.engine.screening import Screening
from turkscreen.settings import StrategySettings

FIXED = ["single-run", "m-runs"]
STRATEGIES = [*FIXED, "sm"]


def after_a_faultless_baseline(name, **changes):
    """One criterion, which applies to nine papers in ten. Papers 50 and up have no votes."""
    strategy = StrategySettings(name=name, **changes)
    screening = admitted(Screening(strategy, 1, {}, np.arange(60)), workers=30)
    for paper in range(50):
        cast(screening, paper, 0, **{"outs" if paper % 10 else "ins": 3})
    return screening


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize(("people", "expected"), [(1, Decision.EXCLUDE), (2, Decision.EXPERT)])
def test_one_person_cannot_exclude_however_often_they_vote(name, people, expected):
    screening = after_a_faultless_baseline(
        name, min_votes_to_exclude=people, aggregation="dawid-skene"
    )
    for _ in range(3):
        cast(screening, 55, 0, outs=1)
    screening.close([55])
    screening.replan([])
    assert screening.verdicts.p_exclude[55] > 0.99
    assert screening.verdicts.decision[55] == expected


@pytest.mark.parametrize("name", STRATEGIES)
def test_unclear_is_no_second_vote_and_no_first(name):
    screening = after_a_faultless_baseline(name)
    cast(screening, 55, 0, unclear=3)
    cast(screening, 56, 0, outs=1, unclear=3)
    cast(screening, 57, 0, outs=2, unclear=3)
    screening.replan([])
    expected = [Decision.EXPERT, Decision.EXPERT, Decision.EXCLUDE]
    assert screening.verdicts.decision[55:58].tolist() == expected
    assert screening.verdicts.p_exclude[55] == pytest.approx(screening.verdicts.p_exclude[59])


@pytest.mark.parametrize("name", FIXED)
@settings(max_examples=12)
@given(seed=st.integers(0, 10_000), criteria=st.integers(1, 3))
def test_any_answers_end_the_review_and_two_people_back_each_exclusion(name, seed, criteria):
    rng = np.random.default_rng(seed)
    strategy = StrategySettings(name=name, baseline_papers=5, max_attempts=6)
    screening = admitted(Screening(strategy, criteria, {}, np.arange(20)), workers=8)
    habits = rng.dirichlet(np.ones(4) / 2, 20 * criteria)
    screening.replan([])
    while questions := list(screening.queue):
        for question in questions:
            vote = int(rng.choice([-1, 0, 1, 2], p=habits[question]))
            screening.receive(int(rng.integers(8)), [question], [vote])
        screening.replan([])
    verdicts, votes = screening.verdicts, screening.accepted_votes()
    assert (verdicts.decision != Decision.OPEN).all()
    for paper in np.flatnonzero(verdicts.decision == Decision.EXCLUDE):
        on_ground = votes.question == paper * criteria + verdicts.reason[paper]
        assert len(set(votes.worker[on_ground & (votes.vote == Vote.OUT)])) >= 2


def test_sm_takes_papers_back_from_the_experts_when_the_crowd_proves_better():
    screening = admitted(Screening(StrategySettings(name="sm"), 1, {}, np.arange(200)), workers=30)
    for paper in range(50):
        cast(screening, paper, 0, outs=1 + paper % 2, ins=2 - paper % 2)
    screening.replan([])
    assert screening.verdicts.decision[199] == Decision.EXPERT
    for paper in range(50, 150):
        cast(screening, paper, 0, **{"outs" if paper % 2 else "ins": 3})
    screening.replan([])
    assert screening.verdicts.decision[199] == Decision.OPEN
    assert 199 in screening.queue


@pytest.mark.parametrize(("name", "spared"), [("single-run", False), ("m-runs", True)])
def test_the_daemon_screens_to_the_end_and_stays_there(newcomer, sandbox, name, spared):
    newcomer.set(strategy={"name": name})
    lead = newcomer.prepare(papers=12)
    play(lead, sandbox)
    decisions = lead.decisions()
    crowd = [decisions[f"p{n}"] for n in range(12)]
    assert [row["decision"] for row in crowd] == ["include", "exclude"] * 6
    assert {row["reason"] for row in crowd[1::2]} == {"adults"}
    assert {row["votes"] for row in crowd} == ({"3", "6"} if spared else {"6"})

    money = lead.status()["money"]
    lead("run", "--yes")
    assert (lead.decisions(), lead.status()["money"]) == (decisions, money)


@pytest.mark.parametrize("name", FIXED)
def test_the_daemon_hands_a_paper_that_nobody_can_judge_to_the_experts(newcomer, sandbox, name):
    def stumped(paper, criterion):
        return "unclear" if paper == "p1" else truth(paper, criterion)

    newcomer.set(strategy={"name": name})
    lead = newcomer.prepare()
    play(lead, sandbox, {f"ASTUMPED{n}": stumped for n in range(6)})
    decisions = lead.decisions()
    assert lead.status()["finished"]
    assert (decisions["p1"]["decision"], decisions["p3"]["decision"]) == ("expert", "exclude")
