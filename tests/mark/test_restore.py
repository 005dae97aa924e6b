"""Dumps, upgrades and templates: new IDs are above every ID that came along."""

import pytest

from tests.mark.helpers import TABLE, assert_carries_on, filled
from tests.support import HOUR, generate, owned_database


@pytest.mark.contract
@pytest.mark.parametrize("form", ["plain", "custom", "parallel"])
def test_an_owner_dumps_and_restores_into_a_server_an_hour_behind(new_server, faked, form):
    source = new_server()
    rows = filled(source)
    dump = source.folder / "dump"
    options = {"plain": ["-Fp"], "parallel": ["-Fd", "-j2"]}.get(form, ["-Fc"])
    source.run("pg_dump", "-U", "shop", "--no-sync", *options, "-f", dump, "shop")

    faked.set_clock(-HOUR)
    db = owned_database(faked)
    if form == "plain":
        faked.run("psql", "-X", "-U", "shop", "-v", "ON_ERROR_STOP=1", "-f", dump, "shop")
    else:
        faked.run("pg_restore", "-U", "shop", "--exit-on-error", *options, "-d", "shop", dump)
    assert_carries_on(db, rows)


def test_so_does_one_table_that_is_dumped_with_the_extension(new_server, faked):
    source = new_server()
    rows = filled(source)
    script = source.run("pg_dump", "-U", "shop", "--table=t", "--extension=pg_idgen", "shop")
    faked.set_clock(-HOUR)
    db = owned_database(faked)
    faked.run_sql(script, "shop", "shop")
    assert_carries_on(db, rows)


@pytest.mark.contract
def test_a_connection_that_generated_just_before_a_restore_sees_the_restored_mark(
    new_server, faked
):
    source = new_server()
    rows = filled(source)
    script = source.run("pg_dump", "-U", "shop", "--data-only", "shop")

    # Frozen, so that the mark which this connection has cached never runs out.
    faked.set_clock(source.connect().value("SELECT now() - interval '1 hour'"))
    db = owned_database(faked)
    db.execute(faked.install_script())
    db.execute(TABLE)
    generate(db)
    faked.run_sql(script, "shop", "shop")
    assert_carries_on(db, rows)


def test_pg_upgrade_across_majors(new_server, installation, installation_of):
    # Into the version under test where possible. It may be a later minor release than the other
    # side, and a dump of 15.20 holds a column option that 18.6 refuses.
    older = installation_of(14)
    newer = installation_of(18) if installation is older else installation
    old = new_server(installation=older)
    rows = filled(old)
    with old.connect("shop", "shop") as db:
        db.execute("SELECT id_mask_new_key()")
        public_id = db.value("SELECT id_mask(7, 'ord')")
    old.stop()

    new = new_server(installation=newer, fake_clock=True, start=False)
    new.upgrade_from(old)
    new.set_clock(-HOUR)
    db = new.start().connect("shop", "shop")
    assert_carries_on(db, rows)
    db.execute("SELECT id_mask_new_key()")
    assert db.value("SELECT id_unmask(%s, 'ord')", [public_id]) == 7


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.contract
def test_a_copy_from_a_template(faked, restart):
    rows = filled(faked)
    if restart:
        faked.stop()
        faked.start()
    faked.set_clock(-HOUR)
    assert_carries_on(faked.create_database(options="TEMPLATE shop", extension=False), rows)
