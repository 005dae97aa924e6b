"""A throwaway PgBouncer in transaction mode, on a socket of its own."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import psycopg

from tests.harness import process
from tests.harness.connection import Connection


@contextmanager
def pgbouncer(conninfo: str, pool_size: int) -> Iterator[Callable[[], Connection]]:
    """Gives a maker of clients, which all share `pool_size` connections to `conninfo`."""
    program = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    if not program:
        raise RuntimeError("pgbouncer is not installed")
    with ExitStack() as stack:
        folder = process.scratch()
        stack.callback(shutil.rmtree, folder)
        config = folder / "pgbouncer.ini"
        config.write_text(
            f"[databases]\npool = {conninfo}\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\n"
        )
        config.chmod(0o644)
        pooler = stack.enter_context(process.spawn([program, config], folder / "log"))
        stack.callback(pooler.kill)

        def connect() -> Connection | None:
            # PgBouncer ignores this user, and logs in as the one that `conninfo` names.
            target = f"host={folder} port=6432 dbname=pool user=anyone"
            try:
                return Connection.connect(target, autocommit=True, prepare_threshold=None)
            except psycopg.OperationalError:
                return None

        yield lambda: process.wait_until(connect, "PgBouncer", 30)
