"""Publishes the rows of the table `outbox` in order, here by printing them.

docs/guides/new-rows.md explains it.

Usage: consumer.py NAME, with the database in PGDATABASE and its kin.
"""

import sys
import time
from collections.abc import Callable

import psycopg

PAGE = "SELECT id, topic, payload FROM id_poll(NULL::outbox, %s, 100)"


def consume(db: psycopg.Connection, name: str, publish: Callable[..., None]) -> int:
    """Publishes one page, and tells how many rows it had."""
    with db.transaction():
        # The row's lock lets a second process of this name stand by.
        [(after,)] = db.execute("SELECT after FROM cursors WHERE name = %s FOR UPDATE", [name])
        events = db.execute(PAGE, [after]).fetchall()
        for event in events:
            publish(*event)
        if events:
            db.execute("UPDATE cursors SET after = %s WHERE name = %s", [events[-1][0], name])
    return len(events)


def main(name: str) -> None:
    while True:
        try:
            with psycopg.connect(autocommit=True, prepare_threshold=None) as db:
                db.execute("INSERT INTO cursors VALUES (%s) ON CONFLICT DO NOTHING", [name])
                while True:
                    if not consume(db, name, lambda *event: print(*event, flush=True)):
                        time.sleep(0.1)
        except psycopg.OperationalError as error:
            # A lost connection, a timeout or a refusal: the cursor has not moved, so try again.
            print(error, file=sys.stderr)
            time.sleep(1)


if __name__ == "__main__":
    main(sys.argv[1])
