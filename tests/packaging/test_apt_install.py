"""Set-up leaves installed servers alone. The real apt and dpkg work in a root of the test's own."""

import subprocess

import pytest

from tests.harness.process import ROOT
from tests.support import AS_ROOT

SERVER, HEADERS = "postgresql-99", "postgresql-server-dev-99"


class Machine:
    """A root with one repository, whose packages all come from one source package."""

    def __init__(self, folder):
        self.folder = folder
        self.root, self.repository = folder / "root", folder / "repository"
        self.config = folder / "apt.conf"
        for path in (
            "etc/apt/apt.conf.d",
            "etc/apt/preferences.d",
            "var/cache/apt/archives/partial",
            "var/lib/apt/lists/partial",
            "var/lib/dpkg",
            "var/log/apt",
        ):
            (self.root / path).mkdir(parents=True)
        self.repository.mkdir()
        (self.root / "var/lib/dpkg/status").touch()
        sources = f"deb [trusted=yes] file:{self.repository} ./\n"
        (self.root / "etc/apt/sources.list").write_text(sources)
        self.config.write_text(f"""
            Dir "{self.root}";
            Dir::State::status "{self.root}/var/lib/dpkg/status";
            APT::Sandbox::User "root";
            DPkg::Options {{ "--root={self.root}"; "--log=/dev/null"; }};
        """)

    def publish(self, name, version, *relations):
        tree = self.folder / f"{name}_{version}"
        (tree / "DEBIAN").mkdir(mode=0o755, parents=True)
        fields = [f"Package: {name}", f"Version: {version}", f"Source: {SERVER}", *relations]
        fields += ["Architecture: all", "Maintainer: none", "Description: empty", ""]
        (tree / "DEBIAN/control").write_text("\n".join(fields))
        subprocess.check_output(["dpkg-deb", "--build", tree, self.repository])
        index = subprocess.check_output(["dpkg-scanpackages", "-m", "."], cwd=self.repository)
        (self.repository / "Packages").write_bytes(index)
        return self.repository / f"{name}_{version}_all.deb"

    def has(self, name, version):
        dpkg = ["dpkg", f"--root={self.root}", "--log=/dev/null", "--install"]
        subprocess.check_output([*AS_ROOT, *dpkg, self.publish(name, version)])

    def apt_install(self, name):
        command = [*AS_ROOT, "env", f"APT_CONFIG={self.config}", ROOT / "scripts/apt-install", name]
        return subprocess.run(command, capture_output=True, text=True)

    def installed(self):
        query = ["dpkg-query", f"--admindir={self.root}/var/lib/dpkg", "--show"]
        return dict(map(str.split, subprocess.check_output(query, text=True).splitlines()))


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    subprocess.check_output([*AS_ROOT, "rm", "-r", machine.root])


def test_newer_headers_do_not_upgrade_the_server(machine):
    machine.has(SERVER, "1")
    machine.publish(SERVER, "2")
    machine.publish(HEADERS, "2")
    done = machine.apt_install(HEADERS)
    assert done.returncode == 0, done.stderr
    assert machine.installed() == {SERVER: "1", HEADERS: "2"}


@pytest.mark.parametrize("server", [SERVER, "mariadb-server-core", "mysql-community-server"])
def test_a_package_that_needs_a_newer_server_is_refused(machine, server):
    machine.has(server, "1")
    machine.publish(server, "2")
    machine.publish(HEADERS, "2", f"Depends: {server} (>= 2)")
    done = machine.apt_install(HEADERS)
    assert machine.installed() == {server: "1"}
    assert done.returncode == 1
    assert f"would upgrade {server}." in done.stderr and f"install {HEADERS}" in done.stderr


def test_mariadb_does_not_displace_mysql(machine):
    machine.has("mysql-server-8.0", "1")
    machine.publish("mariadb-server-core", "1", "Conflicts: mysql-server-8.0")
    done = machine.apt_install("mariadb-server-core")
    assert machine.installed() == {"mysql-server-8.0": "1"}
    assert done.returncode == 1 and "would remove mysql-server-8.0." in done.stderr


def test_a_library_that_is_needed_is_upgraded(machine):
    machine.has("libpq5", "1")
    machine.publish("libpq5", "2")
    machine.publish(HEADERS, "2", "Depends: libpq5 (>= 2)")
    done = machine.apt_install(HEADERS)
    assert done.returncode == 0, done.stderr
    assert machine.installed() == {"libpq5": "2", HEADERS: "2"}
