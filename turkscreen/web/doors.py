"""Coming in: personal links, the open link, and consent."""

import secrets
import time

from flask import Flask, abort, request, session
from flask.typing import ResponseReturnValue

from turkscreen.domain import OPEN_LINK_GROUP
from turkscreen.markets.site import people
from turkscreen.markets.site.schema import OPEN_LINK
from turkscreen.store.database import Store
from turkscreen.web.context import Context, home
from turkscreen.web.guards import fingerprint
from turkscreen.web.limits import RateLimit

MAX_STRANGERS = 2000
STRANGER_RATE = (200, 1)
"""New people by the open link: the burst, and the rate a second."""
_MAX_BROWSERS = 50_000


class Doors:
    def __init__(self, app: Flask, context: Context) -> None:
        self._context = context
        self._arrivals = RateLimit(*STRANGER_RATE)
        self._first_user: dict[bytes, int] = {}
        app.add_url_rule("/join/<token>", view_func=self.join)
        app.add_url_rule("/open/<token>", view_func=self.open)
        app.add_url_rule("/consent", view_func=self.consent, methods=["POST"])

    def join(self, token: str) -> ResponseReturnValue:
        context, before = self._context, self._context.visitor()
        person = context.site().value(
            "SELECT id FROM people WHERE token_hash = ?", people.token_hash(token)
        )
        if person is None:
            return self._dead_link(), 404
        if before and before.kind == "open" and before.id != person:
            with context.counter.writing() as site:
                site.execute(
                    "UPDATE people SET twin_of = coalesce(twin_of, ?) WHERE id = ?",
                    *(person, before.id),
                )
        context.sign_in(person)
        self.recognise(person)
        return home()

    def open(self, token: str) -> ResponseReturnValue:
        if "person" in session:
            return home()
        if not self._is_open_link(people.token_hash(token)):
            return self._dead_link(), 404
        session["link"] = people.token_hash(token)
        session.setdefault("nonce", secrets.token_hex(16))
        return home()

    def outside(self) -> ResponseReturnValue:
        """The page for a browser that is not signed in."""
        if "person" in session:
            text = "Thank you for your help. If this is a mistake, ask the researchers for a link."
            return self._context.page(
                "site/notice.html",
                heading="Your link has been withdrawn",
                text=text,
                back=False,
                signed_in=False,
            ), 403
        if self._is_open_link(session.get("link")):
            return self.consent_page()
        text = "Open the link that the researchers gave you. This site needs cookies."
        return self._context.notice("You need a link", text), 403

    def consent_page(self) -> str:
        terms = self._context.settings.marketplace
        return self._context.page("site/consent.html", consent=terms.consent, paid=terms.is_paid)

    def consent(self) -> ResponseReturnValue:
        context = self._context
        if person := context.visitor():
            with context.counter.writing() as site:
                site.execute(
                    "UPDATE people SET consented = coalesce(consented, ?) WHERE id = ?",
                    *(time.time(), person.id),
                )
            return home()
        if "person" in session or not self._is_open_link(session.get("link")):
            return self.outside()
        # The same form sent twice makes one person.
        token_hash = context.digest("stranger", session["nonce"])
        with context.counter.writing() as site:
            stranger = site.value("SELECT id FROM people WHERE token_hash = ?", token_hash)
            count = site.value("SELECT count(*) FROM people WHERE kind = 'open'")
            if not stranger and count < MAX_STRANGERS and self._arrivals.allows():
                stranger = self._add_stranger(site, token_hash)
        if not stranger and count < MAX_STRANGERS:
            abort(429)
        if not stranger:
            return context.notice("We have enough people", "Thank you for offering to help."), 403
        context.sign_in(stranger)
        return home()

    def recognise(self, person: int) -> None:
        """Remember who came first from this address and browser."""
        if len(self._first_user) < _MAX_BROWSERS:
            self._first_user.setdefault(self._browser(), person)

    def _add_stranger(self, site: Store, token_hash: str) -> int:
        now, twin = time.time(), self._first_user.get(self._browser())
        person: int = site.value(
            "INSERT INTO people (name, kind, group_name, token_hash, last_active, consented, "
            "twin_of) VALUES (?, 'open', ?, ?, ?, ?, "
            "(SELECT id FROM people WHERE id = ?)) RETURNING id",
            *(f"guest-{secrets.token_hex(5)}", OPEN_LINK_GROUP, token_hash, now, now, twin),
        )
        self.recognise(person)
        return person

    def _browser(self) -> bytes:
        return fingerprint(self._context, request.user_agent.string)

    def _is_open_link(self, token_hash: str | None) -> bool:
        link = self._context.site().get(OPEN_LINK)
        return bool(link and link["token_hash"] == token_hash)

    def _dead_link(self) -> str:
        text = "It is incomplete, or it has been withdrawn. Ask the researchers for a new one."
        return self._context.notice("This link does not work", text)
