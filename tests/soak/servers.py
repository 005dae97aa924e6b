"""Servers that are cheap to clone and to restart, each with a clock of its own."""

from contextlib import AbstractContextManager

from tests.harness import mapped_clock
from tests.harness.server import Server

DATABASES = ["postgres", "other"]
SETTINGS = {
    # A crash then loses whatever WAL nobody has flushed on purpose.
    "synchronous_commit": "off",
    "wal_writer_delay": "10s",
    # A step of the clock must not end replication, and a restart must not hold it up.
    "wal_sender_timeout": 0,
    "wal_receiver_timeout": 0,
    "wal_retrieve_retry_interval": "100ms",
    "wal_keep_size": "8MB",
    # The rest saves time.
    "wal_init_zero": "off",
    "wal_recycle": "off",
    "shared_buffers": "8MB",
    "max_connections": 12,
    "max_logical_replication_workers": 0,
    "autovacuum": "off",
}
SCHEMA = """
    CREATE EXTENSION pg_idgen;
    CREATE TABLE kept (stream text, id bigint, PRIMARY KEY (stream, id));
    -- An array as it lies in memory. array_send takes longer over an ID than drawing it does.
    CREATE FUNCTION bytes_of(bigint[]) RETURNS bytea LANGUAGE internal STRICT AS 'byteasend';
"""


class Servers(AbstractContextManager):
    """Makes servers, and removes on exit those that are left."""

    def __init__(self, installation):
        self._installation = installation
        self._clock_library = mapped_clock.build_library(installation.root)
        self._servers = set()

    def __exit__(self, *_):
        for server in list(self._servers):
            self.remove(server)

    def new(self, **origin):
        """A server that is not yet started. Takes `Server`'s `source` or `directory`."""
        server = Server(self._installation, SETTINGS, **origin)
        self._servers.add(server)
        server.clock = mapped_clock.MappedClock(server.folder, self._clock_library)
        if server.major >= 18:
            server.settings["io_method"] = "sync"
        return server

    def remove(self, server):
        self._servers.remove(server)
        server.__exit__()

    def template(self):
        """A stopped server that has made no ID, with small WAL segments and few databases."""
        server = self.new()
        server.run("pg_resetwal", "--wal-segsize=1", server.data)
        with server.start().connect() as db:
            db.execute("ALTER DATABASE template0 IS_TEMPLATE false")
            db.execute("DROP DATABASE template0")
            db.execute("ALTER DATABASE template1 RENAME TO other")
        for name in DATABASES:
            with server.connect(name) as db:
                db.execute(SCHEMA)
        server.stop()
        return server
