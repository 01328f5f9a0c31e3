"""A small review on a sandbox, with a daemon ticked by hand and workers played by the test."""

import csv
import json
import re
import threading
from collections import Counter
from contextlib import ExitStack

import lxml.html

from turkscreen.api import Review
from turkscreen.api.folder import open_store
from turkscreen.api.running import open_daemon
from turkscreen.domain import parse_money
from turkscreen.rehearsal.sandbox import wire
from turkscreen.rehearsal.sandbox.questions import read_question
from turkscreen.rehearsal.sandbox.refusals import Refusal
from turkscreen.store import money

HOUR, DAY = 3600, 86_400
GOLD = 16
OPPOSITE = {"yes": "no", "no": "yes"}
SETTINGS = {
    "strategy": {"name": "sm", "tests": 4},
    "tasks": {"size": 6, "gold": 1, "min_seconds_per_answer": 0},
    "marketplace": {"kind": "mturk", "poll_seconds": 0.002, "workers": 3, "open_tasks": 4},
}


def write_toml(folder, budget, questions, tables):
    lines = ['title = "A small review"', f"budget = {budget}"]
    for id_, question in questions.items():
        lines += ["[[criteria]]", f'id = "{id_}"', f'question = "{question}"']
    for name, values in SETTINGS.items():
        lines.append(f"[{name}]")
        lines += [f"{k} = {json.dumps(v)}" for k, v in (values | tables.get(name, {})).items()]
    # A running daemon must never read half a file.
    (folder / "next.toml").write_text("\n".join(lines))
    (folder / "next.toml").replace(folder / "review.toml")


def write_rows(path, *rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return path


def truth(number):
    return "yes" if number % 2 else "no"


def questions_of(hit):
    """(field, paper number) of each question on a HIT's page."""
    page = lxml.html.fromstring(read_question(hit["Question"]).html)
    return [
        (box.xpath(".//input/@name")[0], int(re.search(r"Study (\d+)", box.text_content())[1]))
        for box in page.xpath("//fieldset[.//input]")
    ]


def is_entry(hit):
    return hit["Title"].startswith("Paid entry test")


def refuse(monkeypatch, operation, when, refusal):
    """Have the sandbox turn down the calls of `operation` for which `when(call)` holds."""
    serve = wire.OPERATIONS[operation]

    def picky(state, call):
        if when(call):
            raise refusal
        return serve(state, call)

    monkeypatch.setitem(wire.OPERATIONS, operation, picky)


def assert_books_agree(folder, books):
    """Our records and the market's name the same HITs, work and payments, each once."""
    with open_store(folder) as store:
        published = store.rows("SELECT key, remote_id FROM tasks WHERE remote_id IS NOT NULL")
        source = "submissions s JOIN tasks t ON t.id = task JOIN workers w ON w.id = worker"
        stored = store.rows(f"SELECT t.remote_id, s.remote_id, name, s.reward, raw FROM {source}")
        ledger = store.rows(
            f"SELECT kind, s.remote_id, name, amount FROM {source} JOIN ledger ON submission = s.id"
        )
        assert (money.spent(store), money.reserved(store)) == (books.spent, 0)
    assert Counter(published) == Counter((h["RequesterAnnotation"], h["HITId"]) for h in books.hits)
    assert {hit["HITStatus"] for hit in books.hits} <= {"Reviewable", "Disposed"}
    words = {"Approved": "paid", "Rejected": "rejected"}
    assert Counter(stored) == Counter(
        (a["HITId"], a["AssignmentId"], a["WorkerId"], words[a["AssignmentStatus"]], a["Answer"])
        for a in books.assignments
    )
    rewards = {hit["HITId"]: parse_money(hit["Reward"]) for hit in books.hits}
    paid = [
        ("reward", a["AssignmentId"], a["WorkerId"], rewards[a["HITId"]])
        for a in books.assignments
        if a["AssignmentStatus"] == "Approved"
    ] + [
        ("bonus", b["AssignmentId"], b["WorkerId"], parse_money(b["BonusAmount"]))
        for b in books.bonuses
    ]
    assert Counter(ledger) == Counter(paid)


class Rig:
    """Papers 0 to 15 are gold. The true answer for any paper is `truth(number)`."""

    def __init__(self, folder, sandbox, *, papers=10, abstracts=(), criteria=1, **settings):
        self.folder, self.sandbox = folder, sandbox
        self._questions = {f"c{n}": f"Does it meet criterion {n}?" for n in range(criteria)}
        self._budget, self._tables = 100, {"marketplace": {"endpoint": sandbox.url}}
        self._stack = ExitStack()
        folder.mkdir()
        self.configure(**settings)
        self.review = Review(folder)
        texts = {n: f"Findings of number {n}." for n in range(GOLD + papers)} | dict(abstracts)
        rows = [(n, f"Study {n}", text) for n, text in texts.items()]
        self.review.import_papers(write_rows(folder / "p.csv", ("id", "title", "abstract"), *rows))
        self.set_gold({n: truth(n) for n in range(GOLD)})

    def configure(self, budget=None, tasks=(), **marketplace):
        self._budget = budget or self._budget
        self._tables["marketplace"] |= marketplace
        self._tables["tasks"] = self._tables.get("tasks", {}) | dict(tasks)
        write_toml(self.folder, self._budget, self._questions, self._tables)

    def set_gold(self, answers):
        rows = [(n, c, answer) for n, answer in answers.items() for c in self._questions]
        path = write_rows(self.folder / "gold.csv", ("paper", "criterion", "answer"), *rows)
        self.review.add_gold(path)

    def restart(self):
        self.close()
        self.over = threading.Event()
        self.daemon = self._stack.enter_context(open_daemon(self.folder, lambda _: True, self.over))

    def close(self):
        self._stack.close()

    def tick(self, times=1):
        for _ in range(times):
            result = self.daemon.tick()
            assert money.committed(self.daemon.store) <= self.daemon.settings.budget_cents
        return result

    def rows(self, sql, *values):
        return self.daemon.store.rows(sql, *values)

    def offers(self, *, entry=False):
        hits = self.sandbox.books().hits
        return [h for h in hits if h["HITStatus"] == "Assignable" and is_entry(h) == entry]

    def wait_for_offer(self, *, entry=False):
        for _ in range(30):
            if offers := self.offers(entry=entry):
                return offers[0]
            self.tick()
        raise AssertionError("nothing was published")

    def submit(self, assignment, hit, *, wrong=False):
        answers = [(field, truth(number)) for field, number in questions_of(hit)]
        self.sandbox.submit(assignment, [(f, OPPOSITE[a] if wrong else a) for f, a in answers])
        return assignment

    def work(self, hit, worker, *, wrong=False):
        return self.submit(self.sandbox.accept(hit["HITId"], worker), hit, wrong=wrong)

    def admit(self, *workers):
        hit = self.wait_for_offer(entry=True)
        for worker in workers:
            self.work(hit, worker)
        self.tick()

    def may_take(self, hit, worker):
        try:
            self.sandbox.give_back(self.sandbox.accept(hit["HITId"], worker))
        except Refusal:
            return False
        return True

    def everyone_works(self, workers):
        for hit in self.offers() + self.offers(entry=True):
            for worker in workers:
                if self.may_take(hit, worker):
                    self.work(hit, worker)

    def play(self, workers=("AANN", "ABOB", "ACAT", "ADAN", "AEVE")):
        """Tick, with honest workers taking all they may, until the daemon would end."""
        for _ in range(300):
            result = self.tick()
            if result.finished or (result.at_rest and result.needs):
                return result
            self.everyone_works(workers)
        raise AssertionError(f"the review does not end: {result}")

    def finish(self):
        result = self.play()
        assert result.finished, result
        self.check_books()

    def check_books(self):
        assert_books_agree(self.folder, self.sandbox.books())

    def status_of(self, assignment):
        work = self.sandbox.books().assignments
        return next(a["AssignmentStatus"] for a in work if a["AssignmentId"] == assignment)

    def with_experts(self):
        """Why each paper that went to the experts did."""
        return dict(self.rows("SELECT paper, reason FROM decisions WHERE decision = 'expert'"))

    def attention(self):
        return " ".join(self.review.status().attention)
