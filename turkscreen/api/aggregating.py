"""Turning any table of votes into labels and worker quality. It needs no review."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from turkscreen.citations.spreadsheet import replacing, write_csv
from turkscreen.citations.votes import Votes, read_votes
from turkscreen.domain import Answer
from turkscreen.errors import InputError
from turkscreen.inference.aggregate import aggregate
from turkscreen.inference.correlated import past_limits
from turkscreen.inference.votes import Aggregate

MAX_WORKERS_TIMES_CRITERIA = 5_000_000

_DIGITS = 6
_TOO_LARGE_CURE = "Check that the columns are named rightly. Then split the file"


@dataclass(frozen=True)
class Aggregated:
    votes: Votes
    fit: Aggregate

    def labels(self) -> Iterator[tuple[str, str, Answer, float]]:
        """(paper, criterion, answer, p_yes) for every question, in the order of the file."""
        table, p = self.votes.table, self.fit.p.round(_DIGITS)
        informed = (np.bincount(table.item, minlength=len(p)) > 0) | (table.gold != 0)
        side = (np.sign(p - 0.5) * informed).astype(int)
        answers = {1: Answer.YES, -1: Answer.NO, 0: Answer.UNCLEAR}
        return zip(
            self.votes.papers,
            map(self.votes.criteria.__getitem__, table.task.tolist()),
            map(answers.__getitem__, side.tolist()),
            p.tolist(),
            strict=True,
        )

    def write_labels(self, stream: TextIO) -> None:
        write_csv(stream, ["paper", "criterion", "answer", "p_yes"], self.labels())

    def write_workers(self, path: Path) -> None:
        """A row for each worker and each criterion on which they have a definite vote."""
        ends = ("", "_low", "_high")
        rates = [rate + end for rate in ("sensitivity", "specificity") for end in ends]
        with replacing(path) as stream:
            write_csv(stream, ["worker", "group", "criterion", "votes", *rates], self._workers())

    def _workers(self) -> Iterator[Sequence[object]]:
        votes, table, fit = self.votes, self.votes.table, self.fit
        cells = table.worker * table.tasks + table.task[table.item]
        rates = np.dstack(
            [fit.sensitivity, *fit.sensitivity_interval, fit.specificity, *fit.specificity_interval]
        ).round(4)
        for cell, count in zip(*np.unique(cells, return_counts=True), strict=True):
            worker, task = divmod(int(cell), table.tasks)
            names = votes.workers[worker], votes.groups[table.group[worker]], votes.criteria[task]
            yield [*names, int(count), *rates[worker, task].tolist()]


def aggregate_votes(path: Path, model: str = "correlated", gold: Path | None = None) -> Aggregated:
    """Fit `model` to the votes in a CSV file. `gold` is a file of known answers."""
    votes = read_votes(path, gold)
    if (size := len(votes.workers) * len(votes.criteria)) > MAX_WORKERS_TIMES_CRITERIA:
        raise InputError(
            f"{path} is too large: workers x criteria is {size:,}, and the limit is "
            f"{MAX_WORKERS_TIMES_CRITERIA:,}. {_TOO_LARGE_CURE}."
        )
    if model == "correlated" and (excess := past_limits(votes.table)):
        raise InputError(
            f"{path} is too large for the correlated model: {excess}. {_TOO_LARGE_CURE}, or use "
            "the two-coin model."
        )
    return Aggregated(votes, aggregate(votes.table, model))
