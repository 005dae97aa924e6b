"""A crash at each stage of an upgrade, with the clock set back."""

import itertools
from datetime import timedelta

import pytest

from tests.harness.installation import CURRENT
from tests.mark.helpers import CALLS, NO_OTHER_FLUSH
from tests.support import T, generate, rising
from tests.upgrade.helpers import UPDATE, version


@pytest.mark.parametrize(
    ("stage", "last"),
    [
        ("not installed", "old"),
        *itertools.product(["installed", "updating"], ["old", "new"]),
        ("updated", "new"),
    ],
)
def test_ids_rise_after_a_crash_whichever_library_moved_the_mark_last(new_shop, stage, last):
    shop = new_shop(NO_OTHER_FLUSH, fake_clock=True)
    server, ids, seconds = shop.server, {call: [] for call in CALLS}, itertools.count(0, 5)

    def generate_each(db):
        for call in CALLS:
            ids[call] += generate(db, 20, call)

    def move_the_mark(db):
        server.set_clock(T + timedelta(seconds=next(seconds)))
        generate_each(db)

    connections = {"old": shop.old_connection()}
    move_the_mark(connections["old"])
    if stage != "not installed":
        shop.install()
        connections["new"] = shop.new_connection()
        move_the_mark(connections["new"])
    updater = shop.connect()
    if stage == "updating":
        updater.execute(f"BEGIN; {UPDATE}")
    elif stage == "updated":
        shop.update()
    move_the_mark(connections[last])

    server.crash()
    if stage == "not installed":
        shop.install()
    server.set_clock(T)
    server.start()
    db = shop.new_connection()
    assert version(db) == (CURRENT if stage == "updated" else shop.release)
    generate_each(db)

    # The upgrade can be finished, and keeps the mark that is now ahead of the clock.
    shop.install()
    shop.update()
    server.crash()
    generate_each(server.start().connect("shop"))
    assert all(map(rising, ids.values()))
