"""snowflake_advance, and the search for the keys that it must pass."""

from tests.mysql.helpers import (
    ER_SIGNAL_EXCEPTION,
    ER_UNKNOWN_ERROR,
    name_of,
    on_one_server,
    refused,
    status,
)

NEXT = "SELECT snowflake_next(0, 0)"


def key_in(db, minutes, layout="twitter"):
    """The key of a time so many minutes from now, on a high node."""
    at = f"UTC_TIMESTAMP(3) + INTERVAL {minutes} MINUTE"
    return db.value(f"SELECT snowflake_encode({at}, 0, 15, 200, %s)", layout)


def advance(db, key):
    return db.value("SELECT snowflake_advance(%s)", key)


@on_one_server
def test_an_advance_outlasts_a_crash_and_never_goes_back(new_server):
    own = new_server().install()
    with own.connect() as db:
        key = key_in(db, 60)
        for given in (key, key_in(db, 5), 0):
            (own.data / "idgen.advance").touch()
            assert "new IDs are later than" in advance(db, given)
    own.kill()
    with own.start().connect() as db:
        assert key < db.value(NEXT) < key_in(db, 61)
        assert status(db)["state"] == "clock behind"


@on_one_server
def test_only_an_advance_that_succeeds_uses_up_its_permission(new_server):
    own = new_server().install().install_procedures()
    permission, draft = own.data / "idgen.advance", own.data / "idgen.mark.new"
    with own.connect() as db:
        key = key_in(db, 60)
        (own.data / "idgen.reset").touch()
        with refused("Create that file to allow one advance", ER_UNKNOWN_ERROR):
            advance(db, key)

        permission.touch()
        assert advance(db, None) is None
        with refused("may be at most 86400000 ms ahead. Check the layout"):
            advance(db, key_in(db, 24 * 60 + 5))
        with refused("ID -1 is out of range"):
            advance(db, -1)
        draft.symlink_to("/dev/full")
        with refused("No space left", ER_UNKNOWN_ERROR):
            advance(db, key)
        draft.unlink()
        assert db.value(NEXT) < key_in(db, 1)

        advance(db, key)
        assert db.value(NEXT) > key
        assert not list(own.data.glob("idgen.advance*"))

        # Nor does a permission stay behind on a server that has no key to pass.
        permission.touch()
        db.execute(f"CREATE TABLE {own.create_database()}.t (id BIGINT PRIMARY KEY)")
        db.execute("CALL idgen.advance_all(NULL, FALSE)")
        assert not permission.exists()


def test_the_layout_is_read_from_a_trigger_however_it_is_written(server, db):
    db.execute("CREATE TABLE t (id BIGINT, `a.b` BIGINT, n BIGINT)")
    spelled = "epoch=2024-01-01, time=41, sequence=12"
    for body, layouts in {
        "SET NEW.id = snowflake_next(1, 3)": ["twitter", None, None],
        "set new.`ID`:=SNOWFLAKE_NEXT ('1','3')": ["twitter", None, None],
        "SET NEW.n = 1, NEW.id = IF(NEW.n, 7, snowflake_next(MOD(7, 2), 3, 'discord')),"
        f"\n NEW.`a.b` = snowflake_next(0, 0, \"{spelled}\")": ["discord", spelled, None],
        "IF NEW.n = 1 THEN SET NEW.id = snowflake_next(0, 0, _ascii'js53'); END IF": [
            "js53", None, None,
        ],
        "BEGIN -- SET NEW.id = snowflake_next(1, 3, 'tsid');\n"
        "SET NEW.n = 1 /* , NEW.n = snowflake_next(1, 3) */, @a = '-- #'; # it's; so\n"
        "SET NEW.id = /* ; */ snowflake_next(0, 0 /* , 'tsid' */, 'js53');"
        "END": ["js53", None, None],
        "SET NEW.id = snowflake_next(0, 0, CONCAT('js', 53))": ["", None, None],
    }.items():  # fmt: skip
        db.execute(f"CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW {body}")
        query = "SELECT idgen.layout_of(DATABASE(), 't', %s)"
        assert [db.value(query, column) for column in ("id", "a.b", "n")] == layouts, body
        db.execute("DROP TRIGGER k")
    if server.is_mariadb:
        call = "snowflake_next(@@global.server_id DIV 32, MOD(7, 2), 'discord')"
        db.execute(f"ALTER TABLE t ALTER n SET DEFAULT ({call})")
        assert db.value(query, "n") == "discord"


def test_the_layout_is_found_under_any_name(db):
    for name in ("a`b", "a;b", "a\\Eb", "a b", "a#b"):
        quoted = "`" + name.replace("`", "``") + "`"
        db.execute(
            f"CREATE TABLE {quoted} (a BIGINT, {quoted} BIGINT)",
            f"CREATE TRIGGER k BEFORE INSERT ON {quoted} FOR EACH ROW"
            f" SET NEW.{quoted} = COALESCE(NEW.{quoted}, snowflake_next(0, 0, 'js53'))",
        )
        query = "SELECT idgen.layout_of(DATABASE(), %s, %s)"
        assert [db.value(query, name, column) for column in (name, "a")] == ["js53", None], name
        db.execute(f"DROP TABLE {quoted}")


def test_a_dry_run_finds_the_newest_key_in_any_layout_and_moves_nothing(db):
    name = name_of(db)

    def found(layout=None):
        rows = db.rows("CALL idgen.advance_all(%s, TRUE)", layout)
        return [(column.removeprefix(f"{name}."), int(key)) for column, key, _ in rows]

    plain, generated = key_in(db, 10), key_in(db, 20, "js53")
    db.execute(
        "CREATE TABLE `odd ``name` (id BIGINT PRIMARY KEY, unindexed BIGINT)",
        "CREATE TABLE counted (id BIGINT PRIMARY KEY, negative BIGINT UNIQUE)",
        "CREATE TABLE hashed (h BIGINT UNSIGNED PRIMARY KEY)",
        "CREATE TABLE t (id BIGINT)",
        "CREATE VIEW v AS SELECT id + 1 AS id FROM t",
        f"INSERT INTO `odd ``name` VALUES ({plain}, {key_in(db, 99)})",
        "INSERT INTO counted VALUES (5, -5)",
        f"INSERT INTO t VALUES ({generated})",
        "INSERT INTO hashed VALUES (~0)",
    )
    assert found() == [("odd `name.id", plain), ("hashed.h", 2**64 - 1)]
    assert ("odd `name.id", plain) in found("discord")[1:]

    db.execute(
        "CREATE TRIGGER k BEFORE INSERT ON t FOR EACH ROW SET NEW.id = snowflake_next(0, 1, 'js53')"
    )
    assert found()[0] == ("t.id", generated)
    assert status(db)["state"] == "ok"

    db.execute(f"UPDATE t SET id = {key_in(db, 25 * 60, 'js53')}")
    with refused(f"over a day ahead. Check the clock and {name}.t.id", ER_SIGNAL_EXCEPTION):
        found()


def test_a_key_is_found_behind_a_tenant_a_variable_or_a_function_and_in_history(server, db):
    def is_newest(table, key):
        return db.rows("CALL idgen.advance_all(NULL, TRUE)")[0][:2] == (
            f"{name_of(db)}.{table}.id",
            str(key),
        )

    key = key_in(db, 10)
    db.execute(
        "CREATE TABLE shared (tenant INT, id BIGINT, PRIMARY KEY (tenant, id))",
        f"INSERT INTO shared VALUES (1, {key}), (2, 5)",
    )
    assert is_newest("shared", key)

    key = key_in(db, 20, "discord")
    db.execute(
        "CREATE TABLE a (id BIGINT PRIMARY KEY)",
        f"INSERT INTO a VALUES ({key})",
        "CREATE TRIGGER k BEFORE INSERT ON a FOR EACH ROW"
        " SET @n = snowflake_next(0, 0), @id = snowflake_next(0, 1, 'discord'), NEW.id = @id",
    )
    assert is_newest("a", key)

    key = key_in(db, 30, "js53")
    db.execute(
        "CREATE TABLE b (id BIGINT PRIMARY KEY)",
        f"INSERT INTO b VALUES ({key})",
        "CREATE FUNCTION new_key() RETURNS BIGINT NO SQL RETURN snowflake_next(0, 1, 'js53')",
        "CREATE PROCEDURE unused() DO snowflake_next(0, 1, 'no such layout')",
    )
    assert is_newest("b", key)

    if server.is_mariadb:
        key = key_in(db, 40)
        db.execute(
            "CREATE TABLE past (id BIGINT PRIMARY KEY) WITH SYSTEM VERSIONING",
            f"INSERT INTO past VALUES ({key})",
            "DELETE FROM past",
        )
        assert is_newest("past", key)
