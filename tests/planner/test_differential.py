"""Generated queries give the same rows with pg_idgen.time_bounds on and off."""

from random import Random

import pytest

from tests.planner import samples
from tests.planner.queries import Query
from tests.support import visitor


@pytest.fixture(scope="module")
def user(server):
    """An ordinary role, so that row-level security holds, to which the private schema is closed."""
    with server.create_database() as db:
        db.execute("SET pg_idgen.time_bounds = off")
        for kind in samples.KINDS:
            samples.create(db, kind)
        db.execute("REVOKE USAGE ON SCHEMA idgen_private FROM PUBLIC")
        with visitor(server, db.info.dbname, "differential") as user:
            user.prepare_threshold = None
            user.execute("SET plan_cache_mode = force_generic_plan")
            yield user


def run(db, query, settings):
    """The plan and the rows of a query, whose changes are rolled back."""
    arguments = f"({', '.join(query.arguments)})" if query.arguments else ""
    cursor = db.execute(f"""
        BEGIN; DEALLOCATE ALL; {settings}; PREPARE q AS {query.text};
        EXPLAIN (COSTS OFF) EXECUTE q{arguments}; EXECUTE q{arguments}; ROLLBACK
    """)
    plan, rows = [cursor.fetchall() for _ in iter(cursor.nextset, None) if cursor.description]
    return plan, rows if query.is_ordered else sorted(rows, key=repr)


@pytest.mark.parametrize(
    ("seed", "count"), [(1, 2000), pytest.param(2, 10_000, marks=pytest.mark.long)]
)
def test_results_never_change(user, seed, count):
    random = Random(seed)
    rewritten = with_rows = 0
    for _ in range(count):
        query = Query(random)
        # The tables are so small that an index is seldom the planner's own choice.
        settings = f"SET TimeZone = '{query.zone}'; SET enable_seqscan = {random.random() < 0.3}"
        (plan_on, rows_on), (plan_off, rows_off) = (
            run(user, query, f"{settings}; SET pg_idgen.time_bounds = {state}")
            for state in ("on", "off")
        )
        assert rows_on == rows_off, f"{settings}; {query.text}; with {query.arguments}"
        rewritten += plan_on != plan_off
        with_rows += plan_on != plan_off and bool(rows_on)
    print(f"{rewritten} of {count} queries were rewritten, and {with_rows} of those gave rows")
    assert rewritten > 0.6 * count and with_rows > 0.45 * count
