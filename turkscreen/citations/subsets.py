"""Some of a table's rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from turkscreen.citations.tables import Table


def rows_where(table: Table, keep: Sequence[bool]) -> Table:
    """The rows keep their line numbers, so errors still point to the right place."""
    rows, lines = list(compress(table.rows, keep)), list(compress(table.lines, keep))
    return replace(table, rows=rows, lines=lines)
