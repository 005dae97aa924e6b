"""A throwaway Citus cluster: a coordinator and its workers, each on a socket of its own."""

from contextlib import AbstractContextManager, ExitStack

from tests.harness import process
from tests.harness.connection import Connection
from tests.harness.installation import Installation
from tests.harness.server import Server, Settings

SETTINGS: Settings = {
    "shared_preload_libraries": "citus",
    # Otherwise Citus reports to its makers once a day.
    "citus.enable_statistics_collection": "off",
    # Otherwise CREATE EXTENSION makes a certificate, of which a socket has no need.
    "citus.node_conninfo": "sslmode=disable",
    "citus.shard_count": 4,
    # Shards move by logical replication.
    "wal_level": "logical",
}


def lacks_citus(installation: Installation) -> str | None:
    """Why no cluster can be started, if none can."""
    if (installation.share / "extension/citus.control").exists():
        return None
    return f"needs Citus, which is not installed in {installation.version}"


class Cluster(AbstractContextManager["Cluster"]):
    """Running servers that have Citus in the database `postgres`, and are removed on exit.

    The coordinator's group is 0, and the workers' groups count from 1. pg_idgen is not yet created.
    """

    def __init__(
        self, installation: Installation, workers: int = 2, settings: Settings | None = None
    ) -> None:
        self.installation = installation
        self.settings = {**SETTINGS, **(settings or {})}
        self.workers: list[Server] = []
        with ExitStack() as self._servers:
            self.coordinator = self.new_node()
            with self.connect() as db:
                db.execute("SELECT citus_set_coordinator_host(%s, %s)", address(self.coordinator))
            for _ in range(workers):
                self.add_worker()
            self._servers = self._servers.pop_all()

    def __exit__(self, *_: object) -> None:
        self._servers.close()

    @property
    def nodes(self) -> list[Server]:
        return [self.coordinator, *self.workers]

    def connect(self, user: str = "postgres") -> Connection:
        """A connection to the coordinator."""
        return self.coordinator.connect(user=user)

    def new_node(self) -> Server:
        """A running server with Citus, of which the coordinator knows nothing yet."""
        settings = {**self.settings, "port": process.free_port()}
        node = self._servers.enter_context(Server(self.installation, settings))
        # Citus connects to its own server too, by default at localhost.
        node.settings["citus.local_hostname"] = node.folder
        with node.start().connect() as db:
            db.execute("CREATE EXTENSION citus")
        return node

    def add_worker(self) -> Server:
        """Adds a worker, which holds no shard of a distributed table until one is moved there."""
        worker = self.new_node()
        with self.connect() as db:
            db.execute("SELECT citus_add_node(%s, %s)", address(worker))
        self.workers.append(worker)
        return worker


def address(node: Server) -> tuple[str, int]:
    """The host and the port by which Citus knows a node."""
    return str(node.folder), int(str(node.settings["port"]))
