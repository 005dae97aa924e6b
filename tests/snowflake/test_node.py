"""Node numbers that stay with their machine."""

import pytest

from tests.harness import process
from tests.support import fails, generate

NODE = "SELECT * FROM snowflake_node()"
GENERATED = "SELECT dc, worker FROM snowflake_decode(snowflake_next())"


@pytest.fixture
def on_host(new_server):
    """Connects to one server, which takes its worker from the given host name."""
    server = new_server({"pg_idgen.dc": 1, "pg_idgen.worker_from": "HostName"}, start=False)
    server.set_host_name("db-0")
    server.start().create_database("shop")

    def connect(name):
        server.set_host_name(name)
        return server.connect("shop")

    return connect


def test_the_worker_is_the_number_that_ends_the_first_label(on_host):
    names = {"db-3": 3, "pg-0.pg.ns9.svc": 0, "eu2-db010": 10, "31": 31, "DB_7.": 7}
    for name, worker in names.items():
        db = on_host(name)
        assert db.row(NODE) == (1, worker, "hostname")
        assert db.row(GENERATED) == (1, worker)


def test_a_host_name_without_a_fitting_number_is_an_error_and_never_a_hash(on_host):
    cases = {"db": "55000", "db.rack4": "55000", "db-3a": "55000", "db-32": "22023"}
    for name, sqlstate in {**cases, "db-" + "9" * 40: "22023"}.items():
        for query in [NODE, GENERATED]:
            with fails(sqlstate, name):
                on_host(name).execute(query)
    db = on_host("db-32")
    db.execute("SET pg_idgen.dc = 0")
    assert db.row("SELECT * FROM snowflake_node('sonyflake')") == (0, 32, "hostname")


def test_a_set_worker_comes_first_and_dc_is_still_needed(on_host):
    db = on_host("db-3")
    db.execute("SET pg_idgen.worker = 5")
    assert (db.row(NODE), db.row(GENERATED)) == ((1, 5, "settings"), (1, 5))
    db.execute("RESET pg_idgen.worker; SET pg_idgen.dc = -1")
    with fails("55000", "pg_idgen.dc"):
        db.execute(NODE)
    for unset in ["unset", "''"]:
        db.execute(f"RESET pg_idgen.dc; SET pg_idgen.worker_from = {unset}")
        with fails("55000", "pg_idgen.worker"):
            db.execute(NODE)


def test_asking_for_the_node_generates_nothing_and_works_read_only(db):
    db.execute(
        "SET pg_idgen.dc = 2; SET pg_idgen.worker = 9; SET default_transaction_read_only = on"
    )
    assert db.row(NODE) == (2, 9, "settings")
    with fails("55000", "has not generated"):
        db.execute("SELECT snowflake_lastval()")


def test_a_number_in_a_file_outside_the_data_directory_survives_backup_and_rewind(new_server):
    """The manual's recipe for many servers. Each host's file has the same relative path here, as
    it would have the same absolute path on real hosts."""
    settings = {"pg_idgen.on_copy": "refuse", "wal_keep_size": "128MB"}

    def give_number(server, worker):
        (server.folder / "node.conf").write_text(f"pg_idgen.dc = 1\npg_idgen.worker = {worker}\n")

    def start_as_copied(server):
        """Only where it listens is changed. The rest is what the copy brought."""
        with (server.data / "postgresql.conf").open("a") as file:
            file.write(f"unix_socket_directories = '{server.folder}'\n")
        return server.launch()

    first = new_server({**settings, "include_if_exists": "../node.conf"}, start=False)
    give_number(first, 1)
    generate(first.start().create_database("shop"), 1, "snowflake_next()")

    second = new_server(source=first, start=False)
    give_number(second, 2)
    (second.data / "standby.signal").touch()
    start_as_copied(second).promote()
    db = second.connect("shop")
    assert db.row(GENERATED) == (1, 2)
    db.execute("CHECKPOINT")

    first.connect("shop").execute("CREATE TABLE diverged AS SELECT snowflake_next()")
    first.stop()
    rewind = [first.installation.bin / "pg_rewind", "--no-sync", "-D", first.data]
    process.run([*rewind, "--source-server", second.conninfo()], first.folder)
    with (first.data / "postgresql.conf").open("a") as file:
        file.write(f"primary_conninfo = '{second.conninfo()}'\n")
    (first.data / "standby.signal").touch()
    start_as_copied(first).promote()

    db = first.connect("shop")
    assert db.value("SELECT to_regclass('diverged')") is None
    assert db.row(GENERATED) == (1, 1)
    with fails("55000", "inherited"):
        generate(db, 1, "snowflake_next(1, 2)")
