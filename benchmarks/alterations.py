"""Patches that each take one idea out of `adaptive`, or add a voter. Each is given the seed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.special import expit, logit

from turkscreen.domain import Standing
from turkscreen.engine import desk
from turkscreen.engine.gate import Record
from turkscreen.engine.packing import Packer, Task
from turkscreen.engine.screening import Screening
from turkscreen.inference import difficulty
from turkscreen.inference.beliefs import Beliefs, Votes
from turkscreen.rehearsal.simulation import pacing, run
from turkscreen.rehearsal.simulation.people import People
from turkscreen.rehearsal.world import SimulatedWorker
from turkscreen.strategies import adaptive, lookahead
from turkscreen.strategies.learner import Learner
from turkscreen.strategies.protocol import Evidence

Patch = AbstractContextManager[object]


def _around(owner: object, name: str, wrapper: Callable[..., Any]) -> Patch:
    """`wrapper` is called instead, with the original as its first argument."""
    original = getattr(owner, name)
    return patch.object(owner, name, lambda *args, **named: wrapper(original, *args, **named))


def depth(votes: int, _seed: int) -> Patch:
    levels = lookahead._LEVEL
    nodes = {n: getattr(lookahead, n)[levels <= votes] for n in ("_LEVEL", "_INS", "_OUTS")}
    return patch.multiple(lookahead, DEPTH=votes, _ALL_OUT=lookahead._ALL_OUT[: votes + 1], **nodes)


def workers_alike(_seed: int) -> Patch:
    """Every vote is weighed at the mean accuracy of the votes. Poor workers are still let go."""

    def likelihood(original: Callable[..., Any], votes: Votes, beliefs: Beliefs) -> Any:
        rates = beliefs.logit_rates()
        cast = np.bincount(votes._cell[0], votes._matrix.sum(axis=0), len(rates[0])) + 1e-9
        alike = [np.broadcast_to(logit(cast @ expit(r) / cast.sum()), r.shape) for r in rates]
        return original(votes, SimpleNamespace(logit_rates=lambda: alike, spread=beliefs.spread))

    return _around(Votes, "likelihood", likelihood)


def nobody_let_go(_seed: int) -> Patch:
    return _around(adaptive, "_advice", lambda advise, *args: replace(advise(*args), release=[]))


def whole_entry_test(_seed: int) -> Patch:
    def step(packer: Packer, _record: Record, tests: int, unfair: list[int]) -> Task:
        return Task(tuple(packer.entry_test(tests, unfair)), entry=True)

    return patch.object(desk, "_entry_step", step)


def full_hidden_gold(_seed: int) -> Patch:
    def gold_due(original: Callable[..., int], packer: Packer, *args: Any) -> int:
        return original(SimpleNamespace(sparing=False, settings=packer.settings), *args)

    return _around(Packer, "gold_due", gold_due)


def independent_errors(_seed: int) -> Patch:
    return patch.object(difficulty, "likely_spread", lambda *_: 0.0)


def _changed_text(change: Callable[[Any], Any]) -> Patch:
    def give_text(original: Callable[..., None], screening: Screening, scenario: object) -> None:
        original(screening, scenario)
        features = change(screening.text())
        screening.text = lambda: features

    return _around(run, "_give_text", give_text)


def no_text(_seed: int) -> Patch:
    return _changed_text(lambda _: None)


def shuffled_text(seed: int) -> Patch:
    return _changed_text(np.random.default_rng([seed, 1]).permutation)


def labels_only_overrule(_seed: int) -> Patch:
    def fit(original: Callable[..., Any], learner: Learner, evidence: Evidence) -> Any:
        return original(learner, replace(evidence, labels=np.zeros_like(evidence.labels)))

    return _around(Learner, "fit", fit)


def machine_voter(accuracy: float, seed: int) -> Patch:
    """It answers every question, gold included, before the crowd starts."""

    def run_pull(
        original: Callable[..., float],
        screening: Screening,
        packer: Packer,
        people: People,
        experts: Callable[[], bool],
    ) -> float:
        # It takes worker number 0 without a draw, so the seed still brings the same people.
        people._workers.append(SimulatedWorker([], tasks=0))
        people._tasks_left.append(0)
        screening.records[0] = Record(
            Standing.ADMITTED, invited=True, outside=True, machine=True, group=1
        )
        truth = np.array(people._appearance)
        right = np.random.default_rng([seed, 1]).random(len(truth)) < accuracy
        screening.receive(0, range(len(truth)), np.where(right, truth, -truth).tolist())

        def replan_if_due(replan: Callable[..., None], *args: Any, **named: Any) -> None:
            # A simulation plans less often as answers pile up. The machine's must not count.
            growth = pacing._GROWTH * (1 - len(truth) / len(screening.log))
            with patch.object(pacing, "_GROWTH", growth):
                replan(*args, **named)

        with _around(pacing.Pacer, "replan_if_due", replan_if_due):
            return original(screening, packer, people, experts)

    return _around(run, "run_pull", run_pull)
