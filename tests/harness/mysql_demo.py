"""`make demo-mysql`: a tour on a throwaway MariaDB."""

import os
from pathlib import Path

from tests.harness import process
from tests.harness.mysql import Installation, Server

TABLE = "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, n INT)"
GENERATOR = "snowflake_next(1, 3)"


def main() -> None:
    process.exit_on_signals()
    with Installation("mariadb") as installation, Server(installation) as server:
        with server.start().install().install_procedures().connect() as admin:
            admin.execute("CREATE DATABASE demo", "USE demo", TABLE)
            server.add_trigger("demo", "orders", GENERATOR)
            print(f"\nA throwaway {admin.value('SELECT VERSION()')}:\n\n{TABLE}")
            print(f"-- idgen.trigger_plan has given it a trigger for {GENERATOR}.\n", flush=True)

        tour = Path(__file__).with_name("mysql_tour.sql").read_text()
        shown = server.run_sql(tour, "--table", "--verbose", "demo")
        print(shown.replace("--------------\n\n", "").replace("--------------\n", "\n").lstrip())

        no_history = {"MYSQL_HISTFILE": os.devnull}
        process.hand_over(server.client("demo"), "mysql.func lists the functions", no_history)


if __name__ == "__main__":
    main()
