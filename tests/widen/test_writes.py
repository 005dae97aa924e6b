"""No row is lost, doubled or changed."""

import psycopg
import pytest

from tests.harness.process import wait_until
from tests.support import fails
from tests.widen.helpers import STEPS, Steps, assert_widened, contents, widen
from tests.widen.writers import writing

pytestmark = pytest.mark.contract

#: The same tables beside the shop's, which nobody widens.
MODEL = """
    CREATE SCHEMA model;
    CREATE TABLE model.orders (LIKE orders INCLUDING ALL);
    CREATE TABLE model.lines (LIKE lines INCLUDING ALL);
    CREATE TABLE model.notes (LIKE notes INCLUDING ALL);
    ALTER TABLE model.orders ALTER id DROP DEFAULT, ALTER id TYPE bigint;
    ALTER TABLE model.lines ADD FOREIGN KEY (order_id) REFERENCES model.orders
        ON UPDATE CASCADE ON DELETE CASCADE;
    ALTER TABLE model.notes ADD FOREIGN KEY (order_id) REFERENCES model.orders
        ON UPDATE CASCADE ON DELETE CASCADE;
    INSERT INTO model.orders TABLE orders;
    INSERT INTO model.lines TABLE lines;
    INSERT INTO model.notes TABLE notes;
"""


@pytest.fixture
def both(shop):
    """Runs statements on the shop and on the model, and in the end compares the two."""
    shop.admin.execute(MODEL)
    with shop.connect("postgres") as model:
        model.execute("SET search_path = model")

        def run(*statements):
            for statement in statements:
                shop.admin.execute(statement)
                model.execute(statement)

        yield run
        assert contents(shop.admin) == contents(model)


@pytest.mark.parametrize("level", ["read committed", "repeatable read", "serializable"])
def test_writers_notice_nothing(shop, level):
    shop.owner.execute(f"SET default_transaction_isolation = '{level}'")
    with writing(shop, [level] * 3):
        widen(shop.owner, pause="20 ms")
    assert_widened(shop)


def test_writers_go_on_between_any_two_steps(shop):
    with writing(shop, ["read committed", "repeatable read"]) as wait_for_commits:
        steps = Steps(shop)
        for step in STEPS:
            steps.until(step)
            wait_for_commits()
        steps.until(None)
    assert_widened(shop)


@pytest.mark.parametrize(
    "statements",
    [
        ["TRUNCATE notes", "INSERT INTO notes VALUES (1, 'new')"],
        ["TRUNCATE orders CASCADE", "INSERT INTO orders VALUES (1, 'c2')"],
        ["DELETE FROM orders WHERE id % 3 = 0", "VACUUM FULL orders, lines"],
        ["BEGIN", "TRUNCATE lines", "ROLLBACK", "DELETE FROM lines WHERE order_id = 7"],
        ["SET session_replication_role = replica", "UPDATE orders SET total = 9 WHERE id < 9"],
        [
            "ALTER TABLE orders DISABLE TRIGGER ALL",
            "UPDATE orders SET total = 9 WHERE id < 9",
            "ALTER TABLE orders ENABLE TRIGGER ALL",
        ],
    ],
    ids=["truncate", "cascade", "vacuum full", "rollback", "replica", "disabled"],
)
@pytest.mark.parametrize("step", ["copy", "analyze", "swap"])
@pytest.mark.extension_only
def test_what_a_row_trigger_could_miss(shop, both, statements, step):
    steps = Steps(shop).until(step)
    if step == "copy":
        steps.take()
    both(*statements)
    steps.until(None)
    assert_widened(shop)


def test_a_large_table_that_was_rewritten_is_copied_again(shop, both):
    both("INSERT INTO notes SELECT 1, repeat('x', 500) FROM generate_series(1, 12000)")
    steps = Steps(shop).until("swap")
    both("DELETE FROM notes WHERE order_id = 20", "VACUUM FULL notes")
    steps.until("copy").until(None)


@pytest.mark.parametrize("step", ["index", "catch up", "swap"])
@pytest.mark.extension_only
def test_a_long_log_is_worked_off_while_writes_go_on(shop, both, step):
    steps = Steps(shop).until(step)
    both(*["UPDATE orders SET total = total + 1"] * 10)
    for turn in range(1, 30):
        if steps.next:
            steps.take()
        both(f"UPDATE orders SET total = 0 WHERE id = {turn * 100}")
    steps.until(None)
    assert_widened(shop)


def test_a_new_row_in_a_place_of_the_backlog_may_clash_with_an_outdated_one(shop, both):
    steps = Steps(shop).until("catch up")
    both(*["UPDATE orders SET total = total + 1 WHERE id > 1"] * 10)
    steps.take()
    both("VACUUM orders", "UPDATE orders SET code = NULL WHERE id = 1")
    both("INSERT INTO orders VALUES (9000, 'c1')")
    steps.until(None)


def test_no_trigger_and_no_rule_fires_for_the_copy(shop):
    shop.owner.execute("""
        CREATE SEQUENCE fired;
        CREATE FUNCTION count_it() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
        AS $$ BEGIN PERFORM nextval('public.fired'); RETURN NEW; END $$;
        CREATE TRIGGER each BEFORE INSERT OR UPDATE OR DELETE ON orders
        FOR EACH ROW EXECUTE FUNCTION count_it();
        CREATE TRIGGER whole AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON lines
        EXECUTE FUNCTION count_it();
        CREATE RULE also AS ON INSERT TO notes DO ALSO SELECT nextval('fired');
    """)
    steps = Steps(shop)
    for step in ["index", "swap", None]:
        steps.until(step)
        shop.app.execute("UPDATE orders SET total = total + 1 WHERE id = 1")
    assert shop.owner.value("SELECT last_value FROM fired") == 3


def test_a_trigger_that_changes_rows_of_its_own_statement(shop):
    shop.owner.execute("""
        CREATE FUNCTION add_up() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN UPDATE orders SET total = total + 1 WHERE code LIKE 'n%'; RETURN NULL; END $$;
        CREATE TRIGGER add_up AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION add_up();
    """)
    steps = Steps(shop).until("swap")
    shop.app.execute("INSERT INTO orders (code) VALUES ('n1'), ('n2'), ('n3')")
    before = contents(shop.admin)
    steps.until(None)
    assert contents(shop.admin) == before


def test_a_deferred_constraint_of_the_copy_fails_no_commit(shop):
    shop.owner.execute("""
        CREATE TABLE seats (order_id integer REFERENCES orders, seat text UNIQUE
            INITIALLY DEFERRED);
        INSERT INTO seats VALUES (1, 'a'), (2, 'b')
    """)
    steps = Steps(shop).until("hand over")
    shop.owner.execute("UPDATE seats SET order_id = 3 WHERE seat = 'a'")
    with shop.admin.transaction():
        # This snapshot misses the replay of that row, which therefore stays in the copy.
        shop.admin.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        steps.take()
        shop.admin.execute("DELETE FROM seats WHERE seat = 'a'")
    shop.owner.execute("INSERT INTO seats VALUES (4, 'a')")
    steps.until(None)
    assert shop.owner.rows("SELECT * FROM seats ORDER BY 1") == [(2, "b"), (4, "a")]


@pytest.mark.parametrize("step", ["plan", "copy", "check", "hand over", "settle", "swap"])
def test_a_snapshot_from_any_moment_gets_right_rows(shop, step):
    steps = Steps(shop).until(step)
    shop.owner.execute("UPDATE orders SET total = 1 WHERE id = 1")
    shop.app.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    shop.owner.execute("UPDATE orders SET total = 2 WHERE id IN (1, 2)")
    for _ in range(60):
        if steps.next:
            steps.take()
    # Only a snapshot that is younger than the hand-over lets the swap happen.
    assert (shop.narrow_columns() == []) == (step in ("settle", "swap"))
    assert shop.app.row("SELECT count(*), sum(total) FROM orders") == (5000, 1)
    shop.app.execute("COMMIT")
    steps.until(None)


@pytest.mark.parametrize("feedback", ["on", "off"])
@pytest.mark.extension_only
def test_an_old_snapshot_on_a_standby_gets_right_rows_or_an_error(new_shop, new_server, feedback):
    shop = new_shop()
    settings = {"hot_standby_feedback": feedback, "max_standby_streaming_delay": 0}
    standby = new_server(
        settings | {"wal_receiver_status_interval": 1}, start=False, source=shop.server
    )
    standby.follow(shop.server)
    steps = Steps(shop).until("hand over")
    shop.app.execute("BEGIN; SELECT pg_current_xact_id()" * (feedback == "off"))
    shop.owner.execute("UPDATE orders SET total = 1 WHERE id = 1")
    standby.catch_up(shop.server)
    with standby.connect("shop") as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        if feedback == "on":
            told = "SELECT count(backend_xmin) FROM pg_stat_replication"
            wait_until(lambda: shop.admin.value(told), "feedback")
            for _ in range(30):
                steps.take()
            assert shop.narrow_columns() != []
            assert reader.value("SELECT sum(total) FROM orders") == 1
            return
        # A transaction that has written, and has no snapshot, holds all cleanup back.
        for _ in range(30):
            steps.take()
        assert shop.narrow_columns() != []
        shop.app.execute("COMMIT")
        steps.until("validate")
        standby.catch_up(shop.server)
        with pytest.raises(psycopg.OperationalError):
            reader.value("SELECT sum(total) FROM orders")
        reader.close()


def test_a_busy_row_under_repeatable_read_does_not_keep_the_swap_away(shop):
    def bump():
        shop.app.execute("UPDATE orders SET total = total + 1 WHERE id = 1; COMMIT")

    steps = Steps(shop).until("hand over")
    bumps = 0
    for _ in range(40):
        if steps.next == "validate":
            break
        # Each hand-over falls between the snapshot and the write of some transaction.
        bump()
        shop.app.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        steps.take()
        bump()
        bumps += 2
    assert steps.next == "validate"
    assert shop.app.row("SELECT count(*), sum(total) FROM orders") == (5000, bumps)


def test_a_materialized_view_is_not_filled_while_a_backlog_is_worked_off(shop):
    shop.owner.execute("CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM orders")
    steps = Steps(shop).until("catch up")
    shop.app.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    steps.until("check")
    for _ in range(10):
        shop.owner.execute("UPDATE orders SET total = total + 1")
    steps.take()
    steps.take()
    shop.app.execute("COMMIT")
    steps.until(None)
    assert shop.owner.value("TABLE counted") == 5000


@pytest.mark.parametrize(
    "statement",
    ["INSERT INTO notes VALUES (1)", "TRUNCATE notes; INSERT INTO notes VALUES (1), (2)"],
)
def test_writes_before_each_step_do_not_keep_the_swap_away(shop, statement):
    shop.owner.execute("ALTER TABLE notes ADD begin date, ADD by date")
    steps = Steps(shop).until("hand over")
    for _ in range(4):
        shop.app.execute(statement)
        before = contents(shop.admin)
        steps.take()
    assert (steps.next, contents(shop.admin)) == ("validate", before)


@pytest.mark.extension_only
def test_writes_that_cannot_be_mirrored_end_the_call_with_their_remedy(shop):
    shop.owner.execute("""
        CREATE TABLE seats (order_id integer REFERENCES orders, place bigint UNIQUE DEFERRABLE);
        INSERT INTO seats VALUES (1, 1), (2, 2)
    """)
    steps = Steps(shop).until("hand over")
    with fails("55000", "writes to public.seats keep getting ahead", "deferrable", "call again"):
        for _ in range(1000):
            shop.owner.execute("UPDATE seats SET place = 3 - place")
            steps.take()
    widen(shop.owner)
    assert shop.owner.value("SELECT sum(place) FROM seats") == 3


def test_writers_are_not_stopped_for_a_replay_that_would_take_long(shop):
    shop.owner.execute("""
        CREATE FUNCTION slow(bigint) RETURNS bigint IMMUTABLE LANGUAGE sql
        AS 'SELECT $1 FROM pg_sleep(0.01 * $1)';
        CREATE INDEX ON orders (slow(total))
    """)
    steps = Steps(shop).until("check")
    shop.owner.execute("UPDATE orders SET total = 1 WHERE id = 1")
    steps.until("hand over")
    shop.owner.execute("UPDATE orders SET total = 1 WHERE id <= 50")
    steps.take()
    assert (steps.next, shop.owner.value("SELECT backlog FROM id_widen_status()")) == (
        "catch up",
        50,
    )
    steps.until(None)


def test_an_old_snapshot_is_still_waited_for_after_a_step_has_given_way(shop):
    steps = Steps(shop).until("hand over")
    shop.owner.execute("UPDATE orders SET total = 1 WHERE id = 1")
    shop.app.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    steps.until("settle")
    # What follows a lock timeout, which this step can meet on a catalog.
    steps.db.execute("UPDATE held SET call = idgen_private.widen_give_way(call)")
    for _ in range(10):
        steps.take()
    assert shop.app.value("SELECT sum(total) FROM orders") == 1
