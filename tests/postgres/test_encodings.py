"""Text that goes in and comes out of a database whose encoding is not UTF-8."""

import pytest

from tests.support import create_in_encoding, fails

RESULTS = """
    SELECT d.variant, d.domain, 'js53'::snowflake_layout::text, state
    FROM uuid_decode(uuid_v2('group', 20)) d, snowflake_status
"""


# MULE_INTERNAL has no conversion to or from UTF-8 at all.
@pytest.mark.parametrize(
    ("encoding", "client"),
    [("LATIN1", "UTF8"), ("EUC_JP", "SJIS"), ("SQL_ASCII", "UTF8"), ("MULE_INTERNAL", "LATIN1")],
)
def test_text_results_are_the_same_in_any_encoding(server, db, encoding, client):
    create_in_encoding(server, f"in_{encoding}", encoding)
    with server.connect(f"in_{encoding.lower()}", client_encoding=client) as other:
        other.execute("CREATE EXTENSION pg_idgen")
        assert other.row(RESULTS) == db.row(RESULTS)


def test_text_is_converted_before_it_is_parsed_or_quoted(server):
    with server.create_database(options="ENCODING LATIN1 TEMPLATE template0") as db:
        # A no-break space is one byte here, which alone would not be UTF-8.
        assert db.value("SELECT uuid_v5('\u00a0dns', 'a') = uuid_v5('dns', 'a')")
        assert db.value("SELECT 'js53\u00a0'::snowflake_layout = 'js53'")
        with fails("22023", r'unknown domain "caf\u{e9}"'):
            db.execute("SELECT uuid_v2('café', 1)")
