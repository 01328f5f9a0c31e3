"""Votes gathered elsewhere, and the people and machines that gave them."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from turkscreen.store.database import Store

OUTSIDE = "outside"
"""Their market and origin, and the group of a person for whom none is named."""
MACHINE = "machine"
"""The group shown for a machine. In the models, each has a group to itself."""


class Ballot(NamedTuple):
    """One voter's answers on one criterion, a letter a paper."""

    worker: int
    criterion: str
    papers: list[int]
    answers: str
    files: list[int]


def voter_ids(store: Store, *, outside: bool, after: int = 0) -> dict[str, int]:
    """By name in lower case, so that nobody becomes two people by a change of capitals."""
    rows = store.rows("SELECT name, id FROM workers WHERE id > ? AND outside = ?", after, outside)
    return {name.casefold(): id_ for name, id_ in rows}


def add_voter(store: Store, name: str) -> int:
    store.execute(
        "INSERT INTO workers (market, name, standing, outside, group_name) "
        "VALUES (?1, ?2, 'admitted', 1, ?1)",
        OUTSIDE,
        name,
    )
    return int(store.value("SELECT last_insert_rowid()"))


def describe_voter(store: Store, voter: int, *, machine: bool, group: str) -> None:
    """A machine stays one, and a blank `group` leaves theirs as it is."""
    store.execute(
        "UPDATE workers SET machine = machine OR ?1, "
        "group_name = CASE WHEN machine OR ?1 THEN ?2 WHEN ?3 != '' THEN ?3 ELSE group_name END "
        "WHERE id = ?4",
        machine,
        MACHINE,
        group,
        voter,
    )


def add_votes(store: Store, source: str, votes: Iterable[tuple[int, str, int, str]]) -> None:
    """Keep new (voter, criterion, paper, letter) rows."""
    with store.transaction():
        file = store.execute(
            "INSERT INTO vote_files (at, source) VALUES (?, ?)", time.time(), source
        ).lastrowid
        store.execute_many(
            "INSERT INTO outside_votes VALUES (?, ?, ?, ?, ?)", ((*vote, file) for vote in votes)
        )


def ballots(store: Store) -> Iterator[Ballot]:
    """Every outside vote, by voter and always in the same order."""
    rows = store.stream(
        "SELECT worker, criterion, json_group_array(paper), group_concat(answer, ''), "
        "json_group_array(file) FROM outside_votes GROUP BY 1, 2 ORDER BY 1, 2"
    )
    for worker, criterion, papers, answers, files in rows:
        yield Ballot(worker, criterion, json.loads(papers), answers, json.loads(files))
