"""What a lead is told about a wrong review.toml."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turkscreen.errors import InputError
from turkscreen.settings import Settings, parse_toml, setting_names, validate

TOP = 'title = "T"\nbudget = 400.00\n'
CRITERION = '[[criteria]]\nid = "a"\nquestion = "Is it?"\n'
LEAST = TOP + CRITERION
MTURK = LEAST + '[marketplace]\nkind = "mturk"\n'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (LEAST.replace("budget", "budgte"), "Did you mean `budget`?"),
        (LEAST + "[strategy]\ntest = 5", "Did you mean `strategy.tests`?"),
        (LEAST + "[strategy]\npoll_seconds = 5", "Did you mean `marketplace.poll_seconds`?"),
        (LEAST + 'exclude = "no"', "`criteria[1].exclude` is not a setting"),
        (LEAST + 'exclude_on = "maybe"', "'yes' or 'no'"),
        (LEAST + CRITERION, "two criteria have the id 'a'"),
        (LEAST.replace("[[criteria]]", "[criteria]"), "a line that says [[criteria]]"),
        (TOP + 'strategy = "sm"\n' + CRITERION, "a line that says [strategy]"),
        (LEAST.replace("400.00", "$400"), "line 2"),
        (LEAST.replace("400.00", "-1"), "`budget` is '-1'"),
        (LEAST.replace("400.00", "nan"), "finite"),
        (LEAST.replace("400.00", "0.001"), "2 decimal places"),
        (LEAST + "[tasks]\nsize = 2", "gold must be less than size"),
        (MTURK, "needs endpoint"),
        (MTURK + 'endpoint = "http://market.invalid"', "https://"),
        (MTURK + 'endpoint = "https://me:pw@market.invalid"', "no credentials"),
        (TOP, "`criteria` is missing"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(newcomer, text, said):
    newcomer.write_settings(text)
    message = newcomer("status", exits=2).stderr
    assert said in message
    assert "review.toml" in message


def test_the_least_settings_rehearse_pay_everyone_and_need_two_votes():
    settings = validate(Settings, parse_toml(LEAST, "review.toml"), "review.toml")
    assert (settings.marketplace.kind, settings.marketplace.reject_failed) == ("sandbox", False)
    assert (settings.strategy.min_votes_to_exclude, settings.budget_cents) == (2, 40_000)


@given(
    st.sampled_from([name for name in setting_names(Settings) if "criteria." not in name]),
    st.sampled_from(["{a = 1}", "[{}]", "[1]", "inf", "1e999", "1e-999", "2020-01-01", "true"])
    | (st.integers() | st.text("aé \n1.")).map(json.dumps),
)
def test_any_value_is_taken_or_refused_by_name(name, value):
    values = {"title": '"T"', "budget": "1", "criteria": '[{id = "a", question = "Q"}]'}
    text = "\n".join(f"{k} = {v}" for k, v in (values | {name: value}).items())
    try:
        settings = validate(Settings, parse_toml(text, "review.toml"), "review.toml")
    except InputError as error:
        assert name.split(".")[0] in str(error)
    else:
        assert settings.marketplace.reward(1) > 0
