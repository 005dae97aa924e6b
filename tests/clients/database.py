"""A client's database, as the server sees it."""

import json
import re
import subprocess
from contextlib import contextmanager

from harness.process import ROOT

EXAMPLES = ROOT / "examples"
JAVA = ["java", "-cp", "/usr/share/java/postgresql.jar"]

STATEMENT = re.compile(r"^app LOG:  (?:statement|execute [^:]+): (.*(?:\n\t.*)*)", re.MULTILINE)


class Database:
    def __init__(self, server, admin):
        self.server = server
        self.admin = admin
        self.name = admin.info.dbname

    def environment(self):
        port = self.server.settings["port"]
        return {
            "PGHOST": "127.0.0.1",
            "PGPORT": str(port),
            "PGUSER": "app",
            "PGDATABASE": self.name,
            "JDBC_URL": f"jdbc:postgresql://127.0.0.1:{port}/{self.name}?user=app",
        }

    @contextmanager
    def statements(self):
        """A list that, after the block, holds each SELECT and INSERT that `app` ran."""
        found = []
        start = self.server.log.stat().st_size
        yield found
        logged = STATEMENT.findall(self.server.log.read_bytes()[start:].decode())
        found += [text for text in map(str.strip, logged) if text.startswith(("SELECT", "INSERT"))]

    def keys(self, table, label):
        """The key of each row, by the row's label."""
        return dict(self.admin.rows(f"SELECT {label}, id FROM {table}"))


def verbs(statements):
    return [statement.split()[0] for statement in statements]


def run(*command):
    """What a program printed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def report_of(*command):
    return json.loads(run(*command))
