"""`plan`: its prices, its scaling, its assumptions and what it prints."""

import json
import tomllib
from collections import Counter
from typing import get_args

import numpy as np
import pytest
from click.testing import CliRunner
from defusedxml.ElementTree import parse
from hypothesis import given
from hypothesis import strategies as st
from review.lead import paper

from turkscreen import api
from turkscreen.api.premises import MARKETS, premises_without_review
from turkscreen.cli import main
from turkscreen.engine.screening import Screening
from turkscreen.rehearsal.calibration import with_accuracy
from turkscreen.rehearsal.forecast import Outcome, Trial, is_pareto_optimal, run_sample, scale
from turkscreen.rehearsal.simulation.run import run_scenario
from turkscreen.rehearsal.simulation.scenario import Scenario
from turkscreen.settings import MarketSettings

ONE_CHOICE = {"strategy.name": "m-runs", "strategy.tests": 4, "strategy.votes": 3}


def trial(papers, **tables):
    changes = {f"{name}.{k}": v for name, table in tables.items() for k, v in table.items()}
    premises = premises_without_review(papers, changes)
    return Trial(premises.setup, premises.fee)


def test_every_kind_of_market_has_its_terms():
    assert set(MARKETS) == set(get_args(MarketSettings.model_fields["kind"].annotation))


@pytest.mark.parametrize("market", ["push", "pull"])
def test_the_price_is_that_of_the_tasks_handed_in(market, monkeypatch):
    paying = trial(200, world={"market": market}, marketplace={"bonus": 0.5})
    tested = Counter()  # an entry test taken in parts is paid as one task
    terms, receive, owed = paying.setup.marketplace, Screening.receive, []

    def pay(screening, worker, questions, votes, *, entry, more_tests=False):
        checks = receive(screening, worker, questions, votes, entry=entry, more_tests=more_tests)
        if entry:
            tested[worker] += len(questions)
        else:
            flawless = all(truth == answer for truth, answer in checks)
            owed.append(terms.reward(len(questions)) + terms.bonus_cents * flawless)

    monkeypatch.setattr(Screening, "receive", pay)
    price = run_sample(paying, 0).of_sample[0]
    owed += map(terms.reward, tested.values())
    assert price == pytest.approx(1.2 * sum(owed), rel=0.03)


def test_the_least_fee_of_a_cent_is_in_the_price():
    cheap = trial(30, marketplace={"bonus": 0.01})
    no_bonus = trial(30)
    extra = run_sample(cheap, 0).of_sample[0] - run_sample(no_bonus, 0).of_sample[0]
    free = [Trial(t.setup, lambda _cents: 0) for t in (cheap, no_bonus)]
    bonuses = run_sample(free[0], 0).of_sample[0] - run_sample(free[1], 0).of_sample[0]
    assert extra == 2 * bonuses > 0


def test_a_price_that_never_varies_has_a_spread_of_plain_zero():
    _, spreads = scale(trial(30), [Outcome(np.array([2000.0, 0, 9]), np.zeros(3))] * 2)
    assert f"{spreads[0]:.0f}" == "0"


def test_fixed_costs_are_not_scaled_up():
    strategy = {"name": "sm", "baseline_papers": 200, "votes": 7}
    large = trial(3000, world={"power": [0.5, 0.5]}, strategy=strategy)
    outcomes = [run_sample(large, seed) for seed in range(3)]
    means, _ = scale(large, outcomes)
    full = run_sample(large, 9, 3000).of_sample
    assert means[[0, 2]] == pytest.approx(full[[0, 2]], rel=0.2)
    assert np.mean([o.of_sample[0] for o in outcomes]) * 3000 / large.sample > 1.4 * full[0]


def test_spread_grows_more_slowly_than_the_review_and_no_loss_is_never_promised():
    outcomes = [Outcome(np.array([550 * c, 0, 110]), np.array([c, 0, 0.2])) for c in (9, 10, 11)]
    small, large = (scale(trial(papers), outcomes) for papers in (550, 55_000))
    assert large[0][0] == pytest.approx(100 * small[0][0])
    assert 10 * small[1][0] < large[1][0] < 60 * small[1][0]
    assert large[1][1] > large[0][1] > 0


@given(st.lists(st.tuples(*[st.integers(0, 6)] * 3), min_size=1, max_size=10))
def test_the_front_is_never_empty_and_holds_no_beaten_choice(points):
    front = [
        p for p, kept in zip(points, is_pareto_optimal(np.array(points), 300), strict=True) if kept
    ]
    assert front
    for own in front:
        assert not any(rival != own and np.less_equal(rival, own).all() for rival in points)


@pytest.mark.parametrize("tests", [4, 10])
def test_a_fitted_crowd_measures_as_the_review_did(tests):
    setup = trial(
        500, world={"power": [0.4, 0.4], "market": "pull"}, strategy={"tests": tests}
    ).setup
    world = with_accuracy(setup.world, tests, {0: 0.8, 1: 0.95})
    scenario = Scenario(setup.model_copy(update={"world": world}))
    measured = np.mean([run_scenario(scenario, seed).screening.accuracy for seed in range(6)], 0)
    assert measured == pytest.approx([0.8, 0.95], abs=0.04)


def test_a_plan_outside_a_review(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "--papers N" in CliRunner().invoke(main, ["plan"]).stderr
    words = "plan --papers 40 --seeds 2 --set world.power=[0.6] --set budget=15 --json -o p.svg"
    words += " --set strategy.expert_cost=20"
    plan = json.loads(CliRunner().invoke(main, words, catch_exceptions=False).stdout)
    choices = plan["choices"]
    assert {c["settings"]["strategy"]["name"] for c in choices} == {
        "adaptive",
        "sm",
        "m-runs",
        "single-run",
    }
    assert (plan["papers"], plan["relevant"], plan["two_researchers"]) == (40, 16, 160)
    assert all(c["over_budget"] == (c["money"]["mean"] > 15) for c in choices)
    assert not any(c["current"] for c in choices)
    assert parse("p.svg").getroot().tag.endswith("svg")
    assert [file.name for file in tmp_path.iterdir()] == ["p.svg"]


def test_a_plan_takes_its_terms_from_the_review(lead):
    lead.add_papers(paper("p6") | {"abstract": ""})
    lead.set(budget=1, marketplace={"reward_per_answer": 0.25, "bonus": 0.3})
    lead.set(strategy={"expert_cost": 20})
    shown = lead("plan", "--seeds", 2, "--set", "strategy.name=sm").stdout
    text = " ".join(shown.split())
    for fact in (
        "screens 6 papers from the start; 13 more",
        "mice excludes 14% of papers (assumed)",
        "push market pays $0.25 an answer, a bonus of $0.30 and 20% in fees",
        "12 gold answers",
        "19 190 no crowd",
        "your settings now",
        "OVER BUDGET",
        "real losses are higher",
    ):
        assert fact in text
    assert max(map(len, shown.splitlines())) < 80


def test_every_choice_is_priced_at_the_reviews_own_expert_cost(lead):
    lead.set(strategy={"name": "adaptive", "expert_cost": 7})
    plan = api.Review(lead.folder).plan(30, changes={"marketplace.reward_per_answer": 1}, seeds=2)
    assert plan.two_researchers == 2 * 30 * 700
    for choice in plan.choices:
        assert choice.with_experts == pytest.approx(choice.money.mean + 1400 * choice.left.mean)


def test_an_entry_test_left_to_its_default_is_printed_as_its_length():
    plan = api.plan(30, changes={"strategy.name": "single-run"}, seeds=2)
    assert {tomllib.loads(choice.toml)["strategy"]["tests"] for choice in plan.choices} == {10}


def test_prolific_takes_three_sevenths_of_whole_places_and_the_site_nothing():
    # Four workers each take a test of 10 and a few tasks, which all fit in one place of 300.
    team = {"world.team": 4, "world.concurrent_workers": 4, "marketplace.answers_per_place": 300}
    terms = {"marketplace.reward_per_answer": 0.07} | team | ONE_CHOICE
    site, prolific = (
        api.plan(30, changes=terms | {"marketplace.kind": kind}, seeds=2)
        for kind in ("site", "prolific")
    )
    assert prolific.choices[0].money.mean == pytest.approx(4 * 300 * 7 * 10 / 7)
    assert site.choices[0].money.mean < 4 * 300 * 7 / 2
    assert "A pull market" in " ".join(site.assumptions)
    assert "the higher of Prolific's two rates" in " ".join(prolific.assumptions)


def test_volunteers_are_planned_in_answers(lead, tmp_path):
    lead.set(marketplace={"kind": "site", "reward_per_answer": 0}, strategy={"expert_cost": 20})
    words = ["plan", "--seeds", 2, *(f"--set={key}={value}" for key, value in ONE_CHOICE.items())]
    shown = lead(*words, "-o", tmp_path / "p.svg").stdout
    assert "Crowd's answers" in shown
    assert "$" not in shown + (tmp_path / "p.svg").read_text()
    plan = json.loads(lead(*words, "--json").stdout)
    assert (plan["in_answers"], plan["budget"], plan["two_researchers"]) == (True, None, 18 * 40)

    unpaid = trial(30, marketplace={"kind": "site"})
    answers = len(run_scenario(Scenario(unpaid.setup), 0).screening.log)
    assert run_sample(unpaid, 0).of_sample[0] == answers


def test_the_printed_settings_make_the_review_that_choice(lead):
    changes = ONE_CHOICE | {"marketplace.reward_per_answer": 0.2}
    plan = api.Review(lead.folder).plan(changes=changes, seeds=2)
    [other] = [choice for choice in plan.choices if not choice.current]
    assert other.left.mean >= 6  # the gold papers that pass
    lead.set(**tomllib.loads(other.toml))
    [now] = api.Review(lead.folder).plan(changes=ONE_CHOICE, seeds=2).choices
    assert now.current
    assert (now.money, now.lost, now.left) == (other.money, other.lost, other.left)


def test_votes_replace_assumptions_and_a_rehearsal_is_flagged(newcomer):
    lead = newcomer.prepare(papers=40)
    lead.set(strategy={"name": "single-run", "votes": 2}, tasks={"size": 30})
    lead("run")
    review = api.Review(lead.folder)
    plan = review.plan(changes=ONE_CHOICE, seeds=2)
    assert plan.rehearsal
    power = [criterion.power for criterion in review.status().criteria]
    assert plan.relevant == pytest.approx(40 * (1 - power[0]) * (1 - power[1]), abs=0.1)
    assert plan.assumptions[1].count("(from REHEARSAL votes)") == 2
    [current] = [choice for choice in plan.choices if choice.current]
    assert current.money.mean == pytest.approx(review.status().money.spent, rel=0.5)

    stated = review.plan(changes=ONE_CHOICE | {"world.power": [0.5, 0.5]}, seeds=2)
    assert stated.relevant == 10
    assert "50% of papers (assumed)" in stated.assumptions[1]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--papers 0", "--papers"),
        ("--papers 3000000", "2000000"),
        ("--seeds 1", "2 to 200 seeds"),
        ("--set world.power=[0.5]", "in the order adults, mice"),
        ("--set world.powr=[0.5]", "`world.power`"),
        ("--set tests=5", "strategy.tests=5"),
        ("--set budget=-1", "`budget`"),
        ("-o plan.pdf", ".svg or .png"),
        ("-o no/such/plan.svg", "does not exist"),
    ],
)
def test_bad_input_is_explained(lead, words, said):
    assert said in lead("plan", *words.split(), exits=2).stderr


def test_a_review_without_papers_needs_their_number(newcomer):
    newcomer.set()
    assert "--papers N" in newcomer("plan", exits=2).stderr
    assert api.Review(newcomer.folder).plan(30, changes=ONE_CHOICE, seeds=2).papers == 30
