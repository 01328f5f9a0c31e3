"""The site in Chromium, served by its own process."""

import pytest
from site_by_hand import Review, truth

MARKUP = "CT <script>document.title = 'ran'</script> <img src=x> & more"


@pytest.fixture
def review(tmp_path):
    return Review(tmp_path, 'keywords = ["CT"]', MARKUP)


def answers(page):
    titles = page.locator("legend").all_inner_texts()
    return [truth(int(title.split()[1])) for title in titles]


def fill(page):
    for box, answer in zip(page.locator("fieldset").all(), answers(page), strict=True):
        box.get_by_label(answer.capitalize(), exact=True).check()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


@pytest.mark.parametrize("scripts", [True, False])
def test_from_consent_to_finished_on_a_phone(browser, review, scripts):
    review.restock(queue=[60, 62], examples={0: "Adults."})
    options = {"java_script_enabled": scripts, "viewport": {"width": 360, "height": 640}}
    with review.serving(), browser.new_context(**options) as context:
        page, errors = context.new_page(), []
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(review.url + review.invite("a"))
        assert page.url == f"{review.url}/"
        press(page, "I agree")
        fill(page)
        press(page, "Check")
        press(page, "Finish practice")
        fill(page)
        press(page, "Submit")
        assert page.locator("fieldset .abstract").first.inner_text() == MARKUP
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        fill(page)
        page.get_by_text("Is the question itself unclear?").click()
        page.get_by_label("This question is unclear").check()
        review.restock(state="over")
        press(page, "Submit")
        assert page.inner_text("h1") == "The review is finished" and not errors
    leases = review.market.news(0)
    assert len(leases) == 2 and review.market.roster().flags == {"adults": [""]}
    assert all(lease.submission.answers == list(map(truth, lease.papers)) for lease in leases)


def test_answers_outlive_a_reload_a_dead_site_and_a_lost_reply(browser, review):
    review.worker("a")
    with browser.new_context() as context:
        page = context.new_page()
        with review.serving():
            page.goto(f"{review.url}/join/token-of-a")
            given = answers(page)
            page.locator("fieldset").first.scroll_into_view_if_needed()
            page.locator("[name=q1]").first.focus()
            for answer in given:
                page.keyboard.press(answer[0])
            review.expire()
            page.reload()
            assert page.inner_text("#status") == "8 of 8 answered"
        page.get_by_role("button", name="Submit").click()
        page.get_by_text("we will keep trying").wait_for()

        def lose_reply(route):
            route.fetch(max_redirects=0)
            route.abort()

        with review.serving():
            page.route(f"{review.url}/", lose_reply, times=1)
            page.get_by_text("Task 2").wait_for()
            assert page.evaluate("localStorage.length") == 0
    work = [lease for lease in review.market.news(0) if lease.submission and not lease.entry]
    assert [lease.submission.answers for lease in work] == [given]


def test_the_waiting_page_moves_on_by_itself(browser, review):
    review.restock(queue=[])
    review.newcomer("a")
    with review.serving(), browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{review.url}/join/token-of-a")
        assert page.inner_text("h1") == "Nothing for you just now"
        review.restock()
        page.get_by_text("This is a short entry test.").wait_for()
