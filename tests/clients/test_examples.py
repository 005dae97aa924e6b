"""Each example, run as a user runs it."""

import subprocess
import sys
from datetime import datetime, timedelta, timezone
from uuid import UUID

import pytest
from clients.database import EXAMPLES, JAVA, report_of, run, verbs

TWITTER_EPOCH = datetime(2010, 11, 4, 1, 42, 54, 657000, timezone.utc)

MANAGE = [sys.executable, EXAMPLES / "django/manage.py"]

# The command, its table, and the column that tells the rows apart.
PROGRAMS = {
    "django": ([*MANAGE, "tour"], "shop_product", "name"),
    "sqlalchemy": ([sys.executable, EXAMPLES / "sqlalchemy/notes.py"], "notes", "body"),
    "node": (["node", EXAMPLES / "node/keys.js"], "posts", "body"),
    "jdbc": ([*JAVA, EXAMPLES / "jdbc/Orders.java"], "orders", "item"),
}


@pytest.mark.parametrize("client", PROGRAMS)
def test_an_example_inserts_gets_its_keys_back_and_decodes_them(database, client):
    command, table, label = PROGRAMS[client]
    if client == "django":
        run(*MANAGE, "migrate")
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
    made = datetime.fromisoformat(decoded.pop("generated_at").replace("Z", "+00:00"))
    assert made == TWITTER_EPOCH + timedelta(milliseconds=key >> 22)
    assert abs(datetime.now(timezone.utc) - made) < timedelta(minutes=5)
    assert decoded == {"dc": 1, "worker": 2, "sequence": key & 4095}

    # One INSERT for the single row; one query and one INSERT for the hundred.
    inserts = (f"INSERT INTO {table} ", f'INSERT INTO "{table}" ')
    writes = [text for text in statements if text.startswith(inserts) or "snowflake_next" in text]
    assert verbs(writes) == ["INSERT", "SELECT", "INSERT"]


@pytest.mark.parametrize("client", PROGRAMS)
def test_an_example_does_nothing_until_a_database_is_named(database, client, monkeypatch):
    variable = "JDBC_URL" if client == "jdbc" else "PGDATABASE"
    monkeypatch.delenv(variable)
    done = subprocess.run(PROGRAMS[client][0], capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert variable in done.stderr
