"""Trying a strategy in memory, without a review."""

import os
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from turkscreen.errors import InputError

MAX_SEEDS = 10_000


@dataclass(frozen=True)
class Simulation:
    """The figures of each seed's run."""

    strategy: str
    scores: list[dict[str, float]]

    @property
    def means(self) -> dict[str, float]:
        return {name: statistics.fmean(s[name] for s in self.scores) for name in self.scores[0]}

    @property
    def deviations(self) -> dict[str, float]:
        return {name: statistics.pstdev(s[name] for s in self.scores) for name in self.scores[0]}


def simulate(
    world: str | os.PathLike[str] = "paper",
    *,
    strategy: str | None = None,
    seeds: int = 5,
    first_seed: int = 0,
    experts: bool = False,
    changes: Mapping[str, Any] | None = None,
    on_seed: Callable[[], None] = lambda: None,
) -> Simulation:
    """Run a strategy once for each seed, on "paper", a world file or a recording's folder.

    Args:
        experts: have experts, who know the truth, read what the review gives them.
        changes: settings to override, such as `{"strategy.tests": 5, "world.papers": 10_000}`.
        on_seed: called after each run.
    """
    from turkscreen.rehearsal.simulation.run import run_scenario
    from turkscreen.rehearsal.simulation.scenario import load_scenario

    if not 1 <= seeds <= MAX_SEEDS or first_seed < 0:
        raise InputError(f"Ask for 1 to {MAX_SEEDS:,} seeds, starting from 0 or more.")
    if strategy and (changes or {}).get("strategy.name", strategy) != strategy:
        raise InputError("The strategy is named twice, differently. Name it once.")
    chosen = {"strategy.name": strategy} if strategy else {}
    scenario, scores = (
        load_scenario(os.fspath(world), {**(changes or {}), **chosen}, experts=experts),
        [],
    )
    for seed in range(first_seed, first_seed + seeds):
        scores.append(run_scenario(scenario, seed).score())
        on_seed()
    return Simulation(scenario.setup.strategy.name, scores)
