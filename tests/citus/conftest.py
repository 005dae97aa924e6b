"""One three-node cluster for the tests that leave its nodes and settings as they found them."""

import pytest

from tests.harness.citus import Cluster


@pytest.fixture(scope="session")
def cluster(citus_installation):
    with Cluster(citus_installation) as cluster:
        with cluster.connect() as db:
            db.execute("CREATE EXTENSION pg_idgen; CREATE ROLE shop LOGIN")
        yield cluster


@pytest.fixture
def nodes(cluster):
    """A connection to each node, by its group id. What they create is dropped afterwards."""
    with cluster.connect() as admin:
        admin.execute("CREATE SCHEMA test AUTHORIZATION shop")
        options = "-c search_path=test,public"
        connections = [node.connect(options=options) for node in cluster.nodes]
        yield connections
        for connection in connections:
            connection.close()
        admin.execute("DROP SCHEMA test CASCADE")


@pytest.fixture
def db(nodes):
    """The superuser's connection to the coordinator."""
    return nodes[0]
