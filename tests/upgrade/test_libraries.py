"""The current library beside the released one, between the install and the update."""

import subprocess
from datetime import timedelta

import pytest

from tests.support import HOUR, T, generate, lead, rising, together
from tests.upgrade.helpers import (
    MEMBERS,
    RISING,
    assert_page_runs,
    assert_rise_in_turns,
    skip_without_released_library,
)

#: An argument for each parameter of a released function, by its name and type.
ARGUMENTS = {
    "dc integer": "1",
    "worker integer": "3",
    "sequence integer": "5",
    "id bigint": "1278735254782615552",
    "id uuid": "'c232ab00-9414-11ec-b3c8-9f6bdeced846'::uuid",
    "at timestamp with time zone": "'2025-03-04 05:06:07.891Z'",
    "generated_at timestamp with time zone": "'2025-03-04 05:06:07.891Z'",
    "layout snowflake_layout": "'discord'::snowflake_layout",
    "snowflake_layout": "'epoch=2024-01-01 tick=10ms time=39 worker=16'::snowflake_layout",
    "cstring": "'sonyflake'",
    "domain text": "'group'",
    "local_id bigint": "20",
    "ns text": "'url'::text",
    "ns uuid": "'6ba7b810-9dad-11d1-80b4-00c04fd430c8'::uuid",
    "name text": "'naïve'::text",
    "name bytea": r"'\x00ff'::bytea",
}


def calls_of_c_functions(db):
    """A call of each function that SQL can call in the library, and whether its result varies."""
    functions = db.rows(f"""
        SELECT pronamespace::regnamespace || '.' || proname, provolatile = 'v',
               pg_get_function_identity_arguments(p.oid)
        FROM {MEMBERS} JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
        WHERE probin IS NOT NULL AND proargtypes[0] IS DISTINCT FROM 'internal'::regtype
        ORDER BY proname DESC  -- snowflake_next before snowflake_lastval
    """)
    calls = {}
    for name, varies, parameters in functions:
        inputs = [each for each in parameters.split(", ") if each and not each.startswith("OUT ")]
        arguments = ", ".join(ARGUMENTS[each] for each in inputs)
        if name == "public.uuid_v6_to_v1":
            arguments = f"uuid_v1_to_v6({arguments})"
        calls[f"SELECT {name}({arguments})::text"] = varies
    return calls


def exported(library):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def test_every_released_symbol_is_still_exported(installation, released_tree):
    skip_without_released_library(installation)
    released = exported(installation.built_library(released_tree))
    assert {"pg_idgen_snowflake_next", "pg_finfo_pg_idgen_restore_mark", "_PG_init"} <= released
    assert released - exported(installation.built_library()) == set()


@pytest.mark.parametrize("first", ["old", "new"])
def test_values_rise_as_the_libraries_take_turns_whichever_generated_first(new_shop, first):
    shop = new_shop(fake_clock=True)
    old, new = shop.side_by_side()
    connections = [old, new] if first == "old" else [new, old]
    # With the clock frozen or set back, only a shared counter keeps the values in order.
    for instant in (T, T - timedelta(seconds=HOUR)):
        shop.server.set_clock(instant)
        assert_rise_in_turns(connections, turns=2)
    nodes = "SELECT clock_sequence, node FROM uuid_decode(uuid_v1())"
    assert old.row(nodes) == new.row(nodes)


def test_no_value_repeats_while_both_libraries_generate_at_once(shop):
    connections = shop.side_by_side()
    for call in RISING:
        count = 1000 if "js53" in call else 30_000
        generated = together(lambda db, n=count, f=call: generate(db, n, f"{f}::text"), connections)
        assert len({*generated[0], *generated[1]}) == 2 * count, call
    assert_rise_in_turns(connections)


def test_both_libraries_move_the_mark_and_each_accepts_the_others(new_shop):
    shop = new_shop(fake_clock=True)
    old, new = shop.side_by_side()
    ids = []
    for turn, (mover, other) in enumerate([(old, new), (new, old)] * 3):
        now = T + timedelta(seconds=2 * turn)
        shop.server.set_clock(now)
        for db in (mover, other):
            ids += generate(db, 10)
            status = db.row("SELECT reservations, mark FROM snowflake_status")
            assert status == (turn + 1, now + timedelta(seconds=1))
            # A mark that was taken for another server's would push the IDs up to it.
            assert lead(db) == 0
    assert rising(ids)


@pytest.mark.parametrize("release", ["0.1.0"])
def test_every_function_of_the_first_release_answers_alike_on_both_libraries(new_shop):
    shop = new_shop({"pg_idgen.dc": 2, "pg_idgen.worker": 4})
    old, new = shop.side_by_side("postgres")
    calls = calls_of_c_functions(old)
    # It is now refused while generation works.
    del calls["SELECT public.snowflake_reset()::text"]
    assert len(calls) > 40

    for call, varies in calls.items():
        was, now = old.value(call), new.value(call)
        assert None not in (was, now), call
        assert varies or was == now, call
    for db in (old, new):
        generated, node = db.row(
            "SELECT id, dc * 10 + worker FROM snowflake_next() id, snowflake_decode(id)"
        )
        assert (db.value("SELECT snowflake_lastval()"), node) == (generated, 24)
        assert db.value("SELECT state FROM snowflake_status") == "ok"
    assert shop.is_old(old)


def test_a_layout_passes_between_the_libraries_stored_and_in_binary(shop):
    old, new = shop.side_by_side()
    layout = ARGUMENTS["snowflake_layout"]
    old.execute("CREATE TABLE layouts (layout snowflake_layout)")
    for sender, receiver in [(old, new), (new, old)]:
        with sender.cursor().copy(f"COPY (SELECT {layout}) TO STDOUT (FORMAT binary)") as source:
            data = b"".join(source)
        with receiver.cursor().copy("COPY layouts FROM STDIN (FORMAT binary)") as target:
            target.write(data)
    for db in (old, new):
        assert db.column(f"SELECT layout = {layout} FROM layouts") == [True, True]


PAGES = ["README.md", *(f"docs/{name}.md" for name in ("reference", "layouts", "migrating"))]
ADDED_IN_0_2 = [f"docs/{name}.md" for name in ("partitions", "public-ids", "check")]


@pytest.mark.parametrize(
    ("release", "page"),
    [*(("0.1.0", page) for page in PAGES), *(("0.2.0", page) for page in PAGES + ADDED_IN_0_2)],
)
def test_a_released_manual_runs_after_the_update(shop, page):
    shop.install()
    shop.update()
    assert_page_runs(shop.server, shop.tree / page, "postgres")
