"""A stand-in for Mechanical Turk that an unmodified boto3 client can talk to."""

from turkscreen.rehearsal.sandbox.faults import Faults
from turkscreen.rehearsal.sandbox.server import Books, Sandbox

__all__ = ["Books", "Faults", "Sandbox"]
