"""`make demo`: a tour on a throwaway server, as a database's owner."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from harness import process
from harness.installation import Installation
from harness.server import Server


def main() -> None:
    process.exit_on_signals()
    with Installation() as installation, Server(installation) as server:
        with server.start().connect() as admin:
            admin.execute("CREATE ROLE demo LOGIN")
            admin.execute("CREATE DATABASE demo OWNER demo")
        print(f"\nA throwaway {installation.version}, with nothing preloaded:\n", flush=True)

        psql = [str(installation.bin / "psql"), "--no-psqlrc", server.conninfo("demo", "demo")]
        tour = str(Path(__file__).with_name("tour.sql"))
        options = ["--echo-queries", "-v", "ON_ERROR_STOP=1", "-P", "pager=off"]
        subprocess.run([*psql, *options, "-f", tour], check=True)

        if sys.stdin.isatty() and sys.stdout.isatty():
            print("Over to you. \\dx+ pg_idgen lists the functions; \\q removes the server.\n")
            # Ctrl-C is psql's now.
            signal.signal(signal.SIGINT, lambda *_: None)
            subprocess.run(psql, env={**os.environ, "PSQL_HISTORY": os.devnull}, check=False)


if __name__ == "__main__":
    main()
