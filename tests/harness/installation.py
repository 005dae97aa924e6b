"""A private copy of a PostgreSQL installation, with the extension in it."""

import os
import re
import shutil
import subprocess
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from tests.harness import process

#: The version that this tree builds.
CURRENT = re.findall(r'^version = "(.*)"', (process.ROOT / "Cargo.toml").read_text(), re.M)[0]
#: The commit of each earlier release.
RELEASES = dict(
    re.findall(r"^([\d.]+) (\w+)$", (process.ROOT / "sql/update/releases.txt").read_text(), re.M)
)
#: Where `scripts/build-released` builds them, each in a folder of its name.
RELEASED_TREES = process.ROOT / "target/released"


def clone_has_released_commit(release: str) -> bool:
    look_up = ["git", "-C", str(process.ROOT), "cat-file", "-e", RELEASES[release]]
    return subprocess.run(look_up, capture_output=True, check=False).returncode == 0


class Installation(AbstractContextManager["Installation"]):
    """Mirrors the server that a pg_config describes, and leaves the original untouched.

    PostgreSQL finds its files relative to its own executable, so copies of `postgres` and
    `pg_ctl` among links to the rest are a whole installation. `scripts/build` must have run.
    The extension comes from the source tree `tree`. With `private=False` it is the original, with
    whatever is installed there.
    """

    def __init__(
        self, pg_config: str | None = None, private: bool = True, tree: Path = process.ROOT
    ) -> None:
        self.pg_config = pg_config or os.environ.get("PG_CONFIG", "pg_config")
        self.version = self.config("--version")
        self.major = int(re.findall(r"\d+", self.version)[0])
        self.root = process.scratch()
        self.bin = Path(self.config("--bindir"))
        self.share = Path(self.config("--sharedir"))
        self.lib = Path(self.config("--pkglibdir"))
        if private:
            self._make_private()
            self.install(tree)

    def _make_private(self) -> None:
        self.bin = self._mirror(str(self.bin), copy=("postgres", "pg_ctl"))
        self.lib = self._mirror(str(self.lib))
        self._mirror(f"{self.share}/extension")
        self.share = self._mirror(str(self.share))
        self._repoint_conda_build()
        if Path(translations := self.config("--localedir")).is_dir():
            self._mirror(translations)

    def install(self, tree: Path = process.ROOT) -> None:
        """Installs a source tree's build over what the copy has, as its `make install` would.
        Servers may be running."""
        self._run_installer(tree)

    def uninstall(self) -> None:
        """Removes the files of every release from the copy."""
        self._run_installer(process.ROOT, "--remove")

    def _run_installer(self, tree: Path, *options: str) -> None:
        subprocess.run(
            [tree / "scripts/install", self.pg_config, *options],
            env={**os.environ, "DESTDIR": str(self.root)},
            stdout=subprocess.DEVNULL,
            check=True,
        )

    def built_library(self, tree: Path = process.ROOT) -> Path:
        """Where a source tree keeps its library for this version of PostgreSQL."""
        return tree / f"target/pg{self.major}/pg_idgen.so"

    def compile(self, source: Path) -> Path:
        """Builds a test's C file as a library that this server can load."""
        library = self.root / f"{source.stem}.so"
        options = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-I", self.config("--includedir-server")]
        # The extension's own build gets the same stand-in for a header that conda's servers expect.
        options += ["-idirafter", str(process.ROOT / "scripts/include")]
        subprocess.run(["cc", *options, source, "-o", library], check=True)
        library.chmod(0o755)
        return library

    def config(self, option: str) -> str:
        return subprocess.check_output([self.pg_config, option], text=True).strip()

    def _mirror(self, folder: str, copy: tuple[str, ...] = ()) -> Path:
        mirror = self.root / folder.lstrip("/")
        mirror.mkdir(parents=True, exist_ok=True)
        for parent in [mirror, *mirror.parents]:
            if self.root in parent.parents:
                parent.chmod(0o755)
        for entry in Path(folder).iterdir():
            target = mirror / entry.name
            if entry.name in copy:
                shutil.copy(entry, target)
            elif not (entry.name.startswith("pg_idgen") or target.exists()):
                target.symlink_to(entry)
        return mirror

    def _repoint_conda_build(self) -> None:
        """conda's builds are not relocatable: its installer writes the folders into padding left
        in the executable. This does the same for the copy. Other builds have no such padding."""
        postgres = self.bin / "postgres"
        image = postgres.read_bytes()
        for option in ("--sharedir", "--pkglibdir"):
            old = self.config(option).encode() + bytes(len(bytes(self.root)) + 64)
            image = image.replace(old, (bytes(self.root) + old)[: len(old)])
        postgres.write_bytes(image)

    @cached_property
    def empty_cluster(self) -> Path:
        """A data directory as initdb leaves it, for servers to copy."""
        data = self.root / "empty"
        options = ["--no-sync", "--auth=trust", "-U", "postgres", "-E", "UTF8", "--locale=C"]
        # The default differs by version, and pg_upgrade needs both sides to agree.
        process.run([self.bin / "initdb", *options, "--data-checksums", data], self.root)
        return data

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.root)
