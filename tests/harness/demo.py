"""`make demo`: a tour on a throwaway server, as a database's owner."""

import os
import subprocess
from pathlib import Path

from tests.harness import process
from tests.harness.installation import Installation
from tests.harness.server import Server


def main() -> None:
    process.exit_on_signals()
    with Installation() as installation, Server(installation) as server:
        with server.start().connect() as admin:
            admin.execute("CREATE ROLE demo LOGIN")
            admin.execute("CREATE DATABASE demo OWNER demo")
        print(f"-- A throwaway {installation.version}, with nothing preloaded.", flush=True)

        psql = [str(installation.bin / "psql"), "--no-psqlrc", server.conninfo("demo", "demo")]
        tour = str(Path(__file__).with_name("tour.sql"))
        options = ["--echo-queries", "--quiet", "-v", "ON_ERROR_STOP=1", "-P", "pager=off"]
        # Bare rows keep the tour on one screen.
        options += ["--tuples-only", "--no-align", "--field-separator= | "]
        subprocess.run([*psql, *options, "-f", tour], check=True)

        process.hand_over(psql, r"\dx+ pg_idgen lists the functions", {"PSQL_HISTORY": os.devnull})


if __name__ == "__main__":
    main()
