"""A connection's memory stays flat however often it is refused."""

import os

import pytest

from tests.support import NEXT

#: The errors of each kind in the long test. With IDGEN_ERRORS=1000000 it takes several minutes.
MANY = int(os.environ.get("IDGEN_ERRORS", 20_000))

#: For each kind of error: its SQLSTATE, the call, and what must be done first.
KINDS = {
    "read-only": ("25006", NEXT, "SET TRANSACTION READ ONLY"),
    "encoding": ("22P05", r"uuid_v5('dns', E'\x81')", ""),
    "node": ("22023", "snowflake_next(1, 32)", ""),
    "null": ("22004", "snowflake_next(1, NULL)", ""),
    "time": ("22008", "uuid_v7('infinity')", ""),
    "layout": ("22P02", "'epoch=0 time=41 rack=9'::text::snowflake_layout", ""),
    "namespace": ("22023", "uuid_v5('ldap', 'a')", ""),
    "unset": ("55000", "snowflake_next()", ""),
    "setting": ("22023", "set_config('pg_idgen.uuid_node', 'nic', false)", "LOAD 'pg_idgen'"),
    "privilege": ("42501", "snowflake_reset()", "SET ROLE pg_monitor"),
    "clock": ("55000", NEXT, f"ALTER SEQUENCE idgen_private.mark RESTART {2**62}"),
    "text": ("22P02", "ulid_as_uuid('not a ULID')", ""),
    "prefix": ("22023", "typeid_next('No')", ""),
    "alphabet": ("22023", "nanoid_next(5, 'aa')", ""),
    "number": ("22023", "id_time('12345')", ""),
    "key": ("22023", "id_mask(1, 'ord', 'short')", ""),
    "no key": ("55000", "id_mask(1, 'ord')", ""),
    "left out": (
        "22023",
        "snowflake_time(id) FROM (TABLE t UNION ALL TABLE t) u",
        "CREATE TABLE t (id bigint DEFAULT snowflake_next('js53'))",
    ),
    "bounds": ("22003", NEXT, "ALTER SEQUENCE idgen_private.mark RESTART 0 MAXVALUE 1"),
}

GROWTH = """
    CREATE FUNCTION growth(errors integer) RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        before bigint := allocated_bytes();
    BEGIN
        FOR turn IN 1..errors LOOP
            BEGIN
                PERFORM {call};
                RAISE 'the call succeeded';
            EXCEPTION WHEN SQLSTATE '{sqlstate}' THEN
            END;
        END LOOP;
        RETURN allocated_bytes() - before;
    END $$
"""


@pytest.fixture(scope="module")
def dbname(server, add_probes):
    # In this encoding, the byte 0x81 has no equivalent in UTF-8.
    with server.create_database(options="ENCODING WIN1252 TEMPLATE template0") as db:
        add_probes(db)
        return db.info.dbname


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("errors", [1000, pytest.param(MANY, marks=pytest.mark.long)])
def test_errors_leak_no_memory(server, dbname, kind, errors):
    sqlstate, call, preparation = KINDS[kind]
    with server.connect(dbname) as db, db.transaction(force_rollback=True):
        db.execute(GROWTH.format(call=call, sqlstate=sqlstate))
        db.execute(preparation)
        # The first errors fill the server's caches.
        db.execute("SELECT growth(100), growth(100)")
        growths = db.column(f"SELECT growth({errors // 4}) FROM generate_series(1, 4)")
    # Other connections' work can make this one fill a cache once more, but a leak shows in every
    # round. malloc's smallest piece is 32 bytes, which for each error is twice the first limit.
    assert min(growths) < 16 * (errors // 4) and sum(growths) < 200_000, growths
