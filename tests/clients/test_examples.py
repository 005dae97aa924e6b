"""Each example, run as a user runs it."""

import re
import sys
from datetime import datetime, timedelta, timezone
from uuid import UUID

import pytest

from tests.clients.database import EXAMPLES, JAVA, NODE_TOOLS, attempt, report_of, run, verbs

TWITTER_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657000, timezone.utc)

MANAGE = [sys.executable, EXAMPLES / "django/manage.py"]

# The command, its table, and the column that tells the rows apart.
PROGRAMS = {
    "django": ([*MANAGE, "tour"], "shop_product", "name"),
    "sqlalchemy": ([sys.executable, EXAMPLES / "sqlalchemy/notes.py"], "notes", "body"),
    "node": (["node", EXAMPLES / "node/keys.js"], "posts", "body"),
    "drizzle": ([NODE_TOOLS / "tsx", EXAMPLES / "node/drizzle/tour.ts"], "tasks", "title"),
    "prisma": ([NODE_TOOLS / "tsx", EXAMPLES / "node/prisma/tour.ts"], "tickets", "title"),
    "rails": (["ruby", EXAMPLES / "rails/tour.rb"], "articles", "title"),
    "jdbc": ([*JAVA, EXAMPLES / "jdbc/Orders.java"], "orders", "item"),
}
# Their bulk inserts return the keys, so they generate none beforehand.
RETURNING_IN_BULK = ("drizzle", "prisma", "rails")


def migrate(client, database):
    match client:
        case "django":
            run(*MANAGE, "migrate")
        case "drizzle":
            run(NODE_TOOLS / "drizzle-kit", "migrate", cwd=EXAMPLES / "node/drizzle")
        case "prisma":
            database.run_files(EXAMPLES.glob("node/prisma/migrations/*/migration.sql"))
        case "rails":
            run("rake", "db:migrate", "SCHEMA=/dev/null", cwd=EXAMPLES / "rails")


@pytest.mark.parametrize("client", PROGRAMS)
def test_an_example_inserts_gets_its_keys_back_and_decodes_them(database, client):
    command, table, label = PROGRAMS[client]
    migrate(client, database)
    with database.statements() as statements:
        report = report_of(*command)

    key = int(report["id"])
    batch = {f"item {number}": int(text) for number, text in enumerate(report["batch"])}
    assert len(batch) == 100
    assert database.keys(table, label) == {"single": key, **batch}

    public_id = UUID(report["public_id"])
    assert public_id.version == 7
    assert database.admin.value(f"SELECT id FROM {table} WHERE public_id = %s", [public_id]) == key

    decoded = report["decoded"]
    made = database.admin.value("SELECT %s::timestamptz", [decoded.pop("generated_at")])
    assert made == TWITTER_EPOCH + timedelta(milliseconds=key >> 22)
    assert abs(datetime.now(timezone.utc) - made) < timedelta(minutes=5)
    assert decoded == {"dc": 1, "worker": 2, "sequence": key & 4095}

    # One INSERT for the single row and one for the hundred, whose keys may take one query.
    insert = re.compile(rf'INSERT INTO ("public"\.)?"?{table}"? ', re.IGNORECASE)
    writes = [text for text in statements if insert.match(text) or "snowflake_next" in text]
    generates = [] if client in RETURNING_IN_BULK else ["SELECT"]
    assert verbs(writes) == ["INSERT", *generates, "INSERT"]


@pytest.mark.parametrize("client", PROGRAMS)
def test_an_example_does_nothing_until_a_database_is_named(database, client, monkeypatch):
    variable = "JDBC_URL" if client == "jdbc" else "PGDATABASE"
    monkeypatch.delenv(variable)
    done = attempt(*PROGRAMS[client][0])
    assert done.returncode != 0
    assert variable in done.stderr
