"""A database as a DBA finds it: one role owns the tables, another runs the application."""

import re
from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import psycopg
import pytest


class Site:
    """Connections to one database as its superuser, its owner and its application."""

    def __init__(self, server, admin):
        self.server = server
        self.dbname = admin.info.dbname
        admin.execute(f'ALTER DATABASE "{self.dbname}" OWNER TO shop_owner')
        admin.execute("ALTER SCHEMA public OWNER TO shop_owner")
        admin.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")
        self.connections = ExitStack()
        self.reconnect()

    def reconnect(self):
        self.admin, self.owner, self.app = (
            self.connections.enter_context(closing(self.connect(role)))
            for role in ("postgres", "shop_owner", "shop_app")
        )

    def connect(self, role):
        return self.server.connect(self.dbname, user=role)

    def create(self, ddl):
        """Creates objects as the owner, and lets the application use the tables made so far."""
        self.owner.execute(ddl)
        self.owner.execute(
            "GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO shop_app"
        )

    def convert(self, tbl="orders", col="id", *, by=None, **arguments):
        """The rows that snowflake_convert returns, by default for the owner and the node (1, 3)."""
        arguments = {"tbl": tbl, "col": col, "dc": 1, "worker": 3} | arguments
        named = ", ".join(f"{name} => %({name})s" for name in arguments)
        return (by or self.owner).column(f"SELECT * FROM snowflake_convert({named})", arguments)

    def convert_schema(self, schema="public", *, by=None, **arguments):
        """The same for snowflake_convert_schema."""
        arguments = {"schema": schema, "dc": 1, "worker": 3} | arguments
        named = ", ".join(f"{name} => %({name})s" for name in arguments)
        call = f"SELECT * FROM snowflake_convert_schema({named})"
        return (by or self.owner).column(call, arguments)

    def blockers(self, *args, **arguments):
        """The lines of the error's detail, which a dry run and a real one must agree on."""
        reports = []
        for dry_run in (True, False):
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as refused:
                self.convert(*args, dry_run=dry_run, **arguments)
            reports.append(re.sub(r"\b\d{18,19}\b", "<id>", refused.value.diag.message_detail))
        assert reports[0] == reports[1]
        return [line.removeprefix("- ") for line in reports[0].split("\n")]

    def refusal(self, *args, convert=None, **arguments):
        """The suspects that a refused conversion names, its detail, and the call of its hint."""
        with (
            pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as refused,
            self.owner.transaction(),
        ):
            (convert or self.convert)(*args, **arguments)
        detail, hint = refused.value.diag.message_detail, refused.value.diag.message_hint
        kinds = r"(?:\w+ )?column|attribute|function|index|view"
        names = re.findall(
            rf"^- (?:(?:{kinds}) )?(.*?)(?: is a suspect| would fail)?: ", detail, re.M
        )
        return SimpleNamespace(suspects=sorted(names), detail=detail, call=hint.split("run: ")[1])

    def warnings(self, *args, **arguments):
        rows = self.convert(*args, **arguments)
        return [row.removeprefix("-- Warning: ") for row in rows if row.startswith("-- Warning: ")]

    def insert(self, statement="INSERT INTO orders DEFAULT VALUES RETURNING id", *, by=None):
        """Inserts as the application; the key that comes back must be a fresh ID of node (1, 3)."""
        key = (by or self.app).value(statement)
        assert self.admin.value(
            "SELECT (dc, worker) = (1, 3) AND generated_at > now() - interval '1 minute'"
            " FROM snowflake_decode(%s::bigint)",
            [key],
        )
        return key

    def narrow_columns(self):
        """The smallint and integer columns of all tables and views in public."""
        return self.admin.column(
            "SELECT table_name || '.' || column_name FROM information_schema.columns"
            " WHERE table_schema = 'public' AND data_type IN ('smallint', 'integer')"
            " AND table_name <> 'snowflake_status' ORDER BY 1"
        )

    def dump(self, *options):
        """A plain dump, less the lines that differ between two dumps of one database."""
        text = self.server.run("pg_dump", *options, self.dbname)
        return re.sub(r"^\\(un)?restrict .*$", "", text, flags=re.MULTILINE)

    @contextmanager
    def restored_copy(self):
        """The application's connection to a new database, restored from a dump of this one."""
        name = f"{self.dbname}_restored"
        self.admin.execute(f"CREATE DATABASE {name}")
        self.server.run("pg_dump", "--format=custom", f"--file={name}.dump", self.dbname)
        self.server.run("pg_restore", "--exit-on-error", f"--dbname={name}", f"{name}.dump")
        with self.server.connect(name, user="shop_app") as app:
            yield app
        self.admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def site(server, db):
    for role in ("shop_owner", "shop_app", "shop_other"):
        if not db.value("SELECT count(*) FROM pg_roles WHERE rolname = %s", [role]):
            db.execute(f"CREATE ROLE {role} LOGIN")
    site = Site(server, db)
    with site.connections:
        yield site
