"""Rounds of load on every site, with one fault at one site in the middle of each."""

import random
import time
from collections import Counter

from tests.soak.checker import Checker
from tests.soak.servers import DATABASES, Servers
from tests.soak.site import Site
from tests.soak.streams import SITE_NUMBERS
from tests.support import HOUR

#: Each kind of fault, which is also a method of `Soak`, with how often it is picked.
FAULTS = {
    "clock_step": 8,
    "frozen_clock": 2,
    "restart": 2,
    "crash": 4,
    "killed_backend": 4,
    "move": 1,
    "asynchronous_promotion": 1,
    "promotion_beside_original": 1,
    "standby_outage": 1,
    "synchronous_failover": 1,
    "failover_after_outage": 2,
    "clone_beside_original": 1,
    "clone_replaces_original": 1,
}
#: The IDs of a round. The upper limit bounds the memory that the checker needs.
FEWEST_IDS, MOST_IDS = 200_000, 5_000_000


class Soak:
    """Three sites last for the whole run, one with a synchronous standby. A fourth is the newest
    clone of one of them.

    The seed fixes the faults and the load's choices, but not how processes interleave.
    """

    def __init__(self, installation, seed):
        self.checker = Checker()
        self.faults = Counter()
        self._rng = random.Random(seed)
        self._servers = Servers(installation)
        self._numbers = list(range(SITE_NUMBERS))
        self._lasting = []
        self._clone = None
        self._ids_of_round = FEWEST_IDS

    def run(self, seconds=0, ids=0, faults=0, report=lambda _: None):
        """Runs every kind of fault once, and then random ones until all three are reached."""
        deadline = time.monotonic() + seconds
        first = list(FAULTS)
        try:
            with self._servers:
                self._open_sites()
                while (
                    first
                    or time.monotonic() < deadline
                    or self.checker.total < ids
                    or self.faults.total() < faults
                ):
                    # The IDs are spread evenly over the faults.
                    share = (ids - self.checker.total) // max(1, faults - self.faults.total())
                    self._ids_of_round = min(max(share, FEWEST_IDS), MOST_IDS)
                    self._round(first.pop() if first else self._pick_fault())
                    report(self)
        finally:
            # With their servers gone, no client can still be waiting.
            for site in self._sites():
                if site.load:
                    site.load.close()
        return self

    def _open_sites(self):
        template = self._servers.template()
        for is_synchronous in (False, False, True):
            site = self._new_site(is_synchronous=is_synchronous)
            self._lasting.append(site)
            site.take_over(site.configure(self._servers.new(directory=template.data)).start())
            site.load.generate_from_each_stream()
            if site.standby:
                site.standby.catch_up(site.server)

    def _new_site(self, **kind):
        # How many IDs the clients ask for depends on timing, so it must not sway the faults.
        rng = random.Random(self._rng.random())
        return Site(self._numbers.pop(0), self._servers, self.checker, rng, **kind)

    def _sites(self):
        return [*self._lasting, self._clone] if self._clone else self._lasting

    def _pick_fault(self):
        no_new_site = {"clone_beside_original": 0, "promotion_beside_original": 0}
        weights = FAULTS if self._numbers else FAULTS | no_new_site
        return self._rng.choices(list(weights), list(weights.values()))[0]

    def _pick_site(self, fault):
        match fault:
            case "standby_outage" | "synchronous_failover" | "failover_after_outage":
                sites = [site for site in self._lasting if site.is_synchronous]
            case "asynchronous_promotion" | "promotion_beside_original" | "move":
                sites = [site for site in self._lasting if not site.is_synchronous]
            case "clone_beside_original" | "clone_replaces_original":
                sites = self._lasting
            case _:
                sites = self._sites()
        return self._rng.choice(sites)

    def _round(self, fault):
        """The site that is struck makes about half of the round's IDs, and the others the rest."""
        site = self._pick_site(fault)
        # Most faults leave the clock behind, and half of them are to meet a sound one.
        if self._rng.random() < 0.5:
            site.set_clock_from_last_id(3)
        others = [other for other in self._sites() if other is not site]
        for other in others:
            other.load.submit(self._ids_of_round // 2 // len(others))
        getattr(self, fault)(site)
        for each in self._sites():
            each.load.finish()
        self.faults[fault] += 1

    def _get_busy(self, site):
        site.load.get_busy(self._ids_of_round // 2)

    def _stop_or_crash(self, server):
        return self._rng.choice([server.stop, server.crash])

    # The clock

    def clock_step(self, site, freeze=False):
        self._get_busy(site)
        step = self._rng.choice([0.001, 0.016, 0.5, 10, HOUR]) * self._rng.choice([-1, 1, 2])
        site.step_clock(step, freeze)
        site.load.generate_from_each_stream()

    def frozen_clock(self, site):
        self.clock_step(site, freeze=True)

    # A new run of the same server

    def restart(self, site):
        self._get_busy(site)
        site.end_run(site.server.stop)
        self._start_again(site)

    def crash(self, site):
        self._get_busy(site)
        site.end_run(site.server.crash)
        self._start_again(site)

    def killed_backend(self, site):
        self._get_busy(site)
        site.end_run(site.kill_a_backend)
        site.server.wait_until_ready()
        site.connect()
        site.resume()

    def move(self, site):
        """The same files under another port, as in a recreated container."""
        self._get_busy(site)
        site.end_run(self._stop_or_crash(site.server))
        site.server.settings["port"] += 1
        site.server.start()
        site.connect()
        site.set_clock_from_last_id(-10)
        site.settle_move()
        site.resume()

    def _start_again(self, site):
        site.server.start()
        site.connect()
        site.resume()

    # Standbys

    def asynchronous_promotion(self, site):
        site.add_standby()
        self._get_busy(site)
        site.end_run(site.server.crash)
        site.standby.promote()
        for name in DATABASES:
            with site.standby.connect(name) as db:
                kept = dict(db.rows("SELECT stream, max(id) FROM kept GROUP BY 1"))
            for stream in site.streams:
                self.checker.keep_only(name, stream, kept.get(str(stream), 0))
        self._fail_over(site)

    def standby_outage(self, site):
        self._lose_standby(site)
        site.standby.start()
        site.load.generate_from_each_stream()

    def synchronous_failover(self, site):
        """The checker forgives nothing here: every ID that was received binds the new primary."""
        self._get_busy(site)
        site.end_run(site.server.crash)
        site.standby.promote()
        self._fail_over(site)

    def failover_after_outage(self, site):
        """The primary is left with marks that its standby lacks, and is tempted to use them."""
        self._lose_standby(site)
        if self._rng.random() < 0.3:
            site.end_run(site.server.crash)
            site.server.start()
            site.connect()
            self._press_on(site)
        if self._rng.random() < 0.5:
            site.load.cancel_waits()
            self._press_on(site)
        site.end_run(site.server.crash)
        site.standby.start().promote()
        self._fail_over(site)

    def _lose_standby(self, site):
        self._get_busy(site)
        self._stop_or_crash(site.standby)()
        # Mostly past the mark that the standby has, as if the outage had lasted that long.
        site.set_clock_from_last_id(self._rng.choice([0, 5, HOUR]))
        self._press_on(site)

    def _press_on(self, site):
        site.load.submit(self._ids_of_round // 10)
        site.load.run_until_held_up()

    def _fail_over(self, site):
        """Nobody claims."""
        self.checker.fail_over(site.streams)
        site.take_over(site.standby)
        site.resume()

    # Clones

    def clone_beside_original(self, site):
        self._get_busy(site)
        if self._rng.random() < 0.5:
            server = self._servers.new(source=site.server)
        else:
            site.end_run(self._stop_or_crash(site.server))
            server = self._servers.new(directory=site.server.data)
            self._start_again(site)
        self._run_beside(site, server, server.start)

    def promotion_beside_original(self, site):
        self._get_busy(site)
        server = self._servers.new(source=site.server)
        self._run_beside(site, server, lambda: server.follow(site.server).promote())
        # It would rightly take the original's numbers over once a later fault has stopped that.
        self._clone.retire()
        self._clone = None

    def _run_beside(self, site, server, start):
        if self._clone:
            self._clone.retire()
        self._clone = clone = self._new_site(original=site)
        clone.configure(server)
        start()
        clone.take_over(server)
        clone.expect_inherited(site.streams)
        for each in (site, clone):
            each.load.submit(self._ids_of_round // 10)
        clone.load.generate_from_each_stream()
        clone.expect_inherited(site.streams)

    def clone_replaces_original(self, site):
        """The clone is made after the original's last call, so every ID binds it."""
        self._get_busy(site)
        if self._rng.random() < 0.5:
            site.load.finish()
            server = self._servers.new(source=site.server)
            site.end_run(site.server.crash)
        else:
            site.end_run(self._stop_or_crash(site.server))
            server = self._servers.new(directory=site.server.data)
        site.take_over(site.configure(server).start())
        site.claim()
        site.resume()
