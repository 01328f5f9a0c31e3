"""Which vote to buy next, and when to stop. Pure."""

from collections.abc import Callable

from turkscreen.settings import StrategySettings
from turkscreen.strategies.adaptive import Adaptive
from turkscreen.strategies.m_runs import MultiRun
from turkscreen.strategies.protocol import Strategy
from turkscreen.strategies.single_run import SingleRun
from turkscreen.strategies.sm import ShortMultiRun

_STRATEGIES: dict[str, Callable[[StrategySettings], Strategy]] = {
    "adaptive": Adaptive,
    "sm": ShortMultiRun,
    "m-runs": MultiRun,
    "single-run": SingleRun,
}


def make_strategy(settings: StrategySettings) -> Strategy:
    return _STRATEGIES[settings.name](settings)
