"""Layouts and UUIDs as other systems publish and store them."""

import hashlib
import random
import uuid
from datetime import timedelta

import pytest

from tests import published
from tests.support import fails, generate, rising, utc

pytestmark = pytest.mark.contract

V1 = uuid.UUID("c232ab00-9414-11ec-b3c8-9f6bdeced846")
RFC_TIME = utc("2022-02-22 19:22:22")
GREGORIAN = utc("1582-10-15")
MICROSECOND = timedelta(microseconds=1)
#: The last microsecond that versions 1 and 6 can hold.
LAST = GREGORIAN + (2**60 - 1) // 10 * MICROSECOND


def test_each_generator_in_the_manual_has_its_id_read_and_made_again(db):
    for layout, id, time, *fields in published.generators():
        parts = (utc(time), *fields)
        assert db.row("SELECT * FROM snowflake_decode(%s, %s)", [id, layout]) == parts, layout
        assert db.value("SELECT snowflake_encode(%s, %s, %s, %s, %s)", [*parts, layout]) == id


def test_layouts_are_read_as_others_spell_them(db):
    for layout, id, time in published.SPELLED_LAYOUTS:
        assert db.value("SELECT snowflake_time(%s, %s)", [id, layout]) == utc(time)


def test_an_epoch_that_could_be_seconds_or_a_date_is_refused(db):
    for epoch in published.AMBIGUOUS_EPOCHS:
        with fails("22P02", f'epoch "{epoch}" could be', "HINT", "Add s or ms"):
            db.value("SELECT snowflake_time(1, %s)", [f"epoch={epoch} time=41 sequence=22"])


def test_a_namespace_is_read_as_other_languages_spell_it(db):
    for namespace, spellings in published.NAMESPACES.items():
        for spelling in spellings:
            assert db.value("SELECT uuid_v5(%s, 'a')", [spelling]) == uuid.uuid5(namespace, "a")
    expected = "7e963853-8fce-3085-bb2c-8424745d73a2"
    assert db.value("SELECT uuid_v3('NAMESPACE_URL', 'www.jd.com')::text") == expected
    for spelling in published.NOT_NAMESPACES:
        with fails("22023", f'unknown namespace "{spelling}"'):
            db.value("SELECT uuid_v5(%s, 'a')", [spelling])


@pytest.mark.parametrize("encoding", ["UTF8", "LATIN1"])
def test_a_bare_v3_is_javas(new_database, encoding):
    db = new_database(f"ENCODING {encoding} TEMPLATE template0")
    # OpenJDK 17 gave these for UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).
    for name, expected in [
        ("", "d41d8cd9-8f00-3204-a980-0998ecf8427e"),
        ("café", "07117fe4-a1eb-3544-965d-c19573183da2"),
    ]:
        assert db.value(f"SELECT uuid_v3_bare('{name}')::text") == expected
        for given in [name, name.encode()]:
            assert db.value("SELECT uuid_v3_bare(name => %s)::text", [given]) == expected
    long = bytes(range(256)) * 99
    expected = uuid.UUID(bytes=hashlib.md5(long).digest(), version=3)
    assert db.value("SELECT uuid_v3_bare(%s)", [long]) == expected


def test_byte_orders_give_the_known_bytes_and_take_them_back(db):
    for id, order, stored in [
        (V1, "rfc", V1.hex),
        (V1, " MySQL ", "11ec9414c232ab00b3c89f6bdeced846"),
        (V1, "microsoft", "00ab32c21494ec11b3c89f6bdeced846"),
        # The example in Microsoft's documentation of Guid.ToByteArray.
        (
            uuid.UUID("35918bc9-196d-40ea-9779-889d79b753f0"),
            "MICROSOFT",
            "c98b91356d19ea409779889d79b753f0",
        ),
    ]:
        stored = bytes.fromhex(stored)
        assert db.value("SELECT uuid_to_bytes(id => %s, byte_order => %s)", [id, order]) == stored
        back = "SELECT uuid_from_bytes(bytes => %s, byte_order => %s)"
        assert db.value(back, [stored, order]) == id


def test_another_length_or_byte_order_is_refused(db):
    for length in [0, 15, 17, 32, 1_000_000]:
        with fails("22023", f"from {length} bytes", "has 16 bytes"):
            db.value("SELECT uuid_from_bytes(%s, 'rfc')", [bytes(length)])
    for order in ["", "swapped", "é" * 100_000]:
        for call, value in [("uuid_to_bytes", V1), ("uuid_from_bytes", V1.bytes)]:
            with fails("22023", "unknown byte order", "rfc, mysql or microsoft"):
                db.value(f"SELECT {call}(%s, %s)", [value, order])


@pytest.mark.parametrize("version", [1, 6])
def test_v1_and_v6_take_a_given_microsecond_and_touch_no_state(db, version):
    for at in [GREGORIAN, utc("1969-12-31 23:59:59.999999"), RFC_TIME + 7 * MICROSECOND, LAST]:
        made = db.row(f"SELECT version, generated_at FROM uuid_decode(uuid_v{version}(%s))", [at])
        assert made == (version, at)
    assert db.value(f"SELECT uuid_time(uuid_v{version}()) < now() + '1 minute'")

    db.execute("SET pg_idgen.uuid_node = '08:00:2b:01:02:03'")
    ids = generate(db, 200, f"uuid_v{version}(at => '2022-02-22 19:22:22+00')")
    start = {1: "c232ab00-9414-11ec", 6: "1ec9414c-232a-6b00"}[version]
    assert {str(id)[:18] for id in ids} == {start}
    assert all(id.node >> 40 & 1 for id in ids)
    assert len({id.node for id in ids}) == 200 and len({id.clock_seq for id in ids}) > 150

    for at in [GREGORIAN - MICROSECOND, LAST + MICROSECOND, "infinity", "-infinity"]:
        with fails("22008", "UUID versions 1, 2 and 6", "1582-10-15"):
            db.value(f"SELECT uuid_v{version}(%s)", [at])


def test_the_v6_floor_is_the_smallest_of_its_microsecond_and_saturates(db):
    def floor(at):
        return db.value("SELECT uuid_v6_floor(at => %s)::text", [at])

    assert floor(RFC_TIME) == "1ec9414c-232a-6b00-8000-000000000000"
    assert floor(RFC_TIME + MICROSECOND) == "1ec9414c-232a-6b0a-8000-000000000000"
    assert floor(LAST) == "ffffffff-ffff-6ffa-8000-000000000000"
    for early in ["-infinity", "4713-01-01 BC", GREGORIAN - MICROSECOND, GREGORIAN]:
        assert floor(early) == "00000000-0000-6000-8000-000000000000"
    for late in ["infinity", "294276-12-31", LAST + MICROSECOND]:
        assert floor(late) == "ffffffff-ffff-6fff-bfff-ffffffffffff"


@pytest.mark.parametrize("version", [6, 7])
def test_a_backfill_keeps_the_order_of_its_times_to_the_microsecond(db, version):
    # PostgreSQL counts from 2000, so these times have both signs there.
    times = [utc("1999-12-31 23:59:59.998") + step * MICROSECOND for step in range(4000)]
    random.Random(1).shuffle(times)
    db.execute("CREATE TABLE t (created_at timestamptz, id uuid)")
    db.execute("INSERT INTO t SELECT unnest(%s::timestamptz[])", [times])
    db.execute(f"UPDATE t SET id = uuid_v{version}(created_at)")
    assert rising(db.column("SELECT id FROM t ORDER BY created_at"))
    unit = {6: "microseconds", 7: "milliseconds"}[version]
    assert db.value(f"""
        SELECT bool_and(uuid_time(id) = date_trunc('{unit}', created_at)
                        AND id >= uuid_v{version}_floor(created_at))
        FROM t
    """)


def test_a_backfilled_v7_sorts_among_those_of_the_clock(faked):
    db = faked.create_database()
    now = RFC_TIME + 500 * MICROSECOND
    faked.set_clock(now)
    around = [now - MICROSECOND, now + MICROSECOND]
    assert rising(db.row("SELECT uuid_v7(%s), uuid_v7(), uuid_v7(%s)", around))


def test_null_gives_null(db):
    row = db.row("""
        SELECT uuid_v1(NULL), uuid_v6(NULL), uuid_v6_floor(NULL), uuid_v3_bare(NULL),
               uuid_from_bytes(NULL, 'rfc'), uuid_to_bytes(uuid_v4(), NULL)
    """)
    assert set(row) == {None}
