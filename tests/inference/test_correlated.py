from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inference.crowds import draw_skills, intervals_of, rates_of, rmse, simulate
from scipy.special import expit, log_expit, logit, softmax
from scipy.stats import multivariate_normal, wishart

from turkscreen.inference import skills as model
from turkscreen.inference.aggregate import aggregate
from turkscreen.inference.correlated import Form, correlated
from turkscreen.inference.skills import prior_populations, update_populations, update_skills

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def sample_posterior(table, rng, sweeps):
    """Gibbs and Metropolis draws of every unknown, for one group. Yields (p, rates)."""
    workers, tasks = len(table.group), table.tasks
    rates, vote_task = 2 * tasks, table.task[table.item]
    prior, imagined = prior_populations(1, tasks), model._IMAGINED_WORKERS + rates
    hyper = model._hyper_precision(prior, 1.0)
    mean, precision, prevalence = prior.mean[0], prior.precision[0], np.full(tasks, 0.5)
    skill, sign = np.tile(mean, (workers, 1)), np.where(table.positive, 1, -1)
    for _ in range(sweeps):
        ratio = log_expit(sign * skill[table.worker, vote_task])
        ratio -= log_expit(-sign * skill[table.worker, vote_task + tasks])
        p = expit(logit(prevalence)[table.task] + np.bincount(table.item, ratio))
        z = rng.random(len(p)) < p
        prevalence = rng.beta(1 + np.bincount(table.task, z), 1 + np.bincount(table.task, ~z))
        cell = table.worker * rates + vote_task + tasks * ~z[table.item]
        right, wrong = (
            np.bincount(cell, counted, skill.size).reshape(skill.shape)
            for counted in (z[table.item] == table.positive, z[table.item] != table.positive)
        )
        for _ in range(4):
            both = np.array([skill, skill + 0.4 * rng.normal(size=skill.shape)])
            log_density = right * log_expit(both) + wrong * log_expit(-both)
            log_density -= (both - mean) @ precision * (both - mean) / 2
            old, new = log_density.sum(axis=2)
            skill = np.where((np.log(rng.random(workers)) < new - old)[:, None], both[1], skill)
        spread = np.linalg.inv(hyper + workers * precision)
        centre = spread @ (hyper @ prior.mean[0] + precision @ skill.sum(axis=0))
        mean = centre + np.linalg.cholesky(spread) @ rng.normal(size=rates)
        scatter = (skill - mean).T @ (skill - mean) + imagined * prior.covariance[0]
        precision = wishart.rvs(workers + imagined, np.linalg.inv(scatter), random_state=rng)
        yield p, expit(skill)


def test_it_agrees_with_mcmc():
    rng = np.random.default_rng(0)
    table, _ = simulate(rng, draw_skills(rng, 20, 2), 200, 5)
    p, rates = (np.array(x[300:]) for x in zip(*sample_posterior(table, rng, 3000), strict=True))
    fit = correlated(table)
    errors = (
        rmse(fit.p, p.mean(axis=0)),
        rmse(rates_of(fit), rates.mean(axis=0)),
        rmse(intervals_of(fit), np.quantile(rates, [0.05, 0.95], axis=0)),
    )
    assert max(errors) < 0.03, errors
    low, high = intervals_of(fit)
    assert np.mean((low < rates) & (rates < high)) == pytest.approx(0.875, abs=0.05)


@pytest.mark.parametrize(
    ("right", "trials"),
    [([0, 0], [0, 0]), ([1, 38], [2, 40]), ([10, 30], [10, 30]), ([0, 3], [9, 9])],
)
def test_the_laplace_update_agrees_with_exact_integration(right, trials):
    right, trials, population = np.array([right]), np.array([trials]), prior_populations(1, 1)
    grid = np.mgrid[-6:8:0.05, -6:8:0.05].reshape(2, -1).T
    prior = multivariate_normal(population.mean[0], population.covariance[0]).logpdf(grid)
    weight = softmax(prior + (right * log_expit(grid) + (trials - right) * log_expit(-grid)).sum(1))
    skills = update_skills(right, trials, np.zeros(1, int), population)
    assert skills.mean[0] == pytest.approx(weight @ grid, abs=0.01)
    assert skills.covariance[0] == pytest.approx(np.cov(grid.T, aweights=weight), abs=0.02)
    assert skills.rates()[0] == pytest.approx(weight @ expit(grid), abs=0.003)


@given(st.integers(0, 99), st.sampled_from([1, 100, 100_000]))
def test_a_warm_start_changes_nothing_even_from_the_far_side(seed, most):
    rng = np.random.default_rng(seed)
    trials, group = rng.random((5, 4)) * most, np.zeros(5, int)
    right, population = trials * rng.choice([0, 0.6, 1], (5, 4)), prior_populations(1, 2)
    opposite = update_skills((trials - right)[:3], trials[:3], group[:3], population)
    cold = update_skills(right, trials, group, population)
    warm = update_skills(right, trials, group, population, opposite)
    assert warm.mean == pytest.approx(cold.mean, abs=0.03)


@pytest.mark.parametrize("correlation", [0, 0.8])
def test_the_two_halves_recover_each_groups_population(correlation):
    rng = np.random.default_rng(1)
    group, trials = np.arange(2000) % 2, np.full((2000, 4), 40.0)
    truth = draw_skills(rng, 2000, 2, 0.5, correlation) + 1.5 * group[:, None]
    right, populations, skills = rng.binomial(40, expit(truth)), prior_populations(2, 2), None
    for _ in range(20):
        skills = update_skills(right, trials, group, populations, skills)
        populations = update_populations(skills, group, populations)
    covariance = 0.49 * (correlation + (1 - correlation) * np.eye(4))
    assert populations.mean == pytest.approx(np.repeat([[0.5], [2.0]], 4, axis=1), abs=0.08)
    assert populations.covariance == pytest.approx(np.array([covariance] * 2), abs=0.1)


@pytest.mark.parametrize(("workers", "tasks"), [(2, 1), (3, 4), (4, 4), (20, 12)])
def test_few_workers_or_many_criteria_still_give_sound_estimates(workers, tasks):
    errors, baseline, covered = [], [], []
    for rng in map(np.random.default_rng, range(10)):
        truth = expit(skills := draw_skills(rng, workers, tasks))
        table, _ = simulate(rng, skills, 100 * tasks, min(workers, 3))
        fit = correlated(table)
        low, high = intervals_of(fit)
        errors.append(rmse(rates_of(fit), truth))
        baseline.append(rmse(rates_of(aggregate(table, "dawid-skene")), truth))
        covered.append(np.mean((low < truth) & (truth < high)))
    assert np.mean(errors) < np.mean(baseline)
    assert np.mean(covered) > (0.85 if workers > 4 else 0.75)


def test_a_worker_without_votes_is_judged_by_their_group():
    rng = np.random.default_rng(2)
    table, _ = simulate(rng, np.repeat([[3.0, 3.0], [0.5, 0.5]], 10, axis=0), 1000, 4)
    fit = correlated(replace(table, group=np.array([0] * 10 + [1] * 10 + [0, 1, 2])))
    expert, novice, stranger = fit.specificity[20:, 0]
    assert novice < 0.68 < stranger < 0.8 < 0.9 < expert


def test_only_the_full_model_carries_skill_from_one_task_to_another():
    rng = np.random.default_rng(3)
    skills = draw_skills(rng, 60, 2, correlation=0.9, sd=1)
    table, _ = simulate(rng, skills, 3000, 4)
    kept = (table.worker >= 15) | (table.task[table.item] == 0)
    item, worker, positive = table.item[kept], table.worker[kept], table.positive[kept]
    table = replace(table, item=item, worker=worker, positive=positive)
    fits = {form: correlated(table, form) for form in Form}
    error = {f: rmse(fit.specificity[:15, 1], expit(skills[:15, 3])) for f, fit in fits.items()}
    assert error[Form.FULL_COV] < 0.6 * error[Form.SINGLE]
    for form in (Form.SINGLE, Form.DIAG_COV):
        assert np.ptp(fits[form].specificity[:15, 1]) < 1e-9
    assert np.array_equal(*fits[Form.ACCUM].specificity.T)


def test_a_rare_class_is_neither_starved_nor_inflated():
    ratios = []
    for rng in map(np.random.default_rng, range(8)):
        table, truth = simulate(rng, draw_skills(rng, 300, 1, np.array([1, 2])), 3000, 3, 0.04)
        ratios.append(correlated(table).prevalence[0] / truth.mean())
    assert np.mean(ratios) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("workers", "tasks", "per_item", "mean"),
    [(3, 12, 3, 4.0), (200, 12, 3, 1.3), (200, 4, 30, 0.5)],
)
def test_a_class_that_never_occurs_is_not_invented(workers, tasks, per_item, mean):
    rng = np.random.default_rng(4)
    skills = draw_skills(rng, workers, tasks, mean, sd=0.3)
    table, _ = simulate(rng, skills, 600, per_item, prevalence=0)
    invented = [np.mean(aggregate(table, m).p > 0.5) for m in ("correlated", "majority")]
    assert invented[0] <= invented[1] + 0.01, invented


def test_a_class_that_never_occurs_does_not_teach_that_workers_are_below_chance():
    rng = np.random.default_rng(5)
    skills = draw_skills(rng, 200, 12, 0.5, sd=0.3)
    table, _ = simulate(rng, skills, 3000, 30, prevalence=0)
    assert np.mean(correlated(table).p > 0.5) < 0.25
