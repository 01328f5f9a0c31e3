"""A browser without JavaScript, which opens loopback addresses only."""

import ipaddress
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib import request
from urllib.parse import urlencode, urljoin, urlsplit

import lxml.html

from turkscreen.rehearsal.prolific.pages import COMPLETION_PATH

TIMEOUT_SECONDS = 10
MAX_PAGE_BYTES = 5_000_000
RADIOS = ".//fieldset//input[@type='radio'][not(ancestor-or-self::*[@disabled])]"
BUTTONS = ".//button[not(@type) or @type='submit'] | .//input[@type='submit']"

Fields = list[tuple[str, str]]


class DeadEnd(Exception):
    """The site offers no way on."""


class Step(NamedTuple):
    """A request to make after `delay` seconds. With `fields` it is a POST."""

    url: str
    fields: Fields | None = None
    referrer: str | None = None
    delay: float = 0


def require_loopback(url: str) -> None:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        is_local = host == "localhost" or ipaddress.ip_address(host).is_loopback
        if is_local and parts.scheme in ("http", "https") and parts.username is None:
            return
    except ValueError:
        pass
    raise DeadEnd(f"{url.partition('?')[0]} is not on loopback, where made-up participants stay")


class Browser:
    """`fill` gives the radio fields for a page's HTML."""

    def __init__(self, fill: Callable[[str], Fields]) -> None:
        self._fill = fill
        # With these handlers alone, no proxy is used and no redirect is followed unchecked.
        self._opener = request.OpenerDirector()
        for handler in (request.HTTPHandler, request.HTTPSHandler, request.HTTPCookieProcessor):
            self._opener.add_handler(handler())

    def follow(self, step: Step) -> Step:
        """Make a request and choose the next. Raises OSError if it is worth making again."""
        require_loopback(step.url)
        body = None if step.fields is None else urlencode(step.fields).encode()
        message = request.Request(step.url, body)
        if step.referrer and body is not None:
            message.add_header("Origin", urljoin(step.referrer, "/").rstrip("/"))
        with self._opener.open(message, timeout=TIMEOUT_SECONDS) as reply:
            html = reply.read(MAX_PAGE_BYTES).decode(errors="replace")
            if reply.length and len(html.encode()) < MAX_PAGE_BYTES:
                raise ConnectionError("The page was cut short.")
        if reply.status == 429 or reply.status >= 500:
            raise ConnectionError(f"The site answered {reply.status}.")
        if 300 <= reply.status < 400:
            url = urljoin(step.url, reply.headers["Location"])
            return Step(url, step.fields if reply.status in (307, 308) else None, step.referrer)
        if reply.status >= 400 or not html.strip():
            raise DeadEnd(f"the site answered {reply.status} and showed no task")
        return self._way_on(step.url, html)

    def _way_on(self, url: str, html: str) -> Step:
        page = lxml.html.document_fromstring(html)
        for form in page.forms:
            if form.xpath(RADIOS):
                return _submit(url, form, self._fill(html))
        for link in page.xpath("//a[contains(@href, $path)]/@href", path=COMPLETION_PATH):
            return Step(urljoin(url, link))
        for content in page.xpath("//meta[@http-equiv='refresh']/@content"):
            if refresh := re.match(r"\s*(\d+)\W*(?:url=)?['\"]?([^'\"]*)", content, re.IGNORECASE):
                return Step(urljoin(url, refresh[2]), delay=int(refresh[1]))
        for form in page.xpath("//main//form") or page.forms:
            return _submit(url, form, [])
        for link in page.xpath("//main//a/@href"):
            return Step(urljoin(url, link))
        raise DeadEnd("a page of the site has no form and no link")


def _submit(url: str, form: Any, answers: Fields) -> Step:
    for box in form.xpath(".//input[@type='checkbox'][@required]"):
        box.checked = True
    answered = dict(answers)
    fields = [field for field in form.form_values() if field[0] not in answered] + answers
    for button in form.xpath(BUTTONS)[:1]:
        if name := button.get("name"):
            fields.append((name, button.get("value", "")))
    action = urljoin(url, form.get("action", ""))
    if form.method == "POST":
        return Step(action, fields, url)
    return Step(urlsplit(action)._replace(query=urlencode(fields)).geturl())
