"""The tables that `export` writes. Each yields its header, then its rows."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np

from turkscreen.domain import Answer, Handover, format_money
from turkscreen.engine.answers import Use
from turkscreen.reports.worker_quality import read_workers
from turkscreen.store.replay import Replay

Rows = Iterator[Sequence[object]]

_INCLUDED = {"include": 1, "exclude": 0}
_ANSWER_WORDS = {answer[0]: answer.value for answer in Answer}
_NOT_COUNTED = {
    Use.REPEAT: "the worker had answered this before",
    Use.RUSHED: "answered too fast",
    Use.MISSING: "no valid answer",
}


def decisions(replay: Replay) -> Rows:
    store, screening, criteria = replay.store, replay.screening, replay.criteria
    votes = screening.accepted_votes()
    by_vote = {side: screening.tally(votes.question[votes.vote == side]) for side in (-1, 0, 1)}
    counts = np.column_stack(
        [by_vote[c.vote(answer)][:, n] for n, c in enumerate(criteria) for answer in Answer]
    )
    ours = ["decision", "included", "reason", "p_exclude", "decided_by", "votes"]
    ours += [f"{c.id}_{answer}" for c in criteria for answer in Answer] + ["origin"]
    imported = store.get("columns", [])
    yield [
        "id",
        "title",
        "abstract",
        *_renamed(imported, ["id", "title", "abstract", *ours]),
        *ours,
    ]

    market = store.get("market", {})
    origin = market.get("origin", "")
    origin = f"rehearsal on {origin}: not real votes" if market.get("rehearsal") else origin
    handovers = {why.name.lower(): why.label for why in Handover}
    rows = store.stream(
        "SELECT id, title, abstract, fields, coalesce(decision, 'open'), reason, p_exclude, "
        "decided_by FROM papers LEFT JOIN decisions ON paper = number ORDER BY number"
    )
    for (*text, fields, decision, reason, p, decider), tally in zip(
        rows, counts.tolist(), strict=True
    ):
        yield [
            *text,
            *map(json.loads(fields).get, imported),
            decision,
            _INCLUDED.get(decision),
            handovers[reason] if decision == "expert" else reason,
            # Rounded down, so that no crowd decision looks certain.
            p if p is None or decider == "gold" else min(int(p * 10_000), 9999) / 10_000,
            decider,
            sum(tally),
            *tally,
            origin,
        ]


def _renamed(imported: Sequence[str], ours: Sequence[str]) -> Iterator[str]:
    """Imported column names, prefixed where they would pass for one of ours."""
    reserved = {name.lower() for name in ours}
    taken = reserved | {name.lower() for name in imported}
    for name in imported:
        if name.lower() in reserved:
            while name.lower() in taken:
                name = f"imported_{name}"
            taken.add(name.lower())
        yield name


def votes(replay: Replay) -> Rows:
    """Every answer ever given, and whether it counts."""
    yield ["paper", "criterion", "worker", "answer", "counted", "note", "submitted", "origin"]
    store, screening = replay.store, replay.screening
    ids = [id_ for (id_,) in store.rows("SELECT id FROM papers ORDER BY number")]
    answers = screening.log.snapshot()
    judged = zip(answers.question.tolist(), answers.use.tolist(), strict=True)
    current = {criterion.id for criterion in replay.criteria}
    for worker, name, letters, papers, criteria, at, origin in store.stream(
        "SELECT worker, name, answers, papers, criteria, s.submitted, s.origin FROM submissions s "
        "JOIN tasks t ON t.id = task JOIN workers w ON w.id = worker ORDER BY s.id"
    ):
        record, when = screening.records[worker], _timestamp(at)
        void = "" if record.standing.counts else f"the worker {record.reason or 'is untested'}"
        for letter, paper, criterion in zip(
            letters, json.loads(papers), json.loads(criteria), strict=True
        ):
            note = "the criterion was removed"
            if criterion in current:
                question, use = next(judged)
                note = "gold" if question in screening.gold else _NOT_COUNTED.get(use, void)
            answer = _ANSWER_WORDS.get(letter)
            yield [ids[paper], criterion, name, answer, int(not note), note, when, origin]


def workers(replay: Replay) -> Rows:
    columns = ["standing", "reason", "gold_right", "gold_wrong", "gold_unclear", "tasks", "answers"]
    rates = [rate + end for rate in ("sensitivity", "specificity") for end in ("", "_low", "_high")]
    per_criterion = [f"{c.id}_{name}" for c in replay.criteria for name in ("votes", *rates)]
    yield ["worker", *columns, "earned", "hourly_pay", *per_criterion, "origin"]
    for worker in read_workers(replay):
        row = [worker.name, *(getattr(worker, column) for column in columns), _major(worker.earned)]
        row.append(None if worker.hourly_pay is None else _major(worker.hourly_pay))
        for criterion in replay.criteria:
            if quality := worker.criteria.get(criterion.id):
                row += [quality.votes, *astuple(quality.sensitivity), *astuple(quality.specificity)]
            else:
                row += [0, *[None] * len(rates)]
        yield [*row, worker.origin]


def ledger(replay: Replay) -> Rows:
    yield ["time", "kind", "worker", "task", "assignment", "amount", "fee", "total", "origin"]
    for at, *row, amount, fee, origin in replay.store.stream(
        "SELECT at, kind, name, t.remote_id, s.remote_id, amount, fee, l.origin FROM ledger l "
        "JOIN submissions s ON s.id = submission JOIN tasks t ON t.id = task "
        "JOIN workers w ON w.id = worker ORDER BY l.id"
    ):
        yield [_timestamp(at), *row, _major(amount), _major(fee), _major(amount + fee), origin]


def _major(cents: int) -> Decimal:
    return Decimal(format_money(cents))


def _timestamp(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


TABLES: dict[str, Callable[[Replay], Rows]] = {
    table.__name__: table for table in (decisions, votes, workers, ledger)
}
