"""The worker site as a WSGI application."""

from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from turkscreen.api.folder import read_settings, require_review
from turkscreen.web import guards
from turkscreen.web.context import Context
from turkscreen.web.doors import Doors
from turkscreen.web.work import Work, inline_scripts


class _Site(Flask):
    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # The proxy strips the prefix from requests, and links must put it back.
        environ["SCRIPT_NAME"] = self.config["PREFIX"]
        return super().__call__(environ, start_response)


def create_app(folder: Path) -> Flask:
    """Raises InputError if the review's settings or templates are wrong."""
    require_review(folder)
    context = Context(folder, read_settings(folder))
    terms = context.settings.marketplace
    address = urlsplit(terms.site_url)
    app = _Site(__name__, static_folder=None)
    app.url_map.merge_slashes = False
    app.config.update(
        PREFIX=unquote(address.path, "latin-1"),
        SECRET_KEY=context.secret,
        MAX_CONTENT_LENGTH=guards.MAX_BODY_BYTES,
        # Cookies ignore the port, so two reviews on one host need two names.
        SESSION_COOKIE_NAME=f"turkscreen-{context.digest('cookie')[:8]}",
        SESSION_COOKIE_PATH=address.path or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=address.scheme == "https",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=365),
    )
    guards.register(app, context, inline_scripts(context))
    Work(app, context, Doors(app, context))
    if terms.kind == "prolific":
        from turkscreen.web.prolific import register

        register(app, context)
    return app
