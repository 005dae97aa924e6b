"""Reading, bounding and converting UUIDs."""

import random
import uuid
from datetime import timedelta

import pytest

from tests.support import fails, utc

pytestmark = pytest.mark.contract

V1 = "c232ab00-9414-11ec-b3c8-9f6bdeced846"
V6 = "1ec9414c-232a-6b00-b3c8-9f6bdeced846"
V7 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f"
AT = utc("2022-02-22 19:22:22")
VARIANTS = {
    uuid.RESERVED_NCS: "ncs",
    uuid.RFC_4122: "rfc9562",
    uuid.RESERVED_MICROSOFT: "microsoft",
    uuid.RESERVED_FUTURE: "future",
}


def decode(db, id):
    return db.row("SELECT * FROM uuid_decode(id => %s)", [id])


def test_the_values_of_the_rfc(db):
    assert decode(db, V1) == (1, "rfc9562", AT, 0x33C8, "9f:6b:de:ce:d8:46", None, None)
    assert decode(db, V6) == (6, "rfc9562", AT, 0x33C8, "9f:6b:de:ce:d8:46", None, None)
    assert decode(db, V7) == (7, "rfc9562", AT, None, None, None, None)
    assert db.row("SELECT uuid_v1_to_v6(%s)::text, uuid_v6_to_v1(%s)::text", [V1, V6]) == (V6, V1)


def test_a_v2_of_another_library(db):
    version, _, made, *rest = decode(db, "000001f5-5e9a-21ea-9e00-0242ac130003")
    assert (version, made.replace(microsecond=0)) == (2, utc("2020-03-05 04:30:10"))
    assert rest == [30, "02:42:ac:13:00:03", "person", 501]
    assert decode(db, "000001f5-5e9a-21ea-9eff-0242ac130003")[5] == "255"


def test_only_a_time_based_uuid_yields_a_time(db):
    for id, version, variant in [
        ("919108f7-52d1-4320-9bac-f847db4148a8", 4, "rfc9562"),
        (uuid.UUID(int=0), None, "ncs"),
        (uuid.UUID(int=2**128 - 1), None, "future"),
        ("c232ab00-9414-11ec-c3c8-9f6bdeced846", None, "microsoft"),
    ]:
        assert decode(db, id) == (version, variant, None, None, None, None, None)
        assert db.value("SELECT uuid_time(%s)", [id]) is None


def test_converting_another_version_is_an_error(db):
    for function, id, expected in [("uuid_v1_to_v6", V6, 1), ("uuid_v6_to_v1", V7, 6)]:
        with fails("22023", id, f"version {expected}"):
            db.value(f"SELECT {function}(%s)", [id])
    with fails("22023"):
        db.value("SELECT uuid_v1_to_v6('c232ab00-9414-11ec-c3c8-9f6bdeced846')")


@pytest.mark.extension_only
def test_any_128_bits_decode_as_in_pythons_uuid(db):
    rng = random.Random(9562)
    ids = [uuid.UUID(int=rng.getrandbits(128)) for _ in range(20_000)]
    ids += [uuid.uuid1(), db.value("SELECT uuid_v1()")]
    rows = db.rows(
        "SELECT version, variant, generated_at IS NOT NULL, "
        "CASE WHEN version = 1 THEN generated_at END, clock_sequence, node "
        "FROM unnest(%s::uuid[]) id, uuid_decode(id)",
        [ids],
    )
    for id, (version, variant, timed, made, sequence, node) in zip(ids, rows, strict=True):
        assert (version, variant) == (id.version, VARIANTS[id.variant])
        assert timed == (version in (1, 2, 6, 7))
        if version == 1:
            assert made == utc("1582-10-15") + timedelta(microseconds=id.time // 10)
            assert (sequence, int(node.replace(":", ""), 16)) == (id.clock_seq, id.node)


def test_v7_floor_is_the_smallest_of_the_millisecond_and_saturates(db):
    for at, expected in [
        ("2022-02-22 19:22:22.000999", "017f22e2-79b0-7000-8000-000000000000"),
        ("1969-12-31", "00000000-0000-7000-8000-000000000000"),
        ("-infinity", "00000000-0000-7000-8000-000000000000"),
        ("10889-08-02 05:31:50.655", "ffffffff-ffff-7000-8000-000000000000"),
        ("10889-08-02 05:31:50.656", "ffffffff-ffff-7fff-bfff-ffffffffffff"),
        ("infinity", "ffffffff-ffff-7fff-bfff-ffffffffffff"),
    ]:
        assert db.value("SELECT uuid_v7_floor(at => %s)::text", [at]) == expected


@pytest.fixture
def db18(installation_of, new_server):
    return new_server(installation=installation_of(18)).create_database()


def test_times_agree_with_postgresql_18(db18):
    for call in ["uuid_v1()", "uuid_v7()", "uuid_v7(now() - g * interval '1 day')", "uuidv7()"]:
        agreeing = db18.value(f"""
            SELECT count(*) FROM (SELECT {call} AS id FROM generate_series(1, 5000) g) t
            WHERE uuid_time(id) = uuid_extract_timestamp(id)
              AND (uuid_decode(id)).version = uuid_extract_version(id)
        """)
        assert agreeing == 5000


def test_v7_sorts_together_with_postgresql_18s(db18, edition):
    ids = [db18.value(f"SELECT {call}") for call in ["uuid_v7()", "uuidv7()"] * 500]
    # Within a millisecond, plain SQL counts on from its first value and no longer reads the clock.
    compared = [id.bytes[: {"extension": 16, "plain": 6}[edition]] for id in ids]
    assert compared == sorted(compared)
