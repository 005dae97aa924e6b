"""Scratch folders and child processes, as a user that a server agrees to run as."""

import os
import pwd
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[2]

# Servers refuse to run as root.
_STAND_IN = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

# With this, pgrx would add a backtrace to every error.
os.environ.pop("RUST_BACKTRACE", None)

# The caller's PGHOST and its like must never lead a client to a real cluster.
for _name in [name for name in os.environ if name.startswith("PG") and "_" not in name]:
    del os.environ[_name]


def exit_on_signals() -> None:
    """Lets `with` blocks clean up when the program is ended or its terminal closes.

    Only the first signal counts. A closing terminal sends two, and the second would cut the
    clean-up short.
    """
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def leave(received: int, _: object) -> None:
        for number in endings:
            signal.signal(number, signal.SIG_IGN)
        sys.exit(128 + received)

    for number in endings:
        signal.signal(number, leave)


def hand_over(client: Command, hint: str, env: Mapping[str, str]) -> None:
    """On a terminal, leaves the user in a server's client until they quit it."""
    if sys.stdin.isatty() and sys.stdout.isatty():
        print(f"Over to you. {hint}; \\q removes the server.\n")
        # Ctrl-C is the client's now.
        signal.signal(signal.SIGINT, lambda *_: None)
        subprocess.run(client, env={**os.environ, **env}, check=False)


def scratch() -> Path:
    """A new private folder that servers can write. The caller removes it."""
    path = Path(tempfile.mkdtemp(prefix="idgen-"))
    if _STAND_IN:
        os.chown(path, _STAND_IN.pw_uid, _STAND_IN.pw_gid)
    return path


def _options(folder: Path, env: Mapping[str, str] | None) -> dict[str, Any]:
    options: dict[str, Any] = {
        "cwd": folder,
        "env": {**os.environ, "HOME": str(folder), "LC_ALL": "C.UTF-8", **(env or {})},
    }
    if _STAND_IN:
        options |= {"user": _STAND_IN.pw_uid, "group": _STAND_IN.pw_gid, "extra_groups": []}
    return options


def run(
    command: Command, folder: Path, env: Mapping[str, str] | None = None, stdin: str = ""
) -> str:
    """Runs a command as the servers' user and returns what it printed."""
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, check=False, **_options(folder, env)
    )
    if done.returncode:
        raise RuntimeError(
            f"{command[0]} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return str(done.stdout)


def spawn(
    command: Command, log: Path, env: Mapping[str, str] | None = None
) -> "subprocess.Popen[bytes]":
    """Starts a server as the servers' user, out of reach of the terminal's Ctrl-C."""
    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **_options(log.parent, env),
        )


def free_port() -> int:
    """A loopback port that nothing listens on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], T | None], what: str, seconds: float = 120) -> T:
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return result
