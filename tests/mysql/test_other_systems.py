"""Other systems' layouts and namespaces are read as the PostgreSQL extension reads them."""

import json
import uuid

from tests import published
from tests.mysql.helpers import refused
from tests.support import rising


def test_each_generator_in_the_manual_has_its_id_read(db):
    for layout, key, *parts in published.generators():
        decoded = json.loads(db.value("SELECT snowflake_decode(%s, %s)", key, layout))
        assert [decoded[name] for name in ("generated_at", "dc", "worker", "sequence")] == parts


def test_layouts_are_read_as_others_spell_them(db):
    for layout, key, time in published.SPELLED_LAYOUTS:
        assert db.value("SELECT snowflake_time(%s, %s)", key, layout) == time


def test_an_epoch_that_could_be_seconds_or_a_date_is_refused(db):
    for epoch in published.AMBIGUOUS_EPOCHS:
        for words in (f'epoch "{epoch}" could be', "Add s or ms"):
            with refused(words):
                db.value("SELECT snowflake_time(1, %s)", f"epoch={epoch} time=41 sequence=22")


def test_a_namespace_is_read_as_other_languages_spell_it(db):
    for namespace, spellings in published.NAMESPACES.items():
        expected = str(uuid.uuid5(namespace, "a"))
        for spelling in spellings:
            assert db.value("SELECT idgen_uuid_v5(%s, 'a')", spelling) == expected
    for spelling in published.NOT_NAMESPACES:
        with refused(f'unknown namespace "{spelling}"'):
            db.value("SELECT idgen_uuid_v5(%s, 'a')", spelling)


def test_a_v7_backfill_keeps_the_order_of_its_times_to_the_microsecond(db):
    calls = [f"idgen_uuid_v7(TIMESTAMP '2022-02-22 19:22:22.{n:06}')" for n in range(950, 1050)]
    assert rising(db.rows(f"SELECT {', '.join(calls)}")[0])
