"""The promises, checked on batches of IDs as clients receive them, from whichever server.

Two IDs of a layout can be equal only if they bear the same node. Of two calls for one node, either
one began after the other had ended, and must then give greater IDs, or they overlapped, and are
compared ID by ID. So a batch is kept only until the calls that it overlapped have ended.
"""

from collections import defaultdict
from threading import Lock

import numpy


class Checker:
    """A database is the same on each server that has its name. Times are the test's."""

    def __init__(self):
        self.total = 0
        #: IDs that could be repeats and break no promise, since they were no greater than an ID
        #: that an asynchronous standby had not received.
        self.unproven = 0
        self._lock = Lock()
        # The highest ID of each stream: on its present server, of those that bind a
        # database, and of all that a database has given.
        self._on_server = defaultdict(int)
        self._binding = defaultdict(int)
        self._ever = defaultdict(int)
        # For each running call of a stream, the batches that others have received since it began.
        self._running = defaultdict(dict)

    def check(self, database, stream, generate):
        """Calls `generate`, and checks and returns the IDs that it gives."""
        call, key = object(), (database, stream)
        with self._lock:
            bound, ever = max(self._on_server[stream], self._binding[key]), self._ever[key]
            self._running[stream][call] = []
        try:
            ids = generate()
        except BaseException:
            with self._lock:
                del self._running[stream][call]
            raise

        with self._lock:
            overlapped = self._running[stream].pop(call)
            for batches in self._running[stream].values():
                batches.append(ids)
            self.total += len(ids)
            self.unproven += int(ids.searchsorted(ever, "right"))
            for highest, of in [(self._on_server, stream), (self._binding, key), (self._ever, key)]:
                highest[of] = max(highest[of], int(ids[-1]))

        where = f"{stream} in {database}"
        assert stream.holds(ids), f"{where} gave an ID of another node"
        assert ids[0] > bound, f"{where} gave {ids[0]} after {bound}"
        assert (ids[1:] > ids[:-1]).all(), f"{where} fell or repeated within a statement"
        for other in overlapped:
            assert not share_an_id(ids, other), f"{where} gave an ID that another call has"
        return ids

    def highest(self, database, stream):
        with self._lock:
            return self._ever[database, stream]

    def fail_over(self, streams):
        """From a primary to its standby, IDs rise only within a database (promise 3)."""
        with self._lock:
            for stream in streams:
                self._on_server[stream] = 0

    def keep_only(self, database, stream, replicated):
        """Only the IDs that came along bind an asynchronous standby (promise 3)."""
        with self._lock:
            self._binding[database, stream] = replicated


def share_an_id(one, other):
    """Both batches rise, so only the stretch that both span needs a look."""
    low, high = max(one[0], other[0]), min(one[-1], other[-1])
    parts = [ids[ids.searchsorted(low) : ids.searchsorted(high, "right")] for ids in (one, other)]
    # The stable sort merges what is already in order.
    both = numpy.sort(numpy.concatenate(parts), kind="stable")
    return (both[1:] == both[:-1]).any()
