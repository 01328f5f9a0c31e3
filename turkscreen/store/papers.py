"""Papers and gold."""

import json
import random
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from turkscreen.domain import Answer, Gold, Paper
from turkscreen.errors import InputError
from turkscreen.store.database import Store

PAPER_SET = "paper_set"
"""The key of a name that changes whenever papers are added."""


@dataclass(frozen=True)
class StoredGold:
    paper: int
    criterion: str
    answer: Answer
    explanation: str
    was_example: bool
    has_abstract: bool
    characters: int


def count_papers(store: Store) -> int:
    return int(store.value("SELECT coalesce(max(number) + 1, 0) FROM papers"))


def paper_numbers(store: Store) -> dict[str, int]:
    return dict(store.rows("SELECT id, number FROM papers"))


def add_papers(store: Store, source: str, papers: Sequence[Paper]) -> int:
    """Add the papers that the review lacks, and return how many those were."""
    with store.transaction():
        start = count_papers(store)
        stored = {
            id_: hash((title, abstract))
            for id_, title, abstract in store.stream("SELECT id, title, abstract FROM papers")
        }
        fresh = [paper for paper in papers if not _is_stored(store, paper, stored, source)]
        if any(not paper.id for paper in fresh):
            fresh = _without_repeats(store, fresh)
        taken = stored.keys() | {paper.id for paper in fresh}
        free_ids = (str(n) for n in range(start + 1, 2**62) if str(n) not in taken)
        # Drawn after every earlier paper, so that an import does not change the baseline sample.
        rng = random.Random(start)
        store.execute_many(
            "INSERT INTO papers VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    number,
                    paper.id or next(free_ids),
                    start + rng.random(),
                    bool(paper.abstract.strip()),
                    source,
                    paper.title,
                    paper.abstract,
                    json.dumps(dict(paper.fields), ensure_ascii=False),
                )
                for number, paper in enumerate(fresh, start)
            ),
        )
        columns = dict.fromkeys(store.get("columns", []))
        for paper in fresh:
            columns.update(dict.fromkeys(paper.fields))
        store.put("columns", list(columns))
        if fresh:
            store.put(PAPER_SET, uuid.uuid4().hex[:16])
    return len(fresh)


def _is_stored(store: Store, paper: Paper, stored: dict[str, int], source: str) -> bool:
    if paper.id not in stored:
        return False
    if stored[paper.id] != hash((paper.title, paper.abstract)):
        title = store.value("SELECT title FROM papers WHERE id = ?", paper.id)
        raise InputError(
            f"{source}: the id {paper.id!r} already names a paper with another title or abstract "
            f"({title[:60]!r}). Nothing was imported. Give the new paper an id of its own, or "
            "remove the id column."
        )
    return True


def _without_repeats(store: Store, papers: list[Paper]) -> list[Paper]:
    """Leave out unnamed papers that are stored already with every field the same."""
    rows = store.stream("SELECT title, abstract, fields FROM papers")
    stored = {_content(title, abstract, json.loads(fields)) for title, abstract, fields in rows}
    return [p for p in papers if p.id or _content(p.title, p.abstract, p.fields) not in stored]


def _content(title: str, abstract: str, fields: Mapping[str, str]) -> int:
    """The same whatever the order of a file's columns, and whichever blank ones it has."""
    return hash((title, abstract, frozenset(item for item in fields.items() if item[1])))


def load_papers(store: Store, numbers: Collection[int]) -> dict[int, Paper]:
    rows = store.rows(
        "SELECT number, id, title, abstract FROM papers "
        "WHERE number IN (SELECT value FROM json_each(?))",
        json.dumps(list(numbers)),
    )
    return {number: Paper(*text) for number, *text in rows}


def put_gold(store: Store, gold: Iterable[Gold]) -> None:
    store.execute_many(
        "INSERT INTO gold (paper, criterion, answer, explanation) "
        "SELECT number, ?, ?, ? FROM papers WHERE id = ? "
        "ON CONFLICT DO UPDATE SET answer = excluded.answer, explanation = "
        "iif(excluded.explanation = '' AND answer = excluded.answer, explanation, "
        "excluded.explanation)",
        ((g.criterion, g.answer, g.explanation, g.paper) for g in gold),
    )


def load_gold(store: Store) -> list[StoredGold]:
    rows = store.rows(
        "SELECT paper, criterion, answer, explanation, was_example, has_abstract, "
        "length(title) + length(abstract) FROM gold JOIN papers ON number = paper "
        "ORDER BY gold.rowid"
    )
    return [StoredGold(paper, c, Answer(answer), *rest) for paper, c, answer, *rest in rows]


def mark_examples(store: Store, examples: Iterable[StoredGold]) -> None:
    store.execute_many(
        "UPDATE gold SET was_example = 1 WHERE paper = ? AND criterion = ? AND NOT was_example",
        ((example.paper, example.criterion) for example in examples),
    )
