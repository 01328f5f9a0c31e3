"""The standing decisions, and the log of how they changed."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from turkscreen.domain import Criterion, Decision, Handover
from turkscreen.engine.screening import Screening, Verdicts
from turkscreen.store.database import Store
from turkscreen.strategies.protocol import Ints


def load_verdicts(store: Store, papers: int, criteria: Sequence[Criterion]) -> Verdicts:
    verdicts = Verdicts.all_open(papers)
    rows = store.rows("SELECT paper, decision, reason, p_exclude, decided_by, basis FROM decisions")
    if not rows:
        return verdicts
    numbers, decisions, reasons, p_exclude, deciders, bases = map(list, zip(*rows, strict=True))
    decision_codes = {decision.label: int(decision) for decision in Decision}
    reason_codes = {("exclude", c.id): number for number, c in enumerate(criteria)}
    reason_codes |= {("expert", why.name.lower()): int(why) for why in Handover}
    reason_codes["include", ""] = 0
    verdicts.decision[numbers] = [decision_codes[decision] for decision in decisions]
    verdicts.reason[numbers] = [
        reason_codes.get(k, -1) for k in zip(decisions, reasons, strict=True)
    ]
    verdicts.p_exclude[numbers] = np.array(p_exclude, float)
    verdicts.by_gold[numbers] = [decider == "gold" for decider in deciders]
    verdicts.basis[numbers] = bases
    return verdicts


def save_verdicts(
    store: Store, before: Verdicts, screening: Screening, criteria: Sequence[Criterion]
) -> None:
    """Write what differs from `before`, logging each change of a decision with its evidence."""
    after = screening.verdicts
    changed = (after.decision != before.decision) | (after.reason != before.reason)
    changed |= after.by_gold != before.by_gold
    rebased = (after.basis != before.basis) & (after.decision != Decision.OPEN)
    rows = {
        paper: _row(after, paper, criteria) for paper in np.flatnonzero(changed | rebased).tolist()
    }
    store.execute_many(
        "DELETE FROM decisions WHERE paper = ?",
        ([p] for p, row in rows.items() if row[1] == "open"),
    )
    store.execute_many(
        "INSERT OR REPLACE INTO decisions VALUES (?, ?, ?, ?, ?, ?)",
        ((*row, int(after.basis[p])) for p, row in rows.items() if row[1] != "open"),
    )
    if changed.any():
        now, evidence = time.time(), _evidence(screening, np.flatnonzero(changed), criteria)
        store.execute_many(
            "INSERT INTO decision_log (at, paper, decision, reason, p_exclude, decided_by, "
            "evidence) VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((now, *rows[paper], text) for paper, text in evidence.items()),
        )


def _row(
    verdicts: Verdicts, paper: int, criteria: Sequence[Criterion]
) -> tuple[int, str, str, float | None, str]:
    decision, code = Decision(int(verdicts.decision[paper])), int(verdicts.reason[paper])
    reason, decider = "", "gold" if verdicts.by_gold[paper] else "crowd"
    if decision == Decision.EXCLUDE:
        reason = criteria[code].id
    elif decision == Decision.EXPERT:
        reason = Handover(code).name.lower()
        deciders = {Handover.UNDECIDED: "crowd", Handover.FINISHED: "lead"}
        decider = deciders.get(Handover(code), "rule")
    p_exclude = float(verdicts.p_exclude[paper])
    return paper, decision.label, reason, None if math.isnan(p_exclude) else p_exclude, decider


def _evidence(screening: Screening, papers: Ints, criteria: Sequence[Criterion]) -> dict[int, str]:
    answers = screening.accepted_votes()
    answers = answers.where(np.isin(answers.question // len(criteria), papers))
    words = [{vote: str(c.answer(vote)) for vote in (-1, 0, 1)} for c in criteria]
    votes = defaultdict(list)
    for worker, question, vote in zip(
        answers.worker.tolist(), answers.question.tolist(), answers.vote.tolist(), strict=True
    ):
        paper, criterion = divmod(question, len(criteria))
        votes[paper].append((criteria[criterion].id, worker, words[criterion][vote]))
    gold: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for question, vote in screening.gold.items():
        paper, criterion = divmod(question, len(criteria))
        gold[paper][criteria[criterion].id] = words[criterion][vote]
    estimates = criterion_estimates(screening, criteria)
    return {
        paper: json.dumps({"votes": votes[paper], "gold": gold[paper], "estimates": estimates})
        for paper in papers.tolist()
    }


def criterion_estimates(
    screening: Screening, criteria: Sequence[Criterion]
) -> dict[str, dict[str, float]]:
    return {
        criterion.id: {"power": round(power, 3), "accuracy": round(accuracy, 3)}
        for criterion, power, accuracy in zip(
            criteria, screening.power.tolist(), screening.accuracy.tolist(), strict=True
        )
    }
