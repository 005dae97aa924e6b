"""The hardware and system that a run is measured on."""

import os
import platform
import re
import subprocess
import tempfile
from pathlib import Path


def _output(*command: str) -> str:
    """What a program prints, or nothing where the system lacks it."""
    env = {**os.environ, "LC_ALL": "C"}
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False, env=env).stdout
    except FileNotFoundError:
        return ""


def _read(path: str) -> str:
    return Path(path).read_text().strip() if Path(path).exists() else ""


def describe() -> str:
    """One line, which leaves out whatever the system does not tell and never names the host."""
    cpu = dict(re.findall(r"^\s*([^:\n]+):[ \t]*(.*)$", _output("lscpu"), re.MULTILINE))
    processor = f"{os.cpu_count()} CPUs of {cpu.get('Model name', 'an unknown model')}"
    family = f", family {cpu['CPU family']}" if "CPU family" in cpu else ""
    hypervisor = f" under {cpu['Hypervisor vendor']}" if "Hypervisor vendor" in cpu else ""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    kernel = ".".join(platform.release().split(".")[:2])
    # Throwaway servers keep their data there.
    disk = _output("df", "--output=fstype", tempfile.gettempdir()).split()[1:]
    clock = _read("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    parts = [
        f"{processor} ({platform.machine()}{family}){hypervisor}",
        f"{memory / 2**30:.0f} GiB of memory",
        f"{platform.system()} {kernel}",
        disk and f"data on {disk[0]}",
        clock and f"clock source {clock}",
    ]
    return ", ".join(str(part) for part in parts if part)
