"""A stored review played into the engine. Standings and decisions derive from the raw answers."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from turkscreen.domain import Answer, Decision, Handover, Standing
from turkscreen.engine.answers import MISSING
from turkscreen.engine.gate import Check, Record
from turkscreen.engine.screening import DISAGREES, Screening
from turkscreen.settings import Settings
from turkscreen.store import money, tasks
from turkscreen.store.database import Store
from turkscreen.store.decisions import criterion_estimates, load_verdicts, save_verdicts
from turkscreen.store.gold_plan import plan_gold
from turkscreen.store.papers import StoredGold, load_gold


@dataclass(frozen=True)
class _Outcome:
    failed: bool
    flawless: bool


class Replay:
    """Build it and use it inside a transaction. After a rollback, build a new one."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.settings = settings
        self.revision = store.revision
        self.criteria = settings.criterion_list
        self._numbers = {criterion.id: n for n, criterion in enumerate(self.criteria)}
        self._votes = {
            criterion.id: {a[0]: int(criterion.vote(a)) for a in Answer}
            | {tasks.NO_ANSWER: MISSING}
            for criterion in self.criteria
        }
        all_gold = load_gold(store)
        gold = [g for g in all_gold if g.criterion in self._numbers]
        self._retired_gold = {
            (g.paper, g.criterion): g.answer[0]
            for g in all_gold
            if g.criterion not in self._numbers
        }
        self.gold_plan = plan_gold(gold, self.criteria)
        self.screening = self._empty_screening(self.gold_votes(gold))
        self._saved = load_verdicts(store, self.screening.shape[0], self.criteria)
        self.screening.verdicts = copy.deepcopy(self._saved)
        self._last_submission = 0
        self._outcomes: dict[int, _Outcome] = {}
        self._touched: set[int] = set()
        self.workers_by_recency = list(self._play())

    def _empty_screening(self, gold: dict[int, int]) -> Screening:
        store, settings = self.store, self.settings
        rows = store.rows("SELECT number, has_abstract FROM papers ORDER BY lottery")
        lottery, has_abstract = np.array(rows, np.int64).reshape(-1, 2).T
        screening = Screening(
            settings.strategy, len(self.criteria), gold, lottery, settings.rules_checksum
        )
        for paper, fruitless, handover in store.rows("SELECT * FROM holds"):
            screening.closed[paper] = fruitless >= tasks.FRUITLESS_PUBLICATIONS
            screening.held[paper] = handover
        screening.held[lottery[has_abstract == 0]] = Handover.NO_ABSTRACT
        for id_, standing, reason in store.rows(
            "SELECT id, standing, reason FROM workers WHERE pinned"
        ):
            screening.records[id_] = Record(Standing(standing), reason, pinned=True)
        return screening

    def gold_votes(self, gold: Iterable[StoredGold]) -> dict[int, int]:
        width = len(self.criteria)
        return {
            g.paper * width + self._numbers[g.criterion]: self._votes[g.criterion][g.answer[0]]
            for g in gold
        }

    def questions(self, papers: Sequence[int], criteria: Sequence[str]) -> list[int]:
        """A stored task's questions, less any on a criterion that has since been removed."""
        width, numbers = len(self.criteria), self._numbers
        return [
            p * width + numbers[c] for p, c in zip(papers, criteria, strict=True) if c in numbers
        ]

    def _play(self) -> dict[int, None]:
        """Feed the engine the submissions it has not had. Returns their workers, latest last."""
        workers: dict[int, None] = {}
        unjudged = {
            id_ for (id_,) in self.store.rows("SELECT id FROM submissions WHERE reward='new'")
        }
        fastest, votes_of = self.settings.tasks.min_seconds_per_answer, self._votes
        for submission in tasks.submissions_after(self.store, self._last_submission):
            worker, letters, seconds = submission.worker, submission.answers, submission.seconds
            questions = self.questions(submission.papers, submission.criteria)
            pairs = zip(submission.criteria, letters, strict=True)
            votes = [votes_of[c][letter] for c, letter in pairs if c in votes_of]
            rushed = seconds is not None and seconds < fastest * len(letters)
            checks = self.screening.receive(
                worker,
                questions,
                votes,
                entry=submission.entry,
                rushed=rushed,
                retired=self._retired_checks(submission) if submission.entry else (),
            )
            if submission.id in unjudged:
                record = self.screening.records[worker]
                careful = not rushed and MISSING not in votes and all(a == b for a, b in checks)
                self._outcomes[submission.id] = _Outcome(
                    failed=record.standing in (Standing.FAILED, Standing.BARRED)
                    and not record.pinned,
                    flawless=careful and record.standing.counts,
                )
            workers.pop(worker, None)
            workers[worker] = None
            self._last_submission = submission.id
        self._touched.update(workers)
        return workers

    def _retired_checks(self, test: tasks.StoredSubmission) -> list[Check]:
        """Removing a criterion must not change who passed their entry test."""
        sides = {"y": 1, "n": -1}
        return [
            (sides[self._retired_gold[paper, criterion]], sides.get(letter, 0))
            for paper, criterion, letter in zip(
                test.papers, test.criteria, test.answers, strict=True
            )
            if (paper, criterion) in self._retired_gold
        ]

    def judge(self) -> list[int]:
        """Judge new submissions against gold, and record what each is owed. Returns its workers."""
        workers = list(self._play())
        for id_, outcome in self._outcomes.items():
            rejecting = outcome.failed and self.settings.marketplace.reject_failed
            money.judge_payment(self.store, id_, rejecting=rejecting, bonus=outcome.flawless)
        self._outcomes.clear()
        self._save_workers(self._touched)
        self._touched.clear()
        return workers

    def _save_workers(self, workers: Iterable[int]) -> None:
        records = ((worker, self.screening.records[worker]) for worker in workers)
        self.store.execute_many(
            "UPDATE workers SET standing = ?, reason = ?, pinned = ?, gold_right = ?, "
            "gold_wrong = ?, gold_unclear = ? WHERE id = ?",
            ((r.standing, r.reason, r.pinned, r.right, r.wrong, r.unclear, w) for w, r in records),
        )

    def decide(self, also_pending: Iterable[int] = ()) -> None:
        """Bring the stored decisions up to date with the judged answers."""
        store, screening = self.store, self.screening
        pending = list(also_pending)
        for task in tasks.live_tasks(store):
            if not task.entry and not task.submitted:
                pending += self.questions(task.papers, task.criteria)
        self._save_workers(screening.replan(pending))
        save_verdicts(store, self._saved, screening, self.criteria)
        self._saved = copy.deepcopy(screening.verdicts)
        summary = {
            "rules": self.settings.rules_checksum,
            "answers": len(screening.log),
            "votes": len(screening.accepted_votes().vote),
            "criteria": criterion_estimates(screening, self.criteria),
            "gold_exhausted": self._criteria_out_of_gold(),
        }
        store.put("summary", summary)

    def _criteria_out_of_gold(self) -> list[str]:
        """Criteria on which some working worker has seen every test question."""
        records = [r for r in self.screening.records.values() if r.standing.counts]
        tests = self.gold_votes(self.gold_plan.tests)
        piles = {
            c.id: {q for q in tests if q % len(self.criteria) == n}
            for n, c in enumerate(self.criteria)
        }
        return [id_ for id_, pile in piles.items() if any(pile <= r.seen for r in records)]

    def open_papers(self) -> list[int]:
        return list(np.flatnonzero(self.screening.verdicts.decision == Decision.OPEN).tolist())

    @property
    def any_open(self) -> bool:
        return bool((self.screening.verdicts.decision == Decision.OPEN).any())


def rederive(store: Store, settings: Settings) -> Replay:
    """Derive standings and decisions afresh, and have a running daemon do the same."""
    with store.transaction():
        store.revise()
        # The votes that a worker disagreed with may be the ones that are about to be voided.
        store.execute("UPDATE workers SET pinned = 0 WHERE reason = ?", DISAGREES)
        replay = Replay(store, settings)
        replay.judge()
        replay.decide()
    return replay
