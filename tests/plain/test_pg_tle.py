"""The plain-SQL edition as an extension that pg_tle keeps in the database."""

import shutil
import subprocess

import pytest

from tests.harness import plain as edition
from tests.harness.installation import CURRENT, RELEASES, clone_has_released_commit
from tests.harness.process import ROOT
from tests.support import HOUR, fails, generate, rising

STATE = "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1"
KEYS = "SELECT number, key FROM idgen_keys.mask ORDER BY 1"
INSERT = "INSERT INTO t DEFAULT VALUES RETURNING id"
INSTALLED = "SELECT extversion FROM pg_extension WHERE extname = 'pg_idgen_plain'"


@pytest.fixture
def tle_server(installation, new_server):
    """Its folder holds the package, where psql finds it."""
    if not (installation.share / "extension/pg_tle.control").exists():
        pytest.skip("needs pg_tle, installed in this PostgreSQL")
    server = new_server({"shared_preload_libraries": "pg_tle"}, fake_clock=True)
    subprocess.run([ROOT / "scripts/package-tle", server.folder], check=True, umask=0o022)
    return server


@pytest.fixture
def shop(tle_server):
    """The connection of an owner who may use pg_tle, and is no superuser."""
    db = edition.empty_database(tle_server, "shop")
    with tle_server.connect("shop") as admin:
        admin.execute(f"CREATE EXTENSION pg_tle; GRANT pgtle_admin TO {edition.OWNER}")
    db.execute("CREATE EXTENSION pgcrypto")
    return db


@pytest.fixture(params=["psql", "dbdev"])
def register(request, tle_server):
    """Each way that the package's README gives."""
    if request.param == "psql":
        return lambda: register_with_psql(tle_server)
    if not shutil.which("dbdev"):
        pytest.skip("needs dbdev on the PATH")
    url = f"postgres:///shop?host={tle_server.folder}&user={edition.OWNER}"
    command = ["dbdev", "install", "--connection", url, "path"]
    return lambda: subprocess.run(command, cwd=tle_server.folder, check=True)


def register_with_psql(server):
    server.run("psql", "-X", "-U", edition.OWNER, "-f", "register.psql", "shop")


@pytest.fixture
def in_use(tle_server, shop):
    register_with_psql(tle_server)
    shop.execute("CREATE EXTENSION pg_idgen_plain; SELECT id_mask_new_key()")
    make_a_table(shop)
    return shop


def make_a_table(db):
    db.execute("SELECT snowflake_configure(1, 3, max_clock_skew => '2 days')")
    db.execute("CREATE TABLE t (id bigint PRIMARY KEY DEFAULT snowflake_next())")
    db.execute("INSERT INTO t SELECT FROM generate_series(1, 100)")


def update_to_a_later_release(db):
    path = "SELECT pgtle.install_update_path('pg_idgen_plain', %s, '99.0.0', %s)"
    db.execute(path, [CURRENT, edition.FILE.read_text()])
    db.execute("SELECT pgtle.set_default_version('pg_idgen_plain', '99.0.0')")
    db.execute("ALTER EXTENSION pg_idgen_plain UPDATE")


def restored(server):
    copy = server.create_database("copy", extension=False)
    server.run_sql(server.run("pg_dump", "shop"), "copy")
    return copy


def test_it_installs_into_a_schema_and_converts_a_table(shop, register):
    register()
    register()
    shop.execute("CREATE SCHEMA ids; CREATE EXTENSION pg_idgen_plain SCHEMA ids")
    assert shop.value(INSTALLED) == CURRENT
    shop.execute("SET search_path = ids")
    shop.execute(
        "CREATE TABLE t (id serial PRIMARY KEY); SELECT snowflake_convert('t', 'id', 1, 3)"
    )
    assert rising([*generate(shop, 100), shop.value(INSERT)])


def test_the_script_says_when_it_is_run_in_another_folder(tle_server, shop):
    (tle_server.folder / f"pg_idgen_plain--{CURRENT}.sql").unlink()
    with pytest.raises(RuntimeError, match="in the folder that holds it"):
        register_with_psql(tle_server)
    assert shop.value("SELECT count(*) FROM pgtle.available_extensions()") == 0


def test_a_restore_has_the_counters_the_limits_and_the_keys_and_asks_for_a_node(tle_server, in_use):
    public_id = in_use.value("SELECT id_mask(7, 'ord')")
    tle_server.set_clock(-HOUR)
    copy = restored(tle_server)
    assert copy.rows(STATE) == in_use.rows(STATE)
    assert copy.value("SELECT id_unmask(%s, 'ord')", [public_id]) == 7
    with fails("55000", "is not set", "restored dump"):
        copy.execute(INSERT)
    assert copy.value("SELECT max_clock_skew::text FROM snowflake_configure(1, 3)") == "48:00:00"
    assert copy.value(INSERT) > in_use.value("SELECT max(id) FROM t")


def test_an_update_keeps_the_node_the_counters_and_the_keys(tle_server, in_use):
    before = in_use.rows(STATE), in_use.rows(KEYS)
    update_to_a_later_release(in_use)
    assert (in_use.rows(STATE), in_use.rows(KEYS)) == before
    copy = restored(tle_server)
    assert (copy.rows(STATE), copy.rows(KEYS)) == before
    assert in_use.value("SELECT worker FROM snowflake_decode(snowflake_next())") == 3


def test_an_install_of_0_2_0_updates_and_restores(tle_server, shop, register):
    if not clone_has_released_commit("0.2.0"):
        pytest.skip("this clone lacks the commit of release 0.2.0")
    show = ["git", "show", f"{RELEASES['0.2.0']}:sql/pg_idgen_plain.sql"]
    script = subprocess.check_output(show, cwd=ROOT, text=True)
    shop.execute("SELECT pgtle.install_extension('pg_idgen_plain', '0.2.0', 'IDs', %s)", [script])
    shop.execute("CREATE EXTENSION pg_idgen_plain")
    make_a_table(shop)
    newest = shop.value("SELECT max(id) FROM t")
    tle_server.set_clock(-HOUR)

    register()
    shop.execute("ALTER EXTENSION pg_idgen_plain UPDATE")
    assert shop.value(INSTALLED) == CURRENT
    assert shop.value(INSERT) > newest
    copy = restored(tle_server)
    assert copy.value(INSTALLED) == CURRENT
    assert copy.rows(STATE) == shop.rows(STATE)


@pytest.mark.parametrize(
    "removal",
    [
        "DROP EXTENSION pg_idgen_plain",
        "DROP EXTENSION pg_tle",
        "SELECT pgtle.uninstall_extension('pg_idgen_plain')",
        "SELECT idgen_private.uninstall()",
    ],
)
def test_it_cannot_be_removed_while_a_table_needs_it(tle_server, in_use, removal):
    with tle_server.connect("shop") as admin, fails("2BP01"):
        admin.execute(removal)
    assert in_use.value(INSERT) == in_use.value("SELECT max(id) FROM t")


def test_the_rows_and_the_keys_outlast_the_extension(in_use):
    public_id = in_use.value("SELECT id_mask(7, 'ord')")
    update_to_a_later_release(in_use)
    in_use.execute("ALTER TABLE t ALTER id DROP DEFAULT; DROP EXTENSION pg_idgen_plain")
    assert in_use.value("SELECT to_regnamespace('idgen_private')") is None
    assert in_use.value("SELECT count(*) FROM t") == 100
    in_use.execute("CREATE EXTENSION pg_idgen_plain")
    assert in_use.value("SELECT id_unmask(%s, 'ord')", [public_id]) == 7


@pytest.fixture
def with_the_extensions_keys(tle_server, shop):
    """The script gives guards to the keys that it finds. Those must not belong to the extension."""
    shop.execute("CREATE EXTENSION pg_idgen; SELECT id_mask_new_key(); DROP EXTENSION pg_idgen")
    register_with_psql(tle_server)
    shop.execute("CREATE EXTENSION pg_idgen_plain")
    assert shop.value("SELECT idgen_private.mask_is_guarded()")
    return shop


def test_keys_that_were_there_first_keep_their_guards_in_a_dump(
    tle_server, with_the_extensions_keys
):
    copy = restored(tle_server)
    assert copy.rows(KEYS) == with_the_extensions_keys.rows(KEYS) != []
    assert copy.value("SELECT idgen_private.mask_is_guarded()")


def test_keys_that_were_there_first_keep_their_guards_after_a_drop(with_the_extensions_keys):
    with_the_extensions_keys.execute("DROP EXTENSION pg_idgen_plain")
    with fails("2BP01", "every_key"):
        with_the_extensions_keys.execute("DROP TABLE idgen_keys.mask")


def test_an_update_restores_a_guard_that_was_dropped(tle_server, in_use):
    in_use.execute("DROP VIEW idgen_keys.every_key")
    update_to_a_later_release(in_use)
    assert restored(tle_server).value("SELECT idgen_private.mask_is_guarded()")


def test_the_file_refuses_to_run_over_the_extension(in_use):
    with fails("2BP01", "extension pg_idgen_plain"):
        edition.install(in_use)


def test_the_extension_refuses_to_install_over_the_file(tle_server, shop):
    edition.install(shop)
    make_a_table(shop)
    register_with_psql(tle_server)
    with fails("55000", "not a member of extension"):
        shop.execute("CREATE EXTENSION pg_idgen_plain")
    assert shop.value(INSERT) == shop.value("SELECT max(id) FROM t")
