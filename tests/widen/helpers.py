"""A shop whose key is too narrow, and ways to widen it."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from tests.harness.process import wait_until

#: `notes` has no key, and each of its rows twice.
SHOP = """
    CREATE TABLE orders (id serial PRIMARY KEY, code text UNIQUE, total bigint DEFAULT 0);
    CREATE TABLE lines (
        order_id integer REFERENCES orders ON UPDATE CASCADE ON DELETE CASCADE,
        item text,
        PRIMARY KEY (order_id, item));
    CREATE TABLE notes (
        order_id integer REFERENCES orders ON UPDATE CASCADE ON DELETE CASCADE, body text);
    CREATE INDEX ON notes (order_id);
    CREATE VIEW order_items AS SELECT id, item FROM orders JOIN lines ON order_id = id;
    INSERT INTO orders (code) SELECT 'c' || g FROM generate_series(1, 5000) g;
    INSERT INTO lines SELECT id, 'pen' FROM orders;
    INSERT INTO notes SELECT id, 'call' FROM orders, generate_series(1, 2) WHERE id % 10 = 0;
"""
NARROW = ["lines.order_id", "notes.order_id", "order_items.id", "orders.id"]
STEPS = [
    *["plan", "prepare", "copy", "index", "analyze", "catch up", "check", "level", "fill views"],
    *["hand over", "settle", "settle again", "swap", "validate", "clean up"],
]


def widen(db, tbl="orders", col="id", **arguments):
    """Calls id_widen, and gives its notices."""
    named = "".join(f", {name} => %({name})s" for name in arguments)
    with notices_of(db) as notices:
        db.execute(f"CALL id_widen(%(tbl)s, %(col)s{named})", {"tbl": tbl, "col": col} | arguments)
    return notices


@contextmanager
def notices_of(db):
    notices = []

    def keep(notice):
        notices.append(notice.message_primary)

    db.add_notice_handler(keep)
    try:
        yield notices
    finally:
        db.remove_notice_handler(keep)


@contextmanager
def widening(site, **arguments):
    """Runs id_widen on a connection of its own, and gives its future and that connection."""
    with site.connect("shop_owner") as db, ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(widen, db, **arguments), db
        finally:
            if not db.closed:
                db.cancel()


def refusal(site, by=None, **arguments):
    """The error, on which a dry run and a real one agree. Neither leaves anything behind."""
    errors = []
    for dry_run in (True, False):
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as refused:
            widen(by or site.owner, dry_run=dry_run, **arguments)
        errors.append(refused.value.diag)
        assert leftovers(site.admin) == []
    assert errors[0].message_detail == errors[1].message_detail
    return errors[1]


class Steps:
    """A call of id_widen whose transactions the test takes one by one."""

    def __init__(self, site, accept="{}", lock_wait="50 ms"):
        self.db = site.connections.enter_context(site.connect("shop_owner"))
        self.db.execute(f"""
            CREATE TEMP TABLE held AS SELECT idgen_private.widen_begin(
                'orders', 'id', '{{}}', '{accept}', '{lock_wait}', '0', false, 'public') AS call""")

    @property
    def next(self):
        return self.db.value("SELECT (call).step FROM held")

    def take(self):
        self.db.execute("""DO $$
            DECLARE c idgen_private.widen_call := (SELECT call FROM held);
            BEGIN c := idgen_private.widen_step(c); UPDATE held SET call = c; END $$""")

    def until(self, step):
        """Stops before this step, or with None at the end."""
        for _ in range(2000):
            if self.next == step:
                return self
            assert self.next, f"the call ended without the step {step}"
            self.take()
        raise AssertionError(f"the call is stuck at {self.next}")


def status(db):
    return db.rows("SELECT tbl::text, phase, waiting_for FROM id_widen_status()")


def wait_until_it_waits_for(site, db):
    query = "SELECT %s = ANY (waiting_for) FROM id_widen_status()"
    pid = db.info.backend_pid
    wait_until(lambda: site.app.column(query, [pid]) == [True], f"a wait for {pid}", 30)


def leftovers(db):
    return db.column("""
        SELECT nspname::text FROM pg_namespace WHERE nspname LIKE 'idgen_widen%'
        UNION ALL SELECT tgname FROM pg_trigger WHERE tgname LIKE '%id_widen%'
        UNION ALL SELECT attname FROM pg_attribute WHERE attname LIKE 'idgen_widen%'
    """)


def contents(db, tables=("orders", "lines", "notes")):
    return {table: sorted(db.column(f"SELECT t::text FROM {table} t")) for table in tables}


def schema(site):
    """The dump of all that is not pg_idgen's."""
    entries = site.dump("--schema-only", "--exclude-schema=idgen_private").split("\n--\n-- Name: ")
    ours = re.compile(r"(FUNCTION |PROCEDURE )?\S*(snowflake|uuid_|ulid_|typeid_|id_)\w*\(")
    return [entry for entry in entries if not ours.match(entry)]


def assert_widened(site):
    assert site.narrow_columns() == []
    assert leftovers(site.admin) == []
    assert site.admin.column("SELECT conname FROM pg_constraint WHERE NOT convalidated") == []
