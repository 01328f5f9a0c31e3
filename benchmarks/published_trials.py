"""Runs in the screening paper's set-up, scored in its terms."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.common import over_seeds
from turkscreen.inference.criteria import estimate_criteria
from turkscreen.rehearsal.simulation.run import Run, run_scenario
from turkscreen.rehearsal.simulation.scenario import PAPER_OBJECTIVE, Scenario, load_scenario
from turkscreen.strategies import m_runs, sm
from turkscreen.strategies.protocol import Floats, Ints

VOTES_PER_WORKER = 40
"""The authors' N_l."""
AUTHORS_SETUP: dict[str, Any] = {
    **PAPER_OBJECTIVE,
    "tasks.gold": 0,
    "strategy.aggregation": "truthfinder",
    "strategy.votes": 3,
    "strategy.baseline_papers": 50,
    "strategy.exclude_threshold": 0.99,
    "strategy.include_threshold": 0.99,
    "strategy.stop_threshold": 100,
}


def price_per_label(tests: int, votes_per_worker: float = VOTES_PER_WORKER) -> float:
    """The paper's equation 1, in votes: each bears a share of the test that its worker passed."""
    return (votes_per_worker + tests) / votes_per_worker


@dataclass(frozen=True)
class Trial:
    """The figures of each seed. Indexing gives a mean."""

    scores: list[dict[str, float]]

    def __getitem__(self, name: str) -> float:
        return float(self.each(name).mean())

    def each(self, name: str) -> Floats:
        return np.array([score[name] for score in self.scores])


def trial(seeds: int, world: str, changes: dict[str, Any], accuracy_factor: float = 1) -> Trial:
    """`accuracy_factor` multiplies what SM believes the workers' accuracy to be."""
    work = partial(_score_seed, load_scenario(world, changes), accuracy_factor)
    return Trial(over_seeds(work, seeds))


def _score_seed(scenario: Scenario, accuracy_factor: float, seed: int) -> dict[str, float]:
    def misjudged(outs: Ints, ins: Ints) -> tuple[Floats, Floats]:
        power, accuracy = estimate_criteria(outs, ins)
        return power, (accuracy * accuracy_factor).clip(0.505, 0.985)

    with patch.object(sm, "estimate_criteria", misjudged):
        started = time.process_time()
        run = run_scenario(scenario, seed)
        cpu = time.process_time() - started
    return run.score() | _prices(run) | _exclusions(run) | _forecast(run) | {"cpu": cpu}


def _prices(run: Run) -> dict[str, float]:
    screening, papers = run.screening, len(run.relevant)
    settings, criteria = screening.settings, screening.shape[1]
    answers = screening.log.snapshot()
    voters = answers.worker[answers.question < papers * criteria]
    baseline = settings.baseline_papers * criteria * settings.votes
    charged = baseline if settings.name == "sm" else len(voters)
    tests = settings.entry_length(push=False)
    return {
        "votes": len(voters) / papers,
        "price": (len(voters) + charged * (price_per_label(tests) - 1)) / papers,
        "votes_per_worker": len(voters) / len(np.unique(voters)),
    }


def _exclusions(run: Run) -> dict[str, float]:
    excluded, relevant = run.excluded, run.relevant
    p = run.screening.verdicts.p_exclude[: len(relevant)]
    right = (excluded & ~relevant).sum()
    ordered_pairs = mannwhitneyu(p[~relevant], p[relevant]).statistic
    return {
        "precision": right / excluded.sum() if excluded.any() else 1.0,
        "true_positives": right / (~relevant).sum(),
        "false_positives": excluded[relevant].mean(),
        "lost": (excluded & relevant).mean(),
        "area": ordered_pairs / relevant.sum() / (~relevant).sum(),
    }


def _forecast(run: Run) -> dict[str, float]:
    """What M-runs' formulae expect from the run's own estimates."""
    screening, settings = run.screening, run.screening.settings
    pfe, pin = m_runs.run_rates(screening.power, screening.accuracy, settings)
    order = m_runs.best_order(pfe, pin, settings)
    votes, false_exclusions = m_runs.expected_cost(order, pfe, pin, settings.votes)
    sampled = settings.baseline_papers / len(run.relevant)
    votes += sampled * (len(order) * settings.votes - votes)
    return {"forecast_votes": votes, "forecast_false_exclusions": false_exclusions}
