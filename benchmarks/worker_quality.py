"""How well the aggregation models estimate workers: two simulated settings and two recordings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.common import FIRST_SEED, RECORDINGS, table
from turkscreen.citations.votes import read_votes
from turkscreen.inference.aggregate import MODELS
from turkscreen.inference.correlated import Form, correlated
from turkscreen.inference.votes import Aggregate, Floats, Ints, VoteTable

SD, CORRELATION = 0.7, 0.6

Model = Callable[[VoteTable], Aggregate]
FORMS: dict[str, Model] = {form.value: partial(correlated, form=form) for form in Form}
BASELINES = {name: MODELS[name] for name in ("majority", "truthfinder", "dawid-skene", "two-coin")}


@dataclass(frozen=True)
class Crowd:
    table: VoteTable
    rates: Floats
    """(workers, 2, tasks) true sensitivity and specificity."""


def groups_crowd(rng: np.random.Generator, correlation: float) -> Crowd:
    group = np.repeat([0, 1], [20, 280])
    means = np.array([[2.5, 3.5], [1.0, 2.0]])[group]
    labels = np.ceil(rng.lognormal(np.log(20), 1, len(group)) - 0.5).astype(int)
    return _crowd(rng, group, means, correlation, [labels], per_item=3, prevalence=0.03)


def two_task_crowd(rng: np.random.Generator, correlation: float) -> Crowd:
    means = np.tile([1.5, 0.8, 2.0, 1.3], (300, 1))
    labels = [np.full(300, 100), np.full(300, 10)]
    return _crowd(rng, np.zeros(300, int), means, correlation, labels, per_item=5, prevalence=0.3)


def _crowd(
    rng: np.random.Generator,
    group: Ints,
    means: Floats,
    correlation: float,
    labels: Sequence[Ints],
    per_item: int,
    prevalence: float,
) -> Crowd:
    size, tasks = means.shape[1], len(labels)
    covariance = SD**2 * (correlation + (1 - correlation) * np.eye(size))
    noise = rng.multivariate_normal(np.zeros(size), covariance, len(group), method="cholesky")
    rates = expit(means + noise).reshape(len(group), 2, tasks)
    panels = [_panels(rng, counts, per_item) for counts in labels]
    task = np.repeat(np.arange(tasks), [len(panel) for panel in panels])
    worker, item = np.concatenate(panels).ravel(), np.repeat(np.arange(len(task)), per_item)
    truth = (rng.random(len(task)) < prevalence)[item]
    right = rng.random(len(item)) < rates[worker, np.where(truth, 0, 1), task[item]]
    gold = np.zeros(len(task), int)
    return Crowd(VoteTable(item, worker, truth == right, task, group, gold, tasks), rates)


def _panels(rng: np.random.Generator, labels: Ints, per_item: int) -> Ints:
    """(items, per_item) different workers for each item, each used as often as `labels` says."""
    slots = rng.permutation(np.repeat(np.arange(len(labels)), labels))
    panels = slots[: len(slots) // per_item * per_item].reshape(-1, per_item)
    while True:
        panels = np.sort(panels)
        repeats = np.flatnonzero(np.diff(panels, prepend=-1) == 0)
        if not len(repeats):
            return panels
        swapped = np.union1d(repeats, rng.integers(panels.size, size=len(repeats)))
        panels.flat[swapped] = rng.permutation(panels.flat[swapped])


def scores(crowds: Iterable[Crowd], model: Model) -> Floats:
    """Mean RMSE of sensitivity and specificity on the last task, then their intervals' coverage."""
    rows = []
    for crowd in crowds:
        fit, truth = model(crowd.table), crowd.rates[:, :, -1].T
        error = np.array([fit.sensitivity, fit.specificity])[..., -1] - truth
        low, high = np.stack([fit.sensitivity_interval, fit.specificity_interval], axis=1)[..., -1]
        rows.append(
            [*np.sqrt((error**2).mean(axis=1)), *((low <= truth) & (truth <= high)).mean(1)]
        )
    return np.asarray(np.mean(rows, axis=0))


def held_out_log_likelihood(votes: VoteTable, model: Model, rng: np.random.Generator) -> float:
    """Mean log-chance of a random fifth of the votes, under a fit to the rest."""
    held = rng.random(len(votes.item)) < 0.2
    item, worker, positive = votes.item, votes.worker, votes.positive
    fit = model(replace(votes, item=item[~held], worker=worker[~held], positive=positive[~held]))
    p, cell = fit.p[item[held]], (worker[held], votes.task[item[held]])
    yes = p * fit.sensitivity[cell] + (1 - p) * (1 - fit.specificity[cell])
    return float(np.log(np.where(positive[held], yes, 1 - yes)).mean())


def _generators(seeds: int) -> list[np.random.Generator]:
    return [np.random.default_rng(FIRST_SEED + seed) for seed in range(seeds)]


def _score_table(title: str, results: dict[str, Floats]) -> str:
    header = ["Sensitivity RMSE", "Specificity RMSE", "Sensitivity covered", "Specificity covered"]
    rows = (
        [name, *(f"{x:.4f}" for x in row[:2]), *(f"{x:.1%}" for x in row[2:])]
        for name, row in results.items()
    )
    return table([title, *header], rows)


def _simulated(seeds: int) -> list[str]:
    def compare(
        make: Callable[[np.random.Generator, float], Crowd],
        correlation: float,
        models: dict[str, Model],
    ) -> dict[str, Floats]:
        crowds = [make(rng, correlation) for rng in _generators(seeds)]
        return {name: scores(crowds, model) for name, model in models.items()}

    covariances = {name: FORMS[name] for name in ("Diag-Cov", "Full-Cov")}
    sharing = {"Single": FORMS["Single"], "Accum": FORMS["Accum"], "Multi": FORMS["Full-Cov"]}
    groups = compare(groups_crowd, CORRELATION, BASELINES | covariances)
    tasks = compare(two_task_crowd, CORRELATION, sharing)
    full, diag, multi = groups["Full-Cov"], groups["Diag-Cov"], tasks["Multi"]
    rival, covered = np.minimum(tasks["Single"], tasks["Accum"]), [*full[2:], *multi[2:]]
    excess = []
    for make in (groups_crowd, two_task_crowd):
        apart = compare(make, 0.0, covariances)
        excess += list(apart["Full-Cov"][:2] / apart["Diag-Cov"][:2] - 1)
    targets = [
        (
            "Groups: Full-Cov's sensitivity RMSE is below Diag-Cov's and at most 0.135",
            f"{full[0]:.4f} against {diag[0]:.4f}",
            full[0] < diag[0] and full[0] <= 0.135,
        ),
        (
            "Two tasks: Multi beats the better of Single and Accum (sensitivity, specificity)",
            f"{multi[0]:.4f} against {rival[0]:.4f}, {multi[1]:.4f} against {rival[1]:.4f}",
            all(multi[:2] < rival[:2]),
        ),
        (
            "90% intervals cover 85 to 95% (both rates, both settings)",
            f"{min(covered):.1%} to {max(covered):.1%}",
            all(0.85 <= share <= 0.95 for share in covered),
        ),
        (
            "No true correlation: RMSE within 5% of Diag-Cov's (both rates, both settings)",
            f"{min(excess):+.1%} to {max(excess):+.1%}",
            max(excess) <= 0.05,
        ),
    ]
    rows = ([target, result, "yes" if met else "**no**"] for target, result, met in targets)
    return [
        table(["Target", "Result", "Met"], rows),
        _score_table("Groups", groups),
        _score_table("Two tasks, scored on the second", tasks),
    ]


def _recorded(seeds: int) -> list[str]:
    names = ("loneliness-votes", "appendicitis")
    if not RECORDINGS.is_dir():
        return ["Held-out votes were skipped: the recordings in `../shared/data` are absent."]
    tables = [read_votes(RECORDINGS / name / "votes.csv").table for name in names]

    def mean(votes: VoteTable, model: Model) -> str:
        each = [held_out_log_likelihood(votes, model, rng) for rng in _generators(seeds)]
        return f"{np.mean(each):.4f}"

    rows = ([name, *(mean(t, m) for t in tables)] for name, m in (BASELINES | FORMS).items())
    return [
        "On the recordings, each seed holds out a random fifth of the definite votes and fits the "
        "rest, without gold. The figure is the mean log-likelihood of a held-out vote: higher is "
        "better, and a coin scores -0.6931.",
        table(["Model", *(f"`{name}`" for name in names)], rows),
    ]


def run(seeds: int) -> str:
    method = (
        f"Means over {seeds} seeds from {FIRST_SEED}, scored against the true rates, whose logits "
        f"are jointly normal with standard deviation {SD} and correlation {CORRELATION}. *Groups* "
        "has 20 experts, 280 novices, 3% positives and three labels an item; *Two tasks* has 300 "
        "workers who give 100 labels in one task and 10 in another, five to an item."
    )
    return "\n\n".join(["## Worker quality", method, *_simulated(seeds), *_recorded(seeds)]) + "\n"
