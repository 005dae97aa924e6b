"""A throwaway PostgreSQL server on a socket of its own."""

import itertools
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any

import psycopg

from tests.harness import process
from tests.harness.clock import FakeClock
from tests.harness.connection import Connection
from tests.harness.host_name import FakeHostName
from tests.harness.installation import Installation

Settings = Mapping[str, object]

DEFAULTS: Settings = {
    "listen_addresses": "",
    "port": 5432,
    "timezone": "UTC",
    "shared_buffers": "32MB",
    "jit": "off",
    # A killed server loses only what it has not handed to the kernel, with or without fsync.
    "fsync": "off",
}


class Server(AbstractContextManager["Server"]):
    """A data directory that is removed on exit: a base backup of `source`, a copy of the stopped
    `directory`, or else empty.

    With `fake_clock`, `set_clock` moves this server's time.
    """

    def __init__(
        self,
        installation: Installation,
        settings: Settings | None = None,
        fake_clock: bool = False,
        source: "Server | None" = None,
        directory: Path | None = None,
    ) -> None:
        self.installation = installation
        self.major = installation.major
        self.folder = process.scratch()
        self.data = self.folder / "data"
        self.log = self.folder / "log"
        self.settings = {**DEFAULTS, "unix_socket_directories": self.folder, **(settings or {})}
        self.clock = FakeClock(self.folder) if fake_clock else None
        self._host_name: FakeHostName | None = None
        self._postmaster: subprocess.Popen[bytes] | None = None
        self._names = itertools.count(1)
        if source:
            source.run("pg_basebackup", "--checkpoint=fast", "--no-sync", "-D", self.data)
        else:
            directory = directory or installation.empty_cluster
            process.run(["cp", "-a", directory, self.data], self.folder)

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    def start(self) -> "Server":
        """Starts with `settings` as they now are, and waits until it takes connections."""
        lines = (f"{name} = '{value}'\n" for name, value in self.settings.items())
        (self.data / "postgresql.conf").write_text("".join(lines))
        return self.launch()

    def launch(self) -> "Server":
        """Like `start`, with the configuration files as they are."""
        command = [str(self.installation.bin / "postgres"), "-D", str(self.data)]
        fakes = [fake.env() for fake in (self.clock, self._host_name) if fake]
        env = {name: value for fake in fakes for name, value in fake.items()}
        if fakes:
            env["LD_PRELOAD"] = " ".join(fake["LD_PRELOAD"] for fake in fakes)
        self._postmaster = process.spawn(command, self.log, env)
        self.wait_until_ready()
        self._check_clock()
        return self

    def wait_until_ready(self) -> None:
        process.wait_until(self._is_ready, "the server to take connections")

    def _is_ready(self) -> bool:
        if not self._postmaster or self._postmaster.poll() is not None:
            raise RuntimeError(f"the server is not running:\n{self.log.read_text()}")
        try:
            self.connect().close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self) -> None:
        """A fast shutdown, with a checkpoint."""
        self._signal(signal.SIGINT)

    def crash(self) -> None:
        """An immediate shutdown: the next start recovers from WAL."""
        self._signal(signal.SIGQUIT)

    def _signal(self, number: int) -> None:
        if self._postmaster:
            self._postmaster.send_signal(number)
            self._postmaster.wait(120)
            self._postmaster = None

    def conninfo(self, dbname: str = "postgres", user: str = "postgres") -> str:
        return f"host={self.folder} port={self.settings['port']} dbname={dbname} user={user}"

    def connect(self, dbname: str = "postgres", user: str = "postgres", **more: Any) -> Connection:
        return Connection.connect(self.conninfo(dbname, user), autocommit=True, **more)

    def client_env(self) -> dict[str, str]:
        """What leads a libpq program to this server."""
        port = str(self.settings["port"])
        return {"PGHOST": str(self.folder), "PGPORT": port, "PGUSER": "postgres"}

    def run(self, program: str, *arguments: str | Path, stdin: str = "") -> str:
        """Runs one of PostgreSQL's programs against this server, in its folder."""
        command = [self.installation.bin / program, *arguments]
        return process.run(command, self.folder, self.client_env(), stdin)

    def run_sql(self, script: str, dbname: str = "postgres", user: str = "postgres") -> str:
        """Runs a script or a plain dump with psql, and fails at its first error."""
        return self.run("psql", "-X", "-U", user, "-v", "ON_ERROR_STOP=1", dbname, stdin=script)

    def upgrade_from(self, old: "Server", *options: str) -> None:
        """Takes over another server's data with pg_upgrade. Both are stopped."""
        programs = self.installation.bin
        folders = ["-b", old.installation.bin, "-B", programs, "-d", old.data, "-D", self.data]
        options = ("-U", "postgres", "--no-sync", *options)
        process.run([programs / "pg_upgrade", *options, *map(str, folders)], self.folder)

    def install_script(self) -> str:
        """The SQL that gives a database the functions."""
        return "CREATE EXTENSION pg_idgen;"

    def create_database(
        self, name: str | None = None, options: str = "", extension: bool = True
    ) -> Connection:
        """Makes a database and connects to it as the superuser."""
        name = name or f"db{next(self._names)}"
        with self.connect() as admin:
            admin.execute(f"CREATE DATABASE {name} {options}")
        connection = self.connect(name)
        if extension:
            connection.execute(self.install_script())
        return connection

    def set_clock(self, setting: float | datetime) -> None:
        """Runs the clock this many seconds off real time, or freezes it at an instant."""
        if not self.clock:
            raise RuntimeError("this server has no fake clock")
        self.clock.set(setting)
        self._check_clock()

    def set_host_name(self, name: str) -> None:
        """Renames this server's host. The first call takes effect at the next start."""
        self._host_name = self._host_name or FakeHostName(self.folder)
        self._host_name.set(name)

    def _check_clock(self) -> None:
        if self.clock and self._postmaster:
            query = "SELECT extract(epoch FROM clock_timestamp())::float8"
            with self.connect() as connection:
                self.clock.check(lambda: connection.value(query))

    def follow(self, primary: "Server") -> "Server":
        """Starts as a streaming standby. This server's `source` was `primary`."""
        self.settings["primary_conninfo"] = primary.conninfo()
        (self.data / "standby.signal").touch()
        return self.start()

    def catch_up(self, primary: "Server") -> None:
        with primary.connect() as upstream, self.connect() as standby:
            position = upstream.value("SELECT pg_current_wal_flush_lsn()")
            query = "SELECT pg_last_wal_replay_lsn() >= %s"
            process.wait_until(lambda: standby.value(query, [position]), "replay")

    def make_synchronous(self) -> None:
        """Makes this primary's commits wait for its standby."""
        with self.connect() as db:
            db.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            db.execute("SELECT pg_reload_conf()")
            in_step = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"
            process.wait_until(lambda: db.value(in_step), "a synchronous standby")

    def promote(self) -> None:
        with self.connect() as connection:
            if not connection.value("SELECT pg_promote()"):
                raise RuntimeError("the standby was not promoted")
