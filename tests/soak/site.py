"""A place that generates IDs under its own node numbers, whichever server does so at the moment."""

import os
import signal
import time
from datetime import datetime, timezone

import psycopg

from tests.soak.load import Load
from tests.soak.servers import DATABASES
from tests.soak.streams import streams_of, twitter_time
from tests.support import HOUR, generate

INHERITED = "SELECT dc, worker FROM idgen_private.inherited_nodes()"


class Site:
    """With `original`, it began as a clone of that site, and never claims what it inherited."""

    def __init__(self, number, servers, checker, rng, is_synchronous=False, original=None):
        self._servers, self._checker, self._rng = servers, checker, rng
        self.streams = streams_of(number)
        self.is_synchronous = is_synchronous
        self.original = original
        self.server = self.standby = self.load = None
        self._offset = original._offset if original else 0.0

    # Servers

    def configure(self, server):
        """Gives a server that is not running this site's settings and clock."""
        node = self.streams[0]
        server.settings |= {"pg_idgen.dc": node.dc, "pg_idgen.worker": node.worker}
        if self.is_synchronous:
            level = self._rng.choice(["on", "remote_write", "remote_apply"])
            server.settings |= {"synchronous_standby_names": "*", "synchronous_commit": level}
        server.set_clock(self._offset)
        return server

    def add_standby(self):
        self.standby = self.configure(self._servers.new(source=self.server)).follow(self.server)

    def take_over(self, server):
        """Makes a running server the site's, in place of any other, and connects the clients."""
        for old in {self.server, self.standby} - {server, None}:
            self._servers.remove(old)
        self.server, self.standby = server, None
        if self.is_synchronous:
            self.add_standby()
        self.connect()

    def connect(self):
        self.load = Load(self.server, self.streams, self._checker, self._rng)

    def end_run(self, how):
        """Ends the clients' connections with `how`, which restarts or stops the server."""
        with self.load.doomed():
            how()

    def kill_a_backend(self):
        os.kill(self._rng.choice(self.load.clients).db.info.backend_pid, signal.SIGKILL)

    def retire(self):
        self.load.finish()
        self.load.close()
        self._servers.remove(self.server)

    # The clock

    def step_clock(self, seconds, freeze=False):
        """Stays within six hours of the last ID, and so within max_clock_skew."""
        self._offset = max(self._offset + seconds, self._offset_of_last_id() - 6 * HOUR)
        instant = datetime.fromtimestamp(time.time() + self._offset, timezone.utc)
        self.server.set_clock(instant if freeze else self._offset)

    def set_clock_from_last_id(self, seconds):
        self._offset = self._offset_of_last_id() + seconds
        self.server.set_clock(self._offset)

    def _offset_of_last_id(self):
        last = max(self._checker.highest(name, self.streams[0]) for name in DATABASES)
        return twitter_time(last) - time.time()

    # Checks, for while the clients are idle

    def resume(self):
        """The first calls of a new run, with the clock where only the mark keeps IDs rising."""
        self.set_clock_from_last_id(-self._rng.choice([2, 10, HOUR]))
        self.load.generate_from_each_stream()
        self.expect_inherited(self.original.streams if self.original else [])

    def settle_move(self):
        """Each of its own nodes has gone on, and is reported until it claims."""
        self.load.generate_from_each_stream()
        for db in self._connections():
            assert set(db.rows(f"{INHERITED} WHERE drawn")) == nodes_of(self.streams)
            db.execute("SELECT snowflake_claim()")

    def claim(self):
        """What an operator does once a clone has replaced its original."""
        self.expect_inherited(self.streams)
        for db in self._connections():
            db.execute("SELECT snowflake_claim()")

    def expect_inherited(self, streams):
        """The server is refused under these streams' nodes, and takes no other for inherited."""
        for db in self._connections():
            for stream in streams:
                expect_refusal(db, stream)
            found, nodes = set(db.rows(INHERITED)), nodes_of(streams)
            assert found == nodes, f"{db.info.dbname} has inherited {found}, not {nodes}"

    def _connections(self):
        return [client.db for client in self.load.clients if client.writes]


def nodes_of(streams):
    return {(each.dc, each.worker) for each in streams}


def expect_refusal(db, stream):
    try:
        with db.transaction(force_rollback=True):
            if stream.from_settings:
                db.execute(f"SET pg_idgen.dc = {stream.dc}; SET pg_idgen.worker = {stream.worker}")
            (id,) = generate(db, 1, stream.call)
    except psycopg.errors.ObjectNotInPrerequisiteState as error:
        assert "inherited" in str(error), error
    else:
        raise AssertionError(f"a clone drew {id} under the inherited {stream} in {db.info.dbname}")
