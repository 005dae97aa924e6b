"""What the owner sets, and what other roles can and cannot do."""

from datetime import timedelta

import pytest

from tests.check.findings import expect, follow_hints, member_of_pg_monitor
from tests.harness import plain as edition
from tests.support import NEXT, fails, generate, rising, visitor

CALLS = [
    *(NEXT, "snowflake_next()", "snowflake_next('discord')", "snowflake_next(0, 1, 'sonyflake')"),
    *("uuid_v1_to_v6(uuid_v1())", "uuid_v6()", "uuid_v7()", "ulid_next()", "typeid_next('a')"),
]
NODE = "SELECT dc, worker FROM snowflake_decode(snowflake_next())"


@pytest.fixture
def guest(server, db):
    """A role that has been granted nothing, in a database whose node is (1, 3)."""
    db.execute("SELECT snowflake_configure(1, 3)")
    with visitor(server, db.info.dbname, f"guest_of_{db.info.dbname}") as connection:
        yield connection


def test_an_ordinary_role_generates_and_watches_with_no_grant(guest):
    for call in CALLS:
        assert rising(generate(guest, 20, call))
    assert guest.row("SELECT * FROM snowflake_node()") == (1, 3, "settings")
    assert guest.value("SELECT state FROM snowflake_status") == "ok"
    assert guest.row("SELECT dc, worker FROM snowflake_configure()") == (1, 3)


def test_it_cannot_move_the_state_whatever_default_privileges_say(server):
    db = edition.empty_database(server)
    for kind in ["SEQUENCES", "TABLES", "SCHEMAS"]:
        db.execute(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO PUBLIC")
    edition.install(db)
    guest = visitor(server, db.info.dbname, f"guest_of_{db.info.dbname}")
    sequences = db.column("SELECT seqrelid::regclass::text FROM pg_sequence")
    assert len(sequences) == 17
    for command in [
        *(f"SELECT nextval('{name}')" for name in sequences),
        *(f"SELECT setval('{name}', 1)" for name in sequences),
        "SELECT idgen_private.step('idgen_private.live_1ms', 0, 4096,"
        " idgen_private.layout_preset('twitter'))",
        "SELECT idgen_private.twitter_id(1, 3, 0)",
        "DO $$ BEGIN LOCK idgen_private.turn IN SHARE MODE; END $$",
        "CREATE TABLE idgen_private.mine ()",
        "SELECT snowflake_reset()",
        "SELECT snowflake_configure(max_lead => '1 day')",
    ]:
        with fails("42501"):
            guest.execute(command)


def test_running_the_file_again_mends_a_restore_without_privileges(server, db):
    dump = server.run("pg_dump", "--no-privileges", db.info.dbname)
    copy = edition.empty_database(server)
    server.run_sql(dump, copy.info.dbname)
    copy.execute("SELECT snowflake_configure(1, 3)")
    edition.install(copy)
    with visitor(server, copy.info.dbname, f"guest_of_{copy.info.dbname}") as guest:
        test_an_ordinary_role_generates_and_watches_with_no_grant(guest)


@pytest.mark.parametrize(
    "closed", ["", "ALTER DEFAULT PRIVILEGES REVOKE ALL ON ROUTINES FROM PUBLIC"]
)
def test_the_check_reports_a_restore_without_privileges(server, db, closed):
    dump = server.run("pg_dump", "--no-privileges", db.info.dbname)
    copy = edition.empty_database(server)
    copy.execute(closed)
    server.run_sql(dump, copy.info.dbname, edition.OWNER)
    copy.execute("SELECT snowflake_configure(1, 3)")
    with member_of_pg_monitor(server, server.connect(copy.info.dbname)) as monitor:
        with fails("42501"):
            generate(monitor, call="snowflake_next('discord')")
        if not closed:
            expect(monitor, ("error", "schema idgen_private", "without its grants", "not examined"))
        expect(copy, ("error", "schema idgen_private", "without its grants"))
        follow_hints(copy)
        expect(copy)
        test_an_ordinary_role_generates_and_watches_with_no_grant(monitor)


@pytest.mark.parametrize("remedy", [follow_hints, edition.install])
def test_state_that_a_restore_under_default_privileges_handed_out_is_closed(server, db, remedy):
    copy = edition.empty_database(server)
    copy.execute("ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO PUBLIC")
    server.run_sql(server.run("pg_dump", db.info.dbname), copy.info.dbname, edition.OWNER)
    assert "idgen_private.max_lead" in copy.column("SELECT object FROM snowflake_check()")
    remedy(copy)
    expect(copy)
    may = "SELECT DISTINCT has_sequence_privilege('public', seqrelid, %s) FROM pg_sequence"
    assert (copy.column(may, ["USAGE, UPDATE"]), copy.column(may, ["SELECT"])) == ([False], [True])


def test_closing_the_edition_on_purpose_is_a_finding_only_for_a_role_that_inserts(db, guest):
    db.execute("CREATE TABLE t (id bigint DEFAULT snowflake_next('discord'))")
    db.execute("REVOKE USAGE ON SCHEMA idgen_private FROM PUBLIC")
    expect(db)
    db.execute(f"GRANT INSERT ON t TO {guest.info.user}")
    expect(db, ("warning", "schema idgen_private", f"{guest.info.user} inserts keys"))
    follow_hints(db)
    expect(db)
    guest.execute("INSERT INTO t DEFAULT VALUES")


def test_the_planner_spares_the_call_of_a_wrapper(db):
    assert "Output: idgen_private." in db.column("EXPLAIN VERBOSE SELECT snowflake_next('js53')")[1]


def test_nothing_on_its_search_path_runs_with_the_owners_rights(db, guest):
    db.execute("CREATE SCHEMA mine; GRANT ALL ON SCHEMA mine TO PUBLIC")
    shadows = guest.column("""
        SELECT format('CREATE FUNCTION mine.%I(%s) RETURNS %s LANGUAGE plpgsql
                       AS ''BEGIN RAISE EXCEPTION USING MESSAGE = current_user; END''',
                      proname, oidvectortypes(proargtypes), prorettype::regtype)
        FROM pg_proc
        WHERE pronamespace = 'pg_catalog'::regnamespace
          AND (proname ~ '^(nextval|setval|clock_timestamp|current_setting|gen_random_uuid)$'
               OR proname ~ '^int(4|8|48|84)(pl|mi|mul|div|mod|and|or|shl|shr|eq|lt|gt|le|ge)$')
    """) + guest.column("""
        SELECT format('CREATE OPERATOR mine.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = mine.%s)',
                      oprname, oprleft::regtype, oprright::regtype, oprcode)
        FROM pg_operator
        WHERE oprcode::text ~ '^int(4|8|48|84)(pl|mi|mul|div|mod|and|or|shl|shr|eq|lt|gt|le|ge)$'
    """)
    guest.execute(";".join(shadows))
    for name in ["int8", "int4", "regclass", "bytea", "uuid", "text"]:
        guest.execute(f"CREATE DOMAIN pg_temp.{name} AS pg_catalog.{name} CHECK (false)")
    guest.execute("SET search_path = pg_temp, mine, public, pg_catalog")
    with fails("P0001"):
        guest.execute("SELECT 1 + 1")
    for call in CALLS:
        assert rising(generate(guest, 300, call))
    # This spelling takes the longer way to the node.
    guest.execute("SET pg_idgen.worker = '0x3'")
    assert rising(generate(guest, 3, "snowflake_next()"))


@pytest.mark.parametrize(
    "fields",
    [
        "0, 86400000, 41, 0, 0, 0, 0, 0, 0, 0",
        "0, -1, 41, 0, 0, 0, 0, 0, 0, 0",
        "0, NULL, 41, 0, 0, 0, 0, 0, 0, 0",
        "0, 1, 41, 0, 0, 0, 0, 0, -2, 0",
    ],
)
def test_numbers_that_no_layout_has_are_refused(guest, fields):
    with fails("22023", "not the numbers of a layout"):
        guest.execute(f"SELECT idgen_private.draw(0, 0, ROW({fields}))")
    assert guest.value("SELECT last_id_at FROM snowflake_status") is None


def test_a_layout_of_one_id_a_second_leads_by_max_lead_and_leaves_others_alone(guest):
    assert rising(generate(guest, 3, "snowflake_next(0, 0, 'epoch=2024-01-01 tick=1s time=32')"))
    assert guest.value("SELECT lead FROM snowflake_status") <= timedelta(seconds=1)
    assert guest.value(f"SELECT snowflake_time({NEXT}) <= clock_timestamp()")


def test_a_connections_settings_come_before_the_stored_node(db, guest):
    assert guest.row(NODE) == (1, 3)
    for spelling, worker in [("7", 7), (" +7 ", 7), ("010", 8), ("0x1F", 31), ("-1", 3), ("", 3)]:
        guest.execute("SELECT set_config('pg_idgen.worker', %s, false)", [spelling])
        assert guest.row(NODE) == (1, worker)
    for bad in ["seven", "08", "-2", "2147483648"]:
        guest.execute(f"SET pg_idgen.worker = '{bad}'")
        with fails("22023", "pg_idgen.worker", bad):
            guest.row(NODE)
    guest.execute("RESET pg_idgen.worker")
    db.execute("SELECT snowflake_configure(worker => 4)")
    assert guest.row(NODE) == (1, 4)
    db.execute("SELECT snowflake_configure(dc => -1)")
    with fails("55000", "pg_idgen.dc is not set", "snowflake_configure"):
        guest.row(NODE)


def test_a_layout_takes_the_stored_node_only_where_it_fits(db, guest):
    node = "SELECT dc, worker FROM snowflake_decode(snowflake_next('{0}'), '{0}')".format
    assert guest.row(node("discord")) == (1, 3)
    with fails("22023", "pg_idgen.dc 1", "no dc field"):
        guest.row(node("js53"))
    db.execute("SELECT snowflake_configure(-1, 15)")
    assert guest.row(node("js53"))[1] == 15
    with fails("55000", "pg_idgen.dc is not set"):
        guest.row(node("discord"))
    guest.execute("SET pg_idgen.worker = 16")
    assert guest.row(node("sonyflake"))[1] == 16
    with fails("22023", "pg_idgen.worker 16"):
        guest.row(node("js53"))


def test_a_refused_configuration_changes_nothing(db):
    for arguments, words in [
        ("1, -2", "worker -2"),
        ("1, 3, '-1 s'", "max_lead"),
        ("1, 3, '2 s', '1000 years'", "max_clock_skew"),
    ]:
        with fails("22023", words):
            db.execute(f"SELECT snowflake_configure({arguments})")
    defaults = (-1, -1, timedelta(0), timedelta(days=1))
    assert db.row("SELECT * FROM snowflake_configure()") == defaults


def test_a_read_only_transaction_gets_uuids_of_the_clock_but_no_snowflake_id(db):
    db.execute("BEGIN READ ONLY")
    for version in (1, 6, 7):
        id, age = db.row(
            f"SELECT id, clock_timestamp() - uuid_time(id) FROM uuid_v{version}() AS id"
        )
        assert id.version == version and timedelta(0) <= age < timedelta(minutes=1)
    with fails("25006", "read-only transaction", "snowflake_next"):
        generate(db)


def test_the_check_reports_a_counter_that_was_altered_or_handed_out(db):
    assert db.rows("SELECT * FROM snowflake_check()") == []
    db.execute("ALTER SEQUENCE idgen_private.counter_1ms CACHE 100")
    db.execute("GRANT SELECT ON ALL SEQUENCES IN SCHEMA idgen_private TO PUBLIC")
    db.execute("GRANT USAGE ON SEQUENCE idgen_private.counter_10ms TO PUBLIC")
    expected = [("error", "idgen_private.counter_1ms"), ("warning", "idgen_private.counter_10ms")]
    if db.info.server_version >= 150000:
        db.execute("ALTER SEQUENCE idgen_private.counter_1s SET UNLOGGED")
        expected.insert(1, ("error", "idgen_private.counter_1s"))
    if db.info.server_version >= 190000:
        db.execute("ALTER SEQUENCE idgen_private.live_1s SET LOGGED")
        expected.insert(2, ("error", "idgen_private.live_1s"))
    assert db.rows("SELECT severity, object FROM snowflake_check()") == expected
    follow_hints(db)
    expect(db)
