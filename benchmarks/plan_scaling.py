"""The forecasts of `plan` beside full-size runs on other seeds, as a Markdown table."""

import numpy as np

from turkscreen.api.premises import premises_without_review
from turkscreen.rehearsal.forecast import Trial, run_sample, scale
from turkscreen.reports.plan import DEFAULT_SEEDS

CASES = [
    (5000, {"name": "sm", "tests": 10}, 4),
    (5000, {"name": "sm", "tests": 3}, 4),
    (5000, {"name": "sm", "tests": 6, "exclude_threshold": 0.999}, 4),
    (5000, {"name": "m-runs", "tests": 10}, 3),
    (5000, {"name": "single-run", "tests": 10}, 1),
    (50_000, {"name": "sm", "tests": 10}, 1),
]
UNITS = np.array([100, 1, 1])


def main() -> None:
    print("| Papers | Choice | Dollars | Lost | Left |\n| --- | --- | --- | --- | --- |")
    for papers, strategy, runs in CASES:
        changes = {f"strategy.{key}": value for key, value in strategy.items()}
        premises = premises_without_review(papers, changes)
        trial = Trial(premises.setup, premises.fee)
        means, spreads = scale(trial, [run_sample(trial, seed) for seed in range(DEFAULT_SEEDS)])
        full = np.array([run_sample(trial, 100 + seed, papers).of_sample for seed in range(runs)])
        cells = [
            f"{mean:,.0f} ± {spread:,.0f} ({'; '.join(f'{run:,.0f}' for run in sorted(real))})"
            for mean, spread, real in zip(
                means / UNITS, spreads / UNITS, (full / UNITS).T, strict=True
            )
        ]
        choice = " ".join(f"{key}={value}" for key, value in strategy.items()).removeprefix("name=")
        print(f"| {papers:,} | `{choice}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
