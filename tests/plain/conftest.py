"""Databases with the plain-SQL edition, which a role that is no superuser has installed."""

import pytest

from tests.harness import plain as edition


@pytest.fixture
def plain(server):
    """The owner's connection to a new database on the shared server."""
    with edition.create_database(server) as connection:
        name = connection.info.dbname
        yield connection
    with server.connect() as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
