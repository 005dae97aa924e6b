"""Each way to install, on the machine's own servers. Needs root or sudo, and undoes its work."""

import json
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.harness import mysql
from tests.harness.installation import CURRENT, RELEASES, Installation
from tests.harness.process import ROOT
from tests.support import AS_ROOT, fails, owned_database, schema_of

DIST = ROOT / "target/dist"


def run(*command, cwd="/", env=None):
    # A make that runs these tests must not pass its own options on.
    environment = {**os.environ, "MAKEFLAGS": "", **(env or {})}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def newest(pattern):
    return max(DIST.glob(pattern), key=lambda path: path.stat().st_mtime)


def assert_it_has_the_manual(folder):
    for path in (*ROOT.glob("docs/**/*.*"), *ROOT.glob("monitoring/*"), ROOT / "CHANGELOG.md"):
        assert (folder / path.relative_to(ROOT)).read_bytes() == path.read_bytes()
    assert (folder / "README.md").exists()


def newest_glibc_in(text):
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", text)
    return ".".join(max(versions, key=lambda version: tuple(map(int, version))))


def glibc_needed_by(library):
    return newest_glibc_in(run("readelf", "--version-info", library))


def installed_files(stock):
    folders = [Path(stock.config("--pkglibdir")), stock.share / "extension"]
    return [path for folder in folders for path in folder.glob("pg_idgen*")]


@pytest.fixture
def stock():
    with Installation(private=False) as installation:
        assert not installed_files(installation), "these tests would replace the installed pg_idgen"
        yield installation


@pytest.fixture
def running(new_server, stock):
    """A stock server that was started before the extension's files arrive."""
    server = new_server(installation=stock)
    with fails("0A000" if stock.major >= 15 else "58P01", "pg_idgen"):
        server.connect().execute("CREATE EXTENSION pg_idgen")
    return server


def assert_the_main_job_runs(server):
    # Each way to install must also bring the scripts that update every earlier release.
    extensions = server.installation.share / "extension"
    for script in (f"pg_idgen--{release}--{CURRENT}.sql" for release in RELEASES):
        assert (extensions / script).read_bytes() == (ROOT / "target/sql" / script).read_bytes()
    owned_database(server)
    tour = (ROOT / "tests/harness/tour.sql").read_text()
    output = server.run("psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-U", "shop", "shop", stdin=tour)
    assert "Index Only Scan using orders_pkey" in output and "ulid|2016-07-30" in output


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone") / "pg idgen"
    run("git", "clone", ROOT.as_uri(), folder)
    return folder


def test_the_deb_installs_runs_the_main_job_and_is_removed(stock, running, tmp_path):
    name = f"postgresql-{stock.major}-pg-idgen"
    deb = tmp_path / newest(f"{name}_*.deb").name
    deb.write_bytes((DIST / deb.name).read_bytes())
    # dpkg may be set to leave documents out, as it is in Debian's slim images.
    run("dpkg-deb", "--extract", deb, tmp_path)
    assert_it_has_the_manual(tmp_path / "usr/share/doc" / name)
    glibc = glibc_needed_by(tmp_path / f"usr/lib/postgresql/{stock.major}/lib/pg_idgen.so")
    needs = run("dpkg-deb", "--field", deb, "Depends").strip().split(", ")
    assert {f"postgresql-{stock.major}", f"libc6 (>= {glibc})"} <= set(needs)
    try:
        run(*AS_ROOT, "dpkg", "--install", deb)
        assert run("dpkg", "--verify", name).count("/postgresql/") == 0
        assert_the_main_job_runs(running)
    finally:
        run(*AS_ROOT, "dpkg", "--purge", name)
    assert not installed_files(stock)


@pytest.fixture
def rpm_root(folder):
    """An empty system for rpm to install into."""
    yield folder / "root"
    run(*AS_ROOT, "rm", "-rf", folder / "root")


def test_the_rpm_installs_runs_the_main_job_and_is_removed(private, new_server, rpm_root):
    name = f"pg_idgen_{private.major}"
    package = newest(f"{name}-{CURRENT}-1.*.rpm")
    rpm = [*AS_ROOT, "rpm", "--root", rpm_root, "--dbpath", "/var/lib/rpm"]
    refusal = subprocess.run([*rpm, "--install", package], capture_output=True, text=True).stderr
    assert f"postgresql{private.major}-server is needed by {name}" in refusal

    # This machine's server and C library stand in for the packages that the root lacks.
    run(*rpm, "--install", "--nodeps", "--includedocs", package)
    assert run(*rpm, "--verify", "--nodeps", name) == ""
    server = rpm_root / f"usr/pgsql-{private.major}"
    assert newest_glibc_in(refusal) == glibc_needed_by(server / "lib/pg_idgen.so")
    assert_it_has_the_manual(rpm_root / "usr/share/doc" / name)
    owned = run(*rpm, "--query", "--list", name).splitlines()
    assert [path for path in owned if "pg_idgen" not in path] == []

    (private.lib / "pg_idgen.so").symlink_to(server / "lib/pg_idgen.so")
    for script in server.glob("share/extension/*"):
        (private.share / "extension" / script.name).symlink_to(script)
    assert_the_main_job_runs(new_server(installation=private))
    run(*rpm, "--erase", name)
    assert list(rpm_root.rglob("pg_idgen*")) == []


def test_the_tarball_runs_the_main_job(stock, running, tmp_path):
    run("tar", "-xf", newest(f"pg_idgen-*-pg{stock.major}-*"), "--strip-components=1", cwd=tmp_path)
    assert_it_has_the_manual(tmp_path)
    try:
        run(*AS_ROOT, "install", *tmp_path.glob("lib/*"), stock.config("--pkglibdir"))
        run(*AS_ROOT, "cp", *tmp_path.glob("share/extension/*"), stock.share / "extension")
        assert_the_main_job_runs(running)
    finally:
        run("make", "uninstall", cwd=ROOT)


def test_the_sql_that_is_no_extension_script_lies_beside_the_packages():
    def contents(scripts):
        return {script.name: script.read_bytes() for script in scripts}

    assert contents(DIST.glob("*.sql")) == contents(ROOT.glob("sql/pg_idgen_*.sql"))


def test_the_tarball_for_pg_tle_holds_the_plain_edition_under_an_extensions_names(tmp_path):
    """tests/plain/test_pg_tle.py installs these files, where the server has pg_tle."""
    run("tar", "-xf", newest("pg_idgen_plain-*-tle.tar.gz"), "--strip-components=1", cwd=tmp_path)
    assert_it_has_the_manual(tmp_path)
    assert f"default_version = '{CURRENT}'" in (tmp_path / "pg_idgen_plain.control").read_text()
    assert "register.psql" in (tmp_path / "README.md").read_text()
    assert "@" not in (tmp_path / "register.psql").read_text()
    versions = [CURRENT, *(f"{release}--{CURRENT}" for release in RELEASES if release != "0.1.0")]
    text = (ROOT / "sql/pg_idgen_plain.sql").read_bytes()
    is_the_edition = {path.name: path.read_bytes() == text for path in tmp_path.glob("*.sql")}
    assert is_the_edition == {f"pg_idgen_plain--{version}.sql": True for version in versions}


def test_the_mysql_tarball_holds_the_tested_library_and_its_scripts():
    with tarfile.open(newest("idgen-mysql-*.tar.gz")) as tarball:
        files = {Path(m.name).name: tarball.extractfile(m).read() for m in tarball if m.isfile()}
    assert files["libidgen_mysql.so"] == (ROOT / "target/mysql/libidgen_mysql.so").read_bytes()
    assert {"install.sql", "uninstall.sql", "common.sql", "LICENSE", "CHANGELOG.md"} < set(files)


def test_the_mysql_library_goes_where_a_stock_server_looks_and_is_removed():
    with mysql.Installation("mariadb") as installation, mysql.Server(installation) as server:
        del server.settings["plugin-dir"]
        with server.start().connect() as db:
            library = Path(db.value("SELECT @@plugin_dir")) / "libidgen_mysql.so"
            assert not library.exists(), "this test would replace the installed library"
            try:
                run("make", "install-mysql", cwd=ROOT)
                server.install()
                decoded = db.value("SELECT snowflake_decode(snowflake_next(1, 3))")
                assert json.loads(decoded)["worker"] == 3
            finally:
                run("make", "uninstall-mysql", cwd=ROOT)
    assert not library.exists()


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_a_fresh_clone_installs_and_uninstalls(stock, running, clone):
    try:
        run("make", "install", cwd=clone)
        assert_the_main_job_runs(running)
    finally:
        run("make", "uninstall", cwd=clone)
    assert not installed_files(stock)


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_cargo_pgrx_packages_and_installs_the_same_schema(new_server, stock, running, clone):
    run(ROOT / "scripts/setup", "pgrx")
    pg_config = f"{stock.bin}/pg_config"
    env = {"PGRX_PG_CONFIG_PATH": pg_config, "PGRX_BUILD_FLAGS": "--ignore-rust-version"}
    run(
        "cargo",
        "pgrx",
        "package",
        "-c",
        pg_config,
        "--out-dir",
        "out",
        cwd=clone,
        env=env,
    )
    packaged = {path.name for path in (clone / "out").rglob("pg_idgen*")}
    try:
        sudo = ["--sudo"] if AS_ROOT else []
        run("cargo", "pgrx", "install", "--release", *sudo, "-c", pg_config, cwd=clone, env=env)
        assert packaged == {path.name for path in installed_files(stock)}
        assert_the_main_job_runs(running)
        made = new_server()
        owned_database(made).execute("CREATE EXTENSION pg_idgen")
        running.connect("shop").execute("DROP TABLE orders; DROP SCHEMA idgen_keys CASCADE")
        assert schema_of(running, "shop") == schema_of(made, "shop")
    finally:
        run("make", "uninstall", cwd=clone)
