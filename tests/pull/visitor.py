"""A worker with a browser that runs no scripts."""

import http.client
import time
import urllib.error
import urllib.request
from urllib.parse import urlencode

import lxml.html
from review.lead import CRITERIA, truth, wait_for


def links(lead, *words):
    return dict(line.split("\t") for line in lead("invite", *words).stdout.splitlines())


def right_answer(title, text):
    criterion = next(c.id for c in CRITERIA if c.question in text)
    return truth(title.strip().removeprefix("Study-"), criterion)


class Visitor:
    """`answered` has each (lease, field, answer) that the site has confirmed."""

    def __init__(self, link, answer=right_answer):
        self.link, self.answer, self.page, self.idle = link, answer, None, None
        self.answered = []
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )

    def open(self, url, fields=None):
        """False if the site is down."""
        try:
            with self._opener.open(url, fields and urlencode(fields).encode(), timeout=20) as reply:
                self.page = lxml.html.fromstring(reply.read(), base_url=reply.url)
                self.idle = reply.headers.get("X-Idle")
        except urllib.error.HTTPError as error:
            assert error.code in (429, 502), f"{error.code}: {error.read()[-600:]}"
            return False
        except (OSError, http.client.HTTPException):
            return False
        return True

    @property
    def lease(self):
        return (
            None
            if self.page is None
            else next(iter(self.page.xpath("//*[@name='lease']/@value")), None)
        )

    def step(self):
        """Fill in the page and go on. False if there was nothing to do."""
        forms = [] if self.page is None else [f for f in self.page.forms if f.method == "POST"]
        if not forms:
            return (
                self.open(
                    self.link if self.page is None else self.page.base_url.removesuffix("practice")
                )
                and not self.idle
            )
        lease = self.lease
        answers = [
            (radios[0].name, self.answer(box.findtext("legend"), box.text_content()))
            for box in forms[0].iter("fieldset")
            if (radios := box.xpath(".//input[@type='radio']"))
        ]
        ticks = [
            (box.name, "on") for box in forms[0].xpath(".//input[@type='checkbox'][@required]")
        ]
        sent = self.open(
            forms[0].action or self.page.base_url, [*forms[0].form_values(), *ticks, *answers]
        )
        if sent and lease:
            self.answered += [(lease, *answer) for answer in answers]
        return sent

    def reach_task(self):
        wait_for(lambda: self.lease or (self.step() and self.lease))
        return self.lease


def work_while(alive, visitors):
    deadline = time.monotonic() + 90
    while alive():
        assert time.monotonic() < deadline, "the review does not end"
        # Every visitor takes a turn, so this is a list and not a generator.
        if not any([visitor.step() for visitor in visitors]):  # noqa: C419
            time.sleep(0.1)
