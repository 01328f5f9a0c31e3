"""What the operations on a review report."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Imported:
    """What one file held. `added` leaves out the papers that the review had already."""

    path: Path
    records: int
    added: int
    without_abstract: int


@dataclass(frozen=True)
class GoldChange:
    """`reopened` counts decided papers that need the crowd again."""

    added: int
    corrected: int
    reopened: int


@dataclass(frozen=True)
class Commitment:
    """What a run on a paid market may do. `at_most` is in cents, with fees."""

    address: str
    at_most: int
    archives_rehearsal: bool
