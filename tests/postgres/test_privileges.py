"""What ordinary roles and owners cannot do."""

from datetime import timedelta

from tests.postgres.helpers import TRAPS
from tests.support import NEXT, T, fails, generate, lead, owned_database, rising, running, visitor


def test_an_ordinary_role_cannot_move_or_reset_the_mark(new_server):
    server = new_server()
    admin = server.create_database("shop", extension=False)
    db = visitor(server, "shop")
    admin.execute("""
        ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO visitor, PUBLIC;
        ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO visitor;
        CREATE EXTENSION pg_idgen;
        GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO visitor;
    """)
    assert rising(generate(db, 2))
    for command in [
        "SELECT setval('idgen_private.mark', 1)",
        "SELECT nextval('idgen_private.mark')",
        "ALTER SEQUENCE idgen_private.mark RESTART",
        "CREATE TABLE idgen_private.t ()",
        "SELECT snowflake_reset()",
        "SET pg_idgen.max_lead = '1d'",
        "SET pg_idgen.max_clock_skew = '9d'",
        "SET pg_idgen.uuid_node = 'mac'",
    ]:
        with fails("42501"):
            db.execute(command)


def test_a_superusers_setting_cannot_be_planted_before_the_library_loads(new_server):
    server = new_server()
    server.create_database("shop")
    db = visitor(server, "shop")
    db.execute("SET pg_idgen.max_lead = '1d'")
    generate(db)
    assert db.value("SHOW pg_idgen.max_lead") == "1s"


def test_an_ordinary_role_cannot_stall_others_or_push_them_ahead(faked):
    other = faked.create_database("shop")
    db = visitor(faked, "shop")
    faked.set_clock(T)
    with fails("42809"):
        db.execute("BEGIN; LOCK TABLE idgen_private.mark")
    db.execute("ROLLBACK; BEGIN")
    # On every counter that it can reach, it borrows a whole second with two calls.
    db.execute("""
        SELECT snowflake_next(0, g / 2, 'epoch=2024-01-01 tick=1s time=32 worker=16')
        FROM generate_series(0, 2047) g
    """)
    assert lead(other) == 0
    faked.set_clock(T + timedelta(seconds=10))
    with running(other, f"SELECT snowflake_time({NEXT})") as result:
        assert result.result(30) == T + timedelta(seconds=10)


def test_revoking_the_private_schema_keeps_ddl_off_the_mark_and_ids_flowing(new_server):
    server = new_server()
    server.create_database("shop").execute("REVOKE USAGE ON SCHEMA idgen_private FROM PUBLIC")
    db = visitor(server, "shop")
    with fails("42501", "schema idgen_private"):
        db.execute("CREATE TRIGGER t BEFORE INSERT ON idgen_private.mark EXECUTE FUNCTION now()")
    assert rising(generate(db, 2))
    assert db.value("SELECT reservations FROM snowflake_status") == 1


def test_an_owner_moves_the_others_by_max_clock_skew_at_most(faked):
    other, db = faked.create_database(), owned_database(faked)
    db.execute("CREATE EXTENSION pg_idgen")
    faked.set_clock(T)
    with fails("42501", "superuser"):
        db.execute("SELECT snowflake_reset()")
    for mark in [int(T.timestamp() * 1000) + 86_400_001 << 20, 2**63 - 1]:
        db.execute("SELECT setval('idgen_private.mark', %s)", [mark])
        with fails("55000", "the durable mark"):
            generate(db)
        assert lead(other) == 0


def test_an_owners_objects_never_run_through_search_path(new_server):
    db = owned_database(new_server())
    db.execute(TRAPS)
    db.execute("CREATE EXTENSION pg_idgen SCHEMA public")
    assert rising(generate(db, 2))
    assert db.row("SELECT reservations, lead FROM snowflake_status") == (1, timedelta(0))
    assert db.value("SELECT is_called FROM public.mark") is False


def test_a_planted_private_schema_fails_the_install(new_server):
    db = owned_database(new_server())
    db.execute("CREATE SCHEMA idgen_private")
    with fails("42P06", "idgen_private"):
        db.execute("CREATE EXTENSION pg_idgen")


def test_only_a_superusers_revoke_closes_the_private_schema(new_server):
    db = owned_database(new_server())
    db.execute("CREATE EXTENSION pg_idgen; REVOKE USAGE ON SCHEMA idgen_private FROM PUBLIC")
    assert db.value("SELECT has_schema_privilege('public', 'idgen_private', 'USAGE')")


def test_the_mark_is_set_by_the_owner_and_pg_write_all_data_but_not_by_its_installer(new_server):
    server = new_server()
    owner, admin = owned_database(server), server.connect()
    installer = visitor(server, "shop")
    owner.execute("GRANT CREATE ON DATABASE shop TO visitor")
    installer.execute("CREATE EXTENSION pg_idgen")
    restore = "SELECT setval('idgen_private.mark', 1)"
    assert owner.value(restore) == 1
    with fails("42501", "sequence mark"):
        installer.execute(restore)
    for role in ("shop", "pg_write_all_data"):
        admin.execute(f"GRANT {role} TO visitor")
        assert installer.value(restore) == 1
        admin.execute(f"REVOKE {role} FROM visitor")
