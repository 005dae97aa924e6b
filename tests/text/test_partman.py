"""The manual's recipe for pg_partman, on a real one."""

import re

import pytest

from tests.harness.process import ROOT
from tests.support import DAY

PAGE = ROOT / "docs/guides/partitions.md"
RECIPE = re.search(r"^## With pg_partman\n.*?^```pgsql\n(.*?)^```", PAGE.read_text(), re.M | re.S)


@pytest.fixture
def db(installation, request):
    control = installation.share / "extension/pg_partman.control"
    found = control.exists() and re.search(r"version = '(\d+)\.(\d+)", control.read_text())
    if not found or tuple(map(int, found.groups())) < (5, 2):
        pytest.skip("needs pg_partman 5.2 or later, installed in this PostgreSQL")
    db = request.getfixturevalue("faked").create_database()
    db.execute("SET TimeZone = 'UTC'")
    db.execute(RECIPE[1])
    return db


def partitions(db):
    return db.column("SELECT partition_tablename FROM partman.show_partitions('public.signals')")


def insert(db):
    """Checks that a new row lands in the partition of its day, and gives that one's name."""
    place, expected = db.row("""
        INSERT INTO signals DEFAULT VALUES
        RETURNING tableoid::regclass::text, 'signals_p' || to_char(uuid_v7_time(id), 'YYYYMMDD')
    """)
    assert place == expected
    return place


def test_the_recipe_makes_partitions_ahead_and_retires_old_ones(db, faked):
    first = insert(db)
    db.execute("UPDATE partman.part_config SET retention = '5 days'")
    for days in [3, 6, 9]:
        faked.set_clock(days * DAY)
        # pg_partman counts its four partitions ahead from the newest row, which it decodes.
        today = insert(db)
        db.execute("CALL partman.run_maintenance_proc()")
    assert first not in partitions(db)
    assert len([name for name in partitions(db) if name > today]) == 4


def test_the_decoder_also_serves_to_undo_the_partitioning(db):
    insert(db)
    db.execute("CREATE TABLE plain (LIKE signals)")
    undo = "SELECT rows_undone FROM partman.undo_partition('public.signals', 'public.plain', 20)"
    assert db.value(undo) == db.value("SELECT count(*) FROM plain") == 1
