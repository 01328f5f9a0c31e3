"""The worker site as it is deployed and used: in Chromium, and behind nginx."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import Error as BrowserError
from pull.test_site_reviews import NAMES, assert_screened_rightly, screen
from pull.visitor import Visitor, links, right_answer
from review.lead import wait_for

GUIDE = Path(__file__).resolve().parents[2] / "docs" / "site.md"


def take_a_turn(page):
    """Answer the page from the keyboard, if it asks anything, and go on."""
    # A waiting page moves on by itself, and must be left to.
    try:
        asks = page.evaluate(
            "document.readyState == 'complete' && !!document.querySelector('form button') "
            "&& !document.querySelector('[data-idle]')"
        )
    except BrowserError:  # it was moving on just then
        asks = False
    if not asks:
        page.wait_for_timeout(50)
        return
    for box in page.locator("fieldset:has(input[type=radio]:enabled)").all():
        answer = right_answer(box.locator("legend").inner_text(), box.inner_text())
        box.locator(f"input[value={answer}]").press("Space")
    for box in page.locator("input[type=checkbox][required]").all():
        box.check()
    with page.expect_navigation():
        page.locator("form button:not([type=button])").last.press("Enter")


def test_four_invited_people_take_a_review_from_consent_to_finished(lead, browser):
    invitations = links(lead, *NAMES).values()
    pages = [
        browser.new_context(viewport={"width": w, "height": 800}).new_page()
        for w in (1100, 375) * 2
    ]
    with lead.in_background("run") as daemon:
        wait_for(lambda: Visitor(next(iter(invitations))).step())
        for page, link in zip(pages, invitations, strict=True):
            page.goto(link)
            assert "language model" in page.inner_text("body")
        deadline = time.monotonic() + 120
        while working := [p for p in pages if "finished" not in p.inner_text("h1").lower()]:
            assert time.monotonic() < deadline
            for page in working:
                take_a_turn(page)
        assert daemon.wait(30) == 0
    assert_screened_rightly(lead)
    assert {row["worker"] for row in lead.table("votes")} == set(NAMES)


def test_the_guides_nginx_block_serves_a_review_under_a_path(lead, spare_port, tmp_path):
    if not (nginx := shutil.which("nginx")):
        pytest.skip("needs nginx on PATH")
    block = re.search(r"```nginx\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    port = re.search(r"port = (\d+)", (lead.folder / "review.toml").read_text())[1]
    folders = "".join(
        f"{n}_temp_path {tmp_path};" for n in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/nginx.pid; events {{}} http {{ {folders} "
        f"access_log {tmp_path}/access.log; "
        f"server {{ listen 127.0.0.1:{spare_port}; {block.replace('8800', port)} }} }}"
    )
    public_url = f"http://127.0.0.1:{spare_port}/screening"
    lead.set(marketplace={"public_url": public_url})
    visitors = [Visitor(link) for link in links(lead, *NAMES).values()]
    proxy = subprocess.Popen([nginx, "-c", tmp_path / "nginx.conf", "-e", tmp_path / "error.log"])
    try:
        screen(lead, visitors)
    finally:
        proxy.terminate()
        proxy.wait()
    assert all(visitor.page.base_url.startswith(public_url) for visitor in visitors)
    assert_screened_rightly(lead)
    logs = "".join((tmp_path / name).read_text() for name in ("access.log", "error.log"))
    assert "/join/" not in logs
