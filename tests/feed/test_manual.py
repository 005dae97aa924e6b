"""The consumer and the xid8 cursor of docs/guides/new-rows.md."""

import os
import subprocess
import sys

import pytest

from tests.harness.process import ROOT, wait_until
from tests.manual import blocks

pytestmark = pytest.mark.contract

PAGE = (ROOT / "docs/guides/new-rows.md").read_text()
CONSUMER = ROOT / "examples/outbox/consumer.py"
INSERT = "INSERT INTO outbox (topic) VALUES ('orders') RETURNING id"


def test_the_consumer_publishes_late_rows_and_outlasts_a_crash(new_server, tmp_path):
    (quoted,) = blocks("python", PAGE)
    assert " ".join(quoted.split()[2:]) in " ".join(CONSUMER.read_text().split())
    server, output = new_server(), tmp_path / "output"
    server.create_database("shop")
    db = server.connect("shop")
    server.run_sql("".join(blocks("sql", PAGE)[:2]), "shop")
    environment = os.environ | server.client_env() | {"PGDATABASE": "shop"}

    def is_done():
        return db.value("SELECT (SELECT after FROM cursors) = max(id) FROM outbox")

    with (
        output.open("w") as file,
        subprocess.Popen([sys.executable, CONSUMER, "mail"], env=environment, stdout=file) as child,
    ):
        try:
            with server.connect("shop") as slow, slow.transaction():
                slow.execute(INSERT)
                db.execute("INSERT INTO outbox (topic) SELECT 'x' FROM generate_series(1, 250)")
                waits = "SELECT count(*) FROM pg_locks WHERE NOT granted"
                wait_until(lambda: db.value(waits), "the consumer to wait")
            wait_until(is_done, "the rows")
            server.crash()
            db = server.start().connect("shop")
            db.execute(INSERT)
            wait_until(is_done, "the row after the crash")
        finally:
            child.kill()
    published = [int(line.split()[0]) for line in output.read_text().splitlines()]
    assert published == db.column("SELECT id FROM outbox ORDER BY id")


def test_the_xid8_cursor_misses_no_key_that_was_generated_beforehand(new_server):
    server = new_server()
    db = server.create_database("shop")
    db.execute(blocks("sql", PAGE)[2])
    keys = db.column("SELECT snowflake_next(1, 3) FROM generate_series(1, 3)")
    seen = [("0", 0)]

    def read():
        seen.extend(db.rows("EXECUTE next_events('{}', {})".format(*seen[-1])))
        return [key for _, key in seen[1:]]

    db.execute("INSERT INTO events VALUES (%s)", [keys[2]])
    wait_until(lambda: read() == [keys[2]], "the first row")
    with server.connect("shop") as slow, slow.transaction():
        slow.execute("INSERT INTO events VALUES (%s)", [keys[1]])
        db.execute("INSERT INTO events VALUES (%s)", [keys[0]])
        assert read() == [keys[2]]
    wait_until(lambda: read() == keys[::-1], "the late rows")
    assert db.column("SELECT id FROM events WHERE id > %s", [keys[2]]) == []
