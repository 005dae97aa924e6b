"""The SQL of the manual's pages for MySQL, and the tour."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.harness import process
from tests.harness.mysql import CRATE
from tests.mysql.helpers import PAGES, decode, findings, name_of, recipe, recipes


def run_page(server, db, page):
    """Runs a page's SQL and its plans in order, and returns the lines that they printed."""
    name, printed = name_of(db), []
    client = f'mysql() {{ {shlex.join(server.client())} "$@"; }}'
    for language, block in re.findall(r"^```(sql|sh)\n(.*?)^```", PAGES[page], re.M | re.S):
        block = block.replace("'shop'", f"'{name}'")
        if language == "sql":
            printed += server.run_sql(block, "--skip-column-names", name).splitlines()
        elif "_plan(" in block:
            process.run(["bash", "-eo", "pipefail", "-c", f"{client}\n{block}"], server.folder)
    for shown in re.findall(r"^-- => (.*)$", PAGES[page], re.MULTILINE):
        assert shown in printed
    return printed


@pytest.fixture
def output(server, db):
    return run_page(server, db, "guides/mysql")


@pytest.mark.parametrize("page", sorted(page for page in PAGES if recipes(page)))
def test_the_sql_of_a_page_runs_as_shown(server, db, page):
    db.execute("CREATE TABLE any_table (id BIGINT PRIMARY KEY)")
    assert run_page(server, db, page)
    assert findings(db) == {}


def test_the_recipes_give_back_the_keys_that_they_stored(db, output):
    keys = db.column("SELECT id FROM orders")
    assert keys and all(decode(db, key)["worker"] == 3 for key in keys)
    for item in ("pen", "ink"):
        assert str(db.value("SELECT id FROM orders WHERE item = %s", item)) in output


def test_a_bound_in_a_variable_uses_the_primary_key(db, output):
    db.create_numbers(2000)
    for table, column, floor in (
        ("orders", "item", "snowflake_floor"),
        ("visits", "page", "idgen_uuid_v7_floor_bin"),
    ):
        db.execute(
            f"INSERT INTO {table} ({column}) SELECT n FROM numbers",
            f"SET @since = {floor}(UTC_TIMESTAMP(3) + INTERVAL 1 HOUR)",
        )
        assert "range" in str(db.rows(f"EXPLAIN SELECT * FROM {table} WHERE id >= @since"))


def test_the_uninstall_query_finds_every_kind_of_use(server, db):
    db.execute(
        "CREATE TABLE t (id BIGINT)",
        "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW SET NEW.id = SNOWFLAKE_NEXT(1, 3)",
        "CREATE VIEW v AS SELECT snowflake_time(id) AS made FROM t",
        "CREATE VIEW innocent AS SELECT id FROM t",
        "CREATE PROCEDURE p() SELECT idgen_uuid_v7()",
        "CREATE EVENT e ON SCHEDULE AT NOW() + INTERVAL 1 DAY"
        " DO CALL idgen.advance_all(NULL, TRUE)",
    )
    expected = {("trigger", "k"), ("view", "v"), ("routine", "p"), ("event", "e")}
    if server.is_mariadb:
        db.execute(
            "ALTER TABLE t ADD ref BINARY(16) DEFAULT (idgen_uuid_v7_bin()),"
            " ADD made VARCHAR(23) AS (snowflake_time(id)) VIRTUAL"
        )
        expected |= {("column", "t.ref"), ("column", "t.made")}
    found = db.rows(recipe("information_schema.views"))
    assert {(kind, name) for kind, _, name in found} == expected


def test_the_reference_lists_every_function_and_procedure():
    names = re.findall(r"EXISTS (\w+)", (CRATE / "install.sql").read_text())
    source = "".join(path.read_text() for path in (CRATE / "procedures").glob("*.sql"))
    procedures = re.findall(r"CREATE PROCEDURE (\w+).*?COMMENT '(\w+)", source, re.DOTALL)
    names += [f"idgen.{name}" for name, word in procedures if word != "Internal"]
    assert "idgen.expire" in names
    assert names and [name for name in names if f"`{name}(" not in PAGES["reference/mysql"]] == []


def test_the_tour_runs():
    command = [sys.executable, "-m", "tests.harness.mysql_demo"]
    shown = subprocess.check_output(command, cwd=process.ROOT, stdin=subprocess.DEVNULL, text=True)
    assert "7e963853-8fce-3085-bb2c-8424745d73a2" in shown
    assert re.search(r"\|\s+100001 \|\s+100001 \|", shown)
