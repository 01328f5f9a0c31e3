"""What a lead can do. The commands call nothing else."""

from turkscreen.api.demo import make_demo
from turkscreen.api.outcomes import Commitment, GoldChange, Imported
from turkscreen.api.review import Review
from turkscreen.errors import InputError, NeedsLead, TurkscreenError
from turkscreen.reports.status import Status

__all__ = [
    "Commitment",
    "GoldChange",
    "Imported",
    "InputError",
    "NeedsLead",
    "Review",
    "Status",
    "TurkscreenError",
    "make_demo",
]
