"""Simulations of the product as it ships, or with one part changed, scored over seeds."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from benchmarks.common import over_seeds
from benchmarks.published_trials import Trial
from turkscreen.rehearsal.simulation.run import Run, run_scenario
from turkscreen.rehearsal.simulation.scenario import Scenario, load_scenario

FEWER_SEEDS = 10
"""The most seeds for a table with many rows."""
BANDS = (0, 0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
HALVES = ("even", "odd")

Alteration = Callable[[int], AbstractContextManager[object]]
"""Given the seed, it patches the product for the length of one run."""


@dataclass(frozen=True)
class Case:
    world: str = "paper"
    changes: Mapping[str, Any] = field(default_factory=dict)
    experts: bool = False
    alteration: Alteration | None = None

    def measure(self, seeds: int) -> Trial:
        scenario = load_scenario(self.world, self.changes, experts=self.experts)
        _ = scenario.text  # computed once, and outside the timed runs
        return Trial(over_seeds(partial(self.score, scenario), seeds))

    def score(self, scenario: Scenario, seed: int) -> dict[str, float]:
        with self.alteration(seed) if self.alteration else nullcontext():
            run = run_scenario(scenario, seed)
        return run.score() | _costs(run) | _halves(run) | _bands(run)


def _costs(run: Run) -> dict[str, float]:
    """`cost` is what `adaptive` minimises, in answers a paper. A machine's answers are free."""
    screening, excluded, relevant = run.screening, run.excluded, run.relevant
    machines = [worker for worker, record in screening.records.items() if record.machine]
    answers = np.count_nonzero(~np.isin(screening.log.snapshot().worker, machines)) / len(relevant)
    in_vain = (
        screening.labels[: len(relevant)] != 0 if run.with_experts else ~excluded
    ) & ~relevant
    readings = screening.settings.loss_ratio * (excluded & relevant).mean() + in_vain.mean()
    return {
        "answers_per_paper": answers,
        "cost": answers + screening.settings.expert_cost * readings,
    }


def _halves(run: Run) -> dict[str, float]:
    screening, figures = run.screening, {}
    answers = screening.tally(screening.log.snapshot().question)[: len(run.relevant)].sum(axis=1)
    for start, half in enumerate(HALVES):
        excluded, relevant, final = (a[start::2] for a in (run.excluded, run.relevant, run.final))
        figures |= {
            f"{half} answers_per_paper": answers[start::2].mean(),
            f"{half} recall": 1 - excluded[relevant].mean(),
            f"{half} final_recall": 1 - excluded[final].mean(),
            f"{half} excluded": excluded.mean(),
        }
    return figures


def _bands(run: Run) -> dict[str, float]:
    """Sums over the papers in each band of `p_exclude`. A paper that shows none is left out."""
    shown = run.screening.verdicts.p_exclude[: len(run.relevant)]
    p, irrelevant = shown[~np.isnan(shown)], ~run.relevant[~np.isnan(shown)]
    columns = {"papers": np.ones(len(p)), "shown": p, "irrelevant": irrelevant.astype(float)}
    return {
        f"{name} {band}": float(total)
        for name, weights in columns.items()
        for band, total in enumerate(np.histogram(p, BANDS, weights=weights)[0])
    }


def standard_error(values: np.ndarray[Any, Any]) -> float:
    return float(values.std(ddof=min(1, len(values) - 1)) / np.sqrt(len(values)))


def met(condition: object) -> str:
    return "yes" if condition else "**no**"
