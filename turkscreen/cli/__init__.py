"""The command line: parse, call the API, show."""

from turkscreen.cli import preparing, results, steering  # noqa: F401  (they add their commands)
from turkscreen.cli.group import main

__all__ = ["main"]
