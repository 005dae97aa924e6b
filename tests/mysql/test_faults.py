"""Crashes, wrong clocks and bad disks, each on a server of its own."""

import os
import subprocess
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pymysql
import pytest

from tests.harness import process
from tests.mysql.helpers import (
    ER_QUERY_INTERRUPTED,
    ER_UNKNOWN_ERROR,
    generate,
    on_one_server,
    refused,
    status,
)
from tests.support import rising

NEXT = "SELECT snowflake_next(1, 3)"


@pytest.fixture
def own(new_server):
    return new_server(fake_clock=True).install()


def an_hour_ahead():
    return datetime.now(timezone.utc).replace(microsecond=0) + timedelta(hours=1)


def test_ids_rise_after_a_kill_and_after_a_shutdown_with_the_clock_replayed(own):
    instant, keys = an_hour_ahead(), []
    for end in (own.kill, own.stop, None):
        own.set_clock(instant)
        with own.connect() as db:
            keys += generate(db)
            if end == own.kill:
                # Far enough for the mark to have been renewed, and never stored in any table.
                own.set_clock(instant + timedelta(seconds=5))
                keys += generate(db)
        if end:
            own.set_clock(0)
            end()
            own.start()
    assert rising(keys)


@on_one_server
def test_a_clock_that_stands_still_or_steps_back_fails_no_insert(own):
    instant = an_hour_ahead()
    with own.connect(own.create_database()) as db:
        db.create_numbers(4097)
        db.execute("CREATE TABLE t (n SERIAL, a BIGINT, b BINARY(36), c BINARY(36))")
        for seconds_back in (0, 0, 0.016, 0, 3600):
            own.set_clock(instant - timedelta(seconds=seconds_back))
            db.execute(
                "INSERT INTO t (a, b, c)"
                " SELECT snowflake_next(1, 3), idgen_uuid_v6(), idgen_uuid_v7() FROM numbers"
            )
        for column in "abc":
            assert rising(db.column(f"SELECT {column} FROM t ORDER BY n"))
        assert (status(db)["state"], status(db)["steps_back"]) == ("clock behind", 2)
    assert own.log.read_text().count("idgen: the clock stepped back by 16 ms") == 1


def test_dropping_and_creating_the_functions_keeps_the_counters(new_server):
    # A thread that has generated would keep the library loaded too, so none is left.
    own = new_server({"thread-cache-size": 0}, fake_clock=True).install()
    own.set_clock(3600)
    with own.connect() as db:
        keys, uuids = generate(db), generate(db, "idgen_uuid_v7()")
    own.set_clock(0)
    own.uninstall()
    with own.connect() as db:
        assert db.value("SELECT COUNT(*) FROM mysql.func") == 0
    with own.install().connect() as db:
        assert rising(keys + generate(db))
        assert rising(uuids + generate(db, "idgen_uuid_v7()"))


@pytest.mark.only("mariadb")
def test_a_table_whose_default_lost_its_function_opens_once_it_is_back(own):
    with own.connect(own.create_database()) as db:
        db.execute(
            "CREATE TABLE t (id BIGINT PRIMARY KEY DEFAULT (snowflake_next(1, 3)))",
            "INSERT INTO t VALUES ()",
        )
        own.uninstall()
        db.execute("FLUSH TABLES")
        with pytest.raises(pymysql.MySQLError, match="snowflake_next"):
            db.column("SELECT id FROM t")
        own.install()
        db.execute("INSERT INTO t VALUES ()")
        assert rising(db.column("SELECT id FROM t"))


def test_a_table_whose_trigger_lost_its_function_fails_only_inserts(new_server):
    own = new_server().install()
    with own.connect(own.create_database()) as db:
        db.execute(
            "CREATE TABLE t (id BIGINT PRIMARY KEY)",
            "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW SET NEW.id = snowflake_next(1, 3)",
            "INSERT INTO t VALUES (0)",
        )
        own.uninstall()
        with pytest.raises(pymysql.MySQLError, match="snowflake_next"):
            db.execute("INSERT INTO t VALUES (0)")
        db.execute("FLUSH TABLES")
        assert db.value("SELECT id FROM t") > 0


@on_one_server
def test_a_damaged_mark_is_an_error_and_is_left_as_it_is(own):
    mark = own.data / "idgen.mark"
    own.set_clock(3600)
    with own.connect() as db:
        before = db.value(NEXT)
    own.set_clock(0)
    own.kill()
    sound = mark.read_bytes()
    assert zlib.crc32(sound[:-4]).to_bytes(4, "big") == sound[-4:]
    newer = sound[:11] + b"\2" + sound[12:-4]

    with own.start().connect() as db:
        for contents, message in (
            (b"", "is damaged: it has the wrong length"),
            (bytes(len(sound)), "is damaged: it does not begin as a mark"),
            (sound[:12] + b"\0" + sound[13:], "is damaged: its checksum does not match"),
            (newer + zlib.crc32(newer).to_bytes(4, "big"), "has format 2"),
        ):
            mark.write_bytes(contents)
            with refused(f"idgen.mark in the data directory {message}", ER_UNKNOWN_ERROR):
                db.value(NEXT)
            assert status(db)["state"] == "failing" and message in status(db)["problem"]
            assert mark.read_bytes() == contents
        mark.write_bytes(sound)
        mark.chmod(0)
        with refused("could not read idgen.mark", ER_UNKNOWN_ERROR):
            db.value(NEXT)
        mark.chmod(0o640)
        assert db.value(NEXT) > before


@on_one_server
def test_no_id_is_given_beyond_a_mark_that_is_not_synced(own):
    mark, draft = own.data / "idgen.mark", own.data / "idgen.mark.new"
    with own.connect() as db:
        before, stored = db.value(NEXT), mark.read_bytes()
        own.set_clock(60)
        # The first refuses the write. The second takes it, and refuses the sync.
        for device, reason in (("/dev/full", "No space left"), ("/dev/null", "Invalid argument")):
            draft.symlink_to(device)
            for _ in range(2):
                with refused(f"write idgen.mark in the data directory: {reason}", ER_UNKNOWN_ERROR):
                    db.value(NEXT)
                assert status(db)["state"] == "failing" and reason in status(db)["problem"]
            draft.unlink()
            # No generate is needed for the status to see that the disk is fixed.
            assert status(db)["state"] == "ok" and "problem" not in status(db)
            assert mark.read_bytes() == stored
        # Read-only; then unreadable, which allows the rename but not the folder's sync.
        for mode in (0o500, 0o300):
            own.data.chmod(mode)
            try:
                assert "Permission denied" in status(db)["problem"]
                for _ in range(2):
                    with refused("Permission denied", ER_UNKNOWN_ERROR):
                        db.value(NEXT)
            finally:
                own.data.chmod(0o700)
        assert db.value(NEXT) > before


@on_one_server
def test_the_status_reports_a_full_disk_before_any_generate_has_failed(new_server):
    own = new_server().install()
    library = own.folder / "full_disk.so"
    source = Path(__file__).with_name("full_disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    own.stop()
    own.env["LD_PRELOAD"] = str(library)
    with own.start().connect() as db:
        for lack in (own.data / "no_blocks", own.data / "no_files"):
            lack.touch()
            assert status(db)["state"] == "failing" and "No space left" in status(db)["problem"]
            lack.unlink()
            assert status(db)["state"] == "ok"


def test_a_wait_behind_a_stuck_disk_ends_at_a_kill_or_a_timeout(new_server):
    own = new_server().install()
    draft = own.data / "idgen.mark.new"
    # Whoever opens a pipe to write hangs there, holding the lock, until it has a reader.
    os.mkfifo(draft)
    draft.chmod(0o666)
    timeout = "max_statement_time = 0.2" if own.is_mariadb else "max_execution_time = 200"
    with own.connect() as a, own.connect() as b, own.connect() as admin:

        def start(connection):
            """Returns the connection's number and its call, once that is under way."""
            number = connection.value("SELECT CONNECTION_ID()")
            call = pool.submit(connection.value, NEXT)
            running = "SELECT INFO FROM information_schema.PROCESSLIST WHERE ID = %s"
            process.wait_until(lambda: admin.value(running, number) == NEXT, "the call")
            time.sleep(0.5)
            return number, call

        with ThreadPoolExecutor(2) as pool:
            try:
                _, holder = start(a)
                number, waiter = start(b)
                admin.execute(f"KILL QUERY {number}")
                with refused("interrupted while waiting", ER_QUERY_INTERRUPTED):
                    waiter.result(20)
                b.execute(f"SET {timeout}")
                with refused("interrupted while waiting", ER_QUERY_INTERRUPTED):
                    pool.submit(b.value, NEXT).result(20)
                process.wait_until(lambda: status(admin)["state"] == "failing", "the status")
                assert "for another write of idgen.mark" in status(admin)["problem"]
                assert not holder.done()
            finally:
                own.kill()


@on_one_server
def test_a_mark_left_in_the_future_is_given_up_only_by_the_operator(own):
    permission = own.data / "idgen.reset"
    with own.connect() as db:
        sound = db.value(NEXT)
        own.set_clock(2 * 86400)
        wrong = db.value(NEXT)
        own.set_clock(0)
        with refused("create the file idgen.reset", ER_UNKNOWN_ERROR):
            db.value(NEXT)
    own.kill()
    with own.start().connect() as db:
        with refused("too far behind the durable mark", ER_UNKNOWN_ERROR):
            db.value(NEXT)
        assert status(db)["state"] == "failing"
        with refused("Create that file to allow one reset", ER_UNKNOWN_ERROR):
            db.value("SELECT snowflake_reset()")

        (own.data / "idgen.advance").touch()
        permission.mkdir()
        with refused("Create that file to allow one reset", ER_UNKNOWN_ERROR):
            db.value("SELECT snowflake_reset()")
        permission.rmdir()

        permission.touch()
        draft = own.data / "idgen.mark.new"
        draft.symlink_to("/dev/full")
        with refused("No space left", ER_UNKNOWN_ERROR):
            db.value("SELECT snowflake_reset()")
        draft.unlink()
        assert "new IDs may repeat" in db.value("SELECT snowflake_reset()")
        assert not list(own.data.glob("idgen.reset*"))
        assert sound < db.value(NEXT) < wrong
        assert status(db)["state"] == "ok"


def test_a_reset_is_refused_while_the_clock_is_only_behind(own):
    (own.data / "idgen.reset").touch()
    with own.connect() as db:
        own.set_clock(60)
        before = db.value(NEXT)
        own.set_clock(0)
        with refused("snowflake_reset(TRUE)", ER_UNKNOWN_ERROR):
            db.value("SELECT snowflake_reset()")
        assert db.value(NEXT) > before
        db.value("SELECT snowflake_reset(TRUE)")
        assert db.value(NEXT) < before


@on_one_server
def test_each_server_has_a_constant_offset_of_its_own(new_server):
    """Three servers have the same offset once in 2048 ** 2 runs."""
    start = datetime(2030, 1, 1, tzinfo=timezone.utc)

    def sequences(server, minute):
        with server.connect() as db:
            for tick in range(20):
                server.clock.set(start + timedelta(minutes=minute, milliseconds=3 * tick))
                yield db.value(NEXT) & 4095
        server.clock.set(0)

    found = []
    for _ in range(3):
        server = new_server(fake_clock=True).install()
        before = list(sequences(server, 0))
        server.kill()
        found.append([*before, *sequences(server.start(), 1)])
        server.kill()
    distances = [{a - b for a, b in zip(each, found[0], strict=True)} for each in found]
    assert all(len(each) == 1 for each in distances) and len(set.union(*distances)) > 1
