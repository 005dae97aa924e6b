"""A server that has generated under node (1, 3), to be copied."""

import pytest

from tests.clones.helpers import TABLE
from tests.support import generate


@pytest.fixture
def original(new_server):
    server = new_server()
    with server.create_database("shop") as db:
        generate(db)
    return server


@pytest.fixture
def shop(original):
    """The same server, with a table whose default names that node."""
    with original.connect("shop") as db:
        db.execute(TABLE)
    return original
