"""What 0.2.0 recorded of the owners of node numbers, before and after the update."""

import pytest

from tests.check.findings import expect
from tests.clones.helpers import INHERITED, INSERT, TABLE, on_another_host, standby_of
from tests.support import fails, generate, rising
from tests.upgrade.helpers import UPDATE

pytestmark = pytest.mark.parametrize("release", ["0.2.0"])


@pytest.fixture
def original(new_shop):
    """0.2.0 has generated under (1, 3), some seconds before any copy is made."""
    shop = new_shop(fake_clock=True)
    shop.server.set_clock(-5)
    shop.old_connection().execute(f"{TABLE}; {INSERT}")
    return shop


@pytest.fixture
def copy_of(original, new_server):
    def make(settings=None, **more):
        installation = original.installation
        return new_server(settings, installation=installation, source=original.server, **more)

    return make


def test_a_clone_of_an_updated_server_refuses_though_nothing_was_generated_since(original, copy_of):
    original.install()
    original.update()
    expect(original.connect())
    with fails("55000", "(1, 3)", "clone"):
        copy_of().connect("shop").execute(INSERT)


def test_a_clone_that_generated_under_0_2_0_goes_on_without_a_claim(original, copy_of):
    clone = copy_of()
    clone.connect("shop").execute(INSERT)
    original.install()
    for statement in [INSERT, UPDATE, INSERT]:
        clone.connect("shop").execute(statement)
    expect(clone.connect("shop"), ("warning", "node (1, 3)", "both have generated"))


def test_a_clone_that_never_generated_refuses_until_it_claims(original, copy_of):
    early, late = copy_of(), copy_of()
    original.install()
    late.connect("shop").execute(UPDATE)
    for clone in (early, late):
        db = clone.connect("shop")
        with fails("55000", "clone"):
            db.execute(INSERT)
        db.execute("SELECT snowflake_claim()")
        db.execute(INSERT)
    db = early.connect("shop")
    db.execute(UPDATE)
    assert db.rows(INHERITED) == []


def test_a_container_that_is_recreated_for_the_update_goes_on(original, copy_of):
    original.server.set_clock(0)
    original.old_connection().execute(INSERT)
    original.install()
    server = on_another_host(original.server, None)
    for statement in [INSERT, UPDATE, INSERT]:
        server.connect("shop").execute(statement)
    expect(server.connect("shop"), ("warning", "node (1, 3)", "has moved"))
    with fails("55000", "clone"):
        copy_of().connect("shop").execute(INSERT)


def test_a_switchover_between_the_install_and_the_update_fails_no_insert(original, new_server):
    def new_standby(*args, **more):
        return new_server(*args, installation=original.installation, **more)

    standby = standby_of(original.server, new_standby)
    original.install()
    original.server.stop()
    standby.promote()
    for statement in [INSERT, UPDATE, INSERT]:
        standby.connect("shop").execute(statement)


def test_a_connection_from_before_the_update_records_its_node_after_it(original):
    original.install()
    db = original.new_connection("postgres")
    ids = generate(db, 1, "snowflake_next(2, 2)")
    original.update()
    assert rising(ids + generate(db, 1, "snowflake_next(2, 2)"))
    history = "SELECT dc, worker, event FROM idgen_private.node_history"
    assert db.rows(history) == [(1, 3, "owned"), (2, 2, "owned")]
