from contextlib import ExitStack, nullcontext

import pytest

pytest.register_assert_rewrite("prolific.bench")

from prolific.bench import Bench  # noqa: E402

from turkscreen.rehearsal.prolific import ProlificStandIn  # noqa: E402


@pytest.fixture
def prolific(tmp_path):
    with ProlificStandIn(tmp_path / "stand-in.db") as running:
        yield running


@pytest.fixture
def make_bench(tmp_path, prolific, monkeypatch):
    monkeypatch.setattr("turkscreen.api.running.serving_site", lambda folder: nullcontext())
    with ExitStack() as stack:

        def make(*, start=True, **options):
            bench = Bench(tmp_path / "review", prolific, **options)
            stack.callback(bench.close)
            if start:
                bench.restart()
            return bench

        yield make


@pytest.fixture
def bench(make_bench):
    """With its study published."""
    bench = make_bench()
    bench.tick(2)
    return bench
