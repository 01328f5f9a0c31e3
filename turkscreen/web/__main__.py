"""`python -m turkscreen.web FOLDER` serves the worker site until its standard input ends."""

import logging
import os
import signal
import socket
import sys
import threading
from pathlib import Path

from waitress import create_server

from turkscreen.api.folder import read_settings
from turkscreen.errors import InputError, TurkscreenError
from turkscreen.settings import MarketSettings
from turkscreen.web.app import create_app
from turkscreen.web.guards import MAX_BODY_BYTES

_THREADS = 4
_CONNECTIONS = 900  # with the databases, under the usual limit of 1,024 open files


def _listen(terms: MarketSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in terms.host else socket.AF_INET
    try:
        return socket.create_server((terms.host, terms.port), family=family)
    except OSError as error:
        raise InputError(
            f"The worker site cannot listen on {terms.host} port {terms.port}: {error.strerror}. "
            "Stop whatever is using that port, or change `host` or `port` in review.toml."
        ) from error


def _exit_with_input() -> None:
    while os.read(0, 4096):
        pass
    os._exit(0)  # every answer that was acknowledged has been committed


def serve(folder: Path) -> None:
    app = create_app(folder)
    logging.getLogger("waitress").setLevel(logging.CRITICAL + 1)  # it names paths and addresses
    server = create_server(
        app,
        sockets=[_listen(read_settings(folder).marketplace)],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        channel_timeout=30,
        asyncore_use_poll=True,
        max_request_header_size=32_000,
        max_request_body_size=2 * MAX_BODY_BYTES,
        clear_untrusted_proxy_headers=False,
        ident="turkscreen",
    )
    threading.Thread(target=_exit_with_input, daemon=True).start()
    print("ready", flush=True)
    server.run()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the daemon, which then ends us
    try:
        if len(sys.argv) != 2:
            raise InputError("Usage: python -m turkscreen.web FOLDER")
        serve(Path(sys.argv[1]))
    except TurkscreenError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)


if __name__ == "__main__":
    main()
