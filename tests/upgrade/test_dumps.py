"""Dumps across the releases."""

import pytest

from tests.harness.installation import CURRENT
from tests.mark.helpers import INSERT, TABLE, assert_carries_on
from tests.support import HOUR, generate, owned_database, schema_of
from tests.upgrade.helpers import run_silently, version

MARK = "SELECT mark FROM snowflake_status"


def restore_silently(server, dump, user, dbname):
    if dump.suffix == ".plain":
        options = ["-X", "-v", "ON_ERROR_STOP=1", "-f"]
        run_silently(server, "psql", "-U", user, "-d", dbname, *options, dump)
    else:
        run_silently(server, "pg_restore", "-U", user, "-d", dbname, "--exit-on-error", dump)


@pytest.mark.parametrize("form", ["plain", "custom"])
def test_a_released_dump_restores_into_a_new_server_an_hour_behind(shop, faked, form):
    source = shop.old_connection()
    source.execute(TABLE)
    rows = source.rows(INSERT)
    dump = shop.server.folder / f"dump.{form}"
    shop.server.run("pg_dump", "-U", "shop", "--no-sync", "-F", form, "-f", dump, "shop")

    faked.set_clock(-HOUR)
    db = owned_database(faked)
    restore_silently(faked, dump, "shop", "shop")
    assert version(db) == CURRENT
    assert db.value(MARK) == source.value(MARK) > db.value("SELECT now() + interval '50 min'")
    assert_carries_on(db, rows)


@pytest.mark.parametrize("history", ["fresh", "updated"])
def test_dumps_and_restores_print_nothing_on_stderr(shop, history):
    server, db = shop.server, shop.connect()
    shop.install()
    if history == "updated":
        shop.update()
    else:
        db.execute("DROP EXTENSION pg_idgen; CREATE EXTENSION pg_idgen")
    db.execute(TABLE)
    generate(db)

    for user, form in [("shop", "plain"), ("postgres", "custom")]:
        dump = server.folder / f"dump.{form}"
        run_silently(server, "pg_dump", "-U", user, "--no-sync", "-F", form, "-f", dump, "shop")
        server.create_database(form, "OWNER shop", extension=False).close()
        restore_silently(server, dump, user, form)
        assert schema_of(server, form) == schema_of(server, "shop")
    # What pg_upgrade runs.
    run_silently(server, "pg_dump", "--schema-only", "--binary-upgrade", "shop")
