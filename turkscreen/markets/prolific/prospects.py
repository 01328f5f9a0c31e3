"""Which participants a further place would be wasted on."""

import json

from turkscreen.domain import Standing
from turkscreen.markets.site.records import find_visitor, rebuild_record
from turkscreen.markets.site.shelf import Shelf
from turkscreen.store.database import Store

_FAIR_PART_OF_A_PLACE = 1 / 4
# Near the end nobody can fill a place, and a newcomer would have to be tested first.
_FAIR_PART_OF_THE_QUEUE = 1 / 2


def without_prospects(site: Store) -> set[str]:
    """Those who are shut out, or have too little left to answer.

    It goes by the site's own records, which are ahead of the daemon's.
    """
    with site.transaction(write=False):
        if not site.get("stock"):
            return set()
        shelf = Shelf(site)
        wanted = set(shelf.stock.queue)
        enough = min(
            shelf.stock.terms.answers_per_place * _FAIR_PART_OF_A_PLACE,
            len(wanted) * _FAIR_PART_OF_THE_QUEUE,
        )
        people = site.rows("SELECT id, name FROM people WHERE kind = 'prolific'")
        return {name for id_, name in people if _left(site, shelf, id_, wanted) < max(enough, 1)}


def _left(site: Store, shelf: Shelf, person: int, wanted: set[int]) -> int:
    """How many of `wanted` they could answer after the task in their hands."""
    visitor = find_visitor(site, person)
    if not visitor or visitor.access == 0:
        return 0
    record = rebuild_record(site, shelf, visitor)
    if not visitor.access and record.standing in (Standing.FAILED, Standing.BARRED):
        return 0
    held = site.rows(
        "SELECT papers, criteria FROM leases WHERE person = ? AND state = 'held'", person
    )
    in_hand = {question for row in held for question in shelf.questions(*map(json.loads, row))}
    return len(wanted) - len(wanted & (record.seen | in_hand))
