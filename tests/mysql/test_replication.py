"""A source and a replica on loopback."""

from mysql.helpers import decode, recipes

from harness import process


def follow(server, port):
    address = {"HOST": "'127.0.0.1'", "PORT": port, "USER": "'root'", "SSL": 0}
    if server.is_mariadb:
        change, word = "CHANGE MASTER TO", "MASTER"
    else:
        change, word = "CHANGE REPLICATION SOURCE TO", "SOURCE"
    options = ", ".join(f"{word}_{name} = {value}" for name, value in address.items())
    with server.connect() as admin:
        admin.execute(f"{change} {options}", "START REPLICA")


def catch_up(source, replica, name):
    source.execute(f"CREATE DATABASE {name}")
    process.wait_until(lambda: name in replica.column("SHOW DATABASES"), "the replica", 60)


def test_a_replica_gets_the_same_keys_and_draws_its_own_under_its_own_node(new_server):
    port = process.free_port()
    first = new_server({"server-id": 35, "log-bin": "log", "skip-networking": 0, "port": port})
    second = new_server({"server-id": 36, "relay-log": "relay"})
    follow(second, port)
    first.install()
    with first.connect() as source, second.connect() as replica:
        source.execute("CREATE DATABASE shop", "USE shop")
        first.run_sql(next(block for block in recipes() if "server_id" in block), "shop")
        tables = ["events"]
        if first.is_mariadb:
            default = "snowflake_next(@@global.server_id DIV 32, @@global.server_id MOD 32)"
            source.execute(f"CREATE TABLE defaults (id BIGINT DEFAULT ({default}), what TEXT)")
            tables.append("defaults")

        for binlog_format in ("ROW", "MIXED", "STATEMENT"):
            source.execute(f"SET binlog_format = {binlog_format}")
            for table in tables:
                source.execute(
                    f"INSERT INTO {table} (what) VALUES ('{binlog_format}')",
                    f"INSERT INTO {table} (what) SELECT '{binlog_format}' UNION ALL SELECT 'x'",
                )
            catch_up(source, replica, f"after_{binlog_format}")
            for table in tables:
                query = f"SELECT * FROM shop.{table} ORDER BY id"
                same = source.rows(query) == replica.rows(query)
                assert same == (binlog_format != "STATEMENT"), (table, binlog_format)

        for connection, worker in ((source, 3), (replica, 4)):
            for table in tables:
                connection.execute(
                    "SET sql_log_bin = 0", f"INSERT INTO shop.{table} (what) VALUES ('local')"
                )
                key = connection.value(f"SELECT id FROM shop.{table} WHERE what = 'local'")
                assert [decode(connection, key)[field] for field in ("dc", "worker")] == [1, worker]
