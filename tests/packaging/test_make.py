"""The targets that every PGXS extension has, and the switch that turns set-up off. They run in the
unpacked source archive, and never touch the machine's own servers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness import process
from tests.harness.installation import CURRENT, RELEASES

SCRIPTS = [f"pg_idgen--{CURRENT}.sql", *(f"pg_idgen--{old}--{CURRENT}.sql" for old in RELEASES)]
INSTALLERS = ("apt-get", "sudo", "micromamba", "pip", "npm", "gem", "bundle")


class Source:
    """A source tree whose `make` finds, in place of some programs, ones that note the call and
    fail."""

    def __init__(self, tree, pg_config, write_program):
        self.tree, self.pg_config, self.write_program = tree, pg_config, write_program
        self.calls = tree.parent / "calls"
        self.calls.touch()
        self.calls.chmod(0o666)
        self.path = f"{tree.parent}/bin:{os.environ['PATH']}"
        self.trap(*INSTALLERS)

    def trap(self, *programs):
        for name in programs:
            self.write_program(f"bin/{name}", f"echo {name} >>'{self.calls}'; exit 1")

    def called(self):
        return set(self.calls.read_text().split())

    def environment(self):
        return {"PATH": self.path, "MAKEFLAGS": "", "NO_SETUP": "", "DESTDIR": ""}

    def make(self, *arguments, status=0, env=None, **options):
        done = subprocess.run(
            ["make", f"PG_CONFIG={self.pg_config}", *arguments],
            env={**os.environ, **self.environment(), **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **{"cwd": self.tree, **options},
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def make_without_root(self, *arguments):
        command = ["make", f"PG_CONFIG={self.pg_config}", *arguments]
        return process.run(command, self.tree, self.environment())

    def lose_the_headers(self):
        self.pg_config = self.write_program(
            "headless-pg_config",
            f"""
            [ "$1" = --includedir-server ] && echo '{self.tree}/none' || '{self.pg_config}' "$@"
            """,
        )


def unpack(archive, folder):
    subprocess.run(["unzip", "-q", archive], cwd=folder, check=True)
    return folder / archive.stem


@pytest.fixture
def source(archive, folder, private_pg_config, reuse_library, write_program):
    tree = folder / "pg idgen"
    unpack(archive, folder).rename(tree)
    subprocess.run([reuse_library], cwd=tree, check=True)
    return Source(tree, private_pg_config, write_program)


def files_in(folder):
    """The extension's files, each as its path from the folder and its mode."""
    found = (path for path in folder.rglob("pg_idgen*") if path.is_file())
    return {f"/{path.relative_to(folder)}": path.stat().st_mode & 0o777 for path in found}


def expected_files(lib, share):
    data = {f"{share}/extension/{name}": 0o644 for name in ("pg_idgen.control", *SCRIPTS)}
    return {f"{lib}/pg_idgen.so": 0o755, **data}


def test_make_and_make_all_build_and_install_nothing(source, private):
    for arguments in ([], ["all"], ["build"], ["-j4", "USE_PGXS=1", "all"]):
        assert "scripts/build" in source.make(*arguments)
    assert files_in(private.root) == {}


def test_destdir_stages_the_files_and_uninstall_removes_them(source, private, folder):
    stage = folder / "the stage"
    source.make("USE_PGXS=1", "install", f"DESTDIR={stage}", umask=0o077)
    assert files_in(stage) == expected_files(private.lib, private.share)
    assert {path.stat().st_mode & 0o777 for path in stage.rglob("*") if path.is_dir()} == {0o755}
    assert files_in(private.root) == {}
    source.make("uninstall", env={"DESTDIR": str(stage)})
    assert files_in(stage) == {}


@pytest.mark.parametrize("folders", [["prefix=/extras"], ["pkglibdir=/l", "datadir=/d"]], ids=str)
def test_the_files_go_where_a_c_extensions_go(source, folder, folders):
    peer = folder / "peer"
    peer.mkdir()
    (peer / "Makefile").write_text(
        "EXTENSION = pg_idgen\nMODULES = pg_idgen\nDATA = $(wildcard *.sql)\n"
        "PGXS := $(shell $(PG_CONFIG) --pgxs)\ninclude $(PGXS)\n"
    )
    for name in ("pg_idgen.so", "pg_idgen.control", *SCRIPTS):
        (peer / name).touch()
    source.make("install", f"DESTDIR={folder}/theirs", "with_llvm=no", *folders, cwd=peer)
    source.make("install", f"DESTDIR={folder}/ours", *folders)
    assert files_in(folder / "ours") == files_in(folder / "theirs") != {}


def test_it_installs_from_another_folder(source, private, folder):
    (folder / "source").symlink_to(source.tree)
    (folder / "build").mkdir()
    for target in ("all", "install"):
        arguments = ["-f", folder / "source/Makefile", f"VPATH={folder}/source", "DESTDIR=stage"]
        source.make(*arguments, target, cwd=folder / "build")
    assert files_in(folder / "build/stage") == expected_files(private.lib, private.share)


def test_install_after_make_needs_no_rust_and_leaves_the_tree_alone(source, private):
    def tree():
        return {path: path.stat().st_mtime_ns for path in source.tree.rglob("*")}

    source.make()
    before = tree()
    source.trap("cargo", "rustc", "rustfmt")
    source.make("install")
    assert source.called() == set()
    assert tree() == before
    assert (private.lib / "pg_idgen.so").read_bytes() == private.built_library().read_bytes()


@pytest.mark.parametrize("change", ["source", "server"])
def test_a_library_that_is_out_of_date_is_not_installed(source, private, change):
    stamp = source.tree / f"target/pg{private.major}/built"
    if change == "source":
        os.utime(stamp, (0, 0))
    else:
        stamp.write_text(stamp.read_text().replace("/server, ", "/another, "))
    source.trap("cargo")
    source.make("install", status=2)
    assert source.called() == {"cargo"}
    assert files_in(private.root) == {}


def test_an_edit_to_sql_rewrites_the_scripts_and_leaves_the_library(source, private, write_program):
    (source.tree / "sql/shared/locks.sql").touch()
    write_program("bin/cargo", f'echo "$@" >>"{source.calls}"')
    source.make()
    (call,) = source.calls.read_text().splitlines()
    assert "--package idgen-schema" in call


def hide_rust(source):
    """Leaves on the PATH only the programs that the scripts need to get as far as looking."""
    programs = "make bash env dirname realpath sed find sort ls tail c++"
    for name in programs.split():
        (source.tree.parent / "bin" / name).symlink_to(shutil.which(name))
    source.path = f"{source.tree.parent}/bin"
    shutil.rmtree(source.tree / "target")


def test_sudo_make_install_without_a_build_says_what_to_do(source):
    hide_rust(source)
    assert "run make as ada first" in source.make("install", status=2, env={"SUDO_USER": "ada"})


def test_installcheck_fails_with_differences_until_the_extension_is_installed(
    source, private, new_server
):
    env = new_server(installation=private).client_env()
    source.make("installcheck", status=2, env=env)
    assert "pg_idgen" in (source.tree / "regression.diffs").read_text()
    source.make("install")
    variables = [f"{name}={value}" for name, value in env.items()]
    assert "tests passed" in source.make("installcheck", *variables)


def test_clean_leaves_what_the_archive_held_and_needs_no_server(source, archive, folder):
    (source.tree / "results").mkdir()
    for name in ("results/uuids.out", "regression.diffs", "regression.out"):
        (source.tree / name).touch()
    source.make("clean", "PG_CONFIG=/nonexistent")
    subprocess.run(["diff", "-r", source.tree, unpack(archive, folder)], check=True)


@pytest.mark.parametrize("target", ["all", "install", "uninstall", "installcheck"])
def test_a_wrong_pg_config_is_named(source, target):
    output = source.make(target, "PG_CONFIG=/nonexistent/pg_config", status=2)
    assert re.search("/nonexistent/pg_config .*; set PG_CONFIG", output)


def test_dist_refuses_a_tree_that_is_no_checkout(source):
    assert "not a git checkout" in source.make("dist", status=2)


@pytest.mark.parametrize(
    "arguments", ["all", "install", "setup NO_SETUP=Yes", "demo DESTDIR=stage", "demo NO_SETUP=1"]
)
def test_a_build_or_setup_that_is_off_names_all_that_is_missing(source, private, arguments):
    source.lose_the_headers()
    hide_rust(source)
    output = source.make(*arguments.split(), status=2)
    for missing in (f"postgresql-server-dev-{private.major}", "cargo", "rustfmt"):
        assert missing in output
    assert ("harness/requirements.txt" in output) == arguments.startswith("demo")
    assert ("make setup" in output) == (arguments in ("all", "install"))
    assert source.called() == set()
    assert not (source.tree / "target").exists()


def test_with_setup_off_no_target_installs_anything(source):
    source.trap("cargo")
    for target in ("test-server", "test-clients", "bench", "fuzz"):
        assert "NO_SETUP" in source.make(target, "NO_SETUP=1", status=2)
    assert source.called() <= {"cargo"}
    assert not (source.tree / "target/venv").exists()
    assert list(source.tree.rglob("node_modules")) == []


@pytest.mark.parametrize(
    ("major", "server"), [("9", "postgresql=9 from conda-forge"), ("99", "PostgreSQL 99")]
)
def test_with_setup_off_no_server_is_fetched(source, major, server):
    env = {**os.environ, **source.environment(), "NO_SETUP": "1"}
    done = subprocess.run(
        [source.tree / "scripts/pg-config-of", major], env=env, capture_output=True, text=True
    )
    assert done.returncode == 1 and f"{server} is missing" in done.stderr
    assert source.called() == set()


@pytest.mark.parametrize(
    "arguments", ["setup", "demo", "test-server", "setup DESTDIR=s NO_SETUP=No"]
)
def test_otherwise_what_is_missing_is_installed(source, arguments):
    source.lose_the_headers()
    assert "Installing with apt-get" in source.make(*arguments.split(), status=2)
    assert source.called() == {"apt-get" if os.geteuid() == 0 else "sudo"}


def test_sudo_is_for_closed_folders_and_only_with_setup_on(source, folder):
    (folder / "closed").mkdir(mode=0o555)
    source.make_without_root("install", f"pkglibdir={folder}/new/lib", f"datadir={folder}/new")
    assert files_in(folder / "new") == expected_files("/lib", "")

    closed = ["install", f"pkglibdir={folder}/closed/lib", f"datadir={folder}/closed"]
    with pytest.raises(RuntimeError, match=f"cannot write to {folder}/closed/lib"):
        source.make_without_root(*closed, "NO_SETUP=1")
    assert source.called() == set()
    with pytest.raises(RuntimeError, match="Using sudo"):
        source.make_without_root(*closed)
    assert source.called() == {"sudo"}


def test_destdir_stages_the_mysql_library_too(source, folder):
    (source.tree / "target/mysql").mkdir()
    (source.tree / "target/mysql/libidgen_mysql.so").touch()
    folders = [f"DESTDIR={folder}/stage", f"PLUGIN_DIR={folder}/plugin"]
    source.make("--assume-old=build-mysql", "install-mysql", *folders)
    assert Path(f"{folder}/stage{folder}/plugin/libidgen_mysql.so").exists()
    assert not (folder / "plugin").exists()
