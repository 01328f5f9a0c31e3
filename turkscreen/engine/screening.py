"""One review in memory: answers go in; standings, decisions and the next questions come out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from turkscreen.domain import Decision, Handover, Standing, Vote
from turkscreen.engine.agreement import careless_workers
from turkscreen.engine.answers import MISSING, AnswerLog, Answers, Use
from turkscreen.engine.gate import Check, Record, judge
from turkscreen.engine.packing import Queue
from turkscreen.settings import StrategySettings
from turkscreen.strategies import make_strategy
from turkscreen.strategies.protocol import Evidence, Floats, Ints, Mask

DISAGREES = "agrees with others no more than someone who is not reading"


@dataclass
class Verdicts:
    """(papers,) columns.

    Attributes:
        decision: a `Decision`.
        reason: the criterion of an exclusion, or the `Handover` of a paper left to experts.
        by_gold: whether the lead's own answers decided it.
        basis: a checksum of what the decision rests on. When that changes, the paper re-opens.
    """

    decision: Ints
    reason: Ints
    p_exclude: Floats
    by_gold: Mask
    basis: Ints

    @classmethod
    def all_open(cls, papers: int) -> "Verdicts":
        decision, reason, basis = np.zeros((3, papers), np.int64)
        return cls(decision, reason, np.full(papers, np.nan), np.zeros(papers, bool), basis)


class Screening:
    """The state that `run` and `simulate` both drive.

    Args:
        gold: the lead's `Vote` on each gold question.
        lottery: every paper's number, in random order.
        rules: a checksum of the settings that decisions depend on.

    Attributes:
        held: (papers,) the `Handover` that keeps a paper from the crowd, or 0.
        closed: (papers, criteria) questions that nobody can answer any more.
    """

    def __init__(
        self,
        settings: StrategySettings,
        criteria: int,
        gold: Mapping[int, int],
        lottery: Ints,
        rules: int = 0,
    ) -> None:
        self.settings = settings
        self.strategy = make_strategy(settings)
        self.shape = (len(lottery), criteria)
        self.gold = gold
        self.known = np.zeros(self.shape, np.int64)
        self.known.flat[list(gold)] = list(gold.values())
        self.lottery = lottery
        self.rules = rules
        self.held = np.zeros(len(lottery), np.int64)
        self.closed = np.zeros(self.shape, bool)
        self.records: defaultdict[int, Record] = defaultdict(Record)
        self.log = AnswerLog()
        self.verdicts = Verdicts.all_open(len(lottery))
        self.queue = Queue(np.empty(0, np.int64), criteria)
        self.power = self.accuracy = np.full(criteria, np.nan)

    def receive(
        self,
        worker: int,
        questions: Sequence[int],
        votes: Sequence[int],
        *,
        entry: bool = False,
        rushed: bool = False,
    ) -> list[Check]:
        """Take one submission, and return how it did on gold that was fresh to its worker."""
        record, gold = self.records[worker], self.gold
        seen = record.seen
        checks = [
            (gold[question], 0 if vote == MISSING else vote)
            for question, vote in zip(questions, votes, strict=True)
            if question in gold and question not in seen
        ]
        judge(record, checks, entry=entry, rushed=rushed)
        use = int(Use.RUSHED if rushed else Use.CHECKED if checks else Use.UNCHECKED)
        uses = [
            Use.MISSING if vote == MISSING else Use.REPEAT if question in seen else use
            for question, vote in zip(questions, votes, strict=True)
        ]
        seen.update(q for q, v in zip(questions, votes, strict=True) if v != MISSING or q in gold)
        self.log.add(worker, questions, votes, uses)
        return checks

    def counted(self, answers: Answers) -> Mask:
        """Which answers are accepted votes: first-time, unhurried, from a worker who counts."""
        counts = np.zeros(max(self.records, default=0) + 1, bool)
        counts[[worker for worker, record in self.records.items() if record.standing.counts]] = True
        return np.asarray(counts[answers.worker] & (answers.use <= Use.UNCHECKED))

    def accepted_votes(self) -> Answers:
        """The counted answers on questions other than gold."""
        answers = self.log.snapshot()
        return answers.where(self.counted(answers) & (self.known.ravel()[answers.question] == 0))

    def tally(self, questions: Ints) -> Ints:
        return np.bincount(questions, minlength=self.known.size).reshape(self.shape)

    def replan(self, pending: Iterable[int]) -> list[int]:
        """Bring verdicts and queue up to date. `pending` has a question for each awaited vote.

        Returns the workers newly barred for disagreeing with the others.
        """
        awaited = self.tally(np.fromiter(pending, np.int64))
        attempts = self.tally(self.log.snapshot().question)
        barred: list[int] = []
        while True:
            votes = self.accepted_votes()
            evidence = self._evidence(votes, attempts, awaited)
            plan = self.strategy.plan(evidence)
            self.power, self.accuracy = plan.power, plan.accuracy
            if not (careless := self._bar_careless(votes, evidence)):
                break
            barred += careless
        verdicts, papers = self.verdicts, evidence.undecided
        why_not = np.where(self.closed[papers].all(axis=1), Handover.UNANSWERED, Handover.UNDECIDED)
        verdicts.decision[papers] = plan.decision
        verdicts.reason[papers] = np.select(
            [plan.decision == Decision.EXCLUDE, plan.decision == Decision.EXPERT],
            [plan.ground, why_not],
        )
        verdicts.p_exclude[papers] = plan.p_exclude
        self.queue = Queue(plan.requests, self.shape[1])
        return barred

    def _evidence(self, votes: Answers, attempts: Ints, pending: Ints) -> Evidence:
        self._reopen_and_overrule(votes)
        outs, ins, unclear = (
            self.tally(votes.question[votes.vote == side])
            for side in (Vote.OUT, Vote.IN, Vote.UNCLEAR)
        )
        spent = self.closed | (self.known != 0) | (unclear >= self.settings.max_unclear)
        room = np.where(spent, 0, np.maximum(self.settings.max_attempts - attempts, 0))
        undecided = self.verdicts.decision == Decision.OPEN
        lottery = self.lottery[self.held[self.lottery] != Handover.NO_ABSTRACT]
        return Evidence(outs, ins, self.known, pending, room, undecided, lottery)

    def _reopen_and_overrule(self, votes: Answers) -> None:
        """Re-open each paper whose basis changed, then settle what is not the crowd's to decide."""
        papers, criteria = self.shape
        marks = _scramble((votes.worker * 3 + votes.vote) * 1_000_003 + votes.question)
        basis = np.bincount(votes.question // criteria, marks, papers).astype(np.int64)
        basis += self.known @ _scramble(np.arange(1, criteria + 1)) + self.held + self.rules
        verdicts = self.verdicts
        changed = np.flatnonzero((basis != verdicts.basis) | (verdicts.decision == Decision.OPEN))
        verdicts.basis = basis
        known, held = self.known[changed], self.held[changed]
        gold_out, gold_in = (known == Vote.OUT).any(axis=1), (known == Vote.IN).all(axis=1)
        verdicts.decision[changed] = np.select(
            [gold_out, gold_in, held > 0], [Decision.EXCLUDE, Decision.INCLUDE, Decision.EXPERT]
        )
        verdicts.reason[changed] = np.select([gold_out, gold_in], [known.argmax(axis=1), 0], held)
        verdicts.p_exclude[changed] = np.select([gold_out, gold_in], [1.0, 0.0], np.nan)
        verdicts.by_gold[changed] = gold_out | gold_in

    def _bar_careless(self, votes: Answers, evidence: Evidence) -> list[int]:
        watched = votes.where(votes.use == Use.UNCHECKED)
        if not len(watched.vote):
            return []
        suspects = careless_workers(
            watched.worker,
            watched.question,
            watched.vote,
            evidence.outs,
            evidence.ins,
            self.power,
            self.accuracy,
        )
        workers = [worker for worker in suspects.tolist() if not self.records[worker].pinned]
        for record in (self.records[worker] for worker in workers):
            record.standing, record.reason, record.pinned = Standing.BARRED, DISAGREES, True
        return workers


def _scramble(numbers: Ints) -> Ints:
    """Well-mixed 31-bit values, small enough to be summed exactly as floats."""
    mixed = numbers * 0x2545F4914F6CDD1D
    return ((mixed ^ (mixed >> 29)) * 0x1B03738712FAD5C9 >> 33) & 0x7FFFFFFF
