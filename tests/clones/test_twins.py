"""Servers with one node number that cannot know of each other, and databases of one server."""

from datetime import timedelta

import numpy
import pytest

from tests.clones.helpers import standby_of
from tests.harness import plain
from tests.support import DAY, HOUR, T, generate, generate_many, lead


def sequences(server, db, start):
    """The sequence numbers with which 50 quiet ticks begin."""
    found = []
    for tick in range(50):
        server.clock.set(start + timedelta(milliseconds=3 * tick))
        found += generate(db)
    return numpy.array(found) & 4095


@pytest.mark.contract
def test_each_server_built_from_one_dump_has_a_constant_offset_of_its_own(server, db, new_server):
    """Four servers have the same offset once in 2048 ** 3 runs."""
    dump = server.run("pg_dump", "--no-owner", db.info.dbname)
    before, after = [], []
    for _ in range(4):
        twin = new_server(fake_clock=True)
        twin.run_sql(dump)
        before.append(sequences(twin, twin.connect(), T))
        twin.crash()
        after.append(sequences(twin.start(), twin.connect(), T + timedelta(minutes=1)))

    distances = [
        {*(one - before[0]), *(later - after[0])} for one, later in zip(before, after, strict=True)
    ]
    assert all(len(each) == 1 for each in distances) and len(set.union(*distances)) > 1


def test_so_has_each_whose_clock_has_not_reached_the_dumps_mark(faked, new_server):
    faked.set_clock(T)
    db = faked.create_database()
    generate(db)
    dump, firsts = faked.run("pg_dump", "--no-owner", db.info.dbname), set()
    for _ in range(4):
        twin = new_server(fake_clock=True)
        twin.set_clock(T)
        twin.run_sql(dump)
        firsts.add(generate(twin.connect())[0])
    assert len(firsts) > 1


def test_each_database_of_the_plain_edition_has_an_offset_of_its_own(faked):
    """Of 66 pairs, 0.03 are expected to have the same."""
    starts = {sequences(faked, plain.create_database(faked), T)[0] for _ in range(12)}
    assert len(starts) >= 9


@pytest.mark.contract
def test_the_ticks_of_a_burst_hold_every_sequence_number(faked):
    db = faked.create_database()
    faked.set_clock(T)
    _, counts = numpy.unique(generate_many(db, 4 * 4096) >> 12, return_counts=True)
    assert list(counts[1:4]) == [4096] * 3 and counts[0] > 1792


def burst(server, db):
    """Takes 50 ticks from the future, with the clock standing still."""
    server.set_clock(T)
    return generate_many(db, 200_000)


@pytest.mark.parametrize("end", ["stop", "crash"])
def test_after_a_quick_restart_one_database_is_above_anothers_burst(faked, end):
    first = faked.create_database("first")
    faked.create_database("second")
    ids = burst(faked, first)
    getattr(faked, end)()
    assert generate(faked.start().connect("second"))[0] > ids.max()


def test_so_it_is_after_a_quick_failover(new_server):
    primary = new_server({"pg_idgen.max_lead": "1min"})
    first = primary.create_database("first")
    primary.create_database("second")
    standby = standby_of(primary, new_server, {"pg_idgen.max_lead": "1min"})
    # About half a minute of this layout's IDs.
    call = "snowflake_next(0, 1, 'epoch=2025-01-01 time=41 worker=4 sequence=1')"
    ids = generate_many(first, 60_000, call)
    primary.crash()
    standby.promote()
    assert generate(standby.connect("second"), 1, call)[0] > ids.max()


def test_one_database_does_not_push_another_ahead_of_the_clock_while_the_server_runs(faked):
    first, second = faked.create_database(), faked.create_database()
    faked.set_clock(T)
    assert lead(first) == lead(second) == 0


def test_after_a_reset_no_other_database_takes_the_server_back_to_the_future(faked):
    wrong = faked.create_database("wrong")
    faked.create_database("sound")
    faked.set_clock(DAY + HOUR)
    generate(wrong)
    faked.set_clock(0)
    wrong.execute("SELECT snowflake_reset()")
    faked.crash()
    faked.set_clock(2 * HOUR)
    assert lead(faked.start().connect("sound")) <= 0
