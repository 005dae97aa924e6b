"""The update runs as a superuser, in a database whose owner may have prepared for it."""

import re

import psycopg
import pytest

from tests.harness.installation import CURRENT
from tests.postgres.helpers import TRAP, TRAPS
from tests.support import fails, generate, rising
from tests.upgrade.helpers import UPDATE, members, version

#: What the extension's objects are, whatever else the database holds.
DEFINITIONS = """
    SELECT object.identity,
           CASE object.type
           WHEN 'function' THEN (SELECT proowner::regrole || pg_get_functiondef(oid)
                                 FROM pg_proc WHERE oid = objid)
           WHEN 'operator' THEN (SELECT (oprowner::regrole, oprcode::regprocedure,
                                         oprcom::regoperator, oprnegate::regoperator,
                                         oprrest, oprjoin)::text
                                 FROM pg_operator WHERE oid = objid)
           WHEN 'view' THEN pg_get_viewdef(objid)
           END
    FROM pg_depend, pg_identify_object(classid, objid, 0) object
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_idgen')
    UNION ALL
    SELECT pg_describe_object(tableoid, oid, 0), NULL FROM pg_amop WHERE amoplefttype = %(type)s
    UNION ALL
    SELECT pg_describe_object(tableoid, oid, 0), NULL FROM pg_amproc WHERE amproclefttype = %(type)s
"""
LAYOUTS = "LEFTARG = public.snowflake_layout, RIGHTARG = public.snowflake_layout"


def definitions(db):
    db.execute("SET search_path = pg_catalog")
    layout = db.value("SELECT 'public.snowflake_layout'::regtype::oid")
    return set(db.rows(DEFINITIONS, {"type": layout}))


@pytest.fixture
def fresh(shop):
    """A database with a fresh install, beside a shop that is ready for its update."""
    shop.install()
    return shop.server.create_database()


@pytest.fixture
def added(shop, fresh):
    """The kind, bare name and argument list of each object that the update adds."""
    found = sorted(members(fresh) - members(shop.connect()))
    return [
        (kind, *re.match(r"(?:\w+\.)?([^ (]+)(\(.*\))?", name).groups()) for kind, name in found
    ]


def namesake(schema, kind, name, arguments):
    """SQL that takes an object's name in `schema`, or None where that needs a superuser."""
    if re.search(r"\binternal\b|idgen_private[.]", arguments or ""):
        return None  # it takes a type that is the server's own, or that the update makes
    if kind == "function":
        return f"CREATE FUNCTION {schema}.{name}{arguments} RETURNS boolean {TRAP}"
    if kind == "operator":
        left, right = arguments.strip("()").split(",")
        return f"""
            CREATE OR REPLACE FUNCTION {schema}.trap{arguments} RETURNS boolean {TRAP};
            CREATE OPERATOR {schema}.{name} (
                LEFTARG = {left}, RIGHTARG = {right}, FUNCTION = {schema}.trap)
        """
    if kind in ("type", "table", "view", "sequence") and not name.endswith("[]"):
        return f"CREATE TABLE IF NOT EXISTS {schema}.{name} ()"
    return None


def assert_updates_cleanly(shop, db, fresh):
    path = db.value("SHOW search_path")
    db.execute(UPDATE)
    assert db.value("SHOW search_path") == path
    with shop.connect() as other:
        assert version(other) == CURRENT
        assert rising(generate(other, 2))
        assert definitions(other) == definitions(fresh)


@pytest.mark.parametrize("user", ["shop", "postgres"], ids=["owner", "superuser"])
def test_the_update_uses_nothing_that_a_search_path_offers(shop, fresh, added, user):
    db = shop.connect(user)
    db.execute("SET ROLE shop; CREATE SCHEMA ahead")
    for schema in ("ahead", "pg_temp"):
        for command in filter(None, (namesake(schema, *each) for each in added)):
            db.execute(command)
        db.execute(f"CREATE DOMAIN {schema}.snowflake_layout AS int CHECK (false)")
    db.execute(TRAPS)
    db.execute("RESET ROLE; SET search_path = pg_temp, ahead, public, pg_catalog")
    assert_updates_cleanly(shop, db, fresh)


def test_a_users_overloads_of_new_names_neither_run_nor_stop_the_update(shop, fresh, added):
    db = shop.connect()
    names = {name for kind, name, _ in added if kind == "function"}
    assert names, "the update adds no such object"
    for name in names:
        db.execute(f"CREATE FUNCTION public.{name}(anyelement, anyelement) RETURNS int {TRAP}")
    assert_updates_cleanly(shop, db, fresh)


def test_a_planted_object_with_a_new_objects_name_is_never_adopted(shop, fresh, added):
    db, expected = shop.connect(), definitions(fresh)
    commands = list(filter(None, (namesake("public", *each) for each in added)))
    assert commands, "the update adds no object that an owner could plant"
    for command in commands:
        with db.transaction(force_rollback=True):
            db.execute(command)
            try:
                with db.transaction():
                    db.execute(UPDATE)
            except psycopg.Error as error:
                refusals = "already exists|is not a member|of existing function"
                assert re.search(refusals, str(error)), command
                assert version(db) == shop.release
            else:
                # The extension keeps this one in its private schema.
                assert definitions(db) == expected, command
    assert_updates_cleanly(shop, db, fresh)


@pytest.mark.parametrize("release", ["0.1.0"])
@pytest.mark.parametrize("link", ["COMMUTATOR", "NEGATOR"])
def test_no_new_operator_links_to_a_planted_one(shop, fresh, added, link):
    db = shop.connect()
    db.execute(f"CREATE FUNCTION trap(snowflake_layout, snowflake_layout) RETURNS boolean {TRAP}")
    names = [name for kind, name, _ in added if kind == "operator"]
    assert names, "the update adds no such object"
    # Naming an operator that does not exist leaves a shell, which CREATE OPERATOR later fills.
    for count, name in enumerate(names, 2):
        db.execute(f"CREATE OPERATOR {'#' * count} ({LAYOUTS}, FUNCTION = trap, {link} = {name})")
    with fails("55000", "is not a member of extension"):
        db.execute(UPDATE)
    assert version(db) == shop.release
