"""A partition is never more open than its table."""

import pytest

from tests.check.findings import expect, follow_hints
from tests.partition.helpers import Table, exists, warnings_of
from tests.support import fails

pytestmark = pytest.mark.contract

GUARD = """
    ALTER TABLE events ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON events USING (tenant = current_user)
"""


def shared_table(db, layout="twitter"):
    db.execute("SET ROLE keeper; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO stranger")
    db.execute("ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO PUBLIC")
    return Table(db, layout, more=", tenant name")


@pytest.mark.parametrize("guarded", ["before", "after"])
def test_default_privileges_open_no_new_partition(frozen, guarded):
    table = shared_table(frozen)
    if guarded == "before":
        frozen.execute(GUARD)
    table.partition()
    if guarded == "after":
        frozen.execute(GUARD)
    frozen.execute("INSERT INTO events (tenant) VALUES ('stranger'), ('other')")
    expect(frozen)
    frozen.execute("SET ROLE stranger")
    assert frozen.column("SELECT tenant FROM events") == ["stranger"]
    for statement in ["TABLE", "DELETE FROM", "TRUNCATE"]:
        with fails("42501"), frozen.transaction():
            frozen.execute(f"{statement} events_2030_03")


def test_neither_a_later_grant_nor_pg_read_all_data_gets_past_row_security(frozen):
    frozen.execute("GRANT pg_read_all_data TO stranger")
    table = shared_table(frozen)
    frozen.execute(GUARD)
    table.partition()
    frozen.execute("INSERT INTO events (tenant) VALUES ('other')")
    frozen.execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO stranger; SET ROLE stranger")
    assert frozen.rows("TABLE events_2030_03") == []
    assert frozen.execute("DELETE FROM events_2030_03").rowcount == 0


def test_forced_row_security_binds_the_owner_until_a_partition_is_detached(frozen):
    table, warnings = shared_table(frozen, "v7"), warnings_of(frozen)
    for name, month in [("jan", 1), ("feb", 2)]:
        table.add(name, f"2030-0{month}-01", f"2030-0{month + 1}-01")
        table.insert(f"2030-0{month}-10")
    v4 = table.floor("2030-02-20").replace("-7000-", "-4000-")
    frozen.execute(f"INSERT INTO events VALUES ('{v4}'); {GUARD}")
    frozen.execute("ALTER TABLE events FORCE ROW LEVEL SECURITY")
    table.partition()
    follow_hints(frozen)
    assert frozen.rows("TABLE jan") == []

    assert not any("DETACH" in row for row in table.partition(keep="0", dry_run=True))
    table.partition(keep="0")
    assert set(table.bounds()) == {"feb", "events_2030_03"}
    assert "feb is not retired: it holds keys that are not of version 7" in warnings[-1]
    assert len(frozen.rows("TABLE jan")) == 1
    frozen.execute("INSERT INTO events (tenant) VALUES ('keeper')")
    assert exists(frozen, "events_2030_03") and frozen.rows("TABLE events_2030_03") == []


@pytest.mark.parametrize("layout", ["twitter", "v7"])
def test_the_check_reports_partitions_that_are_more_open_and_its_hints_close_them(frozen, layout):
    table = shared_table(frozen, layout)
    table.add("by_hand", "2030-01-01", "2031-01-01")
    expect(frozen)
    frozen.execute(f"{GUARD}; REVOKE DELETE ON events FROM stranger")
    expect(
        frozen,
        ("error", "public.by_hand", "row security"),
        ("warning", "public.by_hand", "stranger may do more"),
    )
    follow_hints(frozen)
    expect(frozen)
    frozen.execute("ALTER TABLE by_hand DISABLE ROW LEVEL SECURITY")
    frozen.execute("REVOKE REFERENCES ON events FROM stranger")
    frozen.execute("GRANT SELECT (tenant), REFERENCES (tenant) ON by_hand TO stranger")
    expect(frozen, ("error", "public.by_hand"), ("warning", "public.by_hand"))
    follow_hints(frozen)
    expect(frozen)


@pytest.mark.parametrize("is_referenced", [True, False])
def test_forced_row_security_hides_no_reference_from_a_detach(frozen, is_referenced):
    frozen.execute("SET ROLE keeper")
    table = Table(frozen)
    table.add("jan", "2030-01-01", "2030-02-01")
    table.insert("2030-01-10")
    frozen.execute("CREATE TABLE notes (event bigint REFERENCES events)")
    if is_referenced:
        frozen.execute("INSERT INTO notes SELECT id FROM events")
    forced = "notes" if is_referenced else "jan"
    frozen.execute(f"ALTER TABLE {forced} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    warnings = warnings_of(frozen)
    planned = table.partition(keep="0", drop_old=True, dry_run=True)
    assert any("DETACH" in statement for statement in planned) != is_referenced
    table.partition(keep="0", drop_old=True)
    assert ("jan" in table.bounds()) == is_referenced
    assert sum("public.notes" in it and "BYPASSRLS" in it for it in warnings) == 2 * is_referenced
