import numpy
import pytest

from tests.soak.checker import Checker
from tests.soak.run import FAULTS, Soak
from tests.soak.streams import Stream

STREAM = Stream("twitter", 1, 3, most=10)


def test_a_short_soak_keeps_every_promise(installation):
    soak = Soak(installation, seed=installation.major).run(ids=2_000_000, faults=len(FAULTS) + 1)
    assert set(soak.faults) == set(FAULTS) and soak.faults.total() > len(FAULTS)
    assert soak.checker.total >= 2_000_000


def receive(checker, sequence_numbers, database="one", node=35, meanwhile=lambda: None):
    def generate():
        meanwhile()
        return numpy.array(sequence_numbers) | node << 12

    checker.check(database, STREAM, generate)


def test_the_checker_finds_each_kind_of_repeat():
    checker = Checker()
    receive(checker, [1, 3, 5], meanwhile=lambda: receive(checker, [2, 4, 6], "two"))
    with pytest.raises(AssertionError, match="after"):
        receive(checker, [6])
    with pytest.raises(AssertionError, match="another call"):
        receive(checker, [7, 9], meanwhile=lambda: receive(checker, [9, 10], "two"))
    with pytest.raises(AssertionError, match="within a statement"):
        receive(checker, [11, 11])
    with pytest.raises(AssertionError, match="another node"):
        receive(checker, [12], node=36)


def test_the_checker_forgives_only_what_an_asynchronous_standby_lacks_and_counts_it():
    checker = Checker()
    receive(checker, [1, 2, 3])
    checker.fail_over([STREAM])
    with pytest.raises(AssertionError, match="after"):
        receive(checker, [3])

    checker = Checker()
    receive(checker, [1, 2, 3])
    checker.fail_over([STREAM])
    checker.keep_only("one", STREAM, 35 << 12 | 1)
    receive(checker, [2, 3, 4])
    assert checker.unproven == 2
