"""The forecasts of `plan` beside full-size runs on other seeds."""

from functools import partial

import numpy as np

from benchmarks.common import FIRST_SEED, over_seeds, table
from turkscreen.api.premises import premises_without_review
from turkscreen.rehearsal.forecast import Trial, run_sample, scale
from turkscreen.reports.plan import DEFAULT_SEEDS

CASES: list[tuple[int, dict[str, object], int]] = [
    (5000, {"name": "adaptive"}, 3),
    (5000, {"name": "sm", "tests": 10}, 4),
    (5000, {"name": "sm", "tests": 3}, 4),
    (5000, {"name": "sm", "tests": 6, "exclude_threshold": 0.999}, 4),
    (5000, {"name": "m-runs", "tests": 10}, 3),
    (5000, {"name": "single-run", "tests": 10}, 1),
]
"""Papers, the strategy's settings, and the most full-size runs."""
UNITS = np.array([100, 1, 1])


def _row(papers: int, strategy: dict[str, object], runs: int) -> list[str]:
    changes = {f"strategy.{key}": value for key, value in strategy.items()}
    premises = premises_without_review(papers, changes)
    trial = Trial(premises.setup, premises.fee)
    means, spreads = scale(trial, [run_sample(trial, seed) for seed in range(DEFAULT_SEEDS)])
    outcomes = over_seeds(partial(run_sample, trial, papers=papers), runs)
    full = np.array([outcome.of_sample for outcome in outcomes]) / UNITS
    cells = [
        f"{mean:,.0f} ± {spread:,.0f} ({'; '.join(f'{figure:,.0f}' for figure in sorted(real))})"
        for mean, spread, real in zip(means / UNITS, spreads / UNITS, full.T, strict=True)
    ]
    choice = " ".join(f"{key}={value}" for key, value in strategy.items()).removeprefix("name=")
    return [f"{papers:,}", f"`{choice}`", *cells]


def run(seeds: int) -> str:
    method = (
        "What [`plan`](planning.md) forecasts by default, with its spread. In brackets are runs "
        f"at full size, on seeds from {FIRST_SEED}, which the forecast did not use."
    )
    rows = (_row(papers, strategy, min(runs, seeds)) for papers, strategy, runs in CASES)
    header = ["Papers", "Choice", "Dollars", "Relevant lost", "Left to experts"]
    return "\n\n".join(["## Plan scaling", method, table(header, rows)])
