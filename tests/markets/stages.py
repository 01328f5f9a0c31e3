"""Each market beside its stand-in, in the terms of the contract suite.

To add a market, write a class with the methods of `MTurkStage` and list it in `STAGES`.
"""

from contextlib import closing, contextmanager

from turkscreen.domain import Criterion, Paper, Section, TaskPage
from turkscreen.markets.mturk.client import Client
from turkscreen.markets.mturk.market import MTurk
from turkscreen.markets.pages import PageRenderer
from turkscreen.markets.prolific.client import Client as ProlificClient
from turkscreen.markets.prolific.market import Prolific
from turkscreen.markets.protocol import Offer
from turkscreen.markets.site.schema import open_site
from turkscreen.rehearsal.prolific import ProlificStandIn
from turkscreen.rehearsal.sandbox import Sandbox
from turkscreen.rehearsal.sandbox.refusals import Refusal
from turkscreen.settings import MarketSettings

BOTO_TRIES = 3


def page(*, entry=True, abstract="Some findings."):
    papers = tuple(Paper(str(n), f"Study {n}", abstract) for n in range(3))
    return TaskPage("A review", (Section(Criterion("c", "Is it?"), (), papers),), entry)


def offer(key="task-1", *, entry=True, reward=50, terms=None, **members):
    return Offer(key, page(entry=entry), reward, terms or MarketSettings(), **members)


class MTurkStage:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.advance = sandbox.advance
        self.set_funds = sandbox.set_available
        self.forget = sandbox.dispose

    @classmethod
    @contextmanager
    def open(cls, folder):
        with Sandbox(folder / "stand-in.db") as sandbox:
            yield cls(sandbox)

    def new_market(self):
        """An adapter that remembers nothing, as after a restart."""
        return MTurk(Client(self.sandbox.url, dummy_keys=True), PageRenderer())

    def take(self, task, worker):
        """The worker's hold on the task, or None if they may not have it."""
        try:
            return self.sandbox.accept(task, worker)
        except Refusal:
            return None

    def submit(self, hold, answers):
        self.sandbox.submit(hold, [(f"q{n}", answer) for n, answer in enumerate(answers, 1)])

    def lose_reply(self, method):
        operation = {
            "prepare": "CreateQualificationType",
            "publish": "CreateHIT",
            "withdraw": "UpdateExpirationForHIT",
            "settle": "ApproveAssignment",
            "pay_bonus": "SendBonus",
        }[method]
        self.sandbox.inject(operation, "lost_reply", BOTO_TRIES)

    def spent(self):
        return self.sandbox.books().spent

    def count_tasks(self):
        return len(self.sandbox.books().hits)


class ProlificStage:
    """For the promises that every market makes. The rest of the suite is about push markets."""

    def __init__(self, stand_in, site):
        self.stand_in, self._site = stand_in, site

    @classmethod
    @contextmanager
    def open(cls, folder):
        with (
            ProlificStandIn(folder / "stand-in.db") as stand_in,
            closing(open_site(folder)) as site,
        ):
            yield cls(stand_in, site)

    def new_market(self):
        market = Prolific(self._site, ProlificClient(self.stand_in.url), self.stand_in.project)
        market.connect()
        return market

    def lose_reply(self, method):
        self.stand_in.inject({"prepare": "POST /participant-groups/"}[method], "lost_reply")


STAGES = {"mturk": MTurkStage}
