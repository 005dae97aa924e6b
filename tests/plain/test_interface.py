"""What the plain-SQL edition offers, held against the extension."""

import re

from tests.harness import plain as edition
from tests.harness.process import ROOT
from tests.manual import assert_runs_as_shown, blocks

FUNCTIONS = """
    SELECT proname, pg_get_function_arguments(oid), concat(pg_get_function_result(oid)),
           provolatile, proisstrict, proparallel
    FROM pg_proc WHERE pronamespace = 'public'::regnamespace
"""
#: What needs the library, and what makes `snowflake_layout` a type of its own.
ABSENT = {
    *["snowflake_lastval", "snowflake_claim", "uuid_v2", "id_time", "id_inspect"],
    *["ksuid_next", "nanoid_next", "cuid2_next"],
    *["uuid_mask", "uuid_unmask"],
    *(f"snowflake_layout_{name}" for name in ["in", "recv", "send", "lt", "le", "gt", "ge", "cmp"]),
    *["snowflake_layout_hash", "snowflake_layout_hash_extended"],
}
ADDED = {"snowflake_configure"}
#: These use a sequence or change a setting, which a parallel query must not.
NOT_PARALLEL = {"snowflake_node", "uuid_v1", "uuid_v6", "uuid_v7", "ulid_next", "typeid_next"}


def test_functions_have_the_same_arguments_results_and_properties(db, plain):
    ours = {
        # A NULL of a domain is printed with the type under it.
        (name, arguments.replace("NULL::text", "NULL::snowflake_layout"), *rest)
        for name, arguments, *rest in plain.rows(FUNCTIONS)
        if name not in ADDED
    }
    theirs = set()
    for name, arguments, result, volatility, is_strict, parallel in db.rows(FUNCTIONS):
        if name in NOT_PARALLEL and "timestamp" not in arguments:
            parallel = "u"
        # With no argument this changes only whether the planner inlines it.
        if name in {"uuid_v1", "uuid_v6", "uuid_v7"} and not arguments:
            is_strict = False
        # Only C can give a cstring.
        result = result.replace("cstring", "text")
        theirs.add((name, arguments, result, volatility, is_strict, parallel))
    assert {row[0] for row in theirs} >= ABSENT
    assert ours ^ {row for row in theirs if row[0] not in ABSENT} == set()


def test_the_manual_names_all_that_is_absent():
    page = (ROOT / "docs/operations/plain-sql.md").read_text()
    listed = re.findall(
        r"`(\w+)`", re.search(r"Only the extension has (.*?)Citus", page, re.DOTALL)[1]
    )
    assert set(listed) == {name for name in ABSENT if not name.startswith("snowflake_layout_")}


def test_the_readme_runs_as_shown_and_its_time_query_uses_the_index(server, db, plain):
    script = "".join(blocks("sql", (ROOT / "README.md").read_text()))
    script = script.removeprefix("CREATE EXTENSION pg_idgen;")
    query = re.search(r"uses its index.*\n(.*;)", script)[1]
    for each, role in [(db, "postgres"), (plain, edition.OWNER)]:
        assert_runs_as_shown(server, each.info.dbname, script, role)
        each.execute("INSERT INTO orders SELECT generate_series(1, 10000), NULL; ANALYZE orders")
        assert "Index Cond" in "".join(each.column(f"EXPLAIN {query}"))
        assert len(each.rows(query)) == 1


def test_getting_started_runs_as_shown(server, plain):
    script = "".join(blocks("sql", (ROOT / "docs/getting-started.md").read_text()))
    script = script.removeprefix("CREATE EXTENSION pg_idgen;")
    assert_runs_as_shown(server, plain.info.dbname, script, edition.OWNER)


def test_result_types_have_the_same_fields(db, plain):
    fields = """
        SELECT attrelid::regclass::text, attname, atttypid FROM pg_attribute
        WHERE attrelid IN ('snowflake_decode'::regclass, 'uuid_decode'::regclass) ORDER BY 1, attnum
    """
    assert plain.rows(fields) == db.rows(fields) != []


def test_a_constant_layout_is_read_once_when_the_statement_is_planned(plain):
    for call in [
        "snowflake_next(0, 1, %s)",
        "snowflake_time(g, %s)",
        "snowflake_decode(g, %s)",
        "snowflake_floor(to_timestamp(g), %s)",
    ]:
        call %= "'epoch=2024-01-01 time=41 worker=4'"
        plan = "".join(plain.column(f"EXPLAIN VERBOSE SELECT {call} FROM generate_series(1, 2) g"))
        assert "2024-01-01" not in plan and "1704067200000" in plan


def test_values_work_in_a_parallel_query_and_under_any_collation(plain):
    setting = (
        "debug_parallel_query" if plain.info.server_version >= 160000 else "force_parallel_mode"
    )
    # Turkish has another lower-case I. A build without ICU has no such collation to trip over.
    loose = "provider = icu, locale = 'tr-u-ks-level1', deterministic = false"
    has_icu = plain.value("SELECT to_regcollation('\"und-x-icu\"') IS NOT NULL")
    plain.execute(f"""
        CREATE COLLATION loose ({loose if has_icu else "locale = 'POSIX'"});
        CREATE TABLE t (layout text COLLATE loose, ns text COLLATE loose, ulid text COLLATE loose);
        INSERT INTO t VALUES ('INSTAGRAM TICK=1 MS EPOCH=2011-08-24', 'ISO OID', repeat('7', 26));
        SET {setting} = on;
    """)
    query = """
        SELECT snowflake_time(0, layout)::text, uuid_v5(ns, '') = uuid_v5('oid', ''),
               uuid_as_ulid(ulid_as_uuid(ulid)), typeid_as_uuid(ulid) = ulid_as_uuid(ulid)
        FROM t
    """
    assert "Gather" in plain.column(f"EXPLAIN {query}")[0]
    assert plain.row(query) == ("2011-08-24 00:00:00+00", True, "7" * 26, True)


def test_the_converters_warnings_give_this_editions_remedies(plain):
    plain.execute("CREATE TABLE t (id serial PRIMARY KEY); SET pg_idgen.dc = 1")
    plain.execute("SELECT snowflake_configure(worker => 3)")
    rows = plain.column("SELECT snowflake_convert('t', 'id')")
    lastval, node = (row for row in rows if row.startswith("-- Warning: "))
    assert lastval.endswith("INSERT ... RETURNING.")
    assert "setting pg_idgen.dc gives the node" in node and "snowflake_configure" in node


def test_a_floor_prunes_partitions_and_uses_the_key(plain):
    plain.execute("""
        CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3)) PARTITION BY RANGE (id);
        CREATE TABLE old PARTITION OF t FOR VALUES FROM (0) TO (snowflake_floor('2020-01-01'));
        CREATE TABLE new PARTITION OF t DEFAULT;
        SET enable_seqscan = off;
    """)
    plan = "".join(plain.column("EXPLAIN SELECT * FROM t WHERE id >= snowflake_floor(now())"))
    assert "Subplans Removed: 1" in plan and "Index Cond" in plan
