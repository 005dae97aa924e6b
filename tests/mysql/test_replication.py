"""A source and a replica on loopback."""

import re
from contextlib import ExitStack

import pytest

from tests.harness import process
from tests.mysql.helpers import (
    ER_SIGNAL_EXCEPTION,
    ER_UNKNOWN_ERROR,
    PAGES,
    add_trigger,
    catch_up,
    conversion,
    create_orders,
    decode,
    follow,
    refused,
    source_settings,
)

NEXT = "snowflake_next(1, 3)"


def generator_with(word):
    """The manual's generator that reads this setting."""
    (call,) = re.findall(rf"snowflake_next\(.*{word}.*\)", PAGES["operations/mysql"])
    return call


@pytest.fixture
def pair(new_server):
    """Gives a source, and connections to it and to its replica in the database shop."""
    first = new_server(source_settings(35))
    second = new_server({"server-id": 36, "relay-log": "relay"})
    follow(second, first)
    first.install().install_procedures()
    with ExitStack() as stack:
        source, replica = (stack.enter_context(own.connect()) for own in (first, second))
        catch_up(source, replica, "shop")
        for connection in (source, replica):
            connection.execute("USE shop")
        yield first, source, replica


def assert_same(source, replica, *tables):
    catch_up(source, replica, "done")
    for table in tables:
        rows = sorted(source.rows(f"SELECT * FROM {table}"))
        assert rows and rows == sorted(replica.rows(f"SELECT * FROM {table}")), table


def test_a_replica_gets_the_same_keys_and_generates_its_own_under_its_own_node(pair):
    first, source, replica = pair
    create_orders(first, source, generator_with("server_id"))
    for binlog_format in ("ROW", "MIXED"):
        source.execute(
            f"SET binlog_format = {binlog_format}",
            "INSERT INTO orders (item) VALUES ('one')",
            "INSERT INTO orders (item) SELECT 'two' UNION ALL SELECT 'three'",
            f"INSERT INTO orders VALUES ({NEXT}, 'given'), ({len(binlog_format)}, 'given')",
        )

    # MariaDB's usual format logs some work on temporary tables, which a plan is made in.
    source.execute(
        "CREATE TABLE old (id INT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES old (id))",
    )
    first.run_sql(conversion(source, "old"))
    # A filter such as replicate-do-db passes a change only by the database that was in use.
    logged = [event[-1] for event in source.rows("SHOW BINLOG EVENTS")]
    changes = [text for text in logged if re.search(r"(`shop`\.| ON )`old`", text)]
    assert len(changes) == 4 and all(text.startswith("use `shop`;") for text in changes)
    source.execute(
        "INSERT INTO old VALUES ()",
        "INSERT INTO child SELECT id FROM old",
        "INSERT INTO orders VALUES (snowflake_floor('2020-01-01'), 'expired')",
        "CALL idgen.expire('shop', 'orders', '1 day', 10, FALSE)",
        "CALL idgen.keep_partitions('shop', 'orders', NULL, 'day', 1, 1, FALSE)",
    )
    assert_same(source, replica, "orders", "child")
    assert source.rows("SHOW CREATE TABLE orders") == replica.rows("SHOW CREATE TABLE orders")

    for connection, worker in ((source, 3), (replica, 4)):
        connection.execute("SET sql_log_bin = 0", "INSERT INTO orders (item) VALUES ('local')")
        key = connection.value("SELECT id FROM orders WHERE item = 'local'")
        assert [decode(connection, key)[field] for field in ("dc", "worker")] == [1, worker]


def test_under_statement_only_a_value_that_is_logged_may_be_written(pair):
    first, source, replica = pair
    create_orders(first, source)
    source.execute("CREATE TABLE visits (id BINARY(16) PRIMARY KEY)", "CREATE TABLE t (id BIGINT)")
    add_trigger(first, source, "visits", "idgen_uuid_v7_bin()")
    source.execute("SET binlog_format = STATEMENT", f"SET @id = {NEXT}")
    source.execute("INSERT INTO t VALUES (@id)", "INSERT INTO orders VALUES (@id, 'a')")
    # A statement that waited for a lock is logged after one with a later key.
    source.execute("DO SLEEP(1)", "SET timestamp = UNIX_TIMESTAMP() - 5")
    source.execute("INSERT INTO orders VALUES (7, 'slow')", "SET timestamp = DEFAULT")

    for table in ("orders", "visits"):
        with refused("binlog_format is STATEMENT", ER_SIGNAL_EXCEPTION):
            source.execute(f"INSERT IGNORE INTO {table} VALUES ()")
    statements = [
        f"INSERT INTO t VALUES ({NEXT})",
        f"INSERT INTO t SELECT {NEXT}",
        "REPLACE INTO visits VALUES (idgen_uuid_v7_bin())",
        "REPLACE INTO orders (item) SELECT idgen_uuid_v4()",
        f"UPDATE t SET id = {NEXT}",
        f"UPDATE t, orders SET t.id = {NEXT}",
        f"CREATE TABLE copied AS SELECT {NEXT} AS id",
    ]
    if first.is_mariadb:
        source.execute(f"CREATE TABLE defaulted (id BIGINT DEFAULT ({NEXT}))")
        statements.append("INSERT INTO defaulted VALUES ()")
    for statement in statements:
        with refused("binlog_format is STATEMENT", ER_UNKNOWN_ERROR):
            source.execute(statement)
    assert_same(source, replica, "orders", "t")

    source.execute("SET sql_log_bin = 0", "INSERT INTO orders VALUES ()", statements[0])


def test_what_the_source_cannot_tell_stops_the_replica(pair):
    _, source, replica = pair
    source.execute(
        "CREATE TABLE t (id BIGINT)",
        f"CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW SET NEW.id = {NEXT}",
        "SET binlog_format = STATEMENT",
        "INSERT INTO t VALUES (0)",
    )

    def has_stopped():
        query = "SHOW REPLICA STATUS"
        return re.search("would store other values|Worker . failed", str(replica.rows(query)))

    process.wait_until(has_stopped, "the replica to stop", 60)
    assert replica.rows("SELECT * FROM t") == []


@pytest.mark.only("mariadb")
def test_a_default_is_refused_where_mariadb_logs_a_statement_under_any_format(pair):
    _, source, replica = pair
    source.execute(
        "SET binlog_format = ROW",
        "CREATE TABLE notes (n INT)",
        "CREATE TABLE copied (id BIGINT)",
        "INSERT INTO notes VALUES (1), (2)",
    )
    for column in (f"BIGINT DEFAULT ({NEXT})", "BINARY(16) DEFAULT (idgen_uuid_v7_bin())"):
        with refused("ALTER TABLE is logged as a statement", ER_UNKNOWN_ERROR):
            source.execute(f"ALTER TABLE notes ADD id {column}")
    source.execute(
        "ALTER TABLE notes ADD id BIGINT",
        f"ALTER TABLE notes ALTER id SET DEFAULT ({NEXT})",
        f"UPDATE notes SET id = {NEXT}",
        "ALTER TABLE notes ADD PRIMARY KEY (id), ADD more INT, ALGORITHM = COPY",
        "INSERT INTO copied SELECT DEFAULT(id) FROM notes",
        "SET binlog_row_image = MINIMAL",
        "INSERT INTO notes (n) VALUES (3)",
        "UPDATE notes SET n = n + 1",
        "SET binlog_format = MIXED",
        "INSERT INTO notes (n) VALUES (5)",
    )
    with refused("DEFAULT(column) is logged as a statement", ER_UNKNOWN_ERROR):
        source.execute("INSERT INTO copied SELECT DEFAULT(id) FROM notes")
    assert_same(source, replica, "notes", "copied")


@pytest.mark.only("mariadb")
def test_a_server_without_a_log_may_add_a_column_with_a_default(db):
    db.create_numbers(3)
    db.execute(f"ALTER TABLE numbers ADD id BIGINT DEFAULT ({NEXT})")
    assert db.value("SELECT COUNT(DISTINCT id) FROM numbers") == 3


def test_a_server_id_beyond_the_layout_is_refused(server, db):
    create_orders(server, db, generator_with("server_id"))
    db.execute("SET GLOBAL server_id = 1024")
    try:
        with refused("dc 32 is out of range"):
            db.execute("INSERT INTO orders VALUES ()")
    finally:
        db.execute("SET GLOBAL server_id = 1")


@pytest.mark.only("mariadb")
def test_a_galera_node_generates_under_the_number_in_its_name(server, db):
    db.execute("SET GLOBAL wsrep_node_name = 'shop-db-7'")
    create_orders(server, db, generator_with("wsrep_node_name"))
    db.execute("INSERT INTO orders VALUES ()")
    assert decode(db, db.value("SELECT id FROM orders"))["worker"] == 7
    db.execute("SET GLOBAL wsrep_node_name = 'shop-db'")
    with refused('worker "db" is not a whole number'):
        db.execute("INSERT INTO orders VALUES ()")
