"""A throwaway MySQL or MariaDB server on a socket of its own, with the library in it."""

import itertools
import os
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any

import pymysql

from tests.harness import process
from tests.harness.clock import FakeClock

CRATE = process.ROOT / "crates/idgen-mysql"
#: `mariadb` is the machine's own. The others are fetched.
FLAVOURS = ("mariadb", "mariadb-11.8", "mysql-8.4", "mysql-9")

Settings = Mapping[str, object]

DEFAULTS: Settings = {
    "skip-networking": 1,
    "bind-address": "127.0.0.1",
    "character-set-server": "utf8mb4",
    "default-time-zone": "+00:00",
    "innodb-buffer-pool-size": "32M",
    # A killed server loses only what it has not handed to the kernel.
    "innodb-flush-log-at-trx-commit": 2,
    "sync-binlog": 0,
    "performance-schema": 0,
}
MARIADB_DEFAULTS: Settings = {"innodb-log-file-size": "16M"}
MYSQL_DEFAULTS: Settings = {"mysqlx": 0, "innodb-redo-log-capacity": "16M", "tls-version": ""}

# The caller's MYSQL_HOST and its like must never lead a client to a real server.
for _name in [name for name in os.environ if name.startswith(("MYSQL_", "MARIADB_"))]:
    del os.environ[_name]


class Connection(AbstractContextManager["Connection"]):
    """A connection as root, with shorthands for small results."""

    def __init__(self, socket: Path, **options: Any) -> None:
        options = {"user": "root", "ssl_disabled": True, **options}
        self.raw = pymysql.connect(unix_socket=str(socket), autocommit=True, **options)

    def __exit__(self, *_: object) -> None:
        self.raw.close()

    def rows(self, query: str, *params: object) -> list[tuple[Any, ...]]:
        with self.raw.cursor() as cursor:
            cursor.execute(query, params or None)
            return list(cursor.fetchall())

    def execute(self, *queries: str) -> None:
        for query in queries:
            self.rows(query)

    def column(self, query: str, *params: object) -> list[Any]:
        return [value for (value,) in self.rows(query, *params)]

    def value(self, query: str, *params: object) -> Any:
        """The only value of the only row. MariaDB gives the library's text as bytes."""
        (value,) = self.column(query, *params)
        return value.decode() if isinstance(value, bytes) else value

    def create_numbers(self, count: int) -> None:
        """Makes the table `numbers`, with n from 1 to `count`."""
        self.execute("CREATE TABLE numbers (n INT PRIMARY KEY)", "INSERT INTO numbers VALUES (1)")
        for have in itertools.takewhile(lambda n: n < count, (2**i for i in itertools.count())):
            self.execute(
                f"INSERT INTO numbers SELECT n + {have} FROM numbers WHERE n <= {count - have}"
            )


def install_library(folder: Path, tree: Path = process.ROOT) -> None:
    """Puts the library that was built in a source tree into `folder`, with that tree's script."""
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    subprocess.run([tree / "scripts/install-mysql", folder], stdout=subprocess.DEVNULL, check=True)


def fetch(flavour: str) -> Path:
    """The folder of a series' programs, which are installed first if need be."""
    if flavour == "mariadb-11.8":
        command = [str(process.ROOT / "scripts/fetch-mariadb")]
    else:
        series = flavour.removeprefix("mysql-")
        packages = [f"mysql-server={series}", f"mysql-client={series}"]
        command = [str(process.ROOT / "scripts/fetch"), flavour, *packages]
    return Path(subprocess.check_output(command, text=True).strip()) / "bin"


def fetch_all() -> None:
    """Installs each series in turn, which tests would do at once and within their time limit."""
    for flavour in FLAVOURS:
        if flavour != "mariadb":
            fetch(flavour)


class Installation(AbstractContextManager["Installation"]):
    """One of FLAVOURS: its programs, a plugin folder with the library, and empty data to copy."""

    def __init__(self, flavour: str) -> None:
        self.is_mariadb = flavour.startswith("mariadb")
        if flavour == "mariadb":
            found = shutil.which("mariadbd", path=os.environ["PATH"] + ":/usr/sbin")
            self.server, self.client = Path(found or "mariadbd"), Path("mariadb")
            self.dump = Path("mariadb-dump")
        elif self.is_mariadb:
            programs = fetch(flavour)
            self.server, self.client = programs.parent / "sbin/mariadbd", programs / "mariadb"
            self.dump = programs / "mariadb-dump"
        else:
            programs = fetch(flavour)
            self.server, self.client = programs / "mysqld", programs / "mysql"
            self.dump = programs / "mysqldump"
        self.defaults = {**DEFAULTS, **(MARIADB_DEFAULTS if self.is_mariadb else MYSQL_DEFAULTS)}
        if flavour == "mariadb-11.8":
            self.defaults["basedir"] = self.server.parent.parent

        self.root = process.scratch()
        self.plugins = self.root / "plugins"
        self.empty = self.root / "empty"
        try:
            self._fill()
        except BaseException:
            self.__exit__()
            raise

    def _fill(self) -> None:
        install_library(self.plugins)

        options = ["--no-defaults", f"--datadir={self.empty}", f"--tmpdir={self.root}"]
        options += as_options(self.defaults)
        if self.is_mariadb:
            options += ["--auth-root-authentication-method=normal", "--skip-test-db"]
            process.run([self.client.with_name("mariadb-install-db"), *options], self.root)
        else:
            process.run([self.server, *options, "--initialize-insecure"], self.root)
            # Each copy then makes up its own server_uuid, which replication needs.
            (self.empty / "auto.cnf").unlink()

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.root)


def as_options(settings: Settings) -> list[str]:
    return [f"--{name}={value}" for name, value in settings.items()]


class Server(AbstractContextManager["Server"]):
    """A data directory that is removed on exit. With `fake_clock`, `set_clock` moves its time.

    It starts empty, or as a copy of the folder `backup`.
    """

    def __init__(
        self,
        installation: Installation,
        settings: Settings | None = None,
        fake_clock: bool = False,
        backup: Path | None = None,
    ) -> None:
        self.installation = installation
        self.is_mariadb = installation.is_mariadb
        self.folder = process.scratch()
        self.data = self.folder / "data"
        self.log = self.folder / "log"
        self.socket = self.folder / "socket"
        self.settings = {
            **installation.defaults,
            "datadir": self.data,
            "tmpdir": self.folder,
            "socket": self.socket,
            "pid-file": self.folder / "pid",
            "plugin-dir": installation.plugins,
            **(settings or {}),
        }
        self.clock = FakeClock(self.folder) if fake_clock else None
        self.env = self.clock.env() if self.clock else {}
        self.process: subprocess.Popen[bytes] | None = None
        self._names = itertools.count(1)
        process.run(["cp", "-a", backup or installation.empty, self.data], self.folder)

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> "Server":
        """Starts with `settings` as they now are, and waits until it takes connections."""
        command = [str(self.installation.server), "--no-defaults", *as_options(self.settings)]
        if not self.is_mariadb and "log-bin" not in self.settings:
            command.append("--skip-log-bin")
        self.process = process.spawn(command, self.log, self.env)
        process.wait_until(self._is_ready, "the server to take connections")
        self._check_clock()
        return self

    def _is_ready(self) -> bool:
        if not self.process or self.process.poll() is not None:
            raise RuntimeError(f"the server is not running:\n{self.log.read_text()}")
        try:
            with self.connect():
                return True
        except pymysql.OperationalError:
            return False

    def stop(self) -> None:
        """A clean shutdown."""
        self._signal(signal.SIGTERM)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        if self.process:
            self.process.send_signal(number)
            self.process.wait(120)
            self.process = None

    def connect(self, database: str | None = None, **options: Any) -> Connection:
        return Connection(self.socket, database=database, **options)

    def client(self, *arguments: str, program: Path | None = None) -> list[str]:
        """The command line of the server's own client, or of another of its programs."""
        options = ["--no-defaults", "--protocol=socket", f"--socket={self.socket}", "--user=root"]
        return [str(program or self.installation.client), *options, *arguments]

    def run_sql(self, script: str, *arguments: str) -> str:
        """Feeds a script to the server's own client, which stops at the first error."""
        return process.run(self.client(*arguments), self.folder, stdin=script)

    def use_library(self, tree: Path) -> "Server":
        """Puts a source tree's library into a plugin folder that is this server's alone.

        The first call must come before the server starts. Later ones replace the file.
        """
        self.settings["plugin-dir"] = plugins = self.folder / "plugins"
        install_library(plugins, tree)
        return self

    def install(self, tree: Path = process.ROOT) -> "Server":
        self.run_sql((tree / "crates/idgen-mysql/install.sql").read_text())
        return self

    def install_procedures(self) -> "Server":
        self.run_sql("".join(path.read_text() for path in (CRATE / "procedures").glob("*.sql")))
        return self

    def add_trigger(self, database: str, table: str, generator: str) -> None:
        """Runs the script that `idgen.trigger_plan` gives."""
        with self.connect() as admin:
            call = "CALL idgen.trigger_plan(%s, %s, %s, 'no LAST_INSERT_ID')"
            script = admin.column(call, database, table, generator)
        self.run_sql("\n".join(script))

    def uninstall(self, tree: Path = process.ROOT) -> None:
        self.run_sql((tree / "crates/idgen-mysql/uninstall.sql").read_text())

    def create_database(self) -> str:
        name = f"db{next(self._names)}"
        with self.connect() as admin:
            admin.execute(f"CREATE DATABASE {name}")
        return name

    def set_clock(self, setting: float | datetime) -> None:
        """Runs the clock this many seconds off real time, or freezes it at an instant."""
        if not self.clock:
            raise RuntimeError("this server has no fake clock")
        self.clock.set(setting)
        self._check_clock()

    def _check_clock(self) -> None:
        if self.clock and self.process:
            query, epoch = "SELECT SYSDATE(6)", datetime(1970, 1, 1)
            with self.connect() as connection:
                self.clock.check(lambda: (connection.value(query) - epoch).total_seconds())
