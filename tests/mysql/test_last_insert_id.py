"""A plan is refused while LAST_INSERT_ID() would give an older row's key."""

import pytest

from tests.mysql.helpers import ER_SIGNAL_EXCEPTION, name_of, refused, user_with

CALL = "CALL idgen.convert_plan(%s, 'orders', 'snowflake_next(1, 3)', %s, NULL)"
ORDER = "INSERT INTO orders () VALUES ();"
LOG = "INSERT INTO logs VALUES ();"
GENERATED = "INSERT INTO orders VALUES (LAST_INSERT_ID(snowflake_next(1, 3)));"
LINE = "INSERT INTO line_items VALUES (LAST_INSERT_ID());"


def procedure(body, name="p"):
    return f"CREATE PROCEDURE {name}() BEGIN {body} END"


GUILTY = {
    "the usual way": [procedure(ORDER + LINE)],
    "other spellings": [
        procedure("replace LOW_PRIORITY `{db}` . `orders` SET id = 0; DO @@IDENTITY;")
    ],
    "a comment between": [
        procedure("INSERT /* it's new */ orders VALUES (); DO last_insert_id ( );")
    ],
    "after a safe use": [procedure(GENERATED + LINE + ORDER + LINE)],
    "after a text": [procedure(f"{ORDER} SET @a = 'Bob''s #1'; {LINE}")],
    "in a branch": [procedure(f"IF @a THEN {ORDER} ELSE DO 0; {LOG} END IF; {LINE}")],
    "in a loop": [procedure(f"{LOG} WHILE @a DO {LINE} {ORDER} END WHILE;")],
    "through routines": [
        procedure(ORDER, "inner_most"),
        procedure("CALL inner_most();", "middle"),
        procedure("INSERT INTO logs VALUES (); CALL middle; SET @id = @@session.last_insert_id;"),
    ],
    "through a view": [
        "CREATE VIEW sales AS SELECT id FROM orders",
        procedure("INSERT INTO sales VALUES (); SELECT LAST_INSERT_ID();"),
    ],
    "prepared": [
        procedure(
            "SET @t = 'orders', @s = CONCAT('INSERT INTO ', @t, ' VALUES ()');"
            " PREPARE s FROM @s; EXECUTE s; SELECT LAST_INSERT_ID();"
        )
    ],
    "for a caller's insert": [procedure(LINE)],
    "called by one that inserts": [
        "CREATE FUNCTION p() RETURNS BIGINT NO SQL RETURN LAST_INSERT_ID()",
        procedure(f"{ORDER} SELECT p();", "caller"),
    ],
    "a child's trigger": [
        "CREATE TRIGGER p BEFORE INSERT ON line_items FOR EACH ROW"
        " SET NEW.order_id = LAST_INSERT_ID()"
    ],
    "another table's trigger": [
        f"CREATE TRIGGER p AFTER INSERT ON logs FOR EACH ROW BEGIN {ORDER} {LINE} END"
    ],
    "an event": [
        f"CREATE EVENT p ON SCHEDULE AT NOW() + INTERVAL 1 DAY DO BEGIN {ORDER} {LINE} END"
    ],
    "a long routine": [procedure("SET @a = 'it''s' /* note */; -- more\n" * 2000 + ORDER + LINE)],
}
INNOCENT = [
    procedure(f"{ORDER} -- LAST_INSERT_ID()\n /* LAST_INSERT_ID() */", "remarks"),
    procedure("INSERT INTO logs SELECT NULL FROM orders; SELECT LAST_INSERT_ID();", "reads_it"),
    procedure("INSERT INTO orders_old VALUES (); SELECT LAST_INSERT_ID();", "like_it"),
    procedure(GENERATED + LINE + LINE, "sets_it"),
    procedure(f"{LOG} SET @log = LAST_INSERT_ID(); {ORDER}", "asks_first"),
    procedure(f"{ORDER} {LOG} SELECT LAST_INSERT_ID();", "asks_for_another"),
]


@pytest.fixture(autouse=True)
def shop(db):
    db.execute(
        "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY)",
        "CREATE TABLE line_items (order_id INT, FOREIGN KEY (order_id) REFERENCES orders (id))",
        "CREATE TABLE logs (id INT AUTO_INCREMENT PRIMARY KEY)",
    )


def plan(db, confirm="no LAST_INSERT_ID"):
    return db.column(CALL, name_of(db), confirm)


@pytest.mark.parametrize("way", GUILTY)
def test_a_stored_program_that_asks_for_the_key_is_named(db, way):
    db.execute(*[statement.replace("{db}", name_of(db)) for statement in GUILTY[way]])
    with refused(f"{name_of(db)}.p: its LAST_INSERT_ID()", ER_SIGNAL_EXCEPTION):
        plan(db)


def test_one_in_another_database_counts_if_it_names_this_one(server, db):
    other = server.create_database()
    db.execute(*INNOCENT, procedure(ORDER + LINE, f"{other}.own"))
    assert plan(db)
    db.execute(procedure(f"INSERT INTO {name_of(db)}.orders VALUES (); {LINE}", f"{other}.p"))
    with refused(f"{other}.p: its LAST_INSERT_ID()", ER_SIGNAL_EXCEPTION):
        plan(db)
    db.execute(f"DROP DATABASE {other}")


def test_a_routine_that_the_caller_cannot_read_is_not_taken_for_innocent(server, db):
    name = name_of(db)
    db.execute(procedure(ORDER + LINE))
    with (
        user_with(server, f"SELECT, EXECUTE ON {name}.*") as guest,
        refused("may read every routine", ER_SIGNAL_EXCEPTION),
    ):
        guest.column(CALL, name, "no LAST_INSERT_ID")


def test_the_caller_must_vouch_for_the_application(db):
    for confirm in (None, "trigger", "default", True, ""):
        with refused("pass 'no LAST_INSERT_ID' as the 4th argument.", ER_SIGNAL_EXCEPTION):
            plan(db, confirm)
