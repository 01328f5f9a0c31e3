"""What the site's pages share, and the seam through which a recruiter such as Prolific joins in.

A recruiter's `register(app, context)` adds routes of its own, and may

- sign a browser in: `context.sign_in(person_id, visit_id)`, then `return home()`. The person's
  row in `people` needs a `token_hash`, since NULL means revoked; any unique random text will do.
- set `context.visit_check`, to end a visit with a reply of its own.
- read `site.db` by `context.site()`, write it in `with context.counter.writing() as site:`,
  and show a page by `context.notice(heading, text)`.
"""

import hmac
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from flask import redirect, session, url_for
from flask.typing import ResponseReturnValue

from turkscreen.markets.pages import PageRenderer
from turkscreen.markets.site.counter import Counter, Idle
from turkscreen.markets.site.records import Visitor, find_visitor
from turkscreen.markets.site.schema import open_site
from turkscreen.settings import Settings
from turkscreen.store.database import Store

Situation = Literal["lease"] | Idle
VisitCheck = Callable[[Visitor, str | None, Situation], ResponseReturnValue | None]
"""Given the person and their visit, returns the reply that ends the visit, or None to go on.

It is asked with "lease" before each new lease, and with the page's name before a page that has
no task. It is called outside any lock or transaction, and again whenever a waiting page polls.
"""


class Context:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder = folder
        self.settings = settings
        self.visit_check: VisitCheck | None = None
        self.pages = PageRenderer(folder / "templates", reload=False)
        self._local = threading.local()
        self.counter = Counter(self.site)
        with self.counter.writing() as site:
            self.secret: str = site.get("cookie_secret") or secrets.token_hex(32)
            site.put("cookie_secret", self.secret)

    def site(self) -> Store:
        """This thread's connection to `site.db`."""
        if not hasattr(self._local, "site"):
            self._local.site = open_site(self.folder)
        store: Store = self._local.site
        return store

    def review(self) -> Store:
        """This thread's connection to `review.db`, which cannot write."""
        if not hasattr(self._local, "review"):
            self._local.review = Store(self.folder / "review.db")
            self._local.review.rows("PRAGMA query_only = ON")
        store: Store = self._local.review
        return store

    def digest(self, *parts: object) -> str:
        return hmac.digest(self.secret.encode(), repr(parts).encode(), "sha256").hex()[:32]

    def sign_in(self, person: int, visit: str | None = None) -> None:
        """Make this browser that person's, until their `token_hash` changes."""
        token_hash = self.site().value("SELECT token_hash FROM people WHERE id = ?", person)
        seal = self.digest("seal", token_hash)
        if session.get("seal") != seal:
            session.clear()
        session.update(person=person, seal=seal, visit=visit)
        session.permanent = True

    def visitor(self) -> Visitor | None:
        """Who this browser is signed in as, unless their link was revoked or replaced."""
        person = find_visitor(self.site(), session.get("person"))
        valid = person and person.token_hash
        return (
            person if person and valid and session["seal"] == self.digest("seal", valid) else None
        )

    def form_token(self) -> str:
        """The value of the field `csrf`, without which any POST is refused."""
        return self.digest("form", session.get("seal") or session.get("nonce"))

    def page(self, template: str, **variables: object) -> str:
        return self.pages.render_template(template, self.variables() | variables)

    def variables(self) -> dict[str, object]:
        """What every template of the site is given."""
        return {
            "review_title": self.settings.title,
            "root": url_for("index"),
            "csrf": self.form_token(),
            "signed_in": "person" in session,
        }

    def notice(self, heading: str, text: str, *, back: bool = False) -> str:
        """A page of one paragraph. With `back`, it links to the person's work."""
        return self.page("site/notice.html", heading=heading, text=text, back=back)


def home() -> ResponseReturnValue:
    """Send the browser to whatever its person should see next."""
    return redirect(url_for("index"), 303)
