"""on_copy at warn and at refuse, and what a claim covers."""

import pytest

from tests.clones.helpers import (
    INHERITED,
    REFUSE,
    at_another_path,
    base_backup,
    copied_directory,
    on_another_host,
    on_another_port,
    promoted_standby,
)
from tests.support import NEXT, fails, generate, owned_database, rising, together, visitor


def warnings_of(server):
    return server.log.read_text().count("generates under an inherited node")


@pytest.mark.parametrize(
    "make",
    [
        base_backup,
        promoted_standby,
        copied_directory,
        on_another_port,
        on_another_host,
        at_another_path,
    ],
)
def test_under_warn_a_copy_generates_and_warns_once_until_it_claims(original, new_server, make):
    original.connect().execute("ALTER DATABASE shop SET pg_idgen.on_copy = warn")
    copy = make(original, new_server)
    db = copy.connect("shop")
    generate(db, 1, "snowflake_next(1, 4)")
    assert db.rows(INHERITED) == [(1, 3, False)]
    assert warnings_of(copy) == 0

    assert all(map(rising, together(lambda db: generate(db, 9), [db, copy.connect("shop")])))
    copy.crash()
    db = copy.start().connect("shop")
    assert db.rows(INHERITED) == [(1, 3, True)]
    generate(db)
    assert warnings_of(copy) == 1

    db.execute("SELECT snowflake_claim()")
    copy.crash()
    db = copy.start().connect("shop")
    generate(db)
    assert (db.rows(INHERITED), warnings_of(copy)) == ([], 1)


def test_refuse_covers_a_constant_pair_and_the_settings_in_any_layout(original, new_server):
    copy = new_server({**REFUSE, "pg_idgen.dc": 1, "pg_idgen.worker": 3}, source=original)
    db, other = copy.connect("shop"), copy.connect("shop")
    for call in [NEXT, "snowflake_next()", "snowflake_next('discord')"] * 2:
        with fails("55000", "(1, 3)", "snowflake_claim()"):
            generate(db, 1, call)
    assert db.value("SELECT last_id_at FROM snowflake_status") is None

    with db.transaction():
        assert rising(generate(db, 2, "snowflake_next(1, 4)"))
        other.execute("SELECT snowflake_claim()")
        assert rising(generate(db, 2))


def test_restarts_crashes_templates_and_restores_raise_no_alarm(original, new_server):
    original.settings |= REFUSE
    for end in [original.stop, original.crash]:
        end()
        with original.start().connect("shop") as db:
            generate(db)
    original.stop()
    (original.folder / "link").symlink_to(original.data)
    original.data = original.folder / "link"
    twin = original.start().create_database(options="TEMPLATE shop", extension=False)

    other = new_server(REFUSE)
    restored = other.create_database("shop", extension=False)
    other.run("psql", "-X", "shop", stdin=original.run("pg_dump", "shop"))
    for db in [original.connect("shop"), twin, restored]:
        assert rising(generate(db, 2))
        assert db.rows(INHERITED) == []


def test_a_standby_learns_of_nodes_through_wal(original, new_server):
    standby = new_server(REFUSE, source=original, start=False).follow(original)
    db = original.connect("shop")
    with db.transaction(force_rollback=True):
        generate(db, 1, "snowflake_next(2, 7)")
    standby.catch_up(original)
    replica = standby.connect("shop")
    with fails("25006", "snowflake_claim()"):
        replica.execute("SELECT snowflake_claim()")

    original.crash()
    standby.promote()
    assert replica.rows(INHERITED) == [(1, 3, False), (2, 7, False)]
    with fails("55000", "(2, 7)"):
        generate(replica, 1, "snowflake_next(2, 7)")
    replica.execute("SELECT snowflake_claim()")
    grandchild = new_server(source=standby).connect("shop")
    assert grandchild.rows(INHERITED) == [(1, 3, False), (2, 7, False)]


def test_a_claim_takes_no_number_from_another_host_until_it_is_generated_under(new_server):
    """Each host has its own number, and a script claims after every failover."""
    server = new_server(REFUSE, start=False)

    def fail_over_to(host):
        server.stop()
        server.set_host_name(host)
        return server.start().connect("shop")

    server.set_host_name("db-1")
    generate(server.start().create_database("shop"), 1, "snowflake_next(1, 1)")
    for worker in [2, 1, 2, 1]:
        db = fail_over_to(f"db-{worker}")
        generate(db, 1, f"snowflake_next(1, {worker})")
        db.execute("SELECT snowflake_claim()")
        assert db.rows(INHERITED) == []

    # db-1 has claimed (1, 2), but db-2 is the first to generate under it again.
    generate(fail_over_to("db-2"), 1, "snowflake_next(1, 2)")
    db = fail_over_to("db-1")
    with fails("55000", "(1, 2)"):
        generate(db, 1, "snowflake_next(1, 2)")
    db.execute("SELECT snowflake_claim(), snowflake_next(1, 2)")
    with fails("55000", "(1, 2)"):
        generate(fail_over_to("db-2"), 1, "snowflake_next(1, 2)")


def test_a_rollback_does_not_undo_a_claim_which_covers_one_database(original, new_server):
    generate(original.create_database("other"))
    copy = new_server(REFUSE, source=original)
    db = copy.connect("shop")
    with db.transaction(force_rollback=True):
        db.execute("SELECT snowflake_claim()")
    assert rising(generate(db, 2))
    with fails("55000", "inherited"):
        generate(copy.connect("other"))


def test_only_a_superuser_or_the_owner_claims_and_only_a_superuser_relaxes(new_server):
    server = new_server(REFUSE)
    owner = owned_database(server)
    owner.execute("CREATE EXTENSION pg_idgen; SELECT snowflake_claim()")
    guest = visitor(server, "shop")
    with fails("42501", "owner"):
        guest.execute("SELECT snowflake_claim()")
    for setting in ["on_copy = warn", "worker_from = hostname"]:
        with fails("42501"):
            owner.execute(f"SET pg_idgen.{setting}")


def test_a_host_renamed_while_it_runs_warns_once_and_not_in_every_transaction(new_server):
    server = new_server({"pg_idgen.on_copy": "warn"}, start=False)
    server.set_host_name("before")
    early = server.start().create_database("shop")
    generate(early)
    server.set_host_name("after")
    for db in [server.connect("shop"), early] * 3:
        generate(db)
    assert warnings_of(server) == 1
