"""The library writes the mark's page itself. Rollbacks, recovery and standbys must all keep it."""

from datetime import timedelta

import pytest

from tests.support import T, generate, rising

ALTER = "ALTER SEQUENCE idgen_private.mark NO CYCLE"
RECREATE = "DROP EXTENSION pg_idgen; CREATE EXTENSION pg_idgen"
STORED = "SELECT last_value, log_cnt, is_called FROM idgen_private.mark"

#: What runs before an ID is generated, and what runs after it.
HISTORIES = {
    "alter": (f"BEGIN; {ALTER}", "ROLLBACK"),
    "restart": ("BEGIN; ALTER SEQUENCE idgen_private.mark RESTART", "ROLLBACK"),
    "recreate": (f"BEGIN; {RECREATE}", "ROLLBACK"),
    "alter and recreate": (f"BEGIN; {ALTER}; {RECREATE}; {ALTER}", "ROLLBACK"),
    "savepoint": (f"BEGIN; {ALTER}; SAVEPOINT s; {ALTER}", "ROLLBACK TO s; COMMIT"),
    "after a savepoint": (f"BEGIN; SAVEPOINT s; {ALTER}; {ALTER}; ROLLBACK TO s", "ROLLBACK"),
    "still open": (f"BEGIN; {ALTER}", ""),
    "committed": (f"BEGIN; {ALTER}", "COMMIT"),
    "plain": ("", ""),
}

# Nothing but the extension's own flush takes the mark to disk.
NO_OTHER_FLUSH = {"synchronous_commit": "off", "wal_writer_delay": "10s", "autovacuum": "off"}
WAL_LEVELS = {
    "replica": {},
    # A transaction's new files get no WAL. Its commit either logs them whole or syncs them.
    "minimal, logged at commit": {"wal_level": "minimal", "max_wal_senders": 0},
    "minimal, synced at commit": {
        "wal_level": "minimal",
        "max_wal_senders": 0,
        "wal_skip_threshold": 0,
    },
}


def generate_during(server, db, history, seconds):
    """Moves the mark twice in the middle of a history, and gives the IDs."""
    before, after = HISTORIES[history]
    db.execute(before)
    ids = []
    for offset in (0, 5):
        server.set_clock(T + timedelta(seconds=seconds + offset))
        ids += generate(db, 10)
    db.execute(after)
    return ids


@pytest.mark.parametrize("wal_level", WAL_LEVELS)
def test_ids_generated_amid_ddl_on_the_mark_stay_covered_after_a_crash(new_server, wal_level):
    server = new_server(NO_OTHER_FLUSH | WAL_LEVELS[wal_level], fake_clock=True)
    names = {history: f"shop{number}" for number, history in enumerate(HISTORIES)}
    connections = {history: server.create_database(name) for history, name in names.items()}
    server.connect().execute("CHECKPOINT")
    # Each history is later than those before it, so that their marks cannot cover its IDs.
    ids = {
        history: generate_during(server, db, history, 10 * turn)
        for turn, (history, db) in enumerate(connections.items())
    }
    server.crash()
    server.set_clock(T)
    server.start()
    repeating = [
        history
        for history, name in names.items()
        if not rising(ids[history] + generate(server.connect(name), 10))
    ]
    assert repeating == []


@pytest.mark.parametrize("wal_level", [level for level in WAL_LEVELS if "minimal" in level])
def test_a_mark_created_without_wal_keeps_its_last_value(new_server, wal_level):
    server = new_server(WAL_LEVELS[wal_level], fake_clock=True)
    db = server.create_database("shop", extension=False)
    server.set_clock(T)
    with db.transaction():
        db.execute("CREATE EXTENSION pg_idgen")
        ids = generate(db, 10)
        # As a restore does. This change gets no WAL, so replaying an earlier one would undo it.
        db.execute("SELECT setval('idgen_private.mark', last_value * 2) FROM idgen_private.mark")
    stored = db.row(STORED)
    server.crash()
    db = server.start().connect("shop")
    assert db.row(STORED) == stored
    assert db.value("SELECT snowflake_floor(mark) FROM snowflake_status") > max(ids)


def test_a_standby_that_checks_each_page_follows_the_mark_through_ddl(new_server):
    primary = new_server({"wal_consistency_checking": "all"}, fake_clock=True)
    db = primary.create_database("shop")
    standby = new_server(source=primary, fake_clock=True, start=False)
    replica = standby.follow(primary).connect("shop")
    ids = []
    for turn, history in enumerate(sorted(HISTORIES.keys() - {"still open"})):
        # The server's own record for the same page, which the standby compares with its copy.
        db.execute("SELECT setval('idgen_private.mark', last_value) FROM idgen_private.mark")
        ids += generate_during(primary, db, history, 10 * turn)
        # A commit takes a rollback's record along, and with it the release of its locks.
        db.execute(f"CREATE TABLE t{turn} ()")
        standby.catch_up(primary)
        assert replica.row(STORED) == db.row(STORED), history

    primary.crash()
    standby.set_clock(T)
    standby.promote()
    assert rising(ids + generate(replica, 10))
    standby.stop()
    standby.run("pg_checksums", "--check", standby.data)
