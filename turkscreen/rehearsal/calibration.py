"""Fitting a simulated crowd to a measured one.

A review measures only the workers who passed its entry test, and they are better than the
applicants. A world describes the applicants, so that other tests can be tried on them.
"""

from collections.abc import Mapping

import numpy as np

from turkscreen.rehearsal.world import World
from turkscreen.strategies.protocol import Floats

_APPLICANTS = 400
_STEPS = 12
_EASE = (-4.0, 1.0)
_MOST_CHEATS = 0.95


def honest_applicants(world: World, tests: int) -> tuple[float, Floats]:
    """The share of honest applicants who pass the test, and (criteria,) their accuracy then."""
    honest, rng = world.model_copy(update={"cheat_share": 0}), np.random.default_rng(0)
    power = np.array(world.power)
    skill = np.array([honest.draw_worker(len(power), rng).accuracy for _ in range(_APPLICANTS)])
    passes = skill.prod(axis=(1, 2)) ** (tests / skill[0].size) + 1e-12
    accuracy = skill[..., 0] * (1 - power) + skill[..., 1] * power
    return float(passes.mean()), np.average(accuracy, axis=0, weights=passes)


def with_accuracy(world: World, tests: int, measured: Mapping[int, float]) -> World:
    """The world in which those who pass `tests` have the `measured` accuracy, by criterion."""
    criteria, target = list(measured), np.array(list(measured.values()))
    factor = np.resize(world.accuracy_factor, len(world.power))
    difficulty = np.resize(world.difficulty, len(world.power))
    ease = np.zeros(len(criteria))
    for _ in range(_STEPS):
        # A factor under 1 would make workers worse than chance, so difficulty does the lowering.
        factor[criteria], difficulty[criteria] = 1 + np.maximum(ease, 0), np.maximum(-ease, 0)
        lists = {"accuracy_factor": factor, "difficulty": difficulty}
        world = world.model_copy(update={k: tuple(v.round(3).tolist()) for k, v in lists.items()})
        reached = honest_applicants(world, tests)[1][criteria]
        gap = np.log((target - 0.5) / np.maximum(reached - 0.5, 1e-3))
        ease = np.clip(ease + gap, *_EASE)
    return world


def with_pass_rate(world: World, tests: int, passed: float) -> World:
    """The world whose share of cheats brings the pass rate nearest to `passed`."""
    honest, guessing = honest_applicants(world, tests)[0], 0.5**tests
    share = np.clip((honest - passed) / max(honest - guessing, 1e-9), 0, _MOST_CHEATS)
    return world.model_copy(update={"cheat_share": round(float(share), 2)})
