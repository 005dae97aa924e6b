"""What a new partition is like, what it is called, and which calls are refused."""

import pytest

from tests.partition.helpers import Table, bounds, id_partition
from tests.support import fails

DESCRIPTION = """
    SELECT (SELECT array_agg((attname, atttypid, attnotnull, attstorage, attcompression, attislocal,
                              attgenerated, attcollation, pg_get_expr(adbin, adrelid))::text
                             ORDER BY attnum)
            FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
            WHERE attrelid = c.oid AND attnum > 0),
           ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint
                 WHERE conrelid = c.oid ORDER BY 1),
           (SELECT count(*) FROM pg_index WHERE indrelid = c.oid),
           ARRAY(SELECT tgname FROM pg_trigger WHERE tgrelid = c.oid AND tgname !~ '^RI_'),
           reltablespace, relam
    FROM pg_class c WHERE oid = %s::regclass
"""


def test_a_new_partition_is_like_one_made_with_partition_of(new_server):
    server = new_server({"allow_in_place_tablespaces": "on"})
    db = server.create_database()
    db.execute("""CREATE TABLESPACE "Fast" LOCATION ''""")
    db.execute("""
        CREATE ROLE "Keeper";
        CREATE ACCESS METHOD other TYPE TABLE HANDLER heap_tableam_handler;
        CREATE TABLE kinds (kind int PRIMARY KEY);
        CREATE TABLE events (
            gone int,
            id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3),
            number int GENERATED ALWAYS AS IDENTITY,
            kind int REFERENCES kinds,
            body text COMPRESSION pglz COLLATE "POSIX" NOT NULL DEFAULT 'x' CHECK (body <> ''),
            at timestamptz GENERATED ALWAYS AS (snowflake_time(id)) STORED
        ) PARTITION BY RANGE (id) TABLESPACE "Fast";
        ALTER TABLE events DROP gone, ALTER body SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;
        CREATE INDEX ON events (kind);
        CREATE TRIGGER same BEFORE UPDATE ON events
            FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
        ALTER TABLE events OWNER TO "Keeper";
    """)
    if server.major >= 17:
        db.execute("ALTER TABLE events SET ACCESS METHOD other")
    db.execute("CREATE TABLE model PARTITION OF events FOR VALUES FROM (0) TO (1)")
    id_partition(db, "events", "1 day", "1 day")
    made = db.value("INSERT INTO events DEFAULT VALUES RETURNING tableoid::regclass::text")
    assert db.row(DESCRIPTION, [made]) == db.row(DESCRIPTION, ["model"])
    assert db.row(
        "SELECT relowner::regrole::text, relreplident FROM pg_class WHERE relname = %s", [made]
    ) == ('"Keeper"', "f")


@pytest.mark.parametrize("layout", ["twitter", "v7"])
def test_a_dry_run_changes_nothing_and_its_rows_run_as_they_stand(frozen, layout):
    frozen.execute('CREATE SCHEMA "My; Schema"')
    table = Table(frozen, layout, '''"My; Schema"."It's ""100%I"" \\ \n--"''')
    frozen.execute(f'ALTER TABLE {table.name} RENAME id TO "Key ""%s"""')
    frozen.execute(f"CREATE TABLE rest PARTITION OF {table.name} DEFAULT")
    table.add('"Old One"', "2030-01-01", "2030-02-01")
    arguments = {"ahead": "1 month", "keep": "0", "drop_old": True}
    before = table.bounds()
    with frozen.transaction(force_rollback=True):
        frozen.execute("SET TRANSACTION READ ONLY")
        planned = table.partition(dry_run=True, **arguments)
    assert table.bounds() == before
    with frozen.transaction(force_rollback=True):
        assert table.partition(**arguments) == planned
        after = table.bounds()
    frozen.execute("SET search_path = ''")
    frozen.execute("\n".join(planned))
    assert table.bounds() == after
    assert len(after) == 3 and "Old One" not in after


@pytest.mark.parametrize("stem", ["x" * 62, "é" * 31, "a" + "表" * 20])
def test_names_stay_unique_at_the_length_limit(frozen, stem):
    names = set()
    for last in "ab":
        table = Table(frozen, name=f'"{stem}{last}"')
        table.partition(ahead="2 months")
        assert sorted(name[-8:] for name in table.bounds()) == ["_2030_03", "_2030_04", "_2030_05"]
        names |= set(table.bounds())
    assert len(names) == 6
    assert all(name.startswith(stem[:15]) and len(name.encode()) <= 63 for name in names)


def test_a_name_that_is_taken_is_passed_over(frozen):
    table = Table(frozen)
    frozen.execute("CREATE SEQUENCE events_2030_03; CREATE DOMAIN events_2030_03_n2 AS int")
    table.partition()
    assert list(table.bounds()) == ["events_2030_03_n3"]


def test_a_temporary_table_gets_temporary_partitions(frozen):
    table = Table(frozen, name="pg_temp.events")
    table.partition()
    frozen.execute("INSERT INTO events DEFAULT VALUES")
    assert list(table.bounds()) == ["events_2030_03"]


def test_it_works_with_the_extension_in_another_schema(server):
    db = server.create_database(extension=False)
    db.execute('CREATE SCHEMA "Id Gen"; CREATE EXTENSION pg_idgen SCHEMA "Id Gen"')
    for name, call in [("bigint", "snowflake_next(1, 3)"), ("uuid", "uuid_v7()")]:
        db.execute(f"""
            CREATE TABLE t_{name} (id {name} DEFAULT "Id Gen".{call}) PARTITION BY RANGE (id);
            SELECT "Id Gen".id_partition('t_{name}', '1 day', '1 day', '1 day');
            INSERT INTO t_{name} DEFAULT VALUES;
        """)
        assert len(bounds(db, f"t_{name}")) == 2


def test_it_takes_the_owner_and_no_more(frozen):
    frozen.execute("SET ROLE keeper")
    table = Table(frozen, "v7")
    table.add("old", "2030-01-01", "2030-02-01")
    frozen.execute("GRANT ALL ON events TO stranger; SET ROLE stranger")
    with fails("42501", "public.events", "keeper"), frozen.transaction():
        table.partition()
    frozen.execute("SET ROLE keeper")
    table.partition(keep="0", drop_old=True)
    assert list(table.bounds()) == ["events_2030_03"]


def test_wrong_arguments_are_named(frozen):
    table = Table(frozen)
    unaligned = ["0", "-1 day", "500 ms", "1.5 s", "7 hours", "36 hours", "5 months", "18 months"]
    unaligned += ["1 month 1 day", "1 month -29 days", "101 years", "178000000 years"]
    cases = [({"every": every}, "22023", "cannot be aligned") for every in unaligned]
    cases += [
        ({"ahead": "-1 s"}, "22023", "ahead is out of range: -00:00:01"),
        ({"every": "1 hour", "ahead": "2001 hours"}, "22023", "2000 periods"),
        ({"every": "100 years", "ahead": "178000000 years"}, "22023", "1000 years"),
        ({"keep": "-1 day"}, "22023", "keep is negative"),
    ]
    cases += [({name: None}, "22004", name) for name in ("every", "ahead", "dry_run", "drop_old")]
    for arguments, sqlstate, words in cases:
        with fails(sqlstate, words), frozen.transaction():
            table.partition(**arguments)
    with fails("22004", "tbl"):
        id_partition(frozen, None)


@pytest.mark.parametrize(
    ("definition", "sqlstate", "words"),
    [
        ("(id bigint DEFAULT snowflake_next(1, 3))", "42809", "not a partitioned table"),
        ("(id bigint) PARTITION BY HASH (id)", "42809", "HASH (id)"),
        ("(id bigint, n int) PARTITION BY RANGE (id, n)", "42809", "RANGE (id, n)"),
        ("(id bigint) PARTITION BY RANGE (snowflake_time(id))", "42809", "snowflake_time"),
        ("(id text DEFAULT uuid_v7()) PARTITION BY RANGE (id)", "42804", "type text"),
        ("(id bigint) PARTITION BY RANGE (id)", "55000", "no default"),
        ("(id bigserial) PARTITION BY RANGE (id)", "55000", "nextval"),
        ("(id bigint DEFAULT snowflake_next(1, 3) / 2) PARTITION BY RANGE (id)", "55000", "/ 2"),
        ("(id uuid DEFAULT uuid_v4()) PARTITION BY RANGE (id)", "55000", "uuid_v4()"),
    ],
)
def test_a_table_that_it_cannot_serve_is_refused(frozen, definition, sqlstate, words):
    frozen.execute(f"CREATE TABLE events {definition}")
    with fails(sqlstate, words, "HINT"):
        id_partition(frozen, "events")
