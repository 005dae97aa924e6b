"""What the upgrade tests share."""

import re

import pytest

from tests.harness import process
from tests.harness.installation import CURRENT
from tests.manual import assert_runs_as_shown, blocks
from tests.support import NEXT, generate, owned_database, rising

UPDATE = "ALTER EXTENSION pg_idgen UPDATE"

#: One call for each kind of counter whose values rise across connections.
RISING = [NEXT, "snowflake_next(0, 9, 'js53')", "uuid_v6()", "uuid_v7()"]

#: The extension's objects, as `member` of pg_depend and `object` of pg_identify_object.
MEMBERS = """
    pg_depend member
    JOIN pg_extension e ON (refclassid, refobjid, deptype) = (e.tableoid, e.oid, 'e')
                       AND extname = 'pg_idgen'
    CROSS JOIN pg_identify_object(classid, objid, 0) object
"""


class Shop:
    """A server on the released files, where the role `shop` owns a database with the extension."""

    def __init__(self, server, tree):
        self.server, self.tree, self.release = server, tree, tree.name
        self.installation = server.installation
        with owned_database(server) as db:
            db.execute("CREATE EXTENSION pg_idgen")
            assert version(db) == self.release

    def connect(self, user="shop"):
        """A connection that has no library yet."""
        return self.server.connect("shop", user)

    def old_connection(self, user="shop"):
        """A connection that keeps the released library, whatever is installed later."""
        return self._loaded(user, self.tree)

    def new_connection(self, user="shop"):
        """A connection with the current library."""
        return self._loaded(user, process.ROOT)

    def _loaded(self, user, tree):
        db = self.connect(user)
        db.execute("SELECT uuid_v4()")
        installed = self.installation.lib / "pg_idgen.so"
        assert self.libraries(db) == {str(installed.resolve())}
        assert installed.read_bytes() == self.installation.built_library(tree).read_bytes()
        return db

    def libraries(self, db):
        """The files of ours that a backend has mapped. A replaced one ends in ` (deleted)`."""
        maps = process.run(["cat", f"/proc/{db.info.backend_pid}/maps"], self.server.folder)
        return set(re.findall(r"/.*/pg_idgen\.so.*", maps))

    def is_old(self, db):
        """Whether a backend's one library has since been replaced on disk."""
        (library,) = self.libraries(db)
        return library.endswith(" (deleted)")

    def install(self):
        """Puts the current files over the released ones."""
        self.installation.install()

    def side_by_side(self, user="shop"):
        """Installs, and gives a connection on each library."""
        old = self.old_connection(user)
        self.install()
        new = self.new_connection(user)
        assert self.is_old(old) and not self.is_old(new)
        return old, new

    def update(self, user="shop"):
        with self.connect(user) as db:
            db.execute(UPDATE)
            assert version(db) == CURRENT != self.release

    def fresh_database(self):
        """The superuser's connection to `fresh`, with the same owner and no extension yet."""
        return self.server.create_database("fresh", "OWNER shop", extension=False)


def version(db):
    return db.value("SELECT extversion FROM pg_catalog.pg_extension WHERE extname = 'pg_idgen'")


#: The full name of `object`. A function keeps its grants when it gains an argument.
NAME = r"regexp_replace(object.identity, '(\.(id_partition|snowflake_convert\w*))\(.*', '\1')"


def members(db):
    """The kind and the full name of each object of the extension."""
    return set(db.rows(f"SELECT object.type, object.identity FROM {MEMBERS}"))


def privileges(db):
    """Who may do what with the extension's objects, as (object, role, privilege, may pass it on)"""
    return set(
        db.rows(f"""
            SELECT {NAME}, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                   privilege_type, is_grantable
            FROM {MEMBERS}
            JOIN (SELECT tableoid, oid, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
                  UNION ALL
                  SELECT tableoid, oid, coalesce(typacl, acldefault('T', typowner)) FROM pg_type
                  UNION ALL
                  SELECT tableoid, oid, coalesce(relacl, acldefault('r', relowner)) FROM pg_class
                  UNION ALL
                  SELECT tableoid, oid, coalesce(nspacl, acldefault('n', nspowner))
                  FROM pg_namespace
            ) AS listed (catalog, id, acl) ON (catalog, id) = (classid, objid)
            CROSS JOIN aclexplode(acl)
        """)
    )


def assert_rise_in_turns(connections, turns=20):
    for call in RISING:
        assert rising(value for db in connections * turns for value in generate(db, 3, call)), call


def assert_page_runs(server, page, user):
    """Runs a page's SQL in `shop`, which has the extension, and compares the results it shows."""
    script = "".join(blocks("sql", page.read_text())).removeprefix("CREATE EXTENSION pg_idgen;")
    assert assert_runs_as_shown(server, "shop", script, user)


def run_silently(server, program, *arguments):
    """Runs one of PostgreSQL's programs, which must succeed and print nothing on stderr."""
    errors = server.folder / "stderr"
    command = ["sh", "-c", '"$@" 2>stderr', "sh", server.installation.bin / program, *arguments]
    try:
        process.run(command, server.folder, server.client_env())
    finally:
        assert errors.read_text() == "", program


def skip_without_released_library(installation):
    if installation.major >= 19:
        pytest.skip("no earlier release can be built for PostgreSQL 19")
