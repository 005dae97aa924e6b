"""Planning does work in proportion to the number of tables."""

import re
import time

import pytest

CATALOG_WORK = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_tuples_fetched(oid))::int
    FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace"""

SHAPES = {"star": lambda n: 0, "chain": lambda n: n - 1}


@pytest.fixture
def server(new_server):
    # New statistics on the catalogs would change the plans between two counts.
    return new_server({"autovacuum": "off"})


def add_tables(site, numbers, parent_of):
    """Each table has a check; every fifth has a view, a policy and a function as well."""
    for n in numbers:
        parent = f"REFERENCES t{parent_of(n)}" if n else ""
        ddl = f"CREATE TABLE t{n} (id integer PRIMARY KEY {parent} CHECK (id > 0));"
        if n % 5 == 0:
            ddl += f"""
                CREATE VIEW v{n} AS TABLE t{n};
                CREATE POLICY p ON t{n} USING (id > 0);
                CREATE FUNCTION f{n}() RETURNS bigint LANGUAGE sql AS 'SELECT max(id) FROM t{n}'"""
        site.owner.execute(ddl)


def catalog_rows_read_by_a_dry_run(site, tables):
    with site.connect("shop_owner") as owner, owner.transaction():
        before = owner.value(CATALOG_WORK)
        rows = site.convert("t0", dry_run=True, by=owner)
        assert sum(row.endswith("TYPE bigint;") for row in rows) == tables
        return owner.value(CATALOG_WORK) - before


@pytest.mark.long
@pytest.mark.parametrize("parent_of", SHAPES.values(), ids=SHAPES)
def test_the_second_250_tables_cost_no_more_to_plan_than_the_first(site, parent_of):
    work = []
    for start, end in [(0, 2), (2, 251), (251, 500)]:
        add_tables(site, range(start, end), parent_of)
        work.append(catalog_rows_read_by_a_dry_run(site, end))

    # With a cost that grows by the square, the second step would be three times the first.
    first, second = work[1] - work[0], work[2] - work[1]
    assert 0 < second < first * 1.2


@pytest.mark.long
class TestManyTables:
    @pytest.fixture
    def server(self, new_server, installation):
        # Enough for the dry run. Before PostgreSQL 19, the lock table can outgrow its setting.
        locks = 64 if installation.major >= 19 else 10
        return new_server({"max_locks_per_transaction": locks, "max_connections": 50})

    def test_500_tables_convert_with_the_lock_table_that_the_warning_asks_for(self, site, server):
        add_tables(site, range(500), SHAPES["star"])
        site.owner.execute("GRANT SELECT, INSERT ON t0 TO shop_app")
        (warning,) = [w for w in site.warnings("t0", dry_run=True) if "more locks" in w]

        server.stop()
        server.settings["max_locks_per_transaction"] = re.search(r"to (\d+) or more", warning)[1]
        server.start()
        site.reconnect()
        site.convert("t0")

        assert site.narrow_columns() == []
        site.insert("INSERT INTO t0 DEFAULT VALUES RETURNING id")


# The server reloads all triggers of a table whenever a foreign key to it comes or goes, whoever
# asks for that. With one table that all others reference, those rows alone grow by the square.
OWN_WORK = CATALOG_WORK + " AND relname NOT LIKE 'pg_trigger%'"
MEMORY = "SELECT substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\\s*(\\d+)')::int"


@pytest.mark.parametrize("most", [60, pytest.param(500, marks=pytest.mark.long)])
def test_a_schemas_work_and_memory_grow_in_proportion_to_its_tables(new_server, most):
    server = new_server({"max_locks_per_transaction": 512, "autovacuum": "off"})
    db = server.create_database()
    costs, made = [], 0
    for size in (most // 10, most * 11 // 20, most):
        for n in range(made, size):
            db.execute(f"""
                CREATE TABLE t{n} (
                    id serial PRIMARY KEY CHECK (id > 0), a integer REFERENCES t{max(n - 1, 0)},
                    b integer REFERENCES t0, t{n}_id integer);
                CREATE VIEW v{n} AS TABLE t{n};
                INSERT INTO t{n} DEFAULT VALUES;
                CREATE FUNCTION f{n}() RETURNS trigger LANGUAGE plpgsql
                    AS 'BEGIN NEW.t{n}_id := NEW.id; RETURN NEW; END';
                CREATE TRIGGER t BEFORE INSERT ON t{n} FOR EACH ROW EXECUTE FUNCTION f{n}()""")
        made = size
        also = [f"t{n}.t{n}_id" for n in range(size)]
        with server.connect(db.info.dbname) as fresh, fresh.transaction(force_rollback=True):
            started = time.monotonic()
            rows = fresh.column(
                "SELECT snowflake_convert_schema('public', 1, 3, also => %s)", [also]
            )
            costs.append((fresh.value(OWN_WORK), fresh.value(MEMORY)))
            print(size, "tables:", costs[-1], f"{time.monotonic() - started:.1f} s")
            assert sum(row.startswith("-- Rewrites ") for row in rows) == size

    # The two steps add as many tables. By the square, the second would cost 2.4 times the first.
    (work_0, memory_0), (work_1, memory_1), (work_2, memory_2) = costs
    assert work_2 - work_1 < 1.4 * (work_1 - work_0)
    assert memory_2 - memory_1 < 1.5 * (memory_1 - memory_0) + 8192  # in kB
