"""A real run fires the triggers under a new key, and rolls that back."""

import psycopg
import pytest

from tests.support import fails

pytestmark = pytest.mark.contract

ALBUMS = """
    CREATE TABLE album (id serial PRIMARY KEY, title text NOT NULL UNIQUE, code uuid UNIQUE);
    CREATE TABLE song (
        n serial PRIMARY KEY, album int NOT NULL REFERENCES album, track int,
        UNIQUE (album, track));
    CREATE TABLE history (at serial, number int, wide bigint);"""
ROWS = """
    INSERT INTO album VALUES (DEFAULT, 'a', gen_random_uuid());
    INSERT INTO song (album) VALUES (1);"""
NEW_SONG = """
    WITH a AS (INSERT INTO album (title) VALUES (clock_timestamp()) RETURNING id)
    INSERT INTO song (album) SELECT id FROM a"""
#: Nothing but running it shows what this does.
HIDDEN = "EXECUTE concat('INSERT INTO history ({}) VALUES (', to_jsonb({}) ->> 'album', ')')"


def trigger(statement, event="AFTER INSERT", table="song", more="FOR EACH ROW", kind=""):
    return f"""
        CREATE OR REPLACE FUNCTION fire() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN {statement}; RETURN coalesce(NEW, OLD); END $$;
        CREATE {kind} TRIGGER t {event} ON {table} {more} EXECUTE FUNCTION fire();"""


@pytest.mark.parametrize("rows", [ROWS, ""], ids=["rows", "empty"])
def test_a_function_that_a_trigger_passes_the_key_to_blocks_until_it_is_fixed(site, rows):
    touch = "CREATE FUNCTION touch({}) RETURNS void LANGUAGE sql AS '';"
    site.create(ALBUMS + rows + touch.format("integer") + trigger("PERFORM touch(NEW.album)"))
    refusal = site.refusal("album")
    assert "public.touch(integer) would fail: public.fire() passes it new.album" in refusal.detail
    assert ("trigger t on public.song" in refusal.suspects) == (not rows)
    with fails("55000", "touch(integer)"):
        site.owner.execute(refusal.call)
    site.owner.execute(touch.format("bigint"))
    site.owner.execute(refusal.call)
    site.connect("shop_owner").execute(NEW_SONG)


@pytest.mark.parametrize(
    "how",
    [
        {"event": "BEFORE INSERT"},
        {"event": "AFTER UPDATE OF track"},
        {"event": "AFTER DELETE"},
        {"kind": "CONSTRAINT", "more": "INITIALLY DEFERRED FOR EACH ROW"},
    ],
    ids=str,
)
def test_the_column_that_a_trigger_overflows_is_found_by_firing_it(site, how):
    row = "OLD" if "DELETE" in how.get("event", "") else "NEW"
    site.create(ALBUMS + ROWS + trigger(HIDDEN.format("number", row), **how))
    before = site.dump("--exclude-table-data=*_seq")
    refusal = site.refusal("album")
    assert refusal.suspects == ["public.history.number"]
    assert site.dump("--exclude-table-data=*_seq") == before
    site.owner.execute(refusal.call)
    assert site.owner.row("SELECT count(*), (SELECT count(*) FROM history) FROM song") == (1, 0)
    site.owner.execute(f"{NEW_SONG}; UPDATE song SET track = 1; DELETE FROM song")


def test_a_failure_is_not_covered_by_accepting_the_trigger_in_a_dry_run(site):
    site.create(ALBUMS + ROWS + trigger("PERFORM (NEW.album || '')::integer"))
    dry = site.refusal("album", dry_run=True)
    assert dry.suspects == ["trigger t on public.song"] and "dry run fires no trigger" in dry.detail
    assert site.owner.column(dry.call)
    with fails("55000", "failing trigger t on public.song:", "fire()", "range"):
        site.owner.execute(dry.call.replace(", dry_run => true", ""))
    # The connection's own plans are those of the old types again.
    site.owner.execute(NEW_SONG)
    site.convert("album", accept=["song.t"])


@pytest.mark.parametrize(
    ("ddl", "reason"),
    [
        (trigger("PERFORM NEW.album"), "no row to try"),
        (ROWS + trigger("PERFORM NEW.album", more="FOR EACH ROW WHEN (NEW.track > 5)"), "WHEN"),
        (ROWS + trigger("RAISE 'closed for %', NEW.album"), "could not be tried: closed for"),
        (ROWS + trigger("NEW.id := 77", "BEFORE INSERT", "album"), "no row was written"),
        (
            trigger("PERFORM FROM t", more="REFERENCING NEW TABLE t FOR EACH STATEMENT"),
            "whole rows",
        ),
    ],
    ids=["empty", "WHEN", "refuses the copy", "sets the key", "transition table"],
)
def test_a_trigger_that_reads_a_key_and_cannot_be_tried_is_a_suspect(site, ddl, reason):
    site.create(ALBUMS + ddl)
    refusal = site.refusal("album")
    assert len(refusal.suspects) == 1 and reason in refusal.detail
    site.owner.execute(refusal.call)


def test_a_sound_trigger_passes_under_the_callers_path_and_leaves_no_row(site):
    site.create(f"""{ALBUMS} {ROWS}
        CREATE SCHEMA app; ALTER TABLE history SET SCHEMA app; SET search_path = public, app;
        {
        trigger(
            HIDDEN.format("wide", "coalesce(NEW, OLD)") + "; PERFORM NEW.album",
            "AFTER INSERT OR UPDATE OR DELETE",
        )
    }""")
    site.convert("album")
    assert site.owner.row(
        "SELECT last_value, (SELECT count(*) FROM history) FROM history_at_seq"
    ) == (3, 0)
    assert site.owner.value("SHOW search_path") == "public, app"


def test_a_trigger_that_makes_a_table_for_each_key_leaves_none(site):
    site.create(ALBUMS + ROWS + trigger("EXECUTE concat('CREATE TABLE of_', NEW.album, '()')"))
    site.convert("album")
    assert site.owner.column("SELECT relname FROM pg_class WHERE relname ~ '^of_'") == []


def test_a_trigger_that_reaches_outside_the_transaction_is_never_fired(site):
    site.admin.execute("CREATE EXTENSION dblink")
    here = f"host={site.server.folder} dbname={site.dbname} user=postgres"
    site.admin.execute(f"""
        CREATE TABLE mails (n int); ALTER TABLE mails OWNER TO shop_owner;
        CREATE FUNCTION send() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
            PERFORM dblink_exec('{here}', 'INSERT INTO mails VALUES (1)'); RETURN NEW; END $$""")
    site.create(f"""{ALBUMS} {ROWS} {trigger("NULL")}
        CREATE TRIGGER send AFTER INSERT ON history FOR EACH ROW EXECUTE FUNCTION send();
        CREATE FUNCTION log() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO history (wide) VALUES (NEW.id); RETURN NEW; END';
        CREATE TRIGGER log AFTER INSERT ON album FOR EACH ROW EXECUTE FUNCTION log()""")
    refusal = site.refusal("album")
    assert refusal.suspects == ["trigger log on public.album"] and "rollback" in refusal.detail
    site.owner.execute(refusal.call)
    assert site.admin.column("TABLE mails") == []
    site.connect("shop_owner").execute(NEW_SONG)
    assert site.admin.column("TABLE mails") == [1]


@pytest.mark.parametrize("statement", ["setval('numbers', NEW.track)", "pg_advisory_lock(7)"])
def test_a_trial_sets_no_sequence_back_and_keeps_no_lock(site, statement):
    site.create(f"""{ALBUMS} {ROWS} UPDATE song SET track = 1;
        CREATE SEQUENCE numbers START 9; {trigger(f"PERFORM {statement}")}""")
    site.convert("album")
    assert site.owner.value("SELECT nextval('numbers')") == 9
    assert site.admin.value("SELECT pg_try_advisory_lock(7)")


def test_a_table_with_a_users_own_c_trigger_is_not_tried(site):
    site.admin.execute("CREATE FUNCTION own() RETURNS trigger LANGUAGE c AS 'autoinc', 'autoinc'")
    site.create(f"""{ALBUMS} {ROWS} CREATE SEQUENCE calls; {trigger("PERFORM NEW.album")}
        CREATE TRIGGER c BEFORE INSERT ON song FOR EACH ROW EXECUTE FUNCTION own(track, calls)""")
    refusal = site.refusal("album")
    assert refusal.suspects == ["trigger t on public.song"] and "rollback" in refusal.detail
    site.owner.execute(refusal.call)
    assert site.owner.value("SELECT nextval('calls')") == 1


def test_only_the_trigger_that_fails_is_blamed(site):
    site.create(f"""{ALBUMS} {ROWS} {trigger("PERFORM (NEW.album || '')::integer")}
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE TRIGGER sound AFTER INSERT ON song FOR EACH ROW EXECUTE FUNCTION f()""")
    assert site.refusal("album").suspects == ["failing trigger t on public.song"]


def test_accepting_all_fires_nothing(site):
    site.create(ALBUMS + ROWS + trigger(HIDDEN.format("number", "NEW")))
    site.convert("album", accept=[" ALL "])
    assert not site.owner.value("SELECT is_called FROM history_at_seq")


def test_a_trial_does_not_wait_for_a_client(site):
    site.create(ALBUMS + ROWS + trigger("INSERT INTO history (wide) VALUES (NEW.album)"))
    with site.admin.transaction():
        site.admin.execute("LOCK history IN SHARE MODE")
        assert "lock timeout" in site.refusal("album").detail
    site.convert("album")


def test_a_connection_that_has_fired_a_trigger_fires_it_after_the_conversion(site):
    site.create(ALBUMS + trigger("PERFORM NEW.album + 1") + ROWS)
    other = site.connect("shop_owner")
    other.execute(NEW_SONG, prepare=False)
    site.convert("album")
    for db in (site.owner, other):
        db.execute(NEW_SONG, prepare=False)


def test_a_trial_neither_uses_nor_leaves_plans_for_other_types(site):
    site.create(ALBUMS + trigger("PERFORM NEW.album + 1") + ROWS)
    site.admin.execute("ALTER FUNCTION fire OWNER TO shop_other")
    site.owner.execute(NEW_SONG, prepare=False)
    with site.owner.transaction(force_rollback=True):
        site.convert("album")
    site.owner.execute(NEW_SONG, prepare=False)


def test_plpgsql_check_finds_a_branch_that_no_trial_takes(site):
    if not site.admin.value(
        "SELECT count(*) FROM pg_available_extensions WHERE name = 'plpgsql_check'"
    ):
        pytest.skip("needs plpgsql_check, installed in this PostgreSQL")
    site.admin.execute("CREATE EXTENSION plpgsql_check")
    branches = """
        IF NEW.track = 98 THEN PERFORM never_was(); END IF;
        IF NEW.track = 99 THEN PERFORM repeat('x', NEW.album / 2); END IF"""
    site.create(ALBUMS + ROWS + trigger(branches))
    assert "line 3: function repeat(unknown, bigint) does not" in site.refusal("album").detail
    site.owner.execute("""CREATE FUNCTION repeat(text, bigint) RETURNS text RETURN ''""")
    site.convert("album")


class TestInGerman:
    @pytest.fixture
    def server(self, new_server, monkeypatch):
        # The name of the locale chooses the translation, so a link to any locale will do.
        server = new_server({"lc_messages": "de_DE.UTF-8"}, start=False)
        (server.folder / "de_DE.utf8").symlink_to("/usr/lib/locale/C.utf8")
        monkeypatch.setenv("LOCPATH", str(server.folder))
        monkeypatch.delenv("LANGUAGE", raising=False)
        return server.start()

    def test_a_trial_and_a_rehearsal_find_the_same(self, site):
        with pytest.raises(psycopg.errors.DivisionByZero) as error:
            site.owner.execute("SELECT 1 / 0")
        if "Division durch Null" not in str(error.value):
            pytest.skip("this server was built without translations")
        site.create(ALBUMS + ROWS + trigger(HIDDEN.format("number", "NEW")))
        assert site.refusal("album").suspects == ["public.history.number"]
        site.create("CREATE VIEW v AS SELECT repeat('x', id) FROM album")
        (blocker,) = site.blockers("album", accept=["all"])
        assert "public.v" in blocker and "existiert nicht" in blocker
