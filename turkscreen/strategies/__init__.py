"""Which vote to buy next, and when to stop. Pure."""

from turkscreen.settings import StrategySettings
from turkscreen.strategies.protocol import Strategy
from turkscreen.strategies.sm import ShortMultiRun


def make_strategy(settings: StrategySettings) -> Strategy:
    return {"sm": ShortMultiRun}[settings.name](settings)
