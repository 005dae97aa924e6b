"""What the sections of one run share: the installation, the peers it has, and the results."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from bench import calls
from bench.calls import Call
from bench.report import Report
from bench.targets import Target
from tests.harness.connection import Connection
from tests.harness.installation import Installation
from tests.harness.server import Server, Settings

T = TypeVar("T")

SETTINGS: Settings = {
    "fsync": "on",
    "shared_buffers": "128MB",
    "wal_buffers": "16MB",
    # Nothing runs behind a measurement's back.
    "autovacuum": "off",
    "checkpoint_timeout": "1h",
    "max_wal_size": "4GB",
}
_NODES: Settings = {"pg_idgen.dc": 1, "pg_idgen.worker": 3, "snowflake.node": 1}


class Run:
    def __init__(self, installation: Installation, quick: bool) -> None:
        self.installation = installation
        self.quick = quick
        self.report = Report("pg_idgen on PostgreSQL")
        self.targets: list[Target] = []
        with Server(installation) as server, server.start().connect() as db:
            versions = db.rows("SELECT name, default_version FROM pg_available_extensions")
            #: The version of each extension that can be created.
            self.extensions: dict[str, str] = dict(versions)
        self.absent = [
            source for source, name in calls.EXTENSIONS.items() if name not in self.extensions
        ]
        if installation.major < 18:
            self.absent.append(calls.CORE_18)

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def present(self, wanted: Iterable[Call]) -> list[Call]:
        return [call for call in wanted if call.source not in self.absent]

    def software(self) -> str:
        extensions = (
            f"{source} {self.extensions[name]}"
            for source, name in calls.EXTENSIONS.items()
            if source not in self.absent
        )
        return ", ".join([self.installation.version, *extensions])

    @contextmanager
    def server(self, installation: Installation | None = None, **settings: str) -> Iterator[Server]:
        """A new server with every peer, so that no section inherits another's lead or WAL."""
        with Server(
            installation or self.installation, {**SETTINGS, **_NODES, **settings}
        ) as server:
            with server.start().connect() as db:
                for source, name in calls.EXTENSIONS.items():
                    if source not in self.absent:
                        db.execute(f'CREATE EXTENSION "{name}"')
                db.execute(Path(__file__).with_name("peers.sql").read_text())
                db.execute("CHECKPOINT")
            yield server


def connect(server: Server) -> Connection:
    """A connection that sends every round's statements alike: psycopg would prepare later ones."""
    return server.connect(prepare_threshold=None)
