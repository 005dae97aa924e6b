import numpy
import pytest
from soak.ledger import Ledger
from soak.run import FAULTS, Soak
from soak.streams import Stream

STREAM = Stream("twitter", 1, 3, most=10)


def test_a_short_soak_keeps_every_promise(installation):
    soak = Soak(installation, seed=installation.major).run(ids=2_000_000, faults=len(FAULTS) + 1)
    assert set(soak.faults) == set(FAULTS) and soak.faults.total() > len(FAULTS)
    assert soak.ledger.total >= 2_000_000


def receive(ledger, sequence_numbers, database="one", node=35, meanwhile=lambda: None):
    def draw():
        meanwhile()
        return numpy.array(sequence_numbers) | node << 12

    ledger.check(database, STREAM, draw)


def test_the_ledger_finds_each_kind_of_repeat():
    ledger = Ledger()
    receive(ledger, [1, 3, 5], meanwhile=lambda: receive(ledger, [2, 4, 6], "two"))
    with pytest.raises(AssertionError, match="after"):
        receive(ledger, [6])
    with pytest.raises(AssertionError, match="another call"):
        receive(ledger, [7, 9], meanwhile=lambda: receive(ledger, [9, 10], "two"))
    with pytest.raises(AssertionError, match="within a statement"):
        receive(ledger, [11, 11])
    with pytest.raises(AssertionError, match="another node"):
        receive(ledger, [12], node=36)


def test_the_ledger_forgives_only_what_an_asynchronous_standby_lacks_and_counts_it():
    ledger = Ledger()
    receive(ledger, [1, 2, 3])
    ledger.fail_over([STREAM])
    with pytest.raises(AssertionError, match="after"):
        receive(ledger, [3])

    ledger = Ledger()
    receive(ledger, [1, 2, 3])
    ledger.fail_over([STREAM])
    ledger.keep_only("one", STREAM, 35 << 12 | 1)
    receive(ledger, [2, 3, 4])
    assert ledger.unproven == 2
