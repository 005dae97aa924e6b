"""The values that the functions give, which are those of the PostgreSQL extension."""

import json
import time
import uuid

import pytest

from tests.mysql.helpers import decode, generate, on_one_server, refused
from tests.support import rising, utc

SNOWFLAKES = [
    ("twitter", 1278735254782615552, "2020-07-02 17:00:17.149", 11, 2, 0),
    ("discord", 90339695967350784, "2015-09-07 06:57:41.949", 0, 3, 0),
    ("instagram", 2384288897814875714, "2020-08-26 13:43:27.313", 0, 2675, 578),
    ("sonyflake", 133591991580950539, "2017-03-10 14:37:12.030", 0, 11, 5),
    ("pgedge", 136169504773242881, "2024-01-11 18:08:59.845", 0, 0, 1),
]
CAFE = "5e2e2331-a683-5e18-b56d-666e31574b41"
CAFE_AS_LATIN1_BYTES = "35458c3d-2495-59d1-a8be-24be6f13ee69"
T = "2022-02-22 19:22:22.000000"


def unix(text):
    return utc(text).timestamp()


def test_known_ids_decode_and_encode_in_utc_whatever_the_time_zone(db):
    db.execute("SET time_zone = '+08:00'")
    for layout, key, at, dc, worker, sequence in SNOWFLAKES:
        parts = {"generated_at": at, "dc": dc, "worker": worker, "sequence": sequence}
        assert json.loads(db.value("SELECT snowflake_decode(%s, %s)", key, layout)) == parts
        assert db.value("SELECT snowflake_time(%s, %s)", key, layout) == at
        encode = "SELECT snowflake_encode(%s, %s, %s, %s, %s)"
        assert db.value(encode, at, dc, worker, sequence, layout) == key
        floor = db.value("SELECT snowflake_floor(%s, %s)", at, layout)
        assert floor == db.value(encode, at, 0, 0, 0, layout)


def test_each_row_may_have_its_own_node_and_layout(db):
    db.create_numbers(300)
    layout = "ELT(1 + n MOD 2, ' JS53 ', 'Epoch=2024-01-01, time=41, worker=4, sequence=12')"
    db.execute(f"CREATE TABLE t AS SELECT n, snowflake_next(0, n MOD 3, {layout}) id FROM numbers")
    for n, text in db.rows(f"SELECT n, snowflake_decode(id, {layout}) FROM t"):
        parts = json.loads(text)
        assert parts["worker"] == n % 3
        assert abs(unix(parts["generated_at"]) - time.time()) < 60


@on_one_server
def test_an_ids_time_is_the_clocks(new_server):
    with new_server().install().connect() as db:
        for _ in range(200):
            before = time.time_ns() // 10**6
            key = db.value("SELECT snowflake_next(7, 9)")
            assert before <= (key >> 22) + 1288834974657 <= time.time_ns() // 10**6
        assert (decode(db, key)["dc"], decode(db, key)["worker"]) == (7, 9)


def test_the_floor_saturates(db):
    assert db.value("SELECT snowflake_floor('1000-01-01')") == 0
    assert db.value("SELECT snowflake_floor('9999-12-31 23:59:59.999999')") == 2**63 - 1


def test_names_give_the_known_uuids(db):
    for call, expected in {
        "v3('dns', 'www.example.com')": "5df41881-3aed-3515-88a7-2f4a814cf09e",
        "v5('dns', 'www.example.com')": "2ed6657d-e927-568b-95e1-2665a8aea6a2",
        "v8('dns', 'www.example.com')": "5c146b14-3c52-8afd-938a-375d0df1fbf6",
        "v3(' ns:URL ', 'www.jd.com')": "7e963853-8fce-3085-bb2c-8424745d73a2",
        f"v5('{uuid.NAMESPACE_DNS}', 'café')": CAFE,
        "v5('dns', x'636166e9', ' Bytes')": CAFE_AS_LATIN1_BYTES,
    }.items():
        assert db.value(f"SELECT idgen_uuid_{call}") == expected


@pytest.mark.only("mysql")
def test_mysql_hashes_a_name_as_utf8_whatever_its_character_set(server, db):
    for charset in ("utf8mb4", "utf8mb3", "latin1", "utf16", "gbk"):
        assert db.value(f"SELECT idgen_uuid_v5('dns', CONVERT('café' USING {charset}))") == CAFE
    assert db.value("SELECT idgen_uuid_v5('dns', x'636166e9')") == CAFE_AS_LATIN1_BYTES
    with server.connect(charset="latin1") as latin1:
        assert latin1.value("SELECT idgen_uuid_v5('dns', 'café')") == CAFE


@pytest.mark.only("mariadb")
def test_mariadb_refuses_a_name_that_is_not_utf8_and_says_how_to_convert_it(db):
    for charset, name in (("latin1", "café"), ("utf16", "cafe")):
        with refused("CONVERT(name USING utf8mb4)"):
            db.value(f"SELECT idgen_uuid_v5('dns', CONVERT('{name}' USING {charset}))")
    db.execute("CREATE TABLE t (name TEXT CHARSET latin1)", "INSERT INTO t VALUES ('café')")
    assert db.value("SELECT idgen_uuid_v5('dns', CONVERT(name USING utf8mb4)) FROM t") == CAFE


def test_computed_names_hash_rightly_in_every_row(server, db):
    db.create_numbers(40)
    db.execute(
        "CREATE TABLE t (n INT, u VARCHAR(50), l VARCHAR(50) CHARSET latin1, blank TEXT)",
        "INSERT INTO t SELECT n, CONCAT('café', n), CONCAT('café', n), '' FROM numbers",
    )
    shapes = [
        "X", "CONCAT(X, n)", "CONCAT(n, X)", "LOWER(CONCAT_WS('-', X, n))", "REPEAT(X, 41 - n)",
        "REPEAT(X, n)", "CAST(CONCAT(X, n, 'abcdefghi') AS CHAR)", "SUBSTRING(CONCAT(X, n), 2)",
        "TRIM(CONCAT(' ', X, ' '))", "IF(n MOD 2, X, 'k')", "LEFT(X, 0)", "REPEAT(X, 0)", "blank",
        "CONCAT(blank, blank)", "TRIM(blank)", "n", "n * 1.5", "DATE '2020-01-01' + INTERVAL n DAY",
    ]  # fmt: skip
    columns = ["u"] if server.is_mariadb else ["u", "l"]
    for name in {shape.replace("X", column) for shape in shapes for column in columns}:
        names = db.column(f"SELECT CONVERT({name} USING utf8mb4) FROM t")
        hashed = db.column(f"SELECT CONVERT(idgen_uuid_v5('dns', {name}) USING ascii) FROM t")
        assert hashed == [str(uuid.uuid5(uuid.NAMESPACE_DNS, text)) for text in names], name


@pytest.mark.only("mysql")
def test_a_trigger_converts_the_name_of_every_row(db):
    db.execute(
        "CREATE TABLE t (name TEXT CHARSET latin1, id CHAR(36))",
        "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW"
        " SET NEW.id = idgen_uuid_v5('dns', NEW.name)",
        *["INSERT INTO t (name) VALUES ('café'), ('café')"] * 2,
    )
    assert db.column("SELECT id FROM t") == [CAFE] * 4


def test_prepared_statements_take_parameters_of_changing_types(db):
    db.execute(
        "PREPARE p FROM 'SELECT snowflake_decode(snowflake_next(?, ?)),"
        " snowflake_encode(?, 0, 0, 0), snowflake_floor(?),"
        " CONVERT(idgen_uuid_v5(idgen_uuid_v5(?, ?), ?) USING ascii)'",
        "SET @at = '2024-01-31 09:00:00.000', @ns = 'dns'",
    )
    for worker, name in (("3", "café"), ("'4'", ""), ("5.0", "x"), ("6", "")):
        db.execute(f"SET @w = {worker}, @name = '{name}'")
        [(parts, *keys, hashed)] = db.rows("EXECUTE p USING @w, @w, @at, @at, @ns, @name, @name")
        assert json.loads(parts)["worker"] == float(worker.strip("'"))
        assert keys == [(1706691600000 - 1288834974657) << 22] * 2
        assert hashed == str(uuid.uuid5(uuid.uuid5(uuid.NAMESPACE_DNS, name), name))


def test_known_uuids_give_their_time_as_text_or_bytes(db):
    for text, expected in {
        "c232ab00-9414-11ec-b3c8-9f6bdeced846": T,
        "1ec9414c-232a-6b00-b3c8-9f6bdeced846": T,
        "017f22e2-79b0-7cc3-98c4-dc0c0c07398f": T,
        "00000000-0000-1000-8000-000000000000": "1582-10-15 00:00:00.000000",
        "2ed6657d-e927-568b-95e1-2665a8aea6a2": None,
        "00000000-0000-0000-0000-000000000000": None,
    }.items():
        plain = text.replace("-", "")
        for form in (f"'{text}'", f"' {text.upper()} '", f"'{plain}'", f"x'{plain}'"):
            assert db.value(f"SELECT idgen_uuid_time({form})") == expected


def test_generators_give_distinct_canonical_uuids_of_their_version(db):
    for version, arguments in ((1, ""), (2, "' Group', 501"), (4, ""), (6, ""), (7, "")):
        texts = generate(db, f"CONVERT(idgen_uuid_v{version}({arguments}) USING ascii)")
        assert len(set(texts)) == len(texts)
        assert all(str(uuid.UUID(t)) == t and uuid.UUID(t).version == version for t in texts)
        if version in (6, 7):
            assert rising(texts)
        if version in (1, 6, 7):
            assert abs(unix(db.value("SELECT idgen_uuid_time(%s)", texts[0])) - time.time()) < 60
        if version == 2:
            assert (uuid.UUID(texts[0]).time_low, uuid.UUID(texts[0]).clock_seq_low) == (501, 1)


def test_v7_takes_a_given_time_exactly(db):
    texts = generate(db, f"CONVERT(idgen_uuid_v7('{T}') USING ascii)")
    assert len(set(texts)) == len(texts)
    assert {text[:15] for text in texts} == {"017f22e2-79b0-7"}
    floor = db.value("SELECT idgen_uuid_v7_floor(%s)", T)
    assert floor == "017f22e2-79b0-7000-8000-000000000000"


@pytest.mark.only("mysql")
def test_mysql_compares_results_with_text_of_any_collation(db):
    for collation in ("utf8mb4_general_ci", "utf8mb4_0900_ai_ci", "latin1_swedish_ci"):
        db.execute(
            f"CREATE TABLE {collation} (id CHAR(36) COLLATE {collation})",
            f"INSERT INTO {collation} VALUES (UPPER('{CAFE}'))",
        )
        match = f"SELECT COUNT(*) FROM {collation} WHERE id = idgen_uuid_v5('dns', 'café')"
        assert db.value(match) == 1
