from contextlib import ExitStack

import pytest

from tests.convert.conftest import Site, site  # noqa: F401
from tests.widen.helpers import SHOP


@pytest.fixture
def shop(site):  # noqa: F811
    site.create(SHOP)
    site.owner.execute("GRANT ALL ON orders, lines, notes, orders_id_seq TO shop_app")
    return site


@pytest.fixture
def new_shop(new_server):
    """Makes the same on a server of its own, which has these settings."""
    with ExitStack() as stack:

        def make(settings=None):
            server = new_server(settings)
            name = server.create_database("shop").info.dbname
            admin = server.connect(name)
            admin.execute("CREATE ROLE shop_owner LOGIN; CREATE ROLE shop_app LOGIN")
            made = Site(server, admin)
            stack.enter_context(made.connections)
            made.create(SHOP)
            made.owner.execute("GRANT ALL ON orders, lines, notes, orders_id_seq TO shop_app")
            return made

        yield make
