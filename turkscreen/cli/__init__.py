"""The command line: parse, call the API, show."""

# Imported for the commands that they add.
from turkscreen.cli import aggregating, planning, preparing, results, simulating, steering, workers  # noqa: F401
from turkscreen.cli.group import main

__all__ = ["main"]
