"""The plain-SQL edition as an extension that pg_tle keeps in the database."""

import pytest

from tests.harness import plain as edition
from tests.support import fails, generate, rising

TEXT = edition.FILE.read_text()
STATE = "SELECT sequencename, last_value FROM pg_sequences ORDER BY 1"


def test_it_installs_updates_dumps_and_drops_through_pg_tle(installation, new_server):
    if not (installation.share / "extension/pg_tle.control").exists():
        pytest.skip("needs pg_tle, installed in this PostgreSQL")
    server = new_server({"shared_preload_libraries": "pg_tle"})
    db = edition.empty_database(server, "shop")
    with server.connect("shop") as admin:
        admin.execute(f"CREATE EXTENSION pg_tle; GRANT pgtle_admin TO {edition.OWNER}")

    # As the manual has it. The file is copied to where the server's user can read it.
    (server.folder / "plain.sql").write_text(TEXT)
    register = """
        \\set script `cat plain.sql`
        SELECT pgtle.install_extension('pg_idgen_plain', '1', 'IDs', :'script');
    """
    server.run_sql(register, "shop", edition.OWNER)
    db.execute("CREATE SCHEMA ids; CREATE EXTENSION pg_idgen_plain SCHEMA ids")
    db.execute("SET search_path = ids")
    db.execute("CREATE TABLE t (id serial PRIMARY KEY); SELECT snowflake_convert('t', 'id', 1, 3)")
    ids = generate(db, 100)
    with fails("2BP01", "extension pg_idgen_plain"):
        edition.install(db)

    db.execute("SELECT pgtle.install_update_path('pg_idgen_plain', '1', '2', %s)", [TEXT])
    db.execute("ALTER EXTENSION pg_idgen_plain UPDATE TO '2'")
    assert rising([*ids, db.value("INSERT INTO t DEFAULT VALUES RETURNING id")])

    copy = server.create_database("copy", extension=False)
    server.run_sql(server.run("pg_dump", "shop"), "copy")
    assert copy.rows(STATE) == db.rows(STATE)
    assert copy.value("INSERT INTO ids.t DEFAULT VALUES RETURNING id") > ids[-1]

    with fails("2BP01", "column id of table t"):
        db.execute("DROP EXTENSION pg_idgen_plain")
    db.execute("DROP TABLE t; DROP EXTENSION pg_idgen_plain")
    assert db.value("SELECT to_regnamespace('idgen_private')") is None
