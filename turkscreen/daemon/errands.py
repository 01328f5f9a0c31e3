"""Calling the market for each of many things, so that one bad one holds up no other."""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from turkscreen.errors import TurkscreenError
from turkscreen.markets.protocol import Denied, MarketError, Unavailable

log = logging.getLogger(__name__)
Item = TypeVar("Item")

_FAILURES_IN_AN_OUTAGE = 3


@dataclass(frozen=True)
class Patience:
    """How long the market may deny knowing something, since its reads lag behind its writes."""

    tries: int = 30
    seconds: float = 60

    def is_over(self, tries: int, since: float) -> bool:
        return tries >= self.tries and abs(time.time() - since) >= self.seconds


@dataclass
class Errands:
    """One tick's calls.

    Attributes:
        problems: what failed, for `status`.
        outage: the market looks down or overloaded, so the tick's other calls are skipped.
    """

    interrupted: threading.Event
    problems: list[str] = field(default_factory=list)
    outage: bool = False
    _failures_in_a_row: int = 0

    def each(self, doing: str, items: Iterable[Item], action: Callable[[Item], None]) -> None:
        # Shuffled, so that a few things that always fail cannot pass for an outage every time.
        queue = list(items)
        for item in random.sample(queue, len(queue)):
            if self.outage or self.interrupted.is_set():
                return
            try:
                action(item)
            except Exception as error:
                self._note(doing, error)
            else:
                self._failures_in_a_row = 0

    def _note(self, doing: str, error: Exception) -> None:
        ours = isinstance(error, TurkscreenError) and not isinstance(error, MarketError)
        if ours or isinstance(error, Denied):
            raise error
        log.debug("Could not %s", doing, exc_info=error)
        cause = str(error) if isinstance(error, MarketError) else f"unexpected reply ({error!r})"
        self.problems.append(f"Could not {doing}: {cause}")
        self._failures_in_a_row += isinstance(error, Unavailable)
        self.outage = self._failures_in_a_row >= _FAILURES_IN_AN_OUTAGE
