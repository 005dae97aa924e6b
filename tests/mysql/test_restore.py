"""Copies of a server, made with the real tools, whose clock is an hour behind their source's."""

import shutil
from contextlib import ExitStack, nullcontext

import pymysql
import pytest

from tests.harness import process
from tests.harness.mysql import Server, install_library
from tests.mysql.helpers import (
    ER_UNKNOWN_ERROR,
    catch_up,
    create_orders,
    follow,
    on_one_server,
    refused,
    source_settings,
)

CALLS = {"orders": "snowflake_next(1, 3)", "parcels": "snowflake_next(0, 3, 'sonyflake')"}


def fill(source):
    with source.connect() as db:
        db.execute("CREATE DATABASE shop", "USE shop")
        create_orders(source, db, CALLS["orders"])
        # This is how 0.2.0's manual had it.
        if source.is_mariadb:
            db.execute(f"CREATE TABLE parcels (id BIGINT PRIMARY KEY DEFAULT ({CALLS['parcels']}))")
        else:
            db.execute(
                "CREATE TABLE parcels (id BIGINT PRIMARY KEY DEFAULT 0)",
                "CREATE TRIGGER k BEFORE INSERT ON parcels FOR EACH ROW"
                f" SET NEW.id = {CALLS['parcels']}",
            )
        for table in CALLS:
            db.execute(f"INSERT INTO {table} VALUES (), (), ()")


@pytest.fixture(scope="module")
def sources(shared_servers):
    servers = {}
    with ExitStack() as stack:

        def get(flavour):
            if flavour not in servers:
                installation = shared_servers(flavour).installation
                own = stack.enter_context(Server(installation, source_settings(1), fake_clock=True))
                own.use_library(process.ROOT).start().install().install_procedures()
                own.set_clock(3600)
                fill(own)
                servers[flavour] = own
            return servers[flavour]

        yield get


@pytest.fixture
def source(sources, flavour):
    return sources(flavour)


def check_that_it_needs_an_advance_and_then_generates_higher_keys(copy):
    assert not (copy.data / "idgen.mark").exists()
    with copy.connect("shop") as db:
        before = {table: db.column(f"SELECT id FROM {table} ORDER BY id") for table in CALLS}
        for table, call in CALLS.items():
            assert len(before[table]) == 3 and db.value(f"SELECT {call}") < before[table][0]
        with refused("behind a table's key", ER_UNKNOWN_ERROR):
            db.execute("REPLACE INTO orders VALUES ()")

        (copy.data / "idgen.advance").touch()
        db.execute("CALL idgen.advance_all(NULL, FALSE)")
        for table, keys in before.items():
            db.execute(f"INSERT INTO {table} VALUES ()")
            assert db.column(f"SELECT id FROM {table} ORDER BY id")[:-1] == keys


def test_a_dump(source, new_server):
    command = source.client("--databases", "shop", program=source.installation.dump)
    dump, copy = process.run(command, source.folder), new_server()
    if copy.is_mariadb:
        with pytest.raises(RuntimeError, match="snowflake_next"):
            copy.run_sql(dump)
    else:
        copy.run_sql(dump)
    with copy.connect("shop") as db, pytest.raises(pymysql.MySQLError, match="does not exist"):
        db.execute("INSERT INTO orders VALUES ()")

    copy.install().install_procedures()
    if copy.is_mariadb:
        copy.run_sql(dump)
    check_that_it_needs_an_advance_and_then_generates_higher_keys(copy)


@on_one_server
def test_a_dump_that_lists_the_functions_needs_a_restart(source, new_server):
    """A dump of all databases holds this table."""
    command = source.client("mysql", "func", program=source.installation.dump)
    copy = new_server()
    copy.run_sql(process.run(command, source.folder), "mysql")
    with pytest.raises(RuntimeError, match="ERROR 1026"):
        copy.install()
    copy.stop()
    with copy.start().connect() as db:
        assert db.value("SELECT snowflake_next(1, 3)") > 0


def back_up_files(source, folder):
    """With mariadb-backup, or with MySQL's clone plugin."""
    if source.is_mariadb:
        program = source.installation.client.with_name("mariadb-backup")
        target = f"--target-dir={folder}"
        process.run(source.client("--backup", target, program=program), source.folder)
        process.run([program, "--no-defaults", "--prepare", target], source.folder)
    else:
        plugin = source.installation.server.parent.parent / "lib/plugin/mysql_clone.so"
        shutil.copy(plugin, source.settings["plugin-dir"])
        with source.connect() as admin:
            admin.execute(
                "INSTALL PLUGIN clone SONAME 'mysql_clone.so'",
                f"CLONE LOCAL DATA DIRECTORY = '{folder}'",
            )


def test_a_backup_of_the_files(source, new_server):
    backup = source.folder / "backup"
    back_up_files(source, backup)

    plugins = source.folder / "late"
    copy = new_server({"plugin-dir": plugins}, backup=backup)
    install_library(plugins)
    # The functions are on record already, which MySQL takes for an error and MariaDB for success.
    with nullcontext() if copy.is_mariadb else pytest.raises(RuntimeError, match="ERROR"):
        copy.install()
    with copy.connect("shop") as db, pytest.raises(pymysql.MySQLError):
        db.execute("INSERT INTO orders VALUES ()")

    copy.kill()
    check_that_it_needs_an_advance_and_then_generates_higher_keys(copy.start())


def test_a_promoted_replica(source, new_server):
    copy = new_server({"server-id": 2, "relay-log": "relay"})
    follow(copy, source)
    with source.connect() as old, copy.connect() as new:
        catch_up(old, new, "done")
        new.execute("STOP REPLICA", "RESET REPLICA ALL")
    check_that_it_needs_an_advance_and_then_generates_higher_keys(copy)
