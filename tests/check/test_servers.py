"""What snowflake_check() says of a server's clock, of standbys and of copies."""

from tests.check.findings import AHEAD, KEY, SERVER_KEY, expect
from tests.support import DAY, HOUR, fails

NODE = {"pg_idgen.dc": 1, "pg_idgen.worker": 3}


def test_a_clock_behind_is_reported_but_not_the_keys_under_the_mark(faked):
    db = faked.create_database()
    db.execute(f"CREATE TABLE t ({KEY}); INSERT INTO t DEFAULT VALUES")
    expect(db)
    faked.set_clock(-HOUR)
    expect(db, ("warning", "clock", "00:59:"))
    faked.set_clock(-3 * DAY)
    expect(db, ("error", "clock", "2 days", "max_clock_skew", "snowflake_reset()"))
    faked.set_clock(0)
    expect(db)
    faked.crash()
    db = faked.start().connect(db.info.dbname)
    expect(db)
    db.execute("SET pg_idgen.max_lead = '1h'; SET pg_idgen.max_clock_skew = '1h'")
    expect(db, ("warning", "pg_idgen.max_clock_skew", "1h", "3601000 ms"))


def test_a_standby_is_healthy_until_it_has_a_fault_or_is_promoted(new_server):
    primary = new_server(NODE)
    db = primary.create_database("shop")
    db.execute(f"""
        CREATE TABLE t ({SERVER_KEY});
        CREATE UNLOGGED TABLE scratch ({KEY});
        INSERT INTO t DEFAULT VALUES;
    """)
    standby = new_server(NODE, start=False, source=primary, fake_clock=True).follow(primary)
    standby.catch_up(primary)
    copy = standby.connect("shop")
    expect(copy)

    standby.set_clock(-HOUR)
    expect(copy, ("warning", "clock"))
    standby.set_clock(-3 * DAY)
    expect(copy, ("error", "clock", "after a promotion"))
    standby.set_clock(0)
    copy.execute("SET pg_idgen.worker = -1")
    expect(copy, ("warning", "public.t.id", "after a promotion"))
    copy.execute("RESET pg_idgen.worker")
    db.execute(f"INSERT INTO t VALUES ({AHEAD})")
    standby.catch_up(primary)
    expect(copy, ("error", "public.t.id", "ahead"))

    standby.promote()
    copy.execute("TRUNCATE t")
    expect(copy, ("error", "node (1, 3)", "public.scratch.id", "snowflake_claim()"))
    copy.execute("SELECT snowflake_claim()")
    expect(copy)


def test_a_copy_is_reported_while_it_would_generate_or_has_generated_under_an_inherited_node(
    new_server,
):
    original = new_server(NODE)
    db = original.create_database("shop")
    db.execute(f"CREATE TABLE t ({SERVER_KEY}); INSERT INTO t DEFAULT VALUES")
    copy = new_server({**NODE, "pg_idgen.on_copy": "warn"}, source=original).connect("shop")
    expect(copy, ("warning", "node (1, 3)", "public.t.id would generate"))
    copy.execute("SET pg_idgen.on_copy = refuse")
    expect(copy, ("error", "node (1, 3)"))

    copy.execute("RESET pg_idgen.on_copy; SET pg_idgen.worker = 4; INSERT INTO t DEFAULT VALUES")
    expect(copy)
    copy.execute("SELECT snowflake_next(1, 3)")
    expect(copy, ("warning", "node (1, 3)", "both have generated"))
    copy.execute("SELECT snowflake_claim()")
    expect(copy)
    expect(db)


def test_a_refused_node_that_no_default_names_is_reported_until_the_copy_has_its_own(new_server):
    original = new_server()
    original.create_database("shop").execute("SELECT snowflake_next(1, 3)")
    db = new_server(source=original).connect("shop")
    expect(db)
    with fails("55000", "inherited"):
        db.execute("SELECT snowflake_next(1, 3)")
    expect(db, ("error", "node (1, 3)", "has been refused", "snowflake_claim()"))
    db.execute("SELECT snowflake_next(1, 4)")
    expect(db)
    with fails("55000", "inherited"):
        db.execute("SELECT snowflake_next(1, 3)")
    expect(db)
