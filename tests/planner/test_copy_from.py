"""COPY keeps its batches beside a generator, and nothing else takes a generator for stable."""

import pytest

from tests.harness.process import wait_until
from tests.support import NEXT, fails, rising, visitor

ROWS = 50

#: Each column's type and default.
GENERATORS = [
    ("bigint", NEXT),
    ("bigint", "snowflake_next(worker => 3, layout => 'discord', dc => 1)"),
    ("bigint", "snowflake_next(1, current_setting('pg_idgen.worker')::int)"),
    ("bigint", "snowflake_next()"),
    ("bigint", "snowflake_next('discord')"),
    ("text", f"snowflake_as_tsid({NEXT})"),
    *(("uuid", f"uuid_v{version}()") for version in (1, 4, 6, 7)),
    *(("text", f"{form}_next()") for form in ("ulid", "ksuid", "nanoid", "cuid2")),
    ("varchar(40)", "typeid_next('ord')"),
]
COLUMNS = ", ".join(f"id{n} {kind} DEFAULT {call}" for n, (kind, call) in enumerate(GENERATORS))
DISTINCT = ", ".join(f"count(DISTINCT id{n})" for n in range(len(GENERATORS)))

#: A column that tells whether earlier rows had been stored when its default was computed.
WITNESS = "stored bigint DEFAULT stored_bytes()"


@pytest.fixture
def db(db):
    db.execute("""
        SET pg_idgen.dc = 1; SET pg_idgen.worker = 3;
        CREATE FUNCTION stored_bytes() RETURNS bigint STABLE LANGUAGE plpgsql AS $$ BEGIN
            RETURN (SELECT sum(pg_relation_size(oid)) FROM pg_class WHERE relname ~ '^t(_[01])?$');
        END $$;
    """)
    return db


def copy(db, statement="COPY t (n) FROM STDIN", line="{}", rows=ROWS):
    with db.cursor().copy(statement) as stream:
        stream.write("".join(line.format(n) + "\n" for n in range(rows)))


def was_batched(db):
    return db.value("SELECT max(stored) = 0 FROM t")


def keys(db):
    return db.column("SELECT id FROM t ORDER BY n")


def assert_all_distinct(db, table="t", rows=ROWS):
    assert set(db.row(f"SELECT count(*), {DISTINCT} FROM {table}")) == {rows}


def test_copy_batches_with_every_generator_and_leaves_the_defaults_as_they_are(db):
    db.execute(f"CREATE TABLE t (n int, {WITNESS}, {COLUMNS})")
    defaults = "SELECT adbin::text FROM pg_attrdef ORDER BY adnum"
    before = db.column(defaults)
    copy(db)
    assert was_batched(db)
    assert_all_distinct(db)
    assert db.column(defaults) == before
    assert db.column("SELECT DISTINCT worker FROM t, snowflake_decode(id1, 'discord')") == [3]


def test_the_setting_turns_the_batches_off_and_on(db):
    db.execute(f"CREATE TABLE t (n int, {WITNESS}, id bigint DEFAULT {NEXT})")
    for value, is_batched in [("off", False), ("on", True)]:
        db.execute(f"SET pg_idgen.batch_inserts = {value}; TRUNCATE t")
        copy(db)
        assert was_batched(db) == is_batched
        assert rising(keys(db))


@pytest.mark.parametrize("default", [NEXT, "uuid_v7()"])
def test_a_connections_first_statement_batches_and_its_keys_rise(server, db, default):
    kind = "bigint" if default == NEXT else "uuid"
    db.execute(f"CREATE TABLE t (n int, {WITNESS}, id {kind} PRIMARY KEY DEFAULT {default})")
    with server.connect(db.info.dbname) as new:
        copy(new, rows=2500)
        if default == NEXT:
            assert new.value("SELECT snowflake_lastval()") == keys(db)[-1]
    assert db.value("SELECT max(stored) FROM t WHERE n < 500") == 0
    assert rising(keys(db))


@pytest.mark.parametrize(
    "default", ["snowflake_next(1, floor(random())::int)", f"{NEXT} + floor(random())::int"]
)
def test_another_volatile_function_still_ends_the_batches(db, default):
    db.execute(f"CREATE TABLE t (n int, {WITNESS}, id bigint DEFAULT {default})")
    copy(db)
    assert not was_batched(db)
    assert rising(keys(db))


def test_partitions_and_a_domains_default(db):
    db.execute(f"""
        CREATE DOMAIN key AS bigint DEFAULT {NEXT} CHECK (VALUE > 0);
        CREATE TABLE t (n int, {WITNESS}, id key PRIMARY KEY) PARTITION BY HASH (id);
        CREATE TABLE t_0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE t_1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    """)
    copy(db)
    assert was_batched(db)
    assert rising(keys(db))
    assert db.value("SELECT count(DISTINCT tableoid) FROM t") == 2


def test_copys_default_marker_generates_only_where_it_stands(db, installation):
    if installation.major < 16:
        pytest.skip("COPY's DEFAULT option came with PostgreSQL 16")
    db.execute(f"CREATE TABLE t (n int, {WITNESS}, id bigint DEFAULT {NEXT})")
    with db.cursor().copy("COPY t (n, id) FROM STDIN (DEFAULT 'new')") as stream:
        stream.write("1\tnew\n2\t7\n3\tnew\n")
    first, given, last = keys(db)
    assert given == 7 < first < last and was_batched(db)


def test_a_condition_and_a_check_of_copy_generate_for_each_row(db):
    db.execute(f"""
        CREATE TABLE seen (id bigint PRIMARY KEY);
        CREATE FUNCTION see(id bigint) RETURNS boolean
            BEGIN ATOMIC INSERT INTO seen VALUES (id) RETURNING true; END;
        CREATE TABLE t (n int CHECK (see({NEXT})));
    """)
    copy(db, f"COPY t FROM STDIN WHERE see({NEXT})")
    assert db.value("SELECT count(*) FROM seen") == 2 * ROWS


OTHER_PATHS = {
    "add column": f"""
        CREATE TABLE u AS SELECT generate_series(1, {ROWS});
        ALTER TABLE u ADD {COLUMNS.replace(", id", ", ADD id")}""",
    "add a domain": f"""
        CREATE DOMAIN key AS bigint DEFAULT {NEXT};
        CREATE TABLE u ({COLUMNS}); INSERT INTO u SELECT FROM generate_series(1, {ROWS});
        ALTER TABLE u DROP id0, ADD id0 key""",
    "alter type": f"""
        CREATE TABLE u ({COLUMNS}); INSERT INTO u (id0) SELECT 0 FROM generate_series(1, {ROWS});
        ALTER TABLE u ALTER id0 TYPE bigint USING {NEXT}""",
    "insert select": f"""
        CREATE TABLE u ({COLUMNS}); INSERT INTO u SELECT FROM generate_series(1, {ROWS})""",
    "merge": f"""
        CREATE TABLE u ({COLUMNS});
        MERGE INTO u USING generate_series(1, {ROWS}) ON false
        WHEN NOT MATCHED THEN INSERT DEFAULT VALUES""",
}


@pytest.mark.parametrize("during_copy", [False, True])
@pytest.mark.parametrize("path", OTHER_PATHS)
def test_every_other_path_generates_for_each_row(db, installation, path, during_copy):
    if path == "merge" and installation.major < 15:
        pytest.skip("MERGE came with PostgreSQL 15")
    if during_copy:
        db.execute(f"""
            CREATE TABLE t (n int);
            CREATE FUNCTION run() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN EXECUTE $sql$ {OTHER_PATHS[path]} $sql$; RETURN NULL; END $$;
            CREATE TRIGGER run AFTER INSERT ON t EXECUTE FUNCTION run();
        """)
        copy(db)
    else:
        db.execute(OTHER_PATHS[path])
    assert_all_distinct(db, "u")


def test_a_generator_is_still_refused_where_only_immutable_functions_may_stand(db):
    db.execute(f"""
        CREATE TABLE t (n int); CREATE TABLE u (n bigint);
        CREATE FUNCTION run() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN CREATE INDEX ON u ((n + {NEXT})); RETURN NULL; END $$;
        CREATE TRIGGER run AFTER INSERT ON t EXECUTE FUNCTION run();
    """)
    with fails("42P17", "IMMUTABLE"):
        copy(db)


@pytest.mark.parametrize("when", ["BEFORE", "AFTER"])
def test_row_triggers_see_each_key_and_generate_their_own(db, when):
    db.execute(f"""
        CREATE TABLE t (n int, {WITNESS}, id bigint DEFAULT {NEXT});
        CREATE TABLE log (id bigint PRIMARY KEY DEFAULT {NEXT}, of bigint UNIQUE);
        CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN INSERT INTO log (of) VALUES (NEW.id); RETURN NEW; END $$;
        CREATE TRIGGER log {when} INSERT ON t FOR EACH ROW EXECUTE FUNCTION log();
    """)
    copy(db)
    assert was_batched(db) == (when == "AFTER")
    assert db.column("SELECT of FROM log WHERE id > of ORDER BY of") == keys(db)


def test_a_subscriber_generates_for_each_row_that_it_copies_or_applies(new_server):
    server = new_server({"wal_level": "logical", "pg_idgen.dc": 1, "pg_idgen.worker": 3})
    source, target = server.create_database("source"), server.create_database("target")
    source.execute("CREATE TABLE t (n int); CREATE PUBLICATION p FOR TABLE t")
    source.execute("SELECT pg_create_logical_replication_slot('s', 'pgoutput')")
    target.execute(f"CREATE TABLE t (n int, {COLUMNS})")
    copy(source)
    target.execute(f"""
        CREATE SUBSCRIPTION s CONNECTION '{server.conninfo("source")}' PUBLICATION p
        WITH (create_slot = false)
    """)
    for rows in (ROWS, 2 * ROWS):
        wait_until(lambda rows=rows: target.value("SELECT count(*) FROM t") >= rows, "the rows")
        if rows == ROWS:
            copy(source)
    assert_all_distinct(target, rows=2 * ROWS)


@pytest.mark.parametrize(
    ("default", "sqlstate"),
    [("snowflake_next(1, 99)", "22023"), ("snowflake_next(1, NULL)", "22004")],
)
def test_a_generators_error_is_copys_error(db, default, sqlstate):
    db.execute(f"CREATE TABLE t (n int, id bigint DEFAULT {default})")
    with fails(sqlstate, "worker"):
        copy(db)
    assert rising(db.column(f"SELECT {NEXT} FROM generate_series(1, 2)"))


def test_a_strict_generator_still_gives_null_for_null(db):
    db.execute("CREATE TABLE t (n int, id text DEFAULT typeid_next(current_setting('a.b', true)))")
    copy(db, rows=1)
    assert keys(db) == [None]


def test_copy_needs_the_privilege_on_the_generator_and_no_other(server, db):
    db.execute(f"""
        CREATE TABLE t (n int, {WITNESS}, id bigint DEFAULT {NEXT}); GRANT ALL ON t TO PUBLIC;
        REVOKE USAGE ON SCHEMA idgen_private FROM PUBLIC;
    """)
    with visitor(server, db.info.dbname, "copier") as copier:
        copy(copier)
        assert was_batched(db)
        db.execute(
            "TRUNCATE t; REVOKE ALL ON FUNCTION idgen_private.draw_for_copy FROM PUBLIC",
        )
        copy(copier)
        assert not was_batched(db) and rising(keys(db))

        db.execute("GRANT ALL ON FUNCTION idgen_private.draw_for_copy TO PUBLIC")
        db.execute("REVOKE ALL ON FUNCTION snowflake_next(int, int) FROM PUBLIC")
        with fails("42501", "snowflake_next"):
            copy(copier, rows=0)


def test_a_domains_check_that_copy_planned_asks_no_more_of_the_next_role(server, db):
    db.execute(f"""
        CREATE DOMAIN past AS bigint CHECK (VALUE < {NEXT});
        CREATE TABLE t (n past); GRANT ALL ON t TO PUBLIC;
        REVOKE ALL ON FUNCTION idgen_private.draw_for_copy FROM PUBLIC;
    """)
    with server.connect(db.info.dbname) as pooled:
        copy(pooled, rows=1)
        pooled.execute("SET ROLE pg_monitor")
        assert pooled.execute("INSERT INTO t VALUES (1)").rowcount == 1


def test_sql_cannot_call_the_stand_in(db):
    # Some servers refuse a NULL of type internal, each in its way. On others the function does.
    with pytest.raises(Exception, match=r"only COPY may call|does not exist|type internal"):
        db.execute("SELECT idgen_private.draw_for_copy(NULL, 'uuid_v7()'::regprocedure::oid)")
