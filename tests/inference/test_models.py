from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inference.crowds import draw_skills, intervals_of, rates_of, simulate, table_of
from scipy.optimize import minimize
from scipy.special import expit, logit

from turkscreen.errors import InputError
from turkscreen.inference.aggregate import MODELS, aggregate
from turkscreen.inference.independent import dawid_skene
from turkscreen.inference.votes import VoteTable

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_model = pytest.mark.parametrize("model", MODELS)
learning_models = pytest.mark.parametrize("model", [m for m in MODELS if m != "majority"])


@st.composite
def tables(draw):
    tasks, items, workers = (draw(st.integers(low, 6)) for low in (1, 0, 0))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    item, worker = np.nonzero(rng.random((items, workers)) < draw(st.sampled_from([0.3, 1])))
    positive = rng.random(len(item)) < draw(st.sampled_from([0, 0.5, 1]))
    task, group = rng.integers(tasks, size=items), rng.integers(3, size=workers)
    return VoteTable(item, worker, positive, task, group, rng.choice([-1, 0, 0, 1], items), tasks)


@every_model
@given(tables())
def test_any_table_gives_probabilities_and_keeps_its_gold(model, table):
    fit = aggregate(table, model)
    low, high = intervals_of(fit)
    assert fit.sensitivity.shape == (len(table.group), table.tasks)
    assert np.all((fit.p >= 0) & (fit.p <= 1))
    assert np.all((fit.prevalence > 0) & (fit.prevalence < 1))
    assert np.all((low >= 0) & (low < rates_of(fit)) & (rates_of(fit) < high) & (high <= 1))
    assert np.array_equal(fit.p[table.gold != 0], table.gold[table.gold != 0] > 0)


@every_model
@given(st.integers(0, 99))
def test_swapping_the_classes_mirrors_the_result(model, seed):
    rng = np.random.default_rng(seed)
    table, _ = simulate(rng, draw_skills(rng, 6, 2), 40, 3)
    fit, mirror = (aggregate(t, model) for t in (table, replace(table, positive=~table.positive)))
    assert mirror.p == pytest.approx(1 - fit.p, abs=0.01)
    assert mirror.sensitivity == pytest.approx(fit.specificity, abs=0.01)


@every_model
def test_one_vote_is_believed_and_an_item_without_votes_gets_the_prevalence(model):
    fit = aggregate(table_of([(0, 0, 1)], items=2, workers=2), model)
    assert fit.p[0] > 0.7
    assert fit.p[1] == fit.prevalence[0]


@every_model
@pytest.mark.parametrize("answer", [0, 1])
@pytest.mark.parametrize("items", [1, 3000])
def test_unanimous_votes_of_one_class(model, answer, items):
    fit = aggregate(table_of([(i, w, answer) for i in range(items) for w in range(3)]), model)
    assert fit.p == pytest.approx(answer, abs=0.05)


@every_model
@pytest.mark.parametrize(("yes", "side"), [(18_000, 1), (15_000, 0), (12_000, -1)])
def test_thirty_thousand_votes_on_one_item(model, yes, side):
    fit = aggregate(table_of([(0, w, w < yes) for w in range(30_000)]), model)
    assert np.sign(fit.p[0].round(6) - 0.5) == side
    assert np.isfinite(intervals_of(fit)).all()


@every_model
def test_a_lone_workers_rare_answers_are_not_put_down_to_error(model):
    table = table_of([(i, 0, i % 20 == 0) for i in range(1000)])
    assert np.array_equal(aggregate(table, model).p > 0.5, table.positive)


@learning_models
def test_learning_who_is_good_beats_the_majority(model):
    rng = np.random.default_rng(0)
    table, truth = simulate(rng, np.repeat([[2.5, 2.5], [0.1, 0.1]], 6, axis=0), 1500, 5)
    wrong, majority = (np.mean((aggregate(table, m).p > 0.5) != truth) for m in (model, "majority"))
    assert wrong < majority / 2


@learning_models
def test_gold_shows_that_the_majority_is_wrong(model):
    rng = np.random.default_rng(1)
    table, truth = simulate(rng, np.repeat([[3.0, 3.0], [-1.5, -1.5]], [1, 2], axis=0), 300, 3)
    anchored = replace(table, gold=np.where(truth, 1, -1) * (np.arange(300) < 150))
    assert np.mean((aggregate(table, model).p > 0.5)[150:] == truth[150:]) < 0.5
    assert np.mean((aggregate(anchored, model).p > 0.5)[150:] == truth[150:]) > 0.9


@every_model
def test_balanced_gold_leaves_the_prevalence_alone(model):
    rng = np.random.default_rng(2)
    is_gold = np.arange(2000) < 1000
    table, truth = simulate(rng, np.full((8, 2), 4.0), 2000, 5, np.where(is_gold, 0.5, 0.1))
    fit = aggregate(replace(table, gold=np.where(truth, 1, -1) * is_gold), model)
    assert fit.prevalence[0] == pytest.approx(truth[~is_gold].mean(), abs=0.02)


def test_dawid_skene_reaches_the_maximum_of_the_likelihood():
    rng = np.random.default_rng(3)
    table, _ = simulate(rng, draw_skills(rng, 4, 1, sd=0.3), 1000, 4)
    votes = np.zeros((1000, 4), bool)
    votes[table.item, table.worker] = table.positive

    def cost(logits):
        prevalence, sensitivity, specificity = np.split(expit(logits), [1, 5])
        positive = np.where(votes, sensitivity, 1 - sensitivity).prod(axis=1)
        negative = np.where(votes, 1 - specificity, specificity).prod(axis=1)
        return -np.log(prevalence * positive + (1 - prevalence) * negative).sum()

    fit = dawid_skene(table, iterations=2000, tolerance=1e-7)
    ours = [*fit.prevalence, *fit.sensitivity[:, 0], *fit.specificity[:, 0]]
    assert ours == pytest.approx(expit(minimize(cost, np.ones(9)).x), abs=0.002)


def test_truthfinder_weighs_each_vote_by_the_log_odds_of_one_accuracy():
    rng = np.random.default_rng(4)
    table, _ = simulate(rng, draw_skills(rng, 5, 1), 300, 4, prevalence=0.1)
    fit = aggregate(table, "truthfinder")
    weights = logit(fit.sensitivity[table.worker, 0]) * np.where(table.positive, 1, -1)
    assert fit.sensitivity == pytest.approx(fit.specificity)
    assert fit.p == pytest.approx(expit(np.bincount(table.item, weights)), abs=0.005)


def test_two_coin_is_the_mode_of_the_beta_posterior_on_gold():
    table = table_of([(i, 0, i != 0) for i in range(6)])
    fit = aggregate(replace(table, gold=np.array([1, 1, 1, 1, 1, -1])), "two-coin")
    assert rates_of(fit)[0] == pytest.approx([(4 + 3) / (5 + 4), (0 + 3) / (1 + 4)])


def test_an_unknown_model_is_refused():
    with pytest.raises(InputError, match="Use one of: majority"):
        aggregate(table_of([(0, 0, 1)]), "best")


def test_the_correlated_model_refuses_too_many_workers_for_their_criteria():
    table = replace(table_of([(0, 0, 1)], workers=801), tasks=50)
    with pytest.raises(InputError, match="2,002,500, and the limit is 2,000,000"):
        aggregate(table, "correlated")
