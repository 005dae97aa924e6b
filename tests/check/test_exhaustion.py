"""snowflake_check() says which serial and identity keys need converting."""

import pytest

from tests.check.findings import expect, follow_hints
from tests.support import visitor

THREE_QUARTERS = 2147483647 * 3 // 4


@pytest.mark.parametrize("key", ["serial", "integer GENERATED ALWAYS AS IDENTITY"])
def test_a_key_and_its_references_are_reported_past_75_percent_with_the_call_that_mends_them(
    db, key
):
    db.execute(f"""
        SET pg_idgen.dc = 1; SET pg_idgen.worker = 3;
        CREATE TABLE "Orders" (id {key} PRIMARY KEY);
        CREATE TABLE details (id integer PRIMARY KEY REFERENCES "Orders");
        CREATE TABLE notes (about integer REFERENCES details, wide bigint REFERENCES details);
        SELECT setval('"Orders_id_seq"', {THREE_QUARTERS})""")
    expect(db)
    db.execute('INSERT INTO "Orders" DEFAULT VALUES')
    expect(
        db,
        ("warning", 'public."Orders".id', "75% of the range of integer", "CALL public.id_widen("),
        ("warning", "public.details.id", 'public."Orders".id, which it references'),
        ("warning", "public.notes.about", "75%"),
    )
    follow_hints(db)
    expect(db)


def test_each_column_is_held_against_the_narrowest_type_in_its_way(db):
    db.execute("""
        CREATE TABLE wide (id bigserial PRIMARY KEY);
        CREATE TABLE small (w smallint REFERENCES wide);
        CREATE TABLE widened (id serial); ALTER TABLE widened ALTER id TYPE bigint;
        CREATE TABLE parted (id smallserial, day date) PARTITION BY RANGE (day);
        CREATE TABLE part PARTITION OF parted DEFAULT;
        CREATE TABLE ring (id smallserial); ALTER SEQUENCE ring_id_seq CYCLE;
        CREATE TABLE full_up (id bigserial);
        SELECT setval('wide_id_seq', 40000), setval('widened_id_seq', 2000000000),
               setval('parted_id_seq', 30000), setval('ring_id_seq', 30000),
               setval('full_up_id_seq', 8000000000000000000)""")
    expect(
        db,
        ("error", "public.small.w", "122% of the range of smallint"),
        ("warning", "public.full_up.id", "number the rows anew"),
        ("warning", "public.parted.id", "91%"),
        ("warning", "public.widened.id", "93% of the range of integer"),
    )


def test_a_sequence_that_is_locked_or_closed_is_passed_over_and_no_lock_stays(server, db):
    db.execute("""
        CREATE TABLE a (id smallserial); CREATE TABLE b (id smallserial);
        SELECT setval('a_id_seq', 30000), setval('b_id_seq', 30000)""")
    expect(visitor(server, db.info.dbname, "without_sequences"))
    with server.connect(db.info.dbname) as other, other.transaction(force_rollback=True):
        other.execute("DROP TABLE a")
        with db.transaction():
            expect(db, ("warning", "public.b.id"))
            assert (
                db.value("SELECT count(*) FROM pg_locks WHERE relation = 'b_id_seq'::regclass") == 0
            )
