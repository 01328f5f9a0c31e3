"""The part of the markets' contract that a pull market shares."""

import pytest
from markets.stages import ProlificStage
from markets.test_contract import (  # noqa: F401
    test_a_stand_in_is_a_rehearsal_and_keeps_its_name,
    test_preparing_again_finds_what_was_set_up,
)


@pytest.fixture
def stage(tmp_path):
    with ProlificStage.open(tmp_path) as opened:
        yield opened
