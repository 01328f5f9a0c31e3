"""The worker site under 200 people at once, with the daemon running."""

import http.client
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.cookies import SimpleCookie
from pathlib import Path
from random import Random
from urllib.parse import urlencode, urlsplit

from benchmarks.common import table
from turkscreen.api import Review
from turkscreen.rehearsal.crowd import SimulatedCrowd
from turkscreen.rehearsal.made_up import write_made_up_review
from turkscreen.rehearsal.recording import read_recording
from turkscreen.rehearsal.world import World

PEOPLE, PAPERS, SECONDS = 200, 20_000, 60
THINKING = (2, 8)
_HIDDEN = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')
_POST = re.compile(r'<form[^>]* method="post"(?: action="([^"]*)")?')


class Browser:
    def __init__(self, port: int, waits: list[float]) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        self._cookies = SimpleCookie()
        self._waits = waits

    def open(self, path: str, fields: list[tuple[str, str]] | None = None) -> str:
        """The page, after redirects. Each request is timed on its own."""
        headers = {
            "Cookie": "; ".join(f"{c.key}={c.value}" for c in self._cookies.values()),
            "Content-Type": "application/x-www-form-urlencoded",
        }
        started = time.perf_counter()
        self._connection.request(
            "POST" if fields else "GET", path, urlencode(fields or []), headers
        )
        reply = self._connection.getresponse()
        page = reply.read().decode()
        self._waits.append(time.perf_counter() - started)
        self._cookies.load(reply.getheader("Set-Cookie", ""))
        if reply.status >= 400:
            raise OSError(reply.status)
        return self.open(place) if (place := reply.getheader("Location")) else page


def run(seeds: int) -> str:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
        spare.close()
        review, crowd = _prepare(Path(folder), port)
        links = list(review.invite(*(f"worker {n}" for n in range(PEOPLE))).values())
        command = [sys.executable, "-m", "turkscreen", "-C", review.folder, "run"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            try:
                next(line for line in daemon.stderr or () if " papers: " in line)
                threading.Thread(target=daemon.communicate, daemon=True).start()
                waits, errors = _crowd_in(links, crowd, port)
            finally:
                daemon.terminate()
        answers = review.status().answers
    cuts = statistics.quantiles(waits, n=100)
    times = (f"{1000 * cuts[n]:.0f} ms" for n in (49, 94, 98))
    return "\n\n".join(
        [
            "## The worker site",
            f"{PEOPLE} invited people work through a review of {PAPERS:,} made-up papers for "
            f"{SECONDS} s, from consent to tasks, while the daemon runs `adaptive`. Each spends "
            f"{THINKING[0]} to {THINKING[1]} s on a task and a tenth of that on other pages, "
            "far less than a reader. They share the machine with the site. "
            "The target is a 95th percentile of 100 ms, and no errors.",
            table(
                ["Requests", "Answers stored", "Median", "95th percentile", "99th", "Errors"],
                [[f"{len(waits):,}", f"{answers:,}", *times, errors]],
            ),
        ]
    )


def _prepare(folder: Path, port: int) -> tuple[Review, SimulatedCrowd]:
    write_made_up_review(folder, PAPERS)
    review = Review.create(folder / "review", "site", recording=folder)
    settings = review.folder / "review.toml"
    text = settings.read_text().replace("port = 8800", f"port = {port}")
    settings.write_text(f"{text}\n[tasks]\nmin_seconds_per_answer = 0\n")
    review.import_papers(folder / "papers.csv")
    review.add_gold(folder / "gold.csv")
    recording = read_recording(folder)
    papers = {paper.id: paper for paper in recording.papers}
    truth = [(papers[paper], c, answer) for (paper, c), answer in recording.truth.items()]
    careful = World(cheat_share=0, accuracy_range=(0.9, 1))
    return review, SimulatedCrowd(careful, recording.criteria, truth)


def _crowd_in(links: list[str], crowd: SimulatedCrowd, port: int) -> tuple[list[float], int]:
    waits: list[float] = []
    end = time.monotonic() + SECONDS

    def work(person: int) -> int:
        browser, rng, page, errors = Browser(port, waits), Random(person), "", 0
        while time.monotonic() < end:
            form = _POST.search(page)
            is_task = 'name="lease"' in page
            time.sleep(rng.uniform(*THINKING) / (1 if is_task or not page else 10))
            try:
                if form:
                    fields = _HIDDEN.findall(page) + crowd.fill(person, page, "")
                    page = browser.open(form[1] or "/", fields)
                else:
                    time.sleep(2 * ("data-idle" in page))
                    page = browser.open("/" if page else urlsplit(links[person]).path)
            except (OSError, http.client.HTTPException):
                errors += 1
        return errors

    with ThreadPoolExecutor(PEOPLE) as pool:
        errors = sum(pool.map(work, range(PEOPLE)))
    return waits, errors
