"""Prolific's participants: letting them in, and sending them back to be paid."""

import logging
import re
import secrets
import time
from contextlib import closing

from flask import Flask, abort, redirect, request, session
from flask.typing import ResponseReturnValue

from turkscreen.errors import TurkscreenError
from turkscreen.markets.prolific.client import Client
from turkscreen.markets.prolific.door import Door, Entrance
from turkscreen.markets.prolific.studies import ARRIVAL_PATH, Studies
from turkscreen.markets.protocol import Refused, Unavailable
from turkscreen.markets.site.records import Visitor
from turkscreen.web.context import Context, Situation, home
from turkscreen.web.guards import fingerprint
from turkscreen.web.limits import RateLimit

ARRIVAL_RATE = (100, 5)
"""From one address: the burst, and the rate a second. Each arrival costs a call to Prolific."""

_log = logging.getLogger(__name__)
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_TRIES = 3


def register(app: Flask, context: Context) -> None:
    visits = Visits(context)
    app.add_url_rule(ARRIVAL_PATH, view_func=visits.arrive)
    context.visit_check = visits.check


class Visits:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._arrivals = RateLimit(*ARRIVAL_RATE)

    def arrive(self) -> ResponseReturnValue:
        context, door = self._context, Door.read(self._context.site())
        ids = [request.args.get(name, "") for name in ("SESSION_ID", "PROLIFIC_PID", "STUDY_ID")]
        visit, participant, study = ids
        if not (door and study in door.studies and all(map(_ID.fullmatch, ids))):
            return self._turn_away()
        if not self._arrivals.allows(fingerprint(context)):
            abort(429)
        try:
            if not _is_at_work(door, *ids):
                return self._turn_away()
        except TurkscreenError as error:
            _log.warning("A participant could not be checked (%s).", type(error).__name__)
            text = "Your place is safe. Reload this page in a moment."
            return context.notice("We cannot reach Prolific", text), 503
        if not (person := self._enrol(participant, visit)):
            return self._turn_away()
        context.sign_in(person, visit)
        session["study"] = study
        return home()

    def _turn_away(self) -> ResponseReturnValue:
        text = "It belongs to no submission that is under way. Open the study again from Prolific."
        return self._context.notice("This link does not work", text), 403

    def _enrol(self, participant: str, visit: str) -> int | None:
        now = time.time()
        with self._context.counter.writing() as site:
            site.execute(
                "INSERT INTO people (name, kind, token_hash, last_active) "
                "VALUES (?, 'prolific', ?, ?) ON CONFLICT DO NOTHING",
                *(participant, secrets.token_hex(32), now),
            )
            person: int | None = site.value(
                "SELECT id FROM people WHERE name = ? AND kind = 'prolific'", participant
            )
            if person:
                site.execute(
                    "INSERT INTO visits (id, person, started) VALUES (?, ?, ?) "
                    "ON CONFLICT DO NOTHING",
                    *(visit, person, now),
                )
        return person

    def check(
        self, person: Visitor, visit: str | None, situation: Situation
    ) -> ResponseReturnValue | None:
        """End the visit when its place is earned, or when there is no task to give, whatever the
        reason. Nobody is kept waiting on their own time."""
        door, study = Door.read(self._context.site()), session.get("study", "")
        if not (visit and door and study in door.studies):
            return None
        if situation == "lease" and not self._is_earned(visit, door.studies[study]):
            return None
        with self._context.counter.writing() as site:
            site.execute(
                "UPDATE visits SET finished = coalesce(finished, ?) WHERE id = ?",
                *(time.time(), visit),
            )
        return redirect(door.completion_url(study), 303)

    def _is_earned(self, visit: str, entrance: Entrance) -> bool:
        site = self._context.site()
        [(started, finished)] = site.rows(
            "SELECT started, finished FROM visits WHERE id = ?", visit
        )
        done = site.rows(
            "SELECT json_array_length(papers), more_tests FROM leases "
            "WHERE visit = ? AND state = 'submitted' ORDER BY change",
            visit,
        )
        if finished or not done:
            return bool(finished)
        if time.time() - started >= 60 * entrance["minutes"]:
            return True
        stock, in_a_test = self._context.counter.stock(), done[-1][1]
        coming = 1 if in_a_test or not stock else stock.tasks.size
        return bool(sum(answers for answers, _ in done) + coming > entrance["answers"])


def _is_at_work(door: Door, visit: str, participant: str, study: str) -> bool:
    """Ask Prolific, since anyone can edit a link."""
    with closing(Client(door.url, stand_in=door.stand_in)) as client:
        for attempt in range(1, _TRIES + 1):
            try:
                return Studies(client, "").is_at_work(visit, participant, study)
            except Refused:
                break
            except Unavailable:
                if attempt == _TRIES:
                    raise
    return False
