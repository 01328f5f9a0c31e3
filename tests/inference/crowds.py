"""Vote tables for the tests."""

import numpy as np
from scipy.special import expit

from turkscreen.inference.votes import VoteTable


def table_of(votes, items=None, workers=None):
    """One task and one group, from (item, worker, positive) triples."""
    item, worker, positive = np.array(votes, int).reshape(-1, 3).T
    task = np.zeros(item.max() + 1 if items is None else items, int)
    group = np.zeros(worker.max() + 1 if workers is None else workers, int)
    return VoteTable(item, worker, positive == 1, task, group, 0 * task, 1)


def draw_skills(rng, workers, tasks, mean=1.3, correlation=0.6, sd=0.7):
    shared, own = rng.normal(size=(workers, 1)), rng.normal(size=(workers, 2 * tasks))
    return mean + sd * (np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own)


def simulate(rng, skills, items, per_item, prevalence=0.3):
    """A table and the truth about its items, from workers with these logit rates."""
    workers, tasks = len(skills), skills.shape[1] // 2
    task, truth = np.arange(items) % tasks, rng.random(items) < prevalence
    item = np.repeat(np.arange(items), per_item)
    worker = rng.random((items, workers)).argsort(axis=1)[:, :per_item].ravel()
    right = rng.random(len(item)) < expit(skills[worker, task[item] + tasks * ~truth[item]])
    group = np.zeros(workers, int)
    return VoteTable(item, worker, truth[item] == right, task, group, 0 * task, tasks), truth


def rates_of(fit):
    return np.hstack([fit.sensitivity, fit.specificity])


def intervals_of(fit):
    return np.dstack([fit.sensitivity_interval, fit.specificity_interval])


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))
