"""Workers played by hand on the sandbox, and a proxy that makes it pass for a real market."""

import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from defusedxml.ElementTree import fromstring
from review.lead import CRITERIA, truth

from turkscreen.domain import STAND_IN_HEADER
from turkscreen.rehearsal.reading import PageReader
from turkscreen.rehearsal.sandbox.refusals import Refusal

HONEST = {f"AHONEST{n}": truth for n in range(4)}


def wrong(name, criterion):
    return "no" if truth(name, criterion) == "yes" else "yes"


def on_offer(sandbox):
    return [hit for hit in sandbox.books().hits if hit["HITStatus"] == "Assignable"]


def hand_in(sandbox, hit, assignment, answer=truth):
    html = fromstring(hit["Question"]).findtext("{*}HTMLContent")
    questions = PageReader(CRITERIA, []).questions(html)
    fields = [
        (q.field, answer(q.paper.title.removeprefix("Study-"), q.criterion)) for q in questions
    ]
    sandbox.submit(assignment, fields)


def take(sandbox, worker):
    """The oldest HIT that the worker may accept, with their assignment; or None."""
    for hit in on_offer(sandbox):
        with suppress(Refusal):
            return hit, sandbox.accept(hit["HITId"], worker)
    return None


def work(sandbox, workers):
    """Each worker does one HIT, if there is one for them. `workers` maps a name to its answers."""
    for worker, answer in workers.items():
        if taken := take(sandbox, worker):
            hand_in(sandbox, *taken, answer)


def play(lead, sandbox, workers=HONEST, until=None):
    """Tick and work in turn until the review is finished or needs the lead. Returns that tick."""
    for _ in range(150):
        tick = lead("run", "--once", "--yes", exits=(0, 3))
        status = lead.status()
        money = status["money"]
        assert round(money["spent"] + money["reserved"], 2) <= money["budget"]
        if status["finished"] or (tick.exit_code and not status["open_tasks"]):
            return tick
        if until and until():
            return tick
        work(sandbox, workers)
    raise AssertionError(f"the review did not end: {status}")


@contextmanager
def passing_for_real(sandbox):
    """The address of a proxy that drops the header in which the sandbox names itself."""

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            with closing(HTTPConnection(urlsplit(sandbox.url).netloc)) as upstream:
                upstream.request("POST", self.path, body, dict(self.headers))
                reply = upstream.getresponse()
                self.send_response_only(reply.status)
                for name, value in reply.getheaders():
                    if name.lower() not in (STAND_IN_HEADER.lower(), "connection"):
                        self.send_header(name, value)
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(reply.read())

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
