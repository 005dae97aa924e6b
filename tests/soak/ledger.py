"""The promises, checked on batches of IDs as clients receive them."""

from collections import defaultdict
from threading import Lock

import numpy


class Ledger:
    """A stream is one node in one layout. Times here are the test's, not the server's."""

    def __init__(self):
        self.total = 0
        self._lock = Lock()
        # The highest ID received by stream in this life of the server, and by database ever.
        self._in_life = defaultdict(int)
        self._in_database = defaultdict(int)
        self._unsettled = defaultdict(list)

    def bound(self, database, stream):
        """What every ID of a call that starts now must exceed (promises 1 and 2)."""
        with self._lock:
            return max(self._in_life[stream], self._in_database[database, stream])

    def receive(self, database, stream, bound, ids):
        assert ids[0] > bound, f"{stream} in {database} gave {ids[0]} after {bound}"
        assert (numpy.diff(ids) > 0).all(), f"{stream} in {database} fell within a statement"
        with self._lock:
            self.total += len(ids)
            self._unsettled[stream].append(ids)
            for highest, key in [(self._in_life, stream), (self._in_database, (database, stream))]:
                highest[key] = max(highest[key], int(ids[-1]))

    def settle(self):
        """With no call running: bounds say nothing of calls that overlapped, so compare those."""
        for stream, batches in self._unsettled.items():
            ids = numpy.sort(numpy.concatenate(batches), kind="stable")
            assert (numpy.diff(ids) > 0).all(), f"{stream} repeated an ID"
        self._unsettled.clear()

    def restart(self):
        self._in_life.clear()

    def fail_over(self, replicated):
        """Only the IDs that came along bind the new primary (promise 3)."""
        self.restart()
        self._in_database = defaultdict(int, replicated)
