"""The HTTP server that carries the API and the workers' pages."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jinja2
from flask import Flask, Response
from waitress import create_server, wasyncore
from werkzeug.http import http_date

from turkscreen.domain import STAND_IN_HEADER
from turkscreen.errors import InputError
from turkscreen.rehearsal.sandbox.pages import worker_pages
from turkscreen.rehearsal.sandbox.wire import Api

HOST = "127.0.0.1"
MAX_BODY_BYTES = 1_000_000


def bare_app() -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, TRUSTED_HOSTS=[HOST, "localhost"])
    app.jinja_loader = jinja2.PackageLoader("turkscreen.templates", "")
    return app


def build_app(api: Api) -> Flask:
    app = bare_app()
    app.add_url_rule("/", view_func=api.serve, methods=["POST"])
    app.register_blueprint(worker_pages(api.timeline))

    @app.after_request
    def identify(reply: Response) -> Response:
        with api.timeline.lock:
            reply.headers["Date"] = http_date(api.timeline.state.now)
        reply.headers[STAND_IN_HEADER] = f"sandbox {api.timeline.state.instance}"
        return reply

    return app


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"The sandbox cannot listen on port {port}: {error.strerror}. "
            "Stop whatever is using that port, or choose another."
        ) from error


@contextmanager
def serving(app: Flask, listener: socket.socket, threads: int = 4) -> Iterator[None]:
    channels: dict[int, Any] = {}
    server = create_server(
        app,
        map=channels,
        sockets=[listener],
        # Up to here the app does the refusing, so that the reply names the sandbox.
        max_request_body_size=16 * MAX_BODY_BYTES,
        # Lets a request that is being held up learn that its caller has left.
        channel_request_lookahead=1,
        threads=threads,
    )
    stopping = threading.Event()

    def run() -> None:
        # waitress's own loop stops only on KeyboardInterrupt, which a thread never gets.
        while not stopping.is_set():
            wasyncore.loop(timeout=1, use_poll=True, map=channels, count=1)

    thread = threading.Thread(target=run, name="sandbox", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        stopping.set()
        server.pull_trigger()
        thread.join()
        wasyncore.close_all(channels)
