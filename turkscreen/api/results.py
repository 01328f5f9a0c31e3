"""Reading results out of a review."""

import os
from pathlib import Path
from typing import TextIO

from turkscreen.api.exporting import write_file
from turkscreen.citations.cells import paper_parser
from turkscreen.citations.spreadsheet import write_csv
from turkscreen.errors import InputError
from turkscreen.reports.explanation import Explanation, explain
from turkscreen.reports.tables import TABLES, queue
from turkscreen.store.papers import paper_numbers
from turkscreen.store.replay import Replay


def export(
    replay: Replay, to: str | os.PathLike[str] | TextIO, what: str, *, with_crowd: bool
) -> None:
    if what not in TABLES:
        raise InputError(f"Cannot export {what!r}. Choose from {', '.join(TABLES)}.")
    if with_crowd and what != "queue":
        raise InputError("`--with-crowd` is for the reading queue. Add `--what queue`, or drop it.")
    rows = queue(replay, with_crowd=True) if with_crowd else TABLES[what](replay)
    header = [str(name) for name in next(rows)]
    if isinstance(to, str | os.PathLike):
        write_file(Path(to), what, header, rows)
    else:
        write_csv(to, header, rows)


def explain_paper(replay: Replay, paper: str) -> Explanation:
    numbers = paper_numbers(replay.store)
    try:
        id_ = paper_parser(numbers)(paper.strip())
    except ValueError as error:
        raise InputError(str(error)) from None
    return explain(replay, numbers[id_])
