"""What a release ships: scripts that are current, and agree with the library."""

import json
import subprocess

from tests.harness import plain
from tests.harness.installation import CURRENT, RELEASES
from tests.harness.process import ROOT

#: Called by the install script, which then drops them.
TRANSIENT = {"pg_idgen_restore_mark", "pg_idgen_import_owner_list"}


def functions_of(library):
    """The symbols that a library offers to SQL, each with its record of the calling convention."""
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    symbols = {line.split()[-1] for line in listing.splitlines()}
    return {symbol for symbol in symbols if f"pg_finfo_{symbol}" in symbols}


def test_this_version_is_in_the_pgxn_entry_and_the_changelog():
    meta = json.loads((ROOT / "META.json").read_text())
    provided = meta["provides"]["pg_idgen"]
    assert meta["version"] == provided["version"] == CURRENT
    assert f"\n## {CURRENT}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_each_release_can_be_updated_to_this_one(db):
    paths = "SELECT source FROM pg_extension_update_paths('pg_idgen') WHERE path LIKE %s"
    assert set(db.column(paths, [f"%--{CURRENT}"])) == set(RELEASES)


def test_the_plain_edition_that_users_download_is_current():
    is_current = (ROOT / "sql/pg_idgen_plain.sql").read_bytes() == plain.FILE.read_bytes()
    assert is_current, "run make schema"


def test_the_library_loads_in_a_minor_release_that_is_older_than_its_headers(installation):
    """Setup installs the newest headers and leaves the server alone. Packages also travel."""
    command = ["nm", "--dynamic", "--undefined-only", installation.built_library()]
    needed = subprocess.check_output(command, text=True).split()
    assert "palloc" in needed
    assert "heap_datum_check" not in needed, "it came with 14.25, 15.20, 16.16, 17.12 and 18.7"


def test_the_declared_functions_are_the_librarys_symbols(installation, db):
    declared = db.column("SELECT prosrc FROM pg_proc WHERE probin = '$libdir/pg_idgen'")
    assert functions_of(installation.built_library()) == {*declared, *TRANSIENT}
