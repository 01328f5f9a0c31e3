"""The apostrophe that keeps a spreadsheet from running text as a formula."""

import re

# Apostrophes already there count too, or `unguard` could not tell them from ours.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]| *[\t\r])")


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """The exact inverse of `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
