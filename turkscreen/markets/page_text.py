"""Any text, made fit for a page that must be valid HTML5, valid XML and pure ASCII."""

import html
import re

from turkscreen.domain import Paper

# In real abstracts U+0080-009F are misread Windows-1252 punctuation, which is also how HTML
# reads references to them. Vertical tab and form feed stand between words.
_REPAIRS = {chr(code): html.unescape(f"&#{code};") for code in range(0x80, 0xA0)}
_REPAIRS = {bad: good for bad, good in _REPAIRS.items() if good != bad} | {"\v": " ", "\f": " "}
_CONTROL_OR_NON_ASCII = re.compile(r"[^\t\n\r -~]")
_SCRIPT_OR_STYLE = re.compile(r"<(script|style)\b[^>]*>(.*?)</\1", re.DOTALL | re.IGNORECASE)


def readable(text: str) -> str:
    """`text` without the control characters, surrogates and non-characters that XML or HTML ban."""
    return _CONTROL_OR_NON_ASCII.sub(_repair, text)


def shown_title(paper: Paper) -> str:
    return readable(paper.title).strip() or "(no title)"


def shown_abstract(paper: Paper) -> str:
    return readable(paper.abstract).strip() or "(no abstract)"


def ascii_page(page: str) -> str:
    """The same page in ASCII: references in text, their own escapes in scripts and styles."""
    page = _SCRIPT_OR_STYLE.sub(_escape_code, readable(page))
    return page.encode("ascii", "xmlcharrefreplace").decode("ascii")


def _repair(match: re.Match[str]) -> str:
    code = ord(match[0])
    non_character = 0xFDD0 <= code <= 0xFDEF or code & 0xFFFE == 0xFFFE
    if code < 0xA0 or 0xD800 <= code <= 0xDFFF or non_character:
        return _REPAIRS.get(match[0], "")
    return match[0]


def _escape_code(element: re.Match[str]) -> str:
    escape = "\\u{{{:x}}}" if element[1].lower() == "script" else "\\{:x} "
    code = _CONTROL_OR_NON_ASCII.sub(lambda match: escape.format(ord(match[0])), element[2])
    return f"{element.string[element.start() : element.start(2)]}{code}</{element[1]}"
