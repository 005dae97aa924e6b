"""The plain-SQL edition, installed as on a managed service: by a role that is no superuser."""

from pathlib import Path

from tests.harness import process
from tests.harness.connection import Connection
from tests.harness.server import Server

FILE = process.ROOT / "target/sql/pg_idgen_plain.sql"
OWNER = "plain_owner"
_TEMPLATE = "plain_template"


def install(connection: Connection) -> None:
    """Runs the file as a migration tool does, as one string."""
    connection.execute(FILE.read_bytes())


def empty_database(server: Server, name: str | None = None, options: str = "") -> Connection:
    """Makes a database that `OWNER` owns, and connects to it as that role."""
    with server.connect() as admin:
        if not admin.value("SELECT to_regrole(%s)", [OWNER]):
            admin.execute(f"CREATE ROLE {OWNER} LOGIN")
    with server.create_database(name, f"OWNER {OWNER} {options}", extension=False) as made:
        return server.connect(made.info.dbname, OWNER)


def create_database(server: Server, name: str | None = None, options: str = "") -> Connection:
    """Like `empty_database`, with the edition in `public`. Without `options` it is a copy, so that
    a server runs the file only once."""
    if options:
        connection = empty_database(server, name, options)
        install(connection)
        return connection
    _make_template(server)
    return empty_database(server, name, f"TEMPLATE {_TEMPLATE}")


def _make_template(server: Server) -> None:
    with server.connect() as admin:
        if not admin.value("SELECT count(*) FROM pg_database WHERE datname = %s", [_TEMPLATE]):
            with empty_database(server, _TEMPLATE) as template:
                install(template)


def prepare_directory(server: Server) -> Path:
    """Makes a new server's data directory one whose copies need not run the file again."""
    _make_template(server.start())
    server.stop()
    return server.data


class PlainServer(Server):
    """A server whose new databases have this edition in place of the extension."""

    def install_script(self) -> str:
        return FILE.read_text()

    def create_database(
        self, name: str | None = None, options: str = "", extension: bool = True
    ) -> Connection:
        """The owner's connection to a database that has the edition.

        Without a name, it is the same database each time. A test asks for two to show an order
        across the whole server, which in this edition holds across connections to one.
        """
        if not extension:
            return super().create_database(name, options, extension)
        name = name or "shop"
        with self.connect() as admin:
            if admin.value("SELECT count(*) FROM pg_database WHERE datname = %s", [name]):
                return self.connect(name, OWNER)
        return create_database(self, name, options)
