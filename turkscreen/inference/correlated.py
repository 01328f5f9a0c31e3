"""The correlated worker model, fitted by variational EM.

Nguyen, Wallace and Lease (2016), "A correlated worker model for grouped, imbalanced and multitask
data". For worker j of group k, and item i of task t:

    (U_j1 .. U_jT, V_j1 .. V_jT) ~ Normal(mean_k, covariance_k)
    Z_i ~ Bernoulli(prevalence_t)
    P(positive vote | Z_i = 1) = logistic(U_jt)
    P(negative vote | Z_i = 0) = logistic(V_jt)

Their V is the logit of the false-positive rate, the negative of ours. They give each rate its own
variational factor; here a worker's rates share one, which keeps their correlation in the intervals.
With a rare class, plain mean field is biased and too sure, so both updates carry a second-order
correction: see `Evidence.posterior`, and `doubt` in `update_skills`.
"""

from enum import StrEnum

import numpy as np

from turkscreen.errors import InputError
from turkscreen.inference.em import Chances, Evidence, run_em
from turkscreen.inference.skills import (
    Skills,
    prior_populations,
    update_populations,
    update_skills,
    widen_skills,
)
from turkscreen.inference.votes import Aggregate, Floats, VoteTable

MAX_CRITERIA = 100
# Each worker has a matrix of (2 x criteria) squared.
MAX_WORKERS_TIMES_CRITERIA_SQUARED = 2_000_000
MAX_WORKERS_TIMES_GROUPS = 1_000_000


class Form(StrEnum):
    FULL_COV = "Full-Cov"
    """Every rate is correlated with every other. With several tasks, the authors call it Multi."""
    DIAG_COV = "Diag-Cov"
    """Groups, but no correlation."""
    SINGLE = "Single"
    """Each task on its own."""
    ACCUM = "Accum"
    """One sensitivity and one specificity for all tasks."""


def past_limits(table: VoteTable) -> str | None:
    """In words, the first limit of size that `table` breaks."""
    workers, groups = len(table.group), int(table.group.max(initial=0)) + 1
    for name, size, limit in (
        ("criteria", table.tasks, MAX_CRITERIA),
        ("workers x criteria^2", workers * table.tasks**2, MAX_WORKERS_TIMES_CRITERIA_SQUARED),
        ("workers x groups", workers * groups, MAX_WORKERS_TIMES_GROUPS),
    ):
        if size > limit:
            return f"{name} is {size:,}, and the limit is {limit:,}"
    return None


def correlated(table: VoteTable, form: Form = Form.FULL_COV) -> Aggregate:
    if excess := past_limits(table):
        raise InputError(
            f"The votes are too many for the correlated model: {excess}. Use the two-coin model: "
            "in `strategy.aggregation`, or in `aggregate` on the file from `export --what votes`."
        )
    evidence, group = Evidence(table), table.group
    tasks = 1 if form == Form.ACCUM else table.tasks
    merged = table.tasks // tasks
    links = _links(form, tasks)
    populations = prior_populations(int(group.max(initial=0)) + 1, tasks, links)
    skills: Skills | None = None

    def merge(counts: Floats) -> Floats:
        return np.asarray(counts.reshape(len(group), 2 * tasks, merged).sum(axis=2))

    def spread(values: Floats) -> Floats:
        return np.repeat(values, merged, axis=-1)

    def update(p: Floats) -> Skills:
        right, trials = map(merge, evidence.counts(p))
        doubt_right, doubt_wrong = map(merge, evidence.doubt(p))
        return update_skills(right, trials, group, populations, skills, (doubt_right, doubt_wrong))

    def learn(p: Floats) -> Chances:
        nonlocal skills, populations
        skills = update(p)
        populations = update_populations(skills, group, populations, links)
        return Chances(*map(spread, (*skills.log_chances(), skills.variance)))

    p = run_em(evidence, learn, imagined_items=0.5)  # Jeffreys's prior
    skills = widen_skills(update(p), group, populations, links)
    return evidence.result(p, spread(skills.rates()), spread(skills.interval()))


def _links(form: Form, tasks: int) -> Floats:
    """1 for each pair of rates that may be correlated."""
    if form == Form.DIAG_COV:
        return np.eye(2 * tasks)
    if form == Form.SINGLE:
        return np.tile(np.eye(tasks), (2, 2))
    return np.ones((2 * tasks, 2 * tasks))
