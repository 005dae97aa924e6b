"""The guard when an edition is updated, removed or exchanged."""

from tests.feed.helpers import assert_guarded, outbox
from tests.harness import plain
from tests.support import fails


def test_the_plain_editions_file_runs_again_over_a_guard(server):
    with plain.create_database(server) as db:
        outbox(db, "settings", partitioned=True)
        plain.install(db)
        assert_guarded(db)
        with fails("2BP01", "id_feed_insert"):
            db.execute("SELECT idgen_private.uninstall()")
