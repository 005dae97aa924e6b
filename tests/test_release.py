"""Each released install script, with its upgrades, gives the schema that sql/parts does."""

import json
import re
import shutil

import pytest

from harness.installation import Installation
from harness.process import ROOT
from support import schema_of

RELEASES = sorted(
    path.stem.removeprefix("pg_idgen--")
    for path in (ROOT / "sql").glob("pg_idgen--*.sql")
    if path.stem.count("--") == 1
)
VERSION = re.search(r'^version = "(.*)"', (ROOT / "Cargo.toml").read_text(), re.MULTILINE)[1]


def test_this_version_has_its_script_and_its_pgxn_entry():
    meta = json.loads((ROOT / "META.json").read_text())
    provided = meta["provides"]["pg_idgen"]
    assert VERSION in RELEASES
    assert meta["version"] == provided["version"] == VERSION
    assert provided["file"] == f"sql/pg_idgen--{VERSION}.sql"


@pytest.mark.parametrize("release", RELEASES)
def test_the_schema_has_not_drifted_from_a_release_and_its_upgrades(new_server, release):
    fresh = new_server()
    fresh.create_database("shop")
    with Installation() as released:
        shutil.copyfile(
            ROOT / f"sql/pg_idgen--{release}.sql",
            released.share / f"extension/pg_idgen--{release}.sql",
        )
        upgraded = new_server(installation=released)
        db = upgraded.create_database("shop", extension=False)
        db.execute(f"CREATE EXTENSION pg_idgen VERSION '{release}'")
        db.execute("ALTER EXTENSION pg_idgen UPDATE")
        assert schema_of(upgraded, "shop") == schema_of(fresh, "shop")
        upgraded.stop()
