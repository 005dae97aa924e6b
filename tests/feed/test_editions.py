"""The guard when an edition is updated, removed or exchanged."""

from tests.feed.helpers import INSERT, assert_guarded, fails_until_hint, findings, outbox, poll
from tests.harness import plain
from tests.support import fails


def test_the_plain_editions_file_runs_again_over_a_guard(server):
    with plain.create_database(server) as db:
        outbox(db, "settings", partitioned=True)
        plain.install(db)
        assert_guarded(db)
        with fails("2BP01", "id_feed_insert"):
            db.execute("SELECT idgen_private.uninstall()")


def test_a_lost_grant_to_the_plain_editions_owner_is_reported(server):
    with plain.create_database(server) as owner, server.connect(owner.info.dbname) as admin:
        outbox(admin, "identity")
        admin.execute(f"{INSERT}; GRANT SELECT ON outbox TO {plain.OWNER}")
        assert (poll(owner), findings(admin)) == ([1], [])
        admin.execute(f"REVOKE ALL ON outbox_id_seq FROM {plain.OWNER}")
        assert "may not read public.outbox_id_seq" in findings(admin)[0][2]
        with fails_until_hint(admin, "may not read sequence", sqlstate="42501"):
            poll(owner)
        assert (poll(owner), findings(admin)) == ([1], [])
