"""Which partitions id_partition makes."""

from datetime import timedelta
from itertools import pairwise

import pytest

from tests.partition.helpers import NOW, Table, bounds, id_partition, warnings_of
from tests.support import fails, old_strings, utc

KINDS = pytest.mark.parametrize("layout", ["twitter", "v7"])


@KINDS
@pytest.mark.parametrize(
    ("every", "ahead", "label", "starts"),
    [
        ("20 s", "20 s", "2030_03_15_123000", "03-15T12:30:00 03-15T12:30:20 03-15T12:30:40"),
        ("90 min", "1 hour", "2030_03_15_1200", "03-15T12:00 03-15T13:30 03-15T15:00"),
        ("1 hour", "29 min", "2030_03_15_1200", "03-15T12:00 03-15T13:00"),
        ("1 hour", "30 min", "2030_03_15_1200", "03-15T12:00 03-15T13:00 03-15T14:00"),
        ("1 day", "2 days", "2030_03_15", "03-15 03-16 03-17 03-18"),
        ("24 hours", "0", "2030_03_15", "03-15 03-16"),
        ("1 week", "3 days", "2030_03_11", "03-11 03-18 03-25"),
        ("2 weeks", "0", "2030_03_11", "03-11 03-25"),
        ("1 month", "2 months", "2030_03", "03-01 04-01 05-01 06-01"),
        ("3 months", "1 month", "2030_01", "01-01 04-01 07-01"),
    ],
)
def test_periods_start_on_utc_boundaries(frozen, layout, every, ahead, label, starts):
    table = Table(frozen, layout)
    table.partition(every, ahead)
    expected = [table.span(*pair) for pair in pairwise(f"2030-{s}" for s in starts.split())]
    made = table.bounds()
    assert sorted(made.values()) == expected
    assert made[f"events_{label}"] == expected[0]
    assert table.partition(every, ahead) == []
    frozen.execute("INSERT INTO events DEFAULT VALUES")


@pytest.mark.parametrize(("years", "start"), [(1, 2030), (4, 2028)])
def test_years_start_in_january(frozen, years, start):
    table = Table(frozen)
    table.partition(f"{years} years")
    span = table.span(f"{start}-01-01", f"{start + years}-01-01")
    assert table.bounds() == {f"events_{start}": span}


@pytest.mark.parametrize("every", ["1 hour", "1 day", "1 month"])
def test_daylight_saving_and_the_callers_settings_change_nothing(frozen, every):
    # Berlin's clocks go forward on 31 March, and Lord Howe's go back half an hour on 7 April.
    table = Table(frozen)
    table.add("so_far", "MINVALUE", "2030-03-30")
    expected = table.partition(every, "23 days", dry_run=True)
    for zone, style in [("Europe/Berlin", "German"), ("Australia/Lord_Howe", "SQL, DMY")]:
        frozen.execute(f"""
            SET TimeZone = '{zone}'; SET DateStyle = '{style}'; SET IntervalStyle = sql_standard;
            SET quote_all_identifiers = on; SET {old_strings(frozen)}
        """)
        assert table.partition(every, "23 days", dry_run=True) == expected
    attaches = [row for row in expected if "ATTACH" in row]
    assert len(attaches) == {"1 hour": 8 * 24 + 13, "1 day": 9, "1 month": 2}[every]


@pytest.mark.parametrize("change", ["2030-03-30 22:30", "2030-10-26 22:30"])
def test_an_hourly_job_runs_through_a_change_of_the_clocks(faked, change):
    db = faked.create_database()
    db.execute("SET TimeZone = 'Europe/Berlin'")
    table = Table(db)
    for hour in range(6):
        faked.set_clock(utc(change) + timedelta(hours=hour))
        table.partition("1 hour", "1 hour", keep="2 hours", drop_old=True)
        db.execute("INSERT INTO events DEFAULT VALUES")
        assert len(table.bounds()) == min(hour, 2) + 2
        counts = db.column("SELECT count(*) FROM events GROUP BY tableoid")
        assert counts == [1] * (min(hour, 2) + 1)


@pytest.mark.parametrize(
    "layout", ["sonyflake", "js53", "epoch=2024-01-01T00:00:00.657Z tick=1s time=32 sequence=20"]
)
@pytest.mark.contract
def test_the_layout_comes_from_the_default(frozen, layout):
    table = Table(frozen, layout)
    table.add("old", "2030-01-01", "2030-02-01")
    table.partition(keep="0")
    assert table.bounds() == {"events_2030_03": table.span("2030-03-01", "2030-04-01")}
    frozen.execute("INSERT INTO events DEFAULT VALUES")


def test_periods_before_the_epoch_are_left_out(frozen):
    table = Table(frozen, "epoch=2030-04-10 time=41 sequence=22")
    table.partition(ahead="1 month", keep="0")
    assert table.bounds() == {"events_2030_04": ("0", table.floor("2030-05-01"))}


def test_the_last_period_of_a_layout_takes_its_last_key(frozen):
    table = Table(frozen, "epoch=2030-03-01 time=32 sequence=31")  # It ends on 19 April.
    warnings = warnings_of(frozen)
    table.partition(ahead="1 year")
    assert table.bounds() == {
        "events_2030_03": ("0", table.floor("2030-04-01")),
        "events_2030_04": table.span("2030-04-01", "MAXVALUE"),
    }
    frozen.execute(f"INSERT INTO events VALUES ({2**63 - 1})")
    assert table.partition(ahead="1 year") == warnings == []


@pytest.mark.parametrize("epoch", ["2020-01-01", "2040-01-01"])
def test_a_layout_that_holds_none_of_the_periods_is_an_error(frozen, epoch):
    table = Table(frozen, f"epoch={epoch} time=32 sequence=8")
    with fails("22008", "holds no time from 2030-03-15", epoch):
        table.partition()


@KINDS
def test_keys_that_lead_the_clock_find_a_partition(faked, layout):
    db = faked.create_database()
    table = Table(db, layout)
    faked.set_clock(utc("2030-03-15 17:30"))
    db.execute("SELECT snowflake_next(1, 3), uuid_v7()")
    faked.set_clock(NOW)
    if layout == "twitter":  # Only the durable mark then knows of the lead.
        faked.crash()
        table.db = db = faked.start().connect(db.info.dbname)
    table.partition("1 hour", keep="0")
    assert set(table.bounds()) == {"events_2030_03_15_1200", "events_2030_03_15_1700"}
    db.execute("INSERT INTO events DEFAULT VALUES")


@KINDS
def test_only_what_partitions_made_by_hand_leave_is_filled(frozen, layout):
    table = Table(frozen, layout)
    table.add("before", "MINVALUE", "2030-03-10")
    table.add("within", "2030-04-10", "2030-04-20")
    table.add("whole", "2030-05-01", "2030-07-01")
    by_hand = table.bounds()
    table.partition(ahead="4 months")
    assert table.bounds() == by_hand | {
        "events_2030_03": table.span("2030-03-10", "2030-04-01"),
        "events_2030_04": table.span("2030-04-01", "2030-04-10"),
        "events_2030_04_n2": table.span("2030-04-20", "2030-05-01"),
        "events_2030_07": table.span("2030-07-01", "2030-08-01"),
    }
    assert table.partition(ahead="4 months") == []


def test_uuid_bounds_that_end_in_zeros_count_as_starts_of_periods(frozen):
    table = Table(frozen, "v7")
    starts = [table.floor(f"2030-0{month}-01")[:14] + "0000-0000-" + "0" * 12 for month in "234"]
    for name, (low, high) in zip(["feb", "mar"], pairwise(starts), strict=True):
        frozen.execute(
            f"CREATE TABLE {name} PARTITION OF events FOR VALUES FROM ('{low}') TO ('{high}')"
        )
    assert table.partition(keep="0") == ["ALTER TABLE public.events DETACH PARTITION public.feb;"]


def test_a_partition_up_to_maxvalue_gets_one_warning(frozen):
    table = Table(frozen)
    table.add("rest", "2030-04-01", "MAXVALUE")
    warnings = warnings_of(frozen)
    table.partition(ahead="3 months")
    assert set(table.bounds()) == {"events_2030_03", "rest"}
    assert len(warnings) == 1 and "public.rest reaches to MAXVALUE" in warnings[0]


@KINDS
def test_a_default_partition_may_hold_rows_of_other_periods_only(frozen, layout):
    table = Table(frozen, layout)
    frozen.execute("CREATE TABLE rest PARTITION OF events DEFAULT")
    table.insert("2030-02-28 23:59:59.999")
    table.insert("2030-05-01")
    table.partition(ahead="1 month", keep="0", drop_old=True)
    assert set(table.bounds()) == {"events_2030_03", "events_2030_04", "rest"}
    for dry_run in (True, False):
        with fails("55000", "public.rest", "2030-05-01", "detach it"), frozen.transaction():
            table.partition(ahead="2 months", dry_run=dry_run)


def test_a_key_may_be_a_domain_and_the_table_a_partition(frozen):
    frozen.execute("""
        CREATE DOMAIN ref AS uuid DEFAULT uuid_v7();
        CREATE DOMAIN flake AS bigint;
        CREATE TABLE tenants (tenant int, a ref, b flake DEFAULT snowflake_next(1, 3))
            PARTITION BY LIST (tenant);
        CREATE TABLE one PARTITION OF tenants FOR VALUES IN (1) PARTITION BY RANGE (a);
        CREATE TABLE two PARTITION OF tenants FOR VALUES IN (2) PARTITION BY RANGE (b);
    """)
    for name in ("one", "two"):
        id_partition(frozen, name)
        assert list(bounds(frozen, name)) == [f"{name}_2030_03"]
        assert id_partition(frozen, name) == []
    frozen.execute("INSERT INTO tenants VALUES (1), (2)")


def test_the_servers_own_v7_generator_serves_too(new_server, installation_of):
    db = new_server(installation=installation_of(18)).create_database()
    db.execute("CREATE TABLE events (id uuid DEFAULT uuidv7()) PARTITION BY RANGE (id)")
    id_partition(db, "events", "1 day", "1 day")
    db.execute("INSERT INTO events DEFAULT VALUES")
    assert len(bounds(db, "events")) == 2


@pytest.mark.long
def test_a_thousand_partitions_are_made_and_retired_in_one_call_each(faked):
    db = faked.create_database()
    table = Table(db)
    faked.set_clock(NOW)
    table.partition("1 hour", "999 hours")
    spans = sorted(table.bounds().values())
    assert len(spans) == 1000
    assert all(before[1] == after[0] for before, after in pairwise(spans))
    assert table.partition("1 hour", "999 hours", keep="0") == []
    faked.set_clock(utc("2030-06-01"))
    assert sum("DROP" in row for row in table.partition("1 hour", keep="0", drop_old=True)) == 1000
    assert list(table.bounds()) == ["events_2030_06_01_0000"]
