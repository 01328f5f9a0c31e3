"""What the review held when its last report was written, so that a stale one is noticed."""

import zlib
from pathlib import Path

from turkscreen.settings import Settings
from turkscreen.store.audit import recall_statement
from turkscreen.store.database import Store

_KEY = "report"
_NEWEST = """
SELECT (SELECT max(id) FROM decision_log), (SELECT max(id) FROM ledger),
    (SELECT max(id) FROM labels), (SELECT max(id) FROM submissions),
    (SELECT max(id) FROM vote_files), (SELECT max(number) FROM papers),
    (SELECT max(number) FROM duplicates), (SELECT count(*) FROM gold)
"""


def fingerprint(store: Store, settings: Settings) -> int:
    """Changes when a report would. It is cheap, because `status` asks for it every time."""
    votes = store.get("summary", {}).get("votes")
    wording = settings.title, [criterion.question for criterion in settings.criteria]
    state = store.rows(_NEWEST), votes, settings.rules_checksum, wording, recall_statement(store)
    return zlib.crc32(repr(state).encode())


def record_report(store: Store, folder: Path, written_from: int) -> None:
    store.put(_KEY, {"folder": str(folder), "fingerprint": written_from})


def stale_report_notes(store: Store, settings: Settings) -> list[str]:
    last = store.get(_KEY)
    if not last or last["fingerprint"] == fingerprint(store, settings):
        return []
    return [
        f"The report in {last['folder']} is stale: the review has changed since it was written. "
        "`turkscreen report` writes a new one."
    ]
