"""Which partitions id_partition retires, and which it must leave."""

import pytest

from tests.partition.helpers import Table, exists, warnings_of


def retired(table, keep="0", **more):
    """The partitions that a call takes away. A dry run must foresee it, and March must be made."""
    before = set(table.bounds())
    planned = table.partition(keep=keep, dry_run=True, **more)
    assert table.partition(keep=keep, **more) == planned
    assert "events_2030_03" in table.bounds()
    return before - set(table.bounds())


def with_two_months(db, layout="twitter", **more):
    table = Table(db, layout, **more)
    table.add("jan", "2030-01-01", "2030-02-01")
    table.add("feb", "2030-02-01", "2030-03-01")
    table.insert("2030-01-10")
    table.insert("2030-02-10")
    return table


@pytest.mark.parametrize("layout", ["twitter", "v7"])
@pytest.mark.contract
def test_a_partition_goes_when_all_of_it_is_older_than_keep(frozen, layout):
    table = with_two_months(frozen, layout)
    assert retired(table, None, drop_old=True) == set()
    assert retired(table, "178000000 years") == set()
    assert retired(table, "4999 years") == set()
    assert retired(table, "14 days 12:30:00.001") == {"jan"}
    assert retired(table, "14 days 12:30:00", drop_old=True) == {"feb"}
    assert frozen.value("SELECT count(*) FROM jan") == 1
    assert not exists(frozen, "feb")
    assert table.partition(keep="0", drop_old=True) == []


@pytest.mark.parametrize("layout", ["twitter", "v7"])
@pytest.mark.contract
def test_bounds_must_be_whole_minutes_as_a_local_midnight_is(frozen, layout):
    table, warnings = Table(frozen, layout), warnings_of(frozen)
    table.add("open", "MINVALUE", "2029-01-01")
    table.add("half_year", "2029-01-01", "2029-07-01")
    table.add("ends_late", "2029-07-01", "2029-08-01 00:00:00.001")
    table.add("starts_late", "2029-08-01 00:00:00.001", "2029-08-31 18:15")
    table.add("kathmandu", "2029-08-31 18:15", "2029-09-30 18:15")
    table.add("ends_today", "2029-09-30 18:15", "2030-03-01 05:00")
    table.partition()
    table.partition(keep="14 days 08:00", drop_old=True)
    kept = {"open", "ends_late", "starts_late", "ends_today", "events_2030_03"}
    assert set(table.bounds()) == kept
    assert len(warnings) == 2 and "ends_late is not retired: its bounds are not" in warnings[0]


@pytest.mark.parametrize("lowest", ["MINVALUE", "-5", "0", "1"])
@pytest.mark.parametrize("layout", ["twitter", "js53"])  # The epoch of js53 starts a month.
@pytest.mark.contract
def test_keys_from_before_a_conversion_stay(frozen, layout, lowest):
    table = Table(frozen, layout)
    frozen.execute(f"""
        CREATE TABLE serials PARTITION OF events
            FOR VALUES FROM ({lowest}) TO ({table.floor("2030-01-01")});
        CREATE TABLE beyond PARTITION OF events FOR VALUES FROM ({2**63 - 9}) TO ({2**63 - 1});
        INSERT INTO events VALUES (1), (2);
    """)
    assert retired(table, drop_old=True) == set()


@pytest.mark.contract
def test_a_partition_with_a_v4_key_stays_until_that_is_gone(frozen):
    table, warnings = with_two_months(frozen, "v7"), warnings_of(frozen)
    v4 = table.floor("2030-01-20").replace("-7000-", "-4000-")
    frozen.execute("INSERT INTO events VALUES (%s)", [v4])
    assert retired(table, drop_old=True) == {"feb"}
    assert "public.jan is not retired: it holds keys that are not of version 7" in warnings[0]
    condition = warnings[0].split("rows where ")[1].split(", or")[0]
    assert frozen.column(f"DELETE FROM jan WHERE {condition} RETURNING id::text") == [v4]
    assert retired(table, drop_old=True) == {"jan"}


@pytest.mark.contract
def test_row_security_cannot_hide_a_v4_key(frozen):
    frozen.execute("SET ROLE keeper")
    table, warnings = with_two_months(frozen, "v7"), warnings_of(frozen)
    frozen.execute("ALTER TABLE jan ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    assert retired(table, drop_old=True) == {"feb"}
    assert "cannot all be read" in warnings[0]


@pytest.mark.parametrize("partitioned", [False, True])
def test_a_partition_stays_while_rows_refer_to_it(frozen, partitioned):
    table = with_two_months(frozen, more=", n int DEFAULT 1, UNIQUE (n, id)")
    warnings = warnings_of(frozen)
    frozen.execute(f"""
        CREATE TABLE notes (
            n int, "Event" bigint,
            FOREIGN KEY (n, "Event") REFERENCES events (n, id) ON DELETE CASCADE
        ) {"PARTITION BY LIST (n); CREATE TABLE notes_1 PARTITION OF notes DEFAULT" * partitioned};
        INSERT INTO notes
        VALUES (1, {table.floor("2030-01-10")}), (NULL, {table.floor("2030-02-10")});
    """)
    assert retired(table, drop_old=True) == {"feb"}
    assert "public.jan is not retired: rows of public.notes refer to it" in warnings[0]
    frozen.execute("DELETE FROM notes")
    assert retired(table, drop_old=True) == {"jan"}


def test_a_reference_within_a_partition_keeps_it_too(frozen):
    table = with_two_months(frozen, more=", parent bigint REFERENCES events")
    frozen.execute("UPDATE jan SET parent = id")
    assert retired(table, drop_old=True) == {"feb"}


@pytest.mark.parametrize(
    "user",
    [
        "VIEW report AS SELECT id FROM jan",
        "TABLE report (id bigint REFERENCES jan)",
        "TABLE report (whole jan)",
    ],
)
def test_a_partition_that_is_in_use_is_detached_but_never_dropped(frozen, user):
    table = with_two_months(
        frozen, more=", CHECK (id > 0), twice numeric GENERATED ALWAYS AS (id * 2.0) STORED"
    )
    warnings = warnings_of(frozen)
    frozen.execute(f"CREATE {user}; CREATE POLICY own ON feb USING (id > 0)")
    assert retired(table, drop_old=True) == {"feb"}
    assert "report depends on it" in warnings[0]
    assert retired(table) == {"jan"}


@pytest.mark.contract
def test_a_view_on_a_sub_partition_keeps_only_that_partition(frozen):
    table, warnings = Table(frozen), warnings_of(frozen)
    table.add("feb", "2030-02-01", "2030-03-01")
    low, high = table.span("2030-01-01", "2030-02-01")
    frozen.execute(f"""
        CREATE TABLE jan PARTITION OF events
            FOR VALUES FROM ({low}) TO ({high}) PARTITION BY HASH (id);
        CREATE TABLE jan_0 PARTITION OF jan FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE VIEW report AS TABLE jan_0;
    """)
    assert retired(table, drop_old=True) == {"feb"}
    assert "report depends on it" in warnings[0]


def test_an_error_that_no_plan_foresees_keeps_only_that_partition(frozen):
    table, warnings = with_two_months(frozen), warnings_of(frozen)
    frozen.execute(f"""
        CREATE TABLE unreadable (event bigint REFERENCES events);
        INSERT INTO unreadable VALUES ({table.floor("2030-01-10")});
        ALTER TABLE events OWNER TO keeper;
        ALTER TABLE jan OWNER TO keeper;
        ALTER TABLE feb OWNER TO keeper;
        SET ROLE keeper;
    """)
    rows = table.partition(keep="0", drop_old=True)
    assert {"jan", "events_2030_03"} <= set(table.bounds())
    assert "public.jan is not retired" in warnings[0] and not any("jan" in row for row in rows)


def test_another_roles_partition_stays(frozen):
    table, warnings = with_two_months(frozen), warnings_of(frozen)
    frozen.execute("ALTER TABLE events OWNER TO keeper; ALTER TABLE feb OWNER TO keeper")
    frozen.execute("SET ROLE keeper")
    assert retired(table, drop_old=True) == {"feb"}
    assert "ALTER TABLE public.jan OWNER TO keeper" in warnings[0]


def test_foreign_and_partitioned_partitions_are_retired_too(frozen):
    table = Table(frozen)
    jan, feb, mar = (table.floor(f"2030-0{month}-01") for month in "123")
    frozen.execute(f"""
        ALTER TABLE events DROP CONSTRAINT events_pkey;
        CREATE FOREIGN DATA WRAPPER nothing;
        CREATE SERVER nowhere FOREIGN DATA WRAPPER nothing;
        CREATE FOREIGN TABLE jan PARTITION OF events
            FOR VALUES FROM ({jan}) TO ({feb}) SERVER nowhere;
        CREATE TABLE feb PARTITION OF events
            FOR VALUES FROM ({feb}) TO ({mar}) PARTITION BY HASH (id);
        CREATE TABLE feb_0 PARTITION OF feb FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    """)
    assert retired(table, drop_old=True) == {"jan", "feb"}
    assert not exists(frozen, "jan") and not exists(frozen, "feb_0")


@pytest.mark.contract
def test_partitions_of_the_layout_before_a_conversion_stay(frozen):
    table, warnings = with_two_months(frozen, "pgedge epoch=2027-01-01"), warnings_of(frozen)
    table.layout = "pgedge epoch=2026-01-01"
    table.add("events_2030_03", "2030-03-01", "2030-04-01")
    frozen.execute("SELECT snowflake_convert('events', 'id', 0, 0, %s)", [table.layout])
    table.add("newer", "2030-02-01", "2030-03-01")
    assert retired(table, drop_old=True) == {"newer"}
    assert "public.feb is not retired: its bounds are of an earlier layout" in warnings[-1]


@pytest.mark.parametrize("every", ["1 hour", "1 day", "1 month", "1 year"])
def test_partitions_of_a_layout_that_was_changed_by_hand_stay(frozen, every):
    table, warnings = Table(frozen, "pgedge"), warnings_of(frozen)
    table.partition(every)
    (old,) = table.bounds()
    frozen.execute("ALTER TABLE events ALTER id SET DEFAULT snowflake_next(0, 0, 'discord')")
    table.partition(every, keep="0", drop_old=True)
    assert old in table.bounds()
    assert f"{old} is not retired: its name has a date at or after the end" in warnings[0]


@pytest.mark.parametrize(
    ("every", "epoch"),
    [("1 hour", "2025-12-31T23:00Z"), ("1 day", "2025-12-31"), ("1 year", "2025-01-01")],
)
def test_a_partition_stays_when_the_epoch_moves_by_just_one_period(frozen, every, epoch):
    table = Table(frozen, "pgedge epoch=2026-01-01")
    table.partition(every)
    (old,) = table.bounds()
    default = f"snowflake_next(0, 0, 'pgedge epoch={epoch}')"
    frozen.execute(f"ALTER TABLE events ALTER id SET DEFAULT {default}")
    table.partition(every, keep="0", drop_old=True)
    assert old in table.bounds()


def test_a_year_in_the_tables_own_name_keeps_no_partition(frozen):
    table = Table(frozen, name="plan_2040")
    table.add("plan_2040_2020", "2020-01-01", "2021-01-01")
    table.partition("1 year", keep="0")
    assert list(table.bounds()) == ["plan_2040_2030"]


@pytest.mark.contract
@pytest.mark.parametrize("top", ["LIST (tenant)", "RANGE (id)"])
def test_a_conversion_protects_partitions_at_every_level(frozen, top):
    table = with_two_months(frozen, "pgedge epoch=2027-01-01", more=", tenant int")
    bounds = "IN (1)" if "LIST" in top else f"FROM (0) TO ({table.floor('2030-03-01')})"
    frozen.execute(f"""
        UPDATE events SET tenant = 1;
        CREATE TABLE top (LIKE events INCLUDING DEFAULTS) PARTITION BY {top};
        ALTER TABLE events ALTER id DROP DEFAULT;
        ALTER TABLE top ATTACH PARTITION events FOR VALUES {bounds};
        CREATE TABLE rest PARTITION OF top DEFAULT""")
    table.layout = "pgedge epoch=2026-01-01"
    table.add("events_2030_03", "2030-03-01", "2030-04-01")
    frozen.execute("SELECT snowflake_convert('top', 'id', 0, 0, %s)", [table.layout])
    table.partition(keep="0", drop_old=True)
    assert frozen.value("SELECT count(*) FROM top") == 2
