import pytest

from tests.support import owned_database


@pytest.fixture
def shop(new_server):
    """A server, and its database's owner, who has stored no key yet."""
    server = new_server()
    owner = owned_database(server)
    owner.execute("CREATE EXTENSION pg_idgen")
    return server, owner
