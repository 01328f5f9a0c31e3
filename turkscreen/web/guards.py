"""What every request must pass, and what every reply carries."""

import base64
import hashlib
import hmac
import logging
import secrets
from collections.abc import Iterable

from flask import Flask, Response, abort, request, session
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from turkscreen.web.context import Context
from turkscreen.web.limits import RateLimit

MAX_BODY_BYTES = 64_000
PERSON_RATE = (100, 20)
ADDRESS_RATE = (1000, 100)
"""The burst and the rate a second. A whole class may arrive from one address."""

_log = logging.getLogger(__name__)
_ADDRESS_KEY = secrets.token_bytes(32)  # never stored, so a fingerprint dies with the process
_REFUSALS = {
    400: ("That was not understood", "Nothing was saved. Go back to your work and try again."),
    403: (
        "That form is out of date",
        "Nothing was saved. Allow cookies for this site, then open your link again.",
    ),
    404: ("There is no such page", "Check the address, or open your link again."),
    413: ("That was too much to send", "Nothing was saved. Shorten your note and try again."),
    429: ("Too many requests", "Nothing was saved. Wait a moment, then try again."),
    500: ("Something went wrong", "Your earlier answers are safe. Try again in a moment."),
}


def fingerprint(context: Context, *extra: str) -> bytes:
    """A keyed hash of the client's address and `extra`."""
    address = request.remote_addr
    if context.settings.marketplace.public_url:
        # Only the last entry is the proxy's own word.
        address = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip() or address
    return hmac.digest(_ADDRESS_KEY, repr((address, *extra)).encode(), "sha256")


def register(app: Flask, context: Context, inline_scripts: Iterable[str]) -> None:
    people, addresses = RateLimit(*PERSON_RATE), RateLimit(*ADDRESS_RATE)
    hashes = "".join(
        f" 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        for script in inline_scripts
    )
    # No form-action: browsers apply it to redirects, and a visit may end at the recruiter's.
    headers = {
        "Content-Security-Policy": f"default-src 'none'; script-src 'self'{hashes}; "
        "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; base-uri 'none'; "
        "frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
        "X-Robots-Tag": "noindex",
    }

    @app.before_request
    def admit() -> None:
        person = session.get("person")
        if not (people.allows(person) if person else addresses.allows(fingerprint(context))):
            abort(429)
        if request.method == "POST" and request.endpoint:
            token = request.form.get("csrf", "").encode()
            known = "seal" in session or "nonce" in session
            if not (known and hmac.compare_digest(token, context.form_token().encode())):
                abort(403)

    @app.after_request
    def protect(reply: Response) -> Response:
        reply.headers.update(headers)
        if reply.status_code == 429:
            reply.headers["Retry-After"] = "1"
        return reply

    @app.errorhandler(Exception)
    def refuse(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            status = error.code or 500
        else:
            # Flask's own report would name the path, which may hold a token.
            _log.error("The worker site failed in %s", request.endpoint, exc_info=error)
            status = 500
        return context.notice(*_REFUSALS.get(status, _REFUSALS[400]), back=True), status
