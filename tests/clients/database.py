"""A client's database, as the server sees it."""

import json
import re
import subprocess
from contextlib import contextmanager

from tests.harness.process import ROOT

EXAMPLES = ROOT / "examples"
NODE_TOOLS = EXAMPLES / "node/node_modules/.bin"
JAVA = ["java", "-cp", "/usr/share/java/postgresql.jar"]

STATEMENT = re.compile(r"^app LOG:  (?:statement|execute [^:]+): (.*(?:\n\t.*)*)", re.MULTILINE)
COUNTED = re.compile(r"\s*(SELECT|INSERT)", re.IGNORECASE)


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
        found += [text.strip() for text in logged if COUNTED.match(text)]

    def run_files(self, paths):
        """Runs files of SQL as `app`, in the order of their names."""
        with self.server.connect(self.name, "app") as app:
            for path in sorted(paths):
                app.execute(path.read_text())

    def default_of(self, table):
        """The default of a table's `id`, as PostgreSQL prints it."""
        query = """SELECT column_default FROM information_schema.columns
                   WHERE table_name = %s AND column_name = 'id'"""
        return self.admin.value(query, [table])

    def keys(self, table, label):
        """The key of each row, by the row's label."""
        return dict(self.admin.rows(f"SELECT {label}, id FROM {table}"))


def verbs(statements):
    return [statement.split()[0].upper() for statement in statements]


def attempt(*command, cwd=None):
    return subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )


def run(*command, cwd=None):
    """What a program printed."""
    done = attempt(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def report_of(*command, cwd=None):
    return json.loads(run(*command, cwd=cwd))


def node_of(key):
    """The dc and worker of an ID in the default layout."""
    return key >> 17 & 31, key >> 12 & 31


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
