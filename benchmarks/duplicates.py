"""De-duplication on a labelled search, and its speed on made-up records."""

import csv
import io
import random
import string
import tempfile
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from benchmarks.common import FIRST_SEED, RECORDINGS
from turkscreen.api import Review

LABELLED = RECORDINGS.parent / "duplicates" / "records.csv"
_MADE_UP = 100_000


def _imported(folder: Path, rows: list[dict[str, str]]) -> tuple[Review, float]:
    with (path := folder / "records.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    review, started = Review.create(folder), time.perf_counter()
    review.import_papers(path)
    return review, time.perf_counter() - started


def score(labelled: Path, blanked: Collection[str]) -> tuple[int, int, int]:
    """The duplicates there are, those missed, and the papers lost. The import sees no labels."""
    with labelled.open(encoding="utf-8", newline="") as stream:
        rows = [row | dict.fromkeys(blanked, "") for row in csv.DictReader(stream)]
    group = {row["id"]: row.pop("group") for row in rows}
    with tempfile.TemporaryDirectory() as folder:
        _imported(Path(folder), rows)[0].export(table := io.StringIO(newline=""))
    table.seek(0)
    kept = [group[row["id"]] for row in csv.DictReader(table)]
    papers = len(set(group.values()))
    return len(rows) - papers, len(kept) - len(set(kept)), papers - len(set(kept))


def _made_up(rng: random.Random) -> Iterable[dict[str, str]]:
    """Every fourth paper comes twice."""
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(9000)]
    for number in range(_MADE_UP * 4 // 5):
        row = {
            "title": " ".join(rng.choices(words, k=12)),
            "abstract": " ".join(rng.choices(words, k=200)),
            "authors": "; ".join(rng.choices(words, k=5)),
            "year": str(rng.randint(1990, 2025)),
            "journal": rng.choice(words[:500]),
            "volume": str(rng.randint(1, 99)),
            "pages": str(rng.randint(1, 999)),
            "doi": f"10.5555/{number}",
        }
        yield row
        if number % 4 == 0:
            yield row | {"title": row["title"].upper(), "doi": ""}


def run(seeds: int) -> str:
    """Nothing here is left to chance, so `seeds` changes nothing."""
    lines = ["## Duplicates", ""]
    if LABELLED.exists():
        lines += [
            "The Diabetes search labelled by Hair et al. (BMC Biology 21, 189, 2023), with the "
            "groups of BibDedupe (Wagner, JOSS 9, 6318). The rules were checked against this set "
            "as they were written, so other searches may score lower.",
            "",
            "| Records | Duplicates | Missed | Found | Papers lost |",
            "| --- | --- | --- | --- | --- |",
        ]
        for name, blanked in {"Whole": (), "No DOI or abstract": ("doi", "abstract")}.items():
            total, missed, lost = score(LABELLED, blanked)
            lines.append(f"| {name} | {total:,} | {missed} | {1 - missed / total:.1%} | {lost} |")
    else:
        lines.append("The labelled search was skipped: `../shared/data` is absent.")
    with tempfile.TemporaryDirectory() as folder:
        review, seconds = _imported(Path(folder), list(_made_up(random.Random(FIRST_SEED))))
        papers = review.status().papers.total
    timing = f"Importing {_MADE_UP:,} made-up records took {seconds:.0f} s"
    return "\n".join([*lines, "", f"{timing} and left {papers:,} papers."])
