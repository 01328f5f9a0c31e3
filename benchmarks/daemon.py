"""The real daemon on the sandbox beside `simulate`, and its ticks on a large review."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import ticks
from benchmarks.cases import Case, met, standard_error
from benchmarks.common import FIRST_SEED, over_seeds, table
from benchmarks.published_trials import Trial
from benchmarks.reviews import CRITERIA, WORLD, make_review
from turkscreen.api.folder import open_store
from turkscreen.domain import Answer
from turkscreen.rehearsal.crowd import SimulatedCrowd
from turkscreen.rehearsal.simulation.run import LOSS_PER_RELEVANT_PAPER
from turkscreen.rehearsal.simulation.scenario import PAPER_OBJECTIVE

MOST_SEEDS = 2
NAMES = {"adaptive": "`adaptive`", "sm": "SM"}
TARGET_GAP, TARGET_HOURS = 0.1, 1.5
DIGITS = {"answers_per_paper": 2, "loss": 3, "hours": 1}


def _on_sandbox(strategy: str, seed: int) -> dict[str, float]:
    objective = "".join(
        f"{k.removeprefix('strategy.')} = {v}\n" for k, v in PAPER_OBJECTIVE.items()
    )
    tables = f'[strategy]\nname = "{strategy}"\n{objective}[marketplace]\nseed = {seed}\n'
    with TemporaryDirectory() as folder:
        review, papers = make_review(Path(folder), WORLD.papers, seed, tables)
        review.run()
        crowd = SimulatedCrowd(WORLD, review.settings.criterion_list, seed=seed)
        with open_store(review.folder) as store:
            [(answers, seconds)] = store.rows(
                "SELECT sum(length(answers)), max(submitted) - min(started) FROM submissions"
            )
            out = store.rows("SELECT paper FROM decisions WHERE decision = 'exclude'")
    excluded = np.isin(np.arange(len(papers)), out)
    relevant = np.array([all(crowd.truth(p, c) == Answer.YES for c in CRITERIA) for p in papers])
    loss = LOSS_PER_RELEVANT_PAPER * (excluded & relevant) + (~excluded & ~relevant)
    return {
        "answers_per_paper": answers / len(papers),
        "loss": loss.mean(),
        "hours": seconds / 3600,
    }


def _row(name: str, result: Trial) -> list[object]:
    cells = (
        f"{result[figure]:.{digits}f} ± {standard_error(result.each(figure)):.{digits}f}"
        for figure, digits in DIGITS.items()
    )
    return [name, len(result.scores), *cells]


def run(seeds: int) -> str:
    real = {n: Trial(over_seeds(partial(_on_sandbox, n), min(seeds, MOST_SEEDS))) for n in NAMES}
    simulated = {
        n: Case(changes={"world.market": "push", "strategy.name": n}).measure(seeds) for n in NAMES
    }
    gap = real["adaptive"]["answers_per_paper"] / simulated["adaptive"]["answers_per_paper"] - 1
    hours = real["adaptive"]["hours"] / real["sm"]["hours"]
    targets = [
        ["Answers, against `simulate`", f"within {TARGET_GAP:.0%}", f"{gap:+.1%}"],
        ["Simulated hours, against SM's daemon", f"at most {TARGET_HOURS}x", f"{hours:.2f}x"],
    ]
    reached = (abs(gap) <= TARGET_GAP, hours <= TARGET_HOURS)
    return "\n\n".join(
        [
            "## The daemon",
            "`run` on the [sandbox](sandbox.md), beside `simulate` with `world.market = push`. "
            f"Both have the `paper` world's workers and objective, {WORLD.papers:,} papers, and "
            f"{WORLD.gold_per_criterion} gold questions a criterion on further papers. The "
            "daemon's papers are random words, so their text tells nothing. Seeds start at "
            f"{FIRST_SEED}, but the two draw different crowds, and ± is one standard error. Hours "
            "run from the first acceptance to the last submission. The sandbox's clock keeps "
            "running while the daemon works, so they depend on the machine.",
            table(
                ["`adaptive`'s daemon", "Target", "Result", "Met"],
                ([*row, met(ok)] for row, ok in zip(targets, reached, strict=True)),
            ),
            table(
                ["Set-up", "Seeds", "Answers a paper", "Loss", "Hours"],
                (
                    _row(f"{label}, {how}", results[name])
                    for name, label in NAMES.items()
                    for how, results in (("daemon", real), ("`simulate`", simulated))
                ),
            ),
            *ticks.report(),
        ]
    )
