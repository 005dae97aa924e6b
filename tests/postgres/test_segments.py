"""Shared state that another release of the library has made."""

import pytest

from tests.support import NEXT, T, fails, generate, rising

NEEDS_COUNTERS = [
    NEXT,
    "uuid_v1()",
    "uuid_v2('org', 1)",
    "uuid_v6()",
    "uuid_v7()",
    "snowflake_reset()",
    "(SELECT state FROM snowflake_status)",
]


def assert_refuses(db):
    # The second round shows that a refusal leaves nothing behind for the next call to use.
    for call in NEEDS_COUNTERS * 2:
        with fails("55000", "has version 2", "needs 1", "Restart the server"):
            db.execute(f"SELECT {call}")
    assert db.value("SELECT uuid_v4()").version == 4
    assert db.value("SELECT (snowflake_decode(1278735254782615552)).dc") == 11


def test_another_version_is_refused_until_a_restart(new_server, add_probes):
    server = new_server()
    add_probes(server.create_database("shop"))
    server.stop()
    db = server.start().connect("shop")
    assert db.value("SELECT swap_segment_version(2)") == 0

    assert_refuses(db)
    with fails("55000", "has version 2"):
        server.create_database()
    assert db.value("SELECT swap_segment_version(2)") == 2
    assert db.value("SELECT last_value FROM idgen_private.mark") == 0

    server.stop()
    assert rising(generate(server.start().connect("shop"), 2))


def test_a_refusal_never_starts_a_second_counter(faked, add_probes):
    first = faked.create_database("shop")
    add_probes(first)
    # With the clock frozen, only a shared counter keeps two connections' values in order.
    faked.set_clock(T)
    before = {call: generate(first, 5, call) for call in (NEXT, "uuid_v7()")}
    assert first.value("SELECT swap_segment_version(2)") == 1

    second = faked.connect("shop")
    assert_refuses(second)

    assert first.value("SELECT swap_segment_version(1)") == 2
    for call, values in before.items():
        assert rising(values + generate(second, 5, call) + generate(first, 5, call))


@pytest.mark.parametrize("preloaded", [False, True])
def test_preloading_keeps_a_full_lock_table_from_failing_the_generators(
    new_server, add_probes, preloaded
):
    settings = {"max_connections": 60, "shared_preload_libraries": "pg_idgen" * preloaded}
    server = new_server(settings)
    server.create_database("shop")
    server.stop()
    db = server.start().connect("shop")
    with fails("53200"):
        db.execute("SELECT pg_advisory_xact_lock(n) FROM generate_series(1, 1000000) n")
    # The lock table leaves whatever is too little for its next batch of entries.
    add_probes(db)
    db.execute("SELECT use_up_shared_memory()")
    if not preloaded:
        for call in [NEXT, "uuid_v7()"]:
            with fails("53200", "shared_preload_libraries"):
                generate(db, 1, call)
        return
    assert rising(generate(db, 2)) and rising(generate(db, 2, "uuid_v7()"))
