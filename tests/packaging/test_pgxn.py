"""PGXN's client installs what `make dist` writes into a private copy of an installation."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import fails


def test_the_archive_is_one_folder_with_what_its_meta_json_names(archive):
    with zipfile.ZipFile(archive) as packed:
        names = packed.namelist()
        meta = json.loads(packed.read(f"{archive.stem}/META.json"))
    top = f"{meta['name']}-{meta['version']}/"
    assert all(name.startswith(top) for name in names)
    paths = {name.removeprefix(top).rstrip("/") for name in names}
    provided = meta["provides"]["pg_idgen"]
    assert {provided["file"], provided["docfile"], *meta["no_index"]["directory"]} < paths
    assert {"Makefile", "Cargo.lock", "LICENSE"} < paths
    assert [path for path in paths if "pg_idgen--" in path] == []
    assert not {".git", "target"} & paths
    # The keys that version 1.0.0 of the PGXN Meta Spec requires.
    assert {"abstract", "license", "maintainer", "meta-spec", "provides"} < set(meta)


def test_the_archive_has_no_mode_that_pgxn_would_lose(archive):
    """It unpacks links as plain files, and makes executable only what begins with `#!`."""
    with zipfile.ZipFile(archive) as packed:
        files = [entry for entry in packed.infolist() if not entry.is_dir()]
        executable = [entry for entry in files if entry.external_attr >> 16 & 0o100]
        assert executable
        assert [entry.filename for entry in executable if packed.read(entry)[:2] != b"#!"] == []


@pytest.fixture
def pgxn(archive, private_pg_config, folder):
    def run(command, *options):
        program = Path(sys.executable).with_name("pgxn")
        # A local archive needs no mirror. This one makes sure that none is asked.
        local = ["--mirror", folder.as_uri(), "--pg_config", private_pg_config]
        done = subprocess.run(
            [program, command, *local, *options, archive],
            cwd=folder,
            env={**os.environ, "MAKEFLAGS": "", "NO_SETUP": "1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def assert_it_installs_passes_and_uninstalls(pgxn, server, *install_options):
    db = server.connect()
    pgxn("install", *install_options)
    connection = ["-h", server.folder, "-p", str(server.settings["port"]), "-U", "postgres"]
    pgxn("load", *connection, "-d", "postgres")
    assert db.value("SELECT worker FROM snowflake_decode(snowflake_next(1, 3))") == 3
    assert "tests passed" in pgxn("check", *connection, "-d", "scratch")
    assert "scratch" in db.column("SELECT datname::text FROM pg_database")
    pgxn("unload", *connection, "-d", "postgres")
    pgxn("uninstall")
    assert list(server.installation.root.rglob("pg_idgen*.*")) == []
    with fails("0A000" if server.major >= 15 else "58P01", "pg_idgen"):
        db.execute("CREATE EXTENSION pg_idgen")


def test_pgxn_installs_checks_and_uninstalls(
    pgxn, private, new_server, reuse_library, write_program
):
    make = write_program("make", f"'{reuse_library}' && exec make \"$@\"")
    assert_it_installs_passes_and_uninstalls(pgxn, new_server(installation=private), "--make", make)


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_pgxn_builds_the_archive_from_nothing(pgxn, private, new_server):
    assert_it_installs_passes_and_uninstalls(pgxn, new_server(installation=private))
