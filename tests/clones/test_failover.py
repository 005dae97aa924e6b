"""Under the default on_copy, a promoted standby asks its former primary before it takes over."""

import os
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import psycopg
import pytest

from tests.check.findings import expect
from tests.clones.helpers import INSERT, base_backup, logged, promoted_standby, standby_of
from tests.harness import process
from tests.harness.process import wait_until
from tests.support import fails, generate, rising, running, together

TOOK_OVER = "this server took over node (1, 3) after a failover"


def assert_takes_over(server):
    db = server.connect("shop")
    expect(db)
    db.execute(INSERT)
    expect(db)
    assert logged(server) == [TOOK_OVER]


def goes_on(db):
    try:
        return db.value(INSERT)
    except psycopg.errors.ObjectNotInPrerequisiteState:
        return None


def reconfigure(server, **settings):
    server.stop()
    server.settings |= settings
    return server.start()


@contextmanager
def hanging(server):
    """The kernel still takes its connections, and nothing answers them."""
    postmaster = int((server.data / "postmaster.pid").read_text().split()[0])
    os.kill(postmaster, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(postmaster, signal.SIGCONT)


def children_of(db):
    found = subprocess.run(
        ["pgrep", "-P", str(db.info.backend_pid)], capture_output=True, check=False
    )
    return found.stdout.split()


@pytest.mark.parametrize("then", ["nothing", "stop", "crash"])
def test_a_standby_takes_over_from_a_primary_that_is_gone(shop, new_server, then):
    """It may also restart between its promotion and its first insert."""
    standby = standby_of(shop, new_server)
    shop.crash()
    standby.promote()
    if then != "nothing":
        getattr(standby, then)()
        standby.start()
    assert_takes_over(standby)


@pytest.mark.parametrize("restart", [False, True])
def test_it_refuses_while_its_former_primary_takes_writes_and_asks_again(shop, new_server, restart):
    standby = promoted_standby(shop, new_server)
    if restart:
        reconfigure(standby)
    db = standby.connect("shop")
    with fails("55000", "(1, 3)", "former primary still takes writes", "snowflake_convert"):
        db.execute(INSERT)
    expect(db, ("error", "node (1, 3)", "former primary"))
    assert rising(generate(db, 2, "snowflake_next(1, 20)"))

    shop.stop()
    db.execute(INSERT)
    assert_takes_over(standby)


def test_a_quick_restart_of_a_former_primary_that_took_writes_is_no_failover(shop, new_server):
    standby = promoted_standby(shop, new_server)
    db = standby.connect("shop")
    assert not goes_on(db)
    # A link that is gone for a moment stands for the restart, whose length would vary.
    link = standby.folder / "link"
    reconfigure(standby, primary_conninfo=f"host={link} user=postgres")
    db, watcher = standby.connect("shop"), standby.connect()
    activity = "SELECT wait_event_type FROM pg_stat_activity WHERE pid = %s"
    pid = db.info.backend_pid
    with running(db, INSERT) as insert:
        wait_until(
            lambda: watcher.value(activity, [pid]) == "Extension" or insert.done(), "a pause"
        )
        link.symlink_to(shop.folder)
        with fails("55000", "still takes writes"):
            insert.result()


def test_a_former_primary_without_a_free_sender_is_not_gone(shop, new_server):
    standby = promoted_standby(shop, new_server)
    reconfigure(shop, max_wal_senders=1)
    with shop.connect(replication="true"), fails("55000", "still takes writes"):
        standby.connect("shop").execute(INSERT)


def test_a_server_that_reaches_itself_needs_no_free_sender(shop, new_server):
    standby = promoted_standby(shop, new_server)
    reconfigure(standby, max_wal_senders=1, primary_conninfo=standby.conninfo())
    with standby.connect(replication="true"):
        assert_takes_over(standby)


@pytest.mark.parametrize("promoted", ["its standby", "itself"])
def test_no_promotion_lifts_the_refusal_of_a_clone(shop, new_server, promoted):
    clone = base_backup(shop, new_server)
    assert not goes_on(clone.connect("shop"))
    child = standby_of(clone, new_server) if promoted == "its standby" else clone
    clone.stop()
    if child is clone:
        (clone.data / "standby.signal").touch()
        clone.start()
    child.promote()
    db = child.connect("shop")
    with fails("55000", "clone", "snowflake_claim()"):
        db.execute(INSERT)
    db.execute(f"SELECT snowflake_claim(); {INSERT}")


def test_a_crowd_of_first_inserts_does_not_use_up_the_former_primarys_senders(shop, new_server):
    standby = promoted_standby(shop, new_server)
    reconfigure(shop, max_wal_senders=3)
    assert not any(together(goes_on, [standby.connect("shop") for _ in range(40)]))


def test_a_former_primary_that_is_read_only(shop, new_server):
    standby = promoted_standby(shop, new_server)
    reconfigure(shop, default_transaction_read_only="on")
    assert_takes_over(standby)


def test_a_former_primary_that_has_rejoined_as_a_standby(shop, new_server):
    standby = standby_of(shop, new_server)
    shop.stop()
    standby.promote()
    shop.follow(standby).catch_up(standby)
    assert_takes_over(standby)

    # The way back needs nobody either.
    standby.stop()
    shop.promote()
    assert_takes_over(shop)


@pytest.mark.parametrize("address", ["", "itself", "another system", "no such role", "nonsense"])
def test_an_address_that_leads_to_no_former_primary(shop, new_server, address):
    """Patroni removes the setting, and a service's address follows the primary."""
    standby = promoted_standby(shop, new_server)
    conninfo = {
        "itself": standby.conninfo(),
        "no such role": shop.conninfo(user="nobody"),
    }.get(address, address)
    if address == "another system":
        other = new_server(start=False)
        process.run(["rm", "-r", other.data], other.folder)
        process.run(
            [other.installation.bin / "initdb", "-N", "-U", "postgres", other.data], other.folder
        )
        conninfo = other.start().conninfo()
    assert_takes_over(reconfigure(standby, primary_conninfo=conninfo))


def test_a_password_file_serves_as_it_does_for_replication(shop, new_server):
    shop.connect().execute("CREATE ROLE copier LOGIN REPLICATION PASSWORD 'secret'")
    standby = promoted_standby(shop, new_server)
    rules = shop.data / "pg_hba.conf"
    rules.write_text("local replication copier scram-sha-256\n" + rules.read_text())
    reconfigure(shop)
    passwords = standby.data / "passwords"
    script = "umask 077; echo '*:*:replication:copier:secret' > \"$1\""
    process.run(["sh", "-c", script, "sh", passwords], standby.folder)
    conninfo = f"host={shop.folder} user=copier passfile={passwords}"
    with fails("55000", "still takes writes"):
        reconfigure(standby, primary_conninfo=conninfo).connect("shop").execute(INSERT)


def test_a_former_primary_that_hangs_is_asked_once_for_all_connections_and_databases(
    original, shop, new_server
):
    generate(shop.create_database("other"))
    standby = promoted_standby(shop, new_server)
    # It stands for a primary that hangs, and counts the connections.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"host=127.0.0.1 port={silent.getsockname()[1]}"
        reconfigure(standby, primary_conninfo=address)
        connections = [standby.connect(name) for name in ["shop", "other"] * 5]
        for db in connections:
            db.execute("SET lock_timeout = '10ms'")
        assert len({id for ids in together(generate, connections) for id in ids}) == 10
        assert not any(map(children_of, connections))

        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert logged(standby) == [TOOK_OVER] * 2


def test_a_former_primary_that_wakes_up_after_the_takeover_fails_no_insert(shop, new_server):
    generate(shop.create_database("other"))
    standby = promoted_standby(shop, new_server)
    with hanging(shop):
        assert_takes_over(standby)
    assert rising(generate(reconfigure(standby).connect("other"), 2))


@pytest.mark.parametrize("remedy", ["stop", "claim"])
def test_a_former_primary_that_comes_back_is_a_finding(shop, new_server, remedy):
    standby = promoted_standby(shop, new_server)
    shop.stop()
    assert_takes_over(standby)
    shop.start()
    db = standby.connect("shop")
    db.execute(INSERT)
    expect(db, ("error", "node (1, 3)", "takes writes again"))
    if remedy == "stop":
        shop.stop()
        expect(db)
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute("SELECT snowflake_claim()")
    assert notices == ["the former primary still takes writes"] * (remedy == "claim")
    db.execute(INSERT)
    expect(db)


def test_the_wait_can_be_cancelled_and_short_timeouts_add_up_to_a_takeover(shop, new_server):
    standby = promoted_standby(shop, new_server)
    db = standby.connect("shop")
    with hanging(shop):
        db.execute("SET statement_timeout = '200ms'")
        with fails("57014"):
            db.execute(INSERT)
        assert children_of(db) == []
        for _ in range(20):
            try:
                db.execute(INSERT)
                break
            except psycopg.errors.QueryCanceled:
                continue
    assert logged(standby) == [TOOK_OVER]


def test_a_backend_that_is_terminated_while_it_waits_holds_up_no_restart(shop, new_server):
    standby = promoted_standby(shop, new_server)
    db = standby.connect("shop")
    with hanging(shop), running(db, INSERT) as insert:
        wait_until(lambda: children_of(db) or insert.done(), "the question")
        reconfigure(standby)
    assert "terminated by" not in standby.log.read_text()


def test_a_cascading_standby_takes_over_once_its_upstream_gets_no_more_wal(shop, new_server):
    upstream = standby_of(shop, new_server)
    last = standby_of(upstream, new_server)
    last.promote()
    db, done = last.connect("shop"), Event()

    def write(primary):
        while not done.wait(0.01):
            primary.execute(INSERT)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write, shop.connect("shop"))
        try:
            rows = "SELECT count(*) FROM t"
            wait_until(lambda: upstream.connect("shop").value(rows), "WAL beyond the promotion")
            with fails("55000", "still takes writes"):
                db.execute(INSERT)
        finally:
            done.set()
        writer.result()

    shop.crash()
    wait_until(lambda: goes_on(db), "the takeover")
    assert_takes_over(last)


def test_a_second_failover_down_a_cascade(shop, new_server):
    first = standby_of(shop, new_server)
    second = standby_of(first, new_server)
    shop.crash()
    first.promote()
    assert_takes_over(first)
    second.catch_up(first)
    second.promote()
    with fails("55000", "still takes writes"):
        second.connect("shop").execute(INSERT)
    first.crash()
    assert_takes_over(second)


@pytest.mark.parametrize("how", ["base backup", "copied directory"])
def test_a_clone_of_the_new_primary_does_not_take_the_failover_for_its_own(shop, new_server, how):
    """The new primary has generated nothing in this database."""
    generate(shop.create_database("other"))
    standby = promoted_standby(shop, new_server)
    shop.crash()
    if how == "base backup":
        clone = new_server(source=standby)
    else:
        generate(standby.connect("other"))
        standby.stop()
        clone = new_server(directory=standby.data)
    with fails("55000", "clone"):
        clone.connect("shop").execute(INSERT)
