"""Adding records to a review, merging their duplicates, and undoing merges."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from turkscreen.api.outcomes import Imported
from turkscreen.citations.duplicates import Catalogue
from turkscreen.citations.duplicates_keys import citation, fingerprint
from turkscreen.domain import Paper
from turkscreen.errors import InputError
from turkscreen.store import duplicates, papers
from turkscreen.store.database import Store


def import_files(
    store: Store, files: Sequence[tuple[Path, Sequence[Paper]]], *, keep_duplicates: bool
) -> list[Imported]:
    """Call inside a transaction."""
    catalogue = None if keep_duplicates else Catalogue()
    earlier: Counter[int] = Counter()
    texts: dict[str, int] = {}
    for number, _source, record in duplicates.imported_records(store):
        earlier[fingerprint(record)] += 1
        texts[record.id] = _text(record)
        if catalogue:
            catalogue.add(number, citation(record))

    named = {record.id for _, records in files for record in records}
    read: set[Path] = set()
    counts = []
    for path, records in files:
        fresh = [] if path.resolve() in read else list(_new(store, path, records, earlier, texts))
        read.add(path.resolve())
        counts.append((len(fresh), _add(store, path.name, fresh, catalogue, named)))
    return [
        Imported(
            path,
            records=len(records),
            added=len(added),
            duplicates=new - len(added),
            without_abstract=sum(not record.abstract.strip() for record in records),
            for_experts=papers.count_without_abstract(store, added),
        )
        for (path, records), (new, added) in zip(files, counts, strict=True)
    ]


def _text(record: Paper) -> int:
    return hash((record.title, record.abstract))


def _new(
    store: Store, path: Path, records: Sequence[Paper], earlier: Counter[int], texts: dict[str, int]
) -> Iterator[Paper]:
    """Leave out the records that were imported before. New ids are entered in `texts`."""
    repeats: Counter[int] = Counter()
    for record in records:
        if not record.id:
            repeats[key := fingerprint(record)] += 1
            if repeats[key] > earlier[key]:
                yield record
        elif record.id not in texts:
            texts[record.id] = _text(record)
            yield record
        elif texts[record.id] != _text(record):
            _require_current_text(store, path, record)


def _require_current_text(store: Store, path: Path, record: Paper) -> None:
    """Our own export holds the abstract that a paper gained from a duplicate."""
    number = papers.paper_number(store, record.id)
    paper = papers.load_papers(store, [number])[number]
    if _text(paper) != _text(record):
        raise InputError(
            f"{path.name}: the id {record.id!r} already names a paper with another title or "
            f"abstract ({paper.title[:60]!r}). Nothing was imported. Give the new paper an id of "
            "its own, or remove the id column."
        )


def _add(
    store: Store,
    source: str,
    records: Sequence[Paper],
    catalogue: Catalogue | None,
    named: Collection[str],
) -> range:
    """Store each record as a paper or as a duplicate. Returns the numbers of the new papers."""
    start = papers.count_papers(store)
    kept: list[Paper] = []
    merges = []
    for record in records:
        match = None
        if catalogue:
            match = catalogue.find(cited := citation(record))
            catalogue.add(match.paper if match else start + len(kept), cited)
        if match:
            merges.append((match.paper, match.reason, record))
        else:
            kept.append(record)
    papers.add_papers(store, source, kept, reserved_ids=named)
    duplicates.add_duplicates(store, source, merges)
    duplicates.choose_abstracts(store, {paper for paper, _, _ in merges})
    return range(start, start + len(kept))


def unmerge(store: Store, numbers: Sequence[int]) -> dict[int, str]:
    """Call inside a transaction. Returns the id of the paper that each record has become."""
    ids = {}
    for number in dict.fromkeys(numbers):
        if not (record := duplicates.merged_record(store, number)):
            raise InputError(
                f"No merged record has the number {number}. Nothing was changed. Take it from the "
                "column 'record' of `turkscreen export --what duplicates`."
            )
        ids[number] = duplicates.unmerge(store, number, record)
    return ids
