"""Keeping the worker site's process alive for as long as the daemon is."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turkscreen.errors import InputError

log = logging.getLogger(__name__)

_TRIES = 3  # the site of a daemon that was just killed needs a moment to free the port


@contextmanager
def serving_site(folder: Path) -> Iterator[None]:
    """The site ends when its standard input closes, so it also ends with a killed daemon."""
    ending, lock = threading.Event(), threading.Lock()
    process = _start(folder)

    def revive() -> None:
        nonlocal process
        while not ending.wait(1):
            with lock:
                if process.poll() is not None and not ending.is_set():
                    log.warning("The worker site has died, and is being started again.")
                    try:
                        process = _start(folder)
                    except InputError as error:
                        log.warning("%s", error)

    threading.Thread(target=revive, daemon=True).start()
    try:
        yield
    finally:
        ending.set()
        with lock:
            try:
                process.communicate(timeout=10)
            except subprocess.TimeoutExpired:
                process.kill()


def _start(folder: Path) -> "subprocess.Popen[str]":
    for attempt in range(_TRIES):
        time.sleep(attempt)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "turkscreen.web", str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        if process.stdout and process.stdout.readline().strip() == "ready":
            return process
        process.communicate()
    raise InputError(
        "The worker site could not start. Free its port, or set another `host` and `port` under "
        "[marketplace] in review.toml."
    )
