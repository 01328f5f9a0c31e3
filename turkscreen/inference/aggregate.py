"""The aggregation models, by name."""

from collections.abc import Callable

from turkscreen.errors import InputError
from turkscreen.inference.correlated import correlated
from turkscreen.inference.independent import dawid_skene, majority, truthfinder, two_coin
from turkscreen.inference.votes import Aggregate, VoteTable

__all__ = ["MODELS", "Aggregate", "VoteTable", "aggregate"]

MODELS: dict[str, Callable[[VoteTable], Aggregate]] = {
    "majority": majority,
    "dawid-skene": dawid_skene,
    "truthfinder": truthfinder,
    "two-coin": two_coin,
    "correlated": correlated,
}


def aggregate(table: VoteTable, model: str) -> Aggregate:
    """Each item's probability of being positive, and each worker's quality."""
    if model not in MODELS:
        raise InputError(f"{model!r} is not a model. Use one of: {', '.join(MODELS)}.")
    return MODELS[model](table)
