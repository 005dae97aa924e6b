"""A server that has drawn under node (1, 3), to be copied."""

import pytest
from servers.helpers import TABLE

from support import draw


@pytest.fixture
def original(new_server):
    server = new_server()
    with server.create_database("shop") as db:
        draw(db)
    return server


@pytest.fixture
def shop(original):
    """The same server, with a table whose default names that node."""
    with original.connect("shop") as db:
        db.execute(TABLE)
    return original
