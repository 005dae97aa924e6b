"""One server's wall clock, moved at almost no cost. The machine's clock is never touched.

Only the soak uses it. libfaketime opens a file at each look at the clock, which makes a soak eight
times as long and too slow to use up a tick. This library reads a word of shared memory instead.
It covers only the calls that PostgreSQL makes, and not MySQL's.
"""

import mmap
import subprocess
from datetime import datetime
from pathlib import Path

from tests.harness.clock import FakeClock

SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define BILLION 1000000000

/* Nanoseconds. An even number is an offset from real time, and an odd one a frozen instant. */
static const volatile int64_t *setting;
static int (*real_clock)(clockid_t, struct timespec *);

/* Another library may ask for the time before a constructor of this one has run. */
static void set_up(void) {
    int file = open(getenv("MAPPED_CLOCK_FILE"), O_RDONLY);
    real_clock = dlsym(RTLD_NEXT, "clock_gettime");
    setting = mmap(NULL, sizeof *setting, PROT_READ, MAP_SHARED, file, 0);
    if (setting == MAP_FAILED) abort();
    close(file);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    if (!setting) set_up();
    int result = real_clock(clock, now);
    if (clock == CLOCK_REALTIME) {
        int64_t ns = *setting;
        if (ns % 2 == 0) ns += (int64_t) now->tv_sec * BILLION + now->tv_nsec;
        *now = (struct timespec) {ns / BILLION, ns % BILLION};
    }
    return result;
}

int gettimeofday(struct timeval *now, void *zone) {
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval) {exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

time_t time(time_t *now) {
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    if (now) *now = exact.tv_sec;
    return exact.tv_sec;
}
"""


def build_library(folder: Path) -> Path:
    """Compiles the library, which any number of clocks can share."""
    library = folder / "mapped_clock.so"
    command = ["cc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", str(library), "-ldl"]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    library.chmod(0o755)
    return library


class MappedClock(FakeClock):
    """A word in a file that this process and the server both map."""

    def __init__(self, folder: Path, library: Path) -> None:
        self._library = library
        self._file = folder / "clock"
        self._file.write_bytes(bytes(8))
        self._file.chmod(0o644)
        with self._file.open("r+b") as file:
            self._word = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")
        self.set(0)

    def env(self) -> dict[str, str]:
        return {"LD_PRELOAD": str(self._library), "MAPPED_CLOCK_FILE": str(self._file)}

    def set(self, setting: float | datetime) -> None:
        if isinstance(setting, datetime):
            self._word[0] = round(setting.timestamp() * 1e6) * 1000 + 1
        else:
            self._word[0] = round(setting * 1e6) * 1000
        self._setting = setting
