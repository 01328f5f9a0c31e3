"""Reading the papers to screen."""

from dataclasses import replace
from pathlib import Path

from turkscreen.citations.tables import Column, Table, read_table
from turkscreen.domain import Paper
from turkscreen.errors import InputError

_COLUMNS = (
    Column("id", required=False),
    Column(
        "title",
        ("article title", "document title", "primary title", "paper title", "item title", "ti"),
        required=False,
    ),
    Column(
        "abstract",
        ("abstract note", "abstract text", "notes abstract", "abstracts", "ab"),
        required=False,
    ),
)


def read_papers(path: Path) -> list[Paper]:
    """One paper for each row, in order. Without an `id` column every id is empty."""
    table = read_table(path, _COLUMNS, one_of=("title", "abstract"))
    if not table.rows:
        raise InputError(f"{path} has a header but no papers. Export the records again.")
    if _id_holds_keywords(table):
        table = replace(table, places={k: v for k, v in table.places.items() if k != "id"})
    ids = table.identifiers("id") if "id" in table.places else table.column("id")
    others = table.other_columns()
    return [
        Paper(id_, title, abstract, dict(zip(others, fields, strict=True)))
        for id_, title, abstract, *fields in zip(
            ids, table.column("title"), table.column("abstract"), *others.values(), strict=True
        )
    ]


def _id_holds_keywords(table: Table) -> bool:
    """Among Web of Science's two-letter column names, ID stands for Keywords Plus."""
    return {"PT", "TI", "ID"} <= set(table.header) and "id" not in table.header
