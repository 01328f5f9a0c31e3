"""Paying for places on Prolific: approvals, and top-ups when the work took longer than we said."""

import time
from dataclasses import dataclass, field

from turkscreen.daemon.errands import Errands, Patience
from turkscreen.markets.prolific.client import Throttled
from turkscreen.markets.prolific.studies import Studies
from turkscreen.markets.protocol import OutOfFunds, Refused, Unreachable
from turkscreen.store import money, places
from turkscreen.store.database import Store
from turkscreen.store.places import Place


@dataclass
class Paymaster:
    store: Store
    studies: Studies
    patience: Patience
    _waits: dict[int, tuple[int, float]] = field(default_factory=dict)
    _looked_for: set[int] = field(default_factory=set)

    def approve(self, errands: Errands) -> None:
        errands.each("pay a participant", places.awaiting_approval(self.store), self._approve)

    def _approve(self, submission: str) -> None:
        if self.studies.approve(submission):
            places.mark_paid(self.store, submission)

    def fund_top_ups(self, budget: int) -> None:
        with self.store.transaction():
            for place in places.top_ups(self.store, "unfunded"):
                if money.committed(self.store) + place.top_up + place.top_up_fee <= budget:
                    places.set_top_up(self.store, place, "due")

    def top_up(self, errands: Errands, budget: int) -> None:
        self.fund_top_ups(budget)
        # Once a run, see whether what was put to the lead has been paid after all.
        with_lead = places.top_ups(self.store, "unknown", "unfunded", "refused")
        owed = [place for place in with_lead if place.id not in self._looked_for]
        owed += places.top_ups(self.store, "due", "sent")
        errands.each("top up a participant", owed, lambda place: self._top_up(place, budget))

    def _top_up(self, place: Place, budget: int) -> None:
        if place.top_up in self.studies.bonuses(place.remote_id):
            places.set_top_up(self.store, place, "paid")
        elif place.top_up_state == "due":
            self._send(place, budget)
        elif place.top_up_state == "sent":
            self._give_up_in_time(place, "unknown")
        elif place.top_up_state == "refused" and place.id not in self._waits:
            places.set_top_up(self.store, place, "due")  # a new run tries again
        else:
            self._looked_for.add(place.id)

    def _send(self, place: Place, budget: int) -> None:
        try:
            bonus, cost = self.studies.draft_bonus(place.study, place.remote_id, place.top_up)
            if self._resolve_to_send(place, cost - place.top_up, budget):
                self._send_once(place, bonus)
        except (Refused, OutOfFunds):
            self._give_up_in_time(place, "refused")
            raise

    def _resolve_to_send(self, place: Place, fee: int, budget: int) -> bool:
        with self.store.transaction():
            extra = fee - place.top_up_fee
            fits = extra <= 0 or money.committed(self.store) + extra <= budget
            places.set_top_up(self.store, place, "sent" if fits else "unfunded", fee)
        return fits

    def _send_once(self, place: Place, bonus: str) -> None:
        """Any failure but a clear no leaves it "sent", and it is never sent again."""
        try:
            self.studies.send_bonus(bonus)
        except (Refused, OutOfFunds, Throttled, Unreachable):
            places.set_top_up(self.store, place, "due")
            raise
        places.set_top_up(self.store, place, "paid")

    def _give_up_in_time(self, place: Place, state: str) -> None:
        tries, since = self._waits.get(place.id, (0, time.time()))
        self._waits[place.id] = tries + 1, since
        if self.patience.is_over(tries + 1, since):
            places.set_top_up(self.store, place, state)
