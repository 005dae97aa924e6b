"""From the real library of each release, built from its own commit, to this one."""

import re
from contextlib import ExitStack
from datetime import datetime, timedelta, timezone

import pymysql
import pytest

from tests.harness import process
from tests.harness.mysql import Server
from tests.mysql.helpers import conversion, generate, on_one_server, status
from tests.support import rising

NEW = process.ROOT

# A sound call of each function of 0.1.0 that takes arguments, with all of them.
CALLS = {
    "snowflake_next": ["1", "3", "'discord'"],
    "snowflake_decode": ["1278735254782615552", "'discord'"],
    "snowflake_time": ["1278735254782615552", "'discord'"],
    "snowflake_floor": ["'2024-01-31 09:00'", "'discord'"],
    "snowflake_encode": ["'2024-01-31 09:00'", "1", "3", "7", "'discord'"],
    "idgen_uuid_v2": ["'person'", "501"],
    "idgen_uuid_v3": ["'dns'", "'example.com'", "'bytes'"],
    "idgen_uuid_v5": ["'dns'", "'example.com'", "'bytes'"],
    "idgen_uuid_v8": ["'dns'", "'example.com'", "'bytes'"],
    "idgen_uuid_v7": ["'2024-01-31 09:00'"],
    "idgen_uuid_v7_floor": ["'2024-01-31 09:00'"],
    "idgen_uuid_time": ["'c232ab00-9414-11ec-b3c8-9f6bdeced846'"],
}
WITHOUT_ARGUMENTS = [
    "idgen_uuid_v1", "idgen_uuid_v4", "idgen_uuid_v6", "snowflake_status", "snowflake_reset",
]  # fmt: skip
# Two servers give different values for these.
VOLATILE = {"snowflake_next", "idgen_uuid_v2", "idgen_uuid_v7", *WITHOUT_ARGUMENTS}
ODD_VALUES = [
    "NULL", "0", "-1", "' 3 '", "3e0", "2.6", "1e308", "''", "'x'", "' ORG '", "'js53'", "x'ff00'",
    "'é😀'", "DATE '2024-01-05'", "REPEAT('é', 200)", "REPEAT(' ', 2000)", "UNHEX(REPEAT('9', 32))",
    "CONVERT('é' USING latin1)",
]  # fmt: skip
# It lists the presets and spellings of its own release. What precedes it, the cause, is compared.
LAYOUT_HINT = re.compile(r"(?<=Give a preset) .*")


@pytest.fixture
def server_with(server, released_tree):
    """Makes running servers with a tree's library, and the release's functions registered."""
    with ExitStack() as stack:

        def make(tree, settings=None, **more):
            own = stack.enter_context(Server(server.installation, settings, **more))
            return own.use_library(tree).start().install(released_tree)

        yield make


def create_orders(own):
    """Makes a database with a table whose keys come from a trigger, and returns its name."""
    name = own.create_database()
    with own.connect(name) as db:
        db.execute(
            "CREATE TABLE orders (n SERIAL, id BIGINT)",
            "CREATE TRIGGER k BEFORE INSERT ON orders FOR EACH ROW"
            " SET NEW.id = snowflake_next(1, 3)",
        )
    return name


def insert(db):
    db.execute("INSERT INTO orders (id) VALUES (0), (0), (0)")


def outcomes(own):
    """Each call's result and column type, or its error, with at most one odd argument in a call."""
    found = {}
    with own.connect() as db, db.raw.cursor() as cursor:
        for name, sound in (CALLS | {name: [] for name in WITHOUT_ARGUMENTS}).items():
            lists = [[*sound, "0"]]
            for count in range(len(sound) + 1):
                lists.append(sound[:count])
                for place in range(count):
                    lists += [
                        [*sound[:place], odd, *sound[place + 1 : count]] for odd in ODD_VALUES
                    ]
            for arguments in lists:
                call = f"{name}({', '.join(arguments)})"
                try:
                    cursor.execute(f"SELECT {call}")
                except pymysql.MySQLError as error:
                    code, message = error.args
                    found[call] = (code, LAYOUT_HINT.sub("", message))
                else:
                    (value,) = cursor.fetchone()
                    found[call] = (type(value) if name in VOLATILE else value, cursor.description)
    return found


@on_one_server
def test_ids_rise_after_a_kill_and_a_change_of_library_with_the_clock_back(
    server_with, released_tree
):
    own = server_with(released_tree, fake_clock=True)
    instant = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(hours=1)
    own.set_clock(instant)
    with own.connect() as db:
        keys = generate(db)
        # This is far enough for the mark to be written a second time.
        own.set_clock(instant + timedelta(seconds=5))
        keys += generate(db)
        mark = status(db)["mark"]
    own.set_clock(0)
    own.kill()

    own.use_library(NEW).start().set_clock(instant)
    with own.connect() as db:
        found = status(db)["mark"]
        assert rising(keys + generate(db))
    assert mark and found == mark


@pytest.mark.parametrize("release", ["0.1.0"])
def test_the_functions_that_0_1_0_registered_answer_as_they_did(server_with, released_tree):
    own = server_with(released_tree)
    database, before = create_orders(own), outcomes(own)
    with own.connect(database) as db:
        insert(db)
        assert set(db.column("SELECT name FROM mysql.func")) == {*CALLS, *WITHOUT_ARGUMENTS}
    own.stop()

    own.use_library(NEW).start()
    after = outcomes(own)
    # This has gained an argument.
    assert before.pop("snowflake_reset(0)") != after.pop("snowflake_reset(0)")
    assert after == before
    with own.connect(database) as db:
        insert(db)
        own.install(NEW)
        assert db.value("SELECT LENGTH(idgen_uuid_v7_bin())") == 16
        insert(db)
        assert rising(db.column("SELECT id FROM orders ORDER BY n"))
        own.uninstall(NEW)
        assert db.value("SELECT COUNT(*) FROM mysql.func") == 0


def test_a_running_server_keeps_its_library_when_the_file_is_replaced(server_with, released_tree):
    # A thread that has generated would keep the library loaded too, so none is left.
    own = server_with(released_tree, {"thread-cache-size": 0}, fake_clock=True)
    database = create_orders(own)
    own.set_clock(3600)
    with own.connect(database) as db:
        insert(db)
        uuids = generate(db, "idgen_uuid_v7()")
        own.set_clock(0)
        own.use_library(NEW)
        insert(db)

    # Version 7 has no mark. With the clock set back, only the first library's counter keeps it
    # rising, so this shows that creating the functions again loads no second library.
    own.uninstall(released_tree)
    with own.install(released_tree).connect(database) as db:
        insert(db)
        assert rising(uuids + generate(db, "idgen_uuid_v7()"))
        keys = db.column("SELECT id FROM orders ORDER BY n")

    own.kill()
    with own.start().connect() as db:
        assert rising(keys + generate(db))


@on_one_server
def test_no_trigger_is_planned_before_its_functions_are_registered(server_with):
    own = server_with(NEW).install_procedures()
    with own.connect(own.create_database()) as db:
        db.execute("CREATE TABLE t (id BIGINT AUTO_INCREMENT PRIMARY KEY)")
        with pytest.raises(pymysql.MySQLError, match="idgen_trigger_due does not exist"):
            conversion(db, "t")
