"""Another extension's planner hooks run beside ours, whichever is loaded first."""

from pathlib import Path

import pytest

from tests.planner.helpers import HOUR, TIME, plan


@pytest.fixture(scope="module")
def neighbour(installation):
    return installation.compile(Path(__file__).with_name("neighbour.c"))


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_both_extensions_hooks_run(keys, neighbour, order):
    for library in [neighbour, "pg_idgen"][::order]:
        keys.execute(f"LOAD '{library}'")
    seen = []
    keys.add_notice_handler(lambda notice: seen.append(notice.message_primary))
    assert "events_pkey" in plan(keys, f"SELECT n FROM events WHERE {TIME} {HOUR}")
    assert "Seq Scan" in plan(keys, "SELECT n FROM events")
    assert seen == ["info", "paths"] * 2
