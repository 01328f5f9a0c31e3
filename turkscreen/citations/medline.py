"""Reading PubMed's MEDLINE text (.nbib)."""

import re
from collections.abc import Iterator

from turkscreen.citations.records import Record, Scheme, continue_value, split_lines, to_paper
from turkscreen.domain import Paper

_SCHEME: Scheme = {
    "title": ("TI", "BTI", "TT"),
    "abstract": ("AB", "OAB"),
    "authors": ("FAU", "AU", "CN"),
    "year": ("DP",),
    "journal": ("JT", "TA", "BTI"),
    "volume": ("VI",),
    "issue": ("IP",),
    "pages": ("PG",),
    "doi": ("doi",),
    "pmid": ("PMID",),
    "keywords": ("OT", "MH"),
    "type": ("PT",),
}
_TAG = re.compile(r"(?=.{4}-)([A-Z]{2,4}) *-(\s.*|$)")


def read_medline(text: str) -> Iterator[Paper]:
    for record in _records(text):
        ids = record.get("AID", []) + record.get("LID", [])
        record["doi"] = [id_.removesuffix("[doi]").strip() for id_ in ids if "[doi]" in id_][:1]
        yield to_paper(record, _SCHEME)


def _records(text: str) -> Iterator[Record]:
    record: Record = {}
    tag = ""
    for line in split_lines(text):
        if match := _TAG.match(line):
            tag = match[1]
            if tag in ("PMID", "TI") and tag in record:
                yield record
                record = {}
            record.setdefault(tag, []).append(match[2].strip())
        elif record and (line := line.strip()):
            continue_value(record[tag], line)
    if record:
        yield record
