"""The type snowflake_layout, and IDs taken apart and put together in it."""

import random
from datetime import timedelta

import psycopg
import pytest

from tests.support import fails, generate, rising, together, utc

pytestmark = pytest.mark.contract

CUSTOM = "epoch=2024-01-01T00:00:00.000Z tick=10ms time=39 sequence=8 worker=16"
PRESETS = {
    "twitter": "epoch=1288834974657 time=41 dc=5 worker=5 sequence=12",
    "discord": "epoch=1420070400000 time=41 dc=5 worker=5 sequence=12",
    "instagram": "epoch=1314220021721 time=40 worker=13 sequence=10",
    "sonyflake": "epoch=1409529600000 tick=10ms time=39 sequence=8 worker=16",
    "mastodon": "epoch=0 time=47 sequence=16",
    "pgedge": "epoch=1672531200000 time=41 worker=10 sequence=12",
    "js53": "epoch=1735689600000 time=41 worker=4 sequence=8",
    "tsid": "epoch=1577836800000 time=41 sequence=22",
}
LARGEST = 2**63 - 1


def test_the_ids_of_other_systems_decode_and_encode(db):
    for layout, id, made, *fields in [
        ("twitter", 1278735254782615552, "2020-07-02 17:00:17.149", 11, 2, 0),
        ("discord", 90339695967350784, "2015-09-07 06:57:41.949", 0, 3, 0),
        ("instagram", 2384288897814875714, "2020-08-26 13:43:27.313", 0, 2675, 578),
        ("sonyflake", 133591991580950539, "2017-03-10 14:37:12.030", 0, 11, 5),
        ("pgedge", 136169504773242881, "2024-01-11 18:08:59.845", 0, 0, 1),
    ]:
        parts = (utc(made), *fields)
        assert db.row("SELECT * FROM snowflake_decode(%s, %s)", [id, layout]) == parts
        assert db.value("SELECT snowflake_time(%s, %s)", [id, layout]) == parts[0]
        assert db.value("SELECT snowflake_encode(%s, %s, %s, %s, %s)", [*parts, layout]) == id


def test_the_default_layout_is_twitters(db):
    parts = db.row("SELECT * FROM snowflake_decode('1278735254782615552')")
    assert parts == (utc("2020-07-02 17:00:17.149"), 11, 2, 0)
    encode = "snowflake_encode(generated_at => %s, dc => %s, worker => %s, sequence => %s)"
    assert db.value(f"SELECT {encode}", parts) == 1278735254782615552
    assert db.value(f"SELECT snowflake_time(id => {LARGEST})") == utc("2080-07-10 17:30:30.208")


def test_each_preset_equals_its_fields_and_generates_rising_ids(db):
    for name, fields in PRESETS.items():
        assert db.value("SELECT %s::snowflake_layout = %s", [f" {name.upper()} ", fields])
        assert db.value("SELECT %s::snowflake_layout <> %s", [name, CUSTOM])
        assert rising(generate(db, 5000, f"snowflake_next(0, 0, '{name}')"))


def test_text_is_read_as_people_type_it_and_printed_the_same_under_any_setting(db, edition):
    db.execute("SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'German, DMY'")
    for text in [
        CUSTOM,
        "epoch=2024-01-01 tick=10ms time=39 sequence=8 worker=16",
        " EPOCH = 2024/1/1 09:00 +09:00,\n Tick = 10 ms, Time=39,sequence=8 , worker=16, dc=0,",
        "tick=0.01s time=39\N{NO-BREAK SPACE}sequence=8 worker=16 epoch=1704067200000",
    ]:
        assert db.value("SELECT snowflake_layout_out(%s)::text", [text]) == CUSTOM
        cast = db.value("SELECT %s::snowflake_layout::text", [text])
        assert cast == {"extension": CUSTOM, "plain": text}[edition]


def test_bad_text_is_refused_with_its_cause(db, edition):
    # In the plain edition a layout is text until it is used.
    call = {"extension": "%s::snowflake_layout", "plain": "snowflake_time(0, %s)"}[edition]
    for text, cause in [
        ("twiter", "no preset has this name"),
        ("epoch=0 time=43 worker=10 sequence=12", "65 bits in all"),
        ("epoch=01/02/2024 time=41", "year first"),
        ("é" * 1_000_000, "2000000 bytes"),
    ]:
        with fails("22P02", cause, "sonyflake"):
            db.value(f"SELECT {call}", [text])


def copy_in(db, value):
    """Binary COPY of one value into table t."""
    with db.cursor().copy("COPY t FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["bytea"])
        copy.write_row([value])


@pytest.mark.extension_only
def test_layouts_survive_binary_copy_and_damaged_bytes_are_refused(db):
    db.execute("CREATE TABLE t (layout snowflake_layout)")
    stored = db.value("SELECT snowflake_layout_send(%s)", [CUSTOM])
    assert stored.hex() == "012768500000000a0000018cc251f400"
    copy_in(db, stored)
    with db.cursor().copy("COPY t TO STDOUT (FORMAT binary)") as copy:
        copy.set_types(["bytea"])
        assert list(copy.rows()) == [(stored,)]
    assert db.value("SELECT layout::text FROM t") == CUSTOM

    for damaged in [b"", stored[:15], stored + b"\0", b"\2" + stored[1:], b"\1\77" + stored[2:]]:
        with fails("22P03", "invalid binary layout"):
            copy_in(db, damaged)


def test_a_stored_layout_may_differ_from_row_to_row(db):
    db.execute("CREATE TABLE t (layout snowflake_layout, id bigint)")
    db.execute("INSERT INTO t SELECT unnest(%s::snowflake_layout[])", [list(PRESETS) * 50])
    db.execute("UPDATE t SET id = snowflake_next(0, 0, layout)")
    recent = "snowflake_time(id, layout) - now() BETWEEN '-1 minute' AND '1 minute'"
    assert db.value(f"SELECT count(DISTINCT (layout::text, id)) FROM t WHERE {recent}") == 400


def test_mixed_layouts_on_one_node_never_repeat_or_pass_the_lead(new_server, edition):
    # Without a lead, plain SQL waits for the next tick at most changes of layout.
    rows = {"extension": 5000, "plain": 20}[edition]
    server = new_server({"pg_idgen.max_lead": "100ms"})
    server.create_database("shop")
    coarse = "epoch=2024-01-01T00:00:00.003 tick=70ms time=35 worker=3 sequence=12"
    layouts = ["twitter", "js53", "sonyflake", coarse]
    calls = ", ".join(f"snowflake_next(0, 3, '{layout}')" for layout in layouts)
    query = f"SELECT {calls}, clock_timestamp() FROM generate_series(1, {rows})"
    db = server.connect("shop")
    results = together(lambda c: c.rows(query), [server.connect("shop") for _ in range(4)])
    *columns, clocks = map(list, zip(*(row for each in results for row in each), strict=True))
    for layout, ids in zip(layouts, columns, strict=True):
        assert len(set(ids)) == 4 * rows
        assert db.value(
            "SELECT max(snowflake_time(id, %s) - clock) "
            "FROM unnest(%s::bigint[], %s::timestamptz[]) AS t (id, clock)",
            [layout, ids, clocks],
        ) <= timedelta(milliseconds=100)


def test_js53_ids_stay_whole_as_json_numbers(db):
    last = db.value("SELECT snowflake_encode('2094-09-07 15:47:35.551', 0, 15, 255, 'js53')")
    assert last == 2**53 - 1
    ids = [*generate(db, 1000, "snowflake_next(0, 15, 'js53')"), last]
    doubles = db.column("SELECT to_jsonb(unnest(%s::bigint[]))::float8", [ids])
    assert [int(double) for double in doubles] == ids


def test_floor_is_the_smallest_id_of_the_tick_and_saturates(db):
    def floor(at, layout="twitter"):
        return db.value("SELECT snowflake_floor(at => %s, layout => %s)", [at, layout])

    assert floor("2020-07-02 17:00:17.149999") == 1278735254782615552 >> 22 << 22
    assert floor("2017-03-10 14:37:12.039", "sonyflake") == 133591991580950539 >> 24 << 24
    assert floor("2080-07-10 17:30:30.208") == LARGEST >> 22 << 22
    assert floor("1969-12-31 23:59:59.9995", "epoch=-5ms time=41") == 4
    for early in ["-infinity", "4713-01-01 BC", "2010-11-04 01:42:54.657"]:
        assert floor(early) == 0
    for late in ["infinity", "294276-12-31", "2080-07-10 17:30:30.209"]:
        assert floor(late) == LARGEST


@pytest.mark.parametrize(
    ("call", "sqlstate", "words"),
    [
        ("snowflake_decode(-1)", "22023", ["ID -1", f"0 to {LARGEST}"]),
        (f"snowflake_time({2**53}, 'js53')", "22023", [f"ID {2**53}", f"0 to {2**53 - 1}"]),
        ("snowflake_encode(now(), 0, 0, 4096)", "22023", ["sequence 4096", "0 to 4095"]),
        ("snowflake_encode('2080-07-10 17:30:30.209', 0, 0, 0)", "22008", ["30.209Z", "30.208Z"]),
        ("snowflake_encode('2010-11-04 01:42:54.6569', 0, 0, 0)", "22008", ["54.656Z", "54.657Z"]),
        ("snowflake_encode('infinity', 0, 0, 0, 'epoch=0 time=63')", "22008", ["infinity"]),
        (f"snowflake_time({2**62}, 'epoch=0 time=63')", "22008", ["timestamptz"]),
        (f"snowflake_decode({2**62}, 'epoch=0 tick=1s time=63')", "22008", [str(2**62)]),
    ],
)
def test_a_value_out_of_range_is_named_with_the_range(db, call, sqlstate, words):
    with fails(sqlstate, *words):
        db.value(f"SELECT {call}")


def test_null_gives_null(db, edition):
    row = db.row("""
        SELECT snowflake_decode(NULL::bigint), snowflake_time(1, NULL), snowflake_floor(NULL),
               snowflake_encode(now(), NULL, 0, 0), uuid_v3('dns', NULL),
               uuid_v7(NULL), uuid_decode(NULL::uuid), uuid_time(NULL), uuid_v1_to_v6(NULL)
    """)
    assert set(row) == {None}
    if edition == "extension":
        assert db.value("SELECT uuid_v2(NULL, 1)") is None


def test_any_bigint_in_any_layout_round_trips_or_is_refused(db, edition):
    rng, outcomes = random.Random(4), set()
    for _ in range({"extension": 3000, "plain": 300}[edition]):
        bits = [rng.choice([0, rng.randint(1, 20)]) for _ in range(3)]
        fields = rng.sample(["dc", "worker", "sequence"], 3)
        layout = (
            f"epoch={rng.randint(-6 * 10**13, 25 * 10**13)}ms tick={rng.choice([1, 7, 1000])}ms "
            f"time={63 - sum(bits) - rng.randint(0, 2)} "
            + " ".join(f"{field}={width}" for field, width in zip(fields, bits, strict=True))
        )
        id = rng.randint(-(2**60), LARGEST) >> rng.choice([0, 5, 30])
        try:
            again, floor = db.row(
                "SELECT snowflake_encode(generated_at, dc, worker, sequence, %(layout)s), "
                "snowflake_floor(generated_at, %(layout)s) "
                "FROM snowflake_decode(%(id)s, %(layout)s)",
                {"layout": layout, "id": id},
            )
        except psycopg.DataError as error:
            outcomes.add(error.sqlstate)
        else:
            assert (again, floor) == (id, id >> sum(bits) << sum(bits))
            outcomes.add("same")
    assert outcomes == {"same", "22023", "22008"}


@pytest.mark.parametrize("method", ["sorting", "hashing"])
@pytest.mark.extension_only
def test_layouts_can_be_grouped_and_joined(db, method):
    # Each layout is there twice: by its name, and by its fields.
    texts = [*PRESETS, *PRESETS.values()]
    db.execute("CREATE TABLE t AS SELECT unnest(%s::text[])::snowflake_layout AS l", [texts])
    disabled = {"sorting": ["hashagg", "hashjoin"], "hashing": ["sort", "mergejoin"]}[method]
    for name in [*disabled, "nestloop"]:
        db.execute(f"SET enable_{name} = off")
    for query, rows in {
        "SELECT DISTINCT l FROM t": len(PRESETS),
        "SELECT l FROM t GROUP BY l HAVING count(*) = 2": len(PRESETS),
        "TABLE t UNION TABLE t": len(PRESETS),
        "TABLE t EXCEPT SELECT 'js53'": len(PRESETS) - 1,
        "SELECT l FROM t JOIN t other USING (l)": 4 * len(PRESETS),
    }.items():
        assert len(db.rows(query)) == rows, query
        plan = " ".join(db.column(f"EXPLAIN {query}"))
        assert ("Hash" if method == "hashing" else "Sort") in plan, query


@pytest.mark.extension_only
def test_layouts_can_be_indexed_and_their_operator_classes_are_sound(db):
    classes = db.rows("""
        SELECT amname, amvalidate(pg_opclass.oid) FROM pg_opclass
        JOIN pg_am ON pg_am.oid = opcmethod
        WHERE opcintype = 'snowflake_layout'::regtype AND opcdefault ORDER BY amname
    """)
    assert classes == [("btree", True), ("hash", True)]

    db.execute("""
        CREATE TABLE t (l snowflake_layout PRIMARY KEY) PARTITION BY HASH (l);
        CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO t SELECT format('epoch=%sms time=41', g)::snowflake_layout
        FROM generate_series(1, 600) g;
    """)
    with fails("23505"):
        db.execute("INSERT INTO t VALUES ('epoch=1970-01-01T00:00:00.007 time=41')")
    middle = db.value("SELECT l::text FROM t ORDER BY l OFFSET 200 LIMIT 1")
    counts = {"<": 200, "<=": 201, "=": 1, "<>": 599, ">=": 400, ">": 399}
    for scans in ("on", "off"):
        db.execute(f"SET enable_seqscan = {scans}")
        for operator, count in counts.items():
            # The second and third forms rest on the operator's negator and its commutator.
            assert db.value(f"SELECT count(*) FROM t WHERE l {operator} '{middle}'") == count
            negated = f"SELECT count(*) FROM t WHERE NOT l {operator} '{middle}'"
            assert db.value(negated) == 600 - count
            mirrored = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}.get(operator, operator)
            assert db.value(f"SELECT count(*) FROM t WHERE '{middle}' {mirrored} l") == count
