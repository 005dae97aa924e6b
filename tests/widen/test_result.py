"""The result is that of the offline change."""

import pytest

from tests.convert.conftest import Site
from tests.widen import schemas
from tests.widen.helpers import NARROW, assert_widened, contents, leftovers, schema, widen

pytestmark = pytest.mark.contract


def assert_same_as_offline(site, new_database, seed):
    generated = schemas.generate(seed, site.server.major)
    offline = Site(site.server, new_database())
    with offline.connections:
        offline.owner.execute(generated.widened())
        site.owner.execute(generated.narrow())
        widen(site.owner, accept=["all"])
        assert "\n".join(schema(site)) == "\n".join(schema(offline))
        assert contents(site.admin, generated.names) == contents(offline.admin, generated.names)
        position = "SELECT last_value, is_called FROM orders_id_seq"
        assert site.admin.row(position) == offline.admin.row(position)
    assert leftovers(site.admin) == []


@pytest.mark.parametrize("seed", range(8))
def test_a_generated_schema_dumps_as_after_the_offline_change(site, new_database, seed):
    assert_same_as_offline(site, new_database, seed)


@pytest.mark.long
@pytest.mark.extension_only
@pytest.mark.parametrize("seed", range(8, 48))
def test_more_generated_schemas(site, new_database, seed):
    assert_same_as_offline(site, new_database, seed)


def test_the_application_gets_past_the_end_of_integer(shop):
    before = contents(shop.admin)
    assert shop.narrow_columns() == NARROW
    notices = widen(shop.owner)
    assert_widened(shop)
    assert contents(shop.admin) == before
    assert [notice.split(",")[0].removeprefix("public.orders: ") for notice in notices] == [
        *["preparing", "copying", "indexing", "catching up", "swapping", "validating"],
        "public.orders.id is bigint now",
    ]

    assert shop.app.value("INSERT INTO orders DEFAULT VALUES RETURNING id") == 5001
    shop.owner.execute("SELECT setval('orders_id_seq', 2147483647)")
    assert shop.app.value("INSERT INTO orders DEFAULT VALUES RETURNING id") == 2**31
    shop.app.execute("INSERT INTO lines VALUES (2147483648, 'ink')")
