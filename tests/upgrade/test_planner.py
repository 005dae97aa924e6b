"""Queries on a key's time, and COPY, from the released catalog through the update."""

import pytest

from tests.support import NEXT


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_prepared_query_is_right_before_the_update_and_uses_the_key_after_it(shop):
    shop.install()
    with shop.new_connection() as db:
        # The planner's hooks look at any query that inlines a function.
        db.execute("""
            CREATE TABLE t (id bigint PRIMARY KEY);
            INSERT INTO t SELECT snowflake_encode(to_timestamp(2e9 + n), 1, 3, 0)
                FROM generate_series(1, 5000) n;
            ANALYZE t;
            CREATE FUNCTION made(id bigint) RETURNS timestamptz IMMUTABLE RETURN snowflake_time(id);
            PREPARE p AS SELECT extract(epoch FROM made(id)) - 2e9 FROM t
                WHERE made(id) < to_timestamp(2e9 + 4) ORDER BY made(id) DESC;
        """)
        assert db.column("EXECUTE p") == [3, 2, 1]
        assert "Index Cond" not in "".join(db.column("EXPLAIN EXECUTE p"))
        shop.update()
        assert db.column("EXECUTE p") == [3, 2, 1]
        assert "Index Cond" in "".join(db.column("EXPLAIN EXECUTE p"))


def test_copy_generates_for_each_row_before_and_after_the_update(shop):
    def load(db):
        db.execute("INSERT INTO t DEFAULT VALUES")
        with db.cursor().copy("COPY t (n) FROM STDIN") as stream:
            stream.write("1\n2\n")

    old, new = shop.side_by_side()
    old.execute(
        f"CREATE TABLE t (n int, id bigint UNIQUE DEFAULT {NEXT}, u uuid DEFAULT uuid_v7())"
    )
    load(old)
    load(new)
    shop.update()
    load(new)
    assert new.row("SELECT count(id), count(DISTINCT u) FROM t") == (9, 9)
