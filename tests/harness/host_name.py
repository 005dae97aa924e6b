"""One server's host name, replaced by a preloaded library. The machine's is never touched."""

import subprocess
from pathlib import Path

SOURCE = r"""
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int gethostname(char *name, size_t size) {
    int file = open(getenv("HOST_NAME_FILE"), O_RDONLY);
    memset(name, 0, size);
    ssize_t length = read(file, name, size - 1);
    close(file);
    return length < 0 ? -1 : 0;
}
"""


class FakeHostName:
    """A file that the server reads whenever it asks for the host's name."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "host_name"
        self._library = folder / "host_name.so"
        command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", str(self._library)]
        subprocess.run(command, input=SOURCE, text=True, check=True)

    def env(self) -> dict[str, str]:
        return {"LD_PRELOAD": str(self._library), "HOST_NAME_FILE": str(self._file)}

    def set(self, name: str) -> None:
        self._file.write_text(name)
