"""Writing tables that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Number
from typing import TextIO

from turkscreen.citations.formulas import guard


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write RFC 4180 CSV in which no text is a formula. Open `stream` with `newline=""`."""
    csv.writer(stream).writerows(map(_cell, row) for row in chain([header], rows))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return guard(value)
    return value if value is None or isinstance(value, Number) else guard(str(value))
