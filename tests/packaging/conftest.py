"""The source archive, and places to install it that are not the machine's own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import process
from tests.harness.installation import Installation
from tests.harness.process import ROOT


@pytest.fixture(scope="session")
def archive():
    """What `make dist` writes, which is the last commit."""
    subprocess.run(["make", "dist"], cwd=ROOT, env={**os.environ, "MAKEFLAGS": ""}, check=True)
    version = json.loads((ROOT / "META.json").read_text())["version"]
    return ROOT / f"target/dist/pg_idgen-{version}.zip"


@pytest.fixture
def folder():
    """Unlike `tmp_path`, a folder that the servers' user can reach."""
    path = process.scratch()
    yield path
    shutil.rmtree(path)


@pytest.fixture
def write_program(folder):
    def write(name, body):
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def reuse_library(private, write_program):
    """A program that spares the source tree in its working folder the minutes of a build."""
    built = private.built_library().parent
    return write_program(
        "reuse-library",
        f"""
        [ -e target ] && exit
        mkdir target && cp -r '{built}' '{ROOT}/target/sql' target && touch target/*/built
        """,
    )


@pytest.fixture(scope="session")
def second_installation():
    with Installation() as installation:
        yield installation


@pytest.fixture
def private(second_installation):
    """A copy of the installation that lacks the extension."""
    second_installation.uninstall()
    return second_installation


@pytest.fixture
def private_pg_config(private, write_program):
    return write_program(
        "pg_config",
        f"""
        case $1 in
        --libdir | --pkglibdir) echo '{private.lib}' ;;
        --sharedir) echo '{private.share}' ;;
        *) exec '{Path(shutil.which(private.pg_config)).absolute()}' "$@" ;;
        esac
        """,
    )
