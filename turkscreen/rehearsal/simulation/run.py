"""One seeded run of a scenario, and its score."""

import time
from dataclasses import dataclass
from random import Random

import numpy as np

from turkscreen.domain import Answer, Decision, Handover, Vote
from turkscreen.engine.packing import Packer
from turkscreen.engine.screening import Screening
from turkscreen.errors import InputError
from turkscreen.inference.text import Features
from turkscreen.rehearsal.recording import Recording
from turkscreen.rehearsal.simulation.experts import read_next
from turkscreen.rehearsal.simulation.people import People
from turkscreen.rehearsal.simulation.pull import run_pull
from turkscreen.rehearsal.simulation.push import run_push
from turkscreen.rehearsal.simulation.recorded import RecordedVotes
from turkscreen.rehearsal.simulation.scenario import Scenario, Setup
from turkscreen.strategies.protocol import Ints, Mask

LOSS_PER_RELEVANT_PAPER = 5


@dataclass(frozen=True)
class Run:
    """A finished simulation. `screening` has the papers first, then any made only as gold.

    Attributes:
        relevant, final: (papers,) kept by the experts at this stage, and in the end.
    """

    screening: Screening
    relevant: Mask
    final: Mask
    hours: float
    seconds: float
    empty_requests: int = 0
    with_experts: bool = False

    @property
    def excluded(self) -> Mask:
        return np.asarray(
            self.screening.verdicts.decision[: len(self.relevant)] == Decision.EXCLUDE
        )

    def score(self) -> dict[str, float]:
        papers, excluded, relevant = len(self.relevant), self.excluded, self.relevant
        lost, wrongly_kept = (excluded & relevant).sum(), (~excluded & ~relevant).sum()
        read = self.screening.labels[:papers] != 0 if self.with_experts else ~excluded
        figures = {
            "answers_per_paper": len(self.screening.log) / papers,
            "loss": (LOSS_PER_RELEVANT_PAPER * lost + wrongly_kept) / papers,
            "recall": 1 - _share(excluded, relevant),
            "final_recall": 1 - _share(excluded, self.final),
            "excluded": excluded.mean(),
            "expert_share": read.mean(),
            "hours": self.hours,
            "seconds": self.seconds,
            "empty_requests_per_paper": self.empty_requests / papers,
        }
        return {name: float(figure) for name, figure in figures.items()}


def _share(marked: Mask, among: Mask) -> float:
    return float((marked & among).sum() / max(among.sum(), 1))


def run_scenario(scenario: Scenario, seed: int) -> Run:
    """The same scenario and seed give the same run. The truth goes to the workers and the score."""
    started, rng = time.perf_counter(), np.random.default_rng(seed)
    setup, recording = scenario.setup, scenario.recording
    if recording and recording.votes:
        return _run_recorded_crowd(scenario, recording, rng, started)
    truth = _recorded_truth(recording) if recording else _draw_truth(setup, rng)
    relevant = final = np.all(truth == Vote.IN, axis=1)
    if recording:
        relevant, final = _recorded_relevance(recording)
    screening, elapsed = _run_simulated_crowd(scenario, truth, relevant, rng)
    seconds = time.perf_counter() - started
    return Run(screening, relevant, final, elapsed / 3600, seconds, with_experts=scenario.experts)


def _run_recorded_crowd(
    scenario: Scenario, recording: Recording, rng: np.random.Generator, started: float
) -> Run:
    setup, (relevant, final) = scenario.setup, _recorded_relevance(recording)
    lottery = rng.permutation(len(recording.papers))
    screening = Screening(setup.strategy, len(recording.criteria), {}, lottery)
    _give_text(screening, scenario)
    votes = RecordedVotes(recording, screening, Random(int(rng.integers(2**62))))
    votes.run(setup.tasks.size, lambda: scenario.experts and read_next(screening, relevant))
    hours = (
        len(screening.log) * setup.world.seconds_per_answer / setup.world.concurrent_workers / 3600
    )
    seconds = time.perf_counter() - started
    return Run(screening, relevant, final, hours, seconds, votes.empty_requests, scenario.experts)


def _recorded_relevance(recording: Recording) -> tuple[Mask, Mask]:
    kept = [recording.include[paper.id] for paper in recording.papers]
    final = [recording.final.get(p.id, recording.include[p.id]) for p in recording.papers]
    return np.array(kept), np.array(final)


def _draw_truth(setup: Setup, rng: np.random.Generator) -> Ints:
    applies = rng.random((setup.world.papers, len(setup.world.power))) < setup.world.power
    return np.where(applies, Vote.OUT, Vote.IN)


def _recorded_truth(recording: Recording) -> Ints:
    """What the experts could not tell keeps a paper."""
    if not recording.truth:
        raise InputError(
            "The recording has no votes.csv, so its truth.csv needs a column for each criterion, "
            "from which simulated workers can answer."
        )
    return np.array(
        [
            [
                c.vote(recording.truth.get((p.id, c.id), Answer.UNCLEAR)) or Vote.IN
                for c in recording.criteria
            ]
            for p in recording.papers
        ]
    )


def _run_simulated_crowd(
    scenario: Scenario, truth: Ints, relevant: Mask, rng: np.random.Generator
) -> tuple[Screening, float]:
    setup, world, (papers, criteria) = scenario.setup, scenario.setup.world, truth.shape
    gold_rows = np.resize([Vote.IN, Vote.OUT], world.gold_per_criterion).repeat(criteria)
    gold = dict(enumerate(gold_rows.tolist(), truth.size))
    lottery = np.concatenate(
        [rng.permutation(papers), papers + np.arange(world.gold_per_criterion)]
    )
    screening = Screening(setup.strategy, criteria, gold, lottery)
    screening.voters = world.team or None
    _give_text(screening, scenario)
    # The lead picks gold that misleads nobody, and its first yes and no become the examples.
    misleads = rng.random(truth.shape) < world.misleading_share
    appearance = np.vstack([np.where(misleads, -truth, truth), gold_rows.reshape(-1, criteria)])
    tests = dict(list(gold.items())[2 * criteria :])
    dealer = Random(int(rng.integers(2**62)))
    packer = Packer(setup.tasks, tests, criteria, dealer, sparing=setup.strategy.models_workers)
    people = People(world, appearance, rng)

    def experts() -> bool:
        return scenario.experts and read_next(screening, relevant)

    if world.market == "push":
        return screening, run_push(screening, packer, people, setup.marketplace, experts)
    return screening, run_pull(screening, packer, people, experts)


def _give_text(screening: Screening, scenario: Scenario) -> None:
    """In a world without text, the rule on missing abstracts does not apply."""
    papers = scenario.recording.papers if scenario.recording else []
    missing = np.array([not paper.abstract.strip() for paper in papers])
    if missing.all():
        return
    screening.held[np.flatnonzero(missing)] = Handover.NO_ABSTRACT

    def features() -> Features | None:
        gold_only = ((0, screening.shape[0] - len(papers)), (0, 0))
        return None if scenario.text is None else np.pad(scenario.text, gold_only)

    screening.text = features
