"""Versions 3, 5 and 8."""

import hashlib
import uuid

import pytest

from tests.support import fails

pytestmark = pytest.mark.contract

CAFE = "5e2e2331-a683-5e18-b56d-666e31574b41"
CAFE_IN_LATIN1_BYTES = "35458c3d-2495-59d1-a8be-24be6f13ee69"


def text(db, call, params=None):
    return db.value(f"SELECT {call}::text", params)


def test_the_values_of_the_rfc_from_every_overload(db):
    for version, expected in [
        (3, "5df41881-3aed-3515-88a7-2f4a814cf09e"),
        (5, "2ed6657d-e927-568b-95e1-2665a8aea6a2"),
        (8, "5c146b14-3c52-8afd-938a-375d0df1fbf6"),
    ]:
        assert text(db, f"uuid_v{version}('dns', 'www.example.com')") == expected
        for ns in ["dns", uuid.NAMESPACE_DNS]:
            for name in ["www.example.com", b"www.example.com"]:
                assert text(db, f"uuid_v{version}(ns => %s, name => %s)", [ns, name]) == expected


def test_untyped_parameters_resolve_without_casts(db):
    db.execute("PREPARE p AS SELECT uuid_v5($1, $2)::text")
    assert db.value("EXECUTE p('dns', 'café')") == CAFE
    assert text(db, "uuid_v5('dns'::varchar, 'café'::varchar)") == CAFE


def test_a_namespace_is_read_as_people_type_it(db):
    for name in ["dns", "url", "oid", "x500"]:
        ns = getattr(uuid, f"NAMESPACE_{name.upper()}")
        spellings = [name, f" {name.upper()} ", f"ns:{name}", f"NS: {name}", ns.hex, f"{{{ns}}}"]
        for spelling in [*spellings, str(ns).upper(), ns.urn.upper()]:
            assert db.value("SELECT uuid_v3(%s, 'a')", [spelling]) == uuid.uuid3(ns, "a")
    for unknown in ["", "ns:", "dnss", "né", "6ba7b810"]:
        with fails("22023", "unknown namespace", "dns, url, oid, x500"):
            db.value("SELECT uuid_v5(%s, 'a')", [unknown])


def test_names_of_every_length_equal_uuid_ossps(db):
    db.execute('CREATE EXTENSION "uuid-ossp"')
    agreeing = db.value("""
        SELECT count(*)
        FROM (SELECT left('é€😀' || repeat(md5(g::text), 10), g) AS name, uuid_v4() AS ns
              FROM generate_series(0, 299) g) t
        WHERE uuid_v3(ns, name) = uuid_generate_v3(ns, name)
          AND uuid_v5(ns, name) = uuid_generate_v5(ns, name)
    """)
    assert agreeing == 300


@pytest.mark.parametrize("storage", ["MAIN", "EXTERNAL", "EXTENDED"])
@pytest.mark.extension_only
def test_empty_short_and_toasted_names(db, storage):
    db.execute("CREATE TABLE t (name text, bytes bytea)")
    db.execute(f"ALTER TABLE t ALTER name SET STORAGE {storage}, ALTER bytes SET STORAGE {storage}")
    for name in ["", "é", "é" * 5000, "café " * 400_000]:
        db.execute("TRUNCATE t")
        db.execute("INSERT INTO t VALUES (%s, %s)", [name, name.encode()])
        v3, v5, v8 = db.row(
            "SELECT uuid_v3('url', name), uuid_v5('url', bytes), uuid_v8('url', name) FROM t"
        )
        assert (v3, v5) == (
            uuid.uuid3(uuid.NAMESPACE_URL, name),
            uuid.uuid5(uuid.NAMESPACE_URL, name),
        )
        assert (
            v8.bytes[9:] == hashlib.sha256(uuid.NAMESPACE_URL.bytes + name.encode()).digest()[9:16]
        )


@pytest.mark.parametrize("encoding", ["LATIN1", "WIN1252", "EUC_JP"])
def test_a_name_gives_the_same_uuid_in_any_database_encoding(new_database, encoding):
    db = new_database(f"ENCODING {encoding} TEMPLATE template0")
    for client in ["UTF8", encoding]:
        db.execute(f"SET client_encoding = {client}")
        assert text(db, "uuid_v5('dns', 'café')") == CAFE
    assert text(db, r"uuid_v5('dns', '\x636166e9'::bytea)") == CAFE_IN_LATIN1_BYTES
    assert db.value("SELECT uuid_v5('dns', '')") == uuid.uuid5(uuid.NAMESPACE_DNS, "")
    with fails("22023", r"caf\u{e9}"):
        text(db, "uuid_v5('café', 'a')")
    with fails("22P02", r"caf\u{e9}"):
        text(db, "snowflake_time(0, 'café')")


def test_sql_ascii_hashes_the_bytes_as_stored(new_database):
    db = new_database("ENCODING SQL_ASCII TEMPLATE template0")
    assert db.value(r"SELECT uuid_v5('dns', E'caf\xe9')") == uuid.UUID(CAFE_IN_LATIN1_BYTES)
    with fails("22023"):
        db.value(r"SELECT uuid_v5(E'caf\xe9', 'a')")
