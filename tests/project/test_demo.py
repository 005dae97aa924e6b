"""The demo on a terminal. However it ends, it leaves no server and no file behind."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.harness import process


class Demo:
    def __init__(self):
        self.folder = process.scratch()
        self.terminal, far_end = pty.openpty()
        self.program = subprocess.Popen(
            [sys.executable, "-m", "tests.harness.demo"],
            cwd=process.ROOT,
            env={**os.environ, "TMPDIR": str(self.folder), "TERM": "dumb", "PSQL_PAGER": "cat"},
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            start_new_session=True,
        )
        os.close(far_end)

    def read_until(self, text):
        seen = b""
        while text.encode() not in seen:
            seen += os.read(self.terminal, 4096)
        return seen.decode()

    def type(self, line):
        os.write(self.terminal, f"{line}\n".encode())

    def signal(self, number):
        """As a terminal does, to the demo and its psql."""
        os.killpg(self.program.pid, number)


@pytest.fixture
def demo():
    demo = Demo()
    yield demo
    if demo.program.poll() is None:
        demo.signal(signal.SIGTERM)
        demo.program.wait()
    os.close(demo.terminal)
    shutil.rmtree(demo.folder)


def test_the_tour_ends_in_psql_which_outlives_ctrl_c(demo):
    tour = demo.read_until("demo=> ")
    assert "Index Only Scan using orders_pkey" in tour and "ulid | 2016-07-30" in tour
    demo.signal(signal.SIGINT)
    demo.read_until("demo=> ")
    demo.type("SELECT 'worker ' || worker FROM snowflake_decode(snowflake_next(1, 7));")
    assert "worker 7" in demo.read_until("(1 row)")
    demo.type(r"\q")
    assert demo.program.wait() == 0
    assert not list(demo.folder.iterdir())


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM], ids=lambda number: number.name)
def test_further_signals_do_not_cut_the_clean_up_short(demo, number):
    demo.read_until("demo=> ")
    while demo.program.poll() is None:
        demo.signal(number)
        time.sleep(0.001)
    assert not list(demo.folder.iterdir())
