"""One server's wall clock, moved with libfaketime. The machine's clock is never touched."""

import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path


class FakeClock:
    """A file that the server reads at each look at the clock.

    libfaketime shows the real time to a signal handler that interrupts `epoll_wait`. So while the
    clock is ahead, no timeout ends a wait of PostgreSQL's, and a deadlock is never found.
    """

    _decimals = 6

    def __init__(self, folder: Path) -> None:
        self._file = folder / "clock"
        self._setting: float | datetime = 0
        self.set(0)

    def env(self) -> dict[str, str]:
        patterns = ("lib/*/faketime/libfaketimeMT.so.1", "lib*/faketime/libfaketimeMT.so.1")
        found = [path for pattern in patterns for path in Path("/usr").glob(pattern)]
        if not found:
            raise FileNotFoundError("libfaketime is not installed")
        return {
            "LD_PRELOAD": str(found[0]),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            # libfaketime's work-around for old glibc makes InnoDB's timed waits spin.
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "TZ": "UTC",
        }

    def set(self, setting: float | datetime) -> None:
        """Runs the clock this many seconds off real time, or freezes it at an instant in UTC."""
        frozen = isinstance(setting, datetime)
        line = f"{setting:%Y-%m-%d %H:%M:%S.%f}" if frozen else f"{setting:+.{self._decimals}f}"
        draft = self._file.with_suffix(".new")
        draft.write_text(line + "\n")
        draft.chmod(0o644)
        draft.replace(self._file)
        self._setting = setting

    def expected(self) -> float:
        """What the clock should read now, in Unix seconds."""
        if isinstance(self._setting, datetime):
            return self._setting.timestamp()
        return time.time() + self._setting

    def check(self, read: Callable[[], float]) -> None:
        """Fails unless the server reads this clock, since a faulty set-up gives real time."""
        # After about one start in a hundred, libfaketime runs some milliseconds late until the
        # file's text changes. So the same setting is written again, with another count of decimals.
        self._decimals = 7 if self._decimals == 6 else 6
        self.set(self._setting)
        before, seen = self.expected(), read()
        if not before - 1e-4 <= seen <= self.expected() + 1e-4:
            raise RuntimeError(f"the server's clock reads {seen}, not {before}")
