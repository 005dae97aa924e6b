"""What a release ships: scripts that are current, and agree with the library."""

import json
import re
import subprocess

from harness.installation import CURRENT, RELEASES
from harness.process import ROOT

#: Called by the install script, which then drops it.
TRANSIENT = {"pg_idgen_restore_mark", "pg_idgen_import_roster"}

DECLARATION = re.compile(
    r"CREATE FUNCTION (\S+)\((.*)\)\s+RETURNS (.*)\s+AS 'MODULE_PATHNAME', '(\w+)' LANGUAGE c"
    r" (\w+)( STRICT)? PARALLEL (\w+)"
)


def functions_of(library):
    """The symbols that a library offers to SQL, each with its record of the calling convention."""
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    symbols = {line.split()[-1] for line in listing.splitlines()}
    return {symbol for symbol in symbols if f"pg_finfo_{symbol}" in symbols}


def test_this_version_has_its_script_and_its_pgxn_entry():
    meta = json.loads((ROOT / "META.json").read_text())
    provided = meta["provides"]["pg_idgen"]
    assert meta["version"] == provided["version"] == CURRENT
    assert provided["file"] == f"sql/pg_idgen--{CURRENT}.sql"


def test_this_version_is_in_the_changelog_and_is_what_cargo_pgrx_installs():
    assert f"\n## {CURRENT}\n" in (ROOT / "CHANGELOG.md").read_text()
    assert f"/sql/pg_idgen--{CURRENT}.sql" in (ROOT / "src/server/mod.rs").read_text()


def test_the_checked_in_scripts_are_current(installation, tmp_path):
    subprocess.run([ROOT / "scripts/schema", installation.pg_config, tmp_path], check=True)
    written = sorted(path.name for path in tmp_path.iterdir())
    assert written == sorted(path.name for path in (ROOT / "sql").glob("*.sql"))
    assert {f"pg_idgen--{release}--{CURRENT}.sql" for release in RELEASES} < set(written)
    stale = [n for n in written if (tmp_path / n).read_text() != (ROOT / "sql" / n).read_text()]
    assert stale == [], "run make schema"


def test_the_declarations_agree_with_pg_proc_and_with_the_librarys_symbols(installation, db):
    library = installation.built_library()
    # The library's other copy of the SQL, which is for cargo pgrx, lies in another section.
    extract = ["objcopy", "-O", "binary", "--only-section=.idgen_sql", library]
    section = installation.root / "declarations"
    subprocess.run([*extract, section], check=True)
    text = re.sub(r"@extschema@\.(?=snowflake_layout\b)", "", section.read_text())
    text = re.sub(r"\btimestamp\b", "timestamp without time zone", text)
    text = re.sub(r"\btimestamptz\b", "timestamp with time zone", text)
    text = text.replace("@extschema@", "public")
    found = DECLARATION.findall(text)
    assert len(found) == text.count("CREATE FUNCTION") > 40
    declared = {
        (name, arguments, result.removeprefix("public."), symbol, kind[0], bool(strict), mode[0])
        for name, arguments, result, symbol, kind, strict, mode in found
        if symbol not in TRANSIENT
    }
    installed = db.rows("""
        SELECT pronamespace::regnamespace || '.' || proname,
               regexp_replace(pg_get_function_arguments(oid), '"|::text', '', 'g'),
               pg_get_function_result(oid),
               prosrc, upper(provolatile::text), proisstrict, upper(proparallel::text)
        FROM pg_proc WHERE probin = '$libdir/pg_idgen'
        -- sql/parts/planner.sql declares these by hand.
        AND proname NOT IN ('planner_support', 'draw_for_copy')
    """)
    assert declared == set(installed)
    symbols = {symbol for _, _, _, symbol, *_ in found}
    assert functions_of(library) == {*symbols, "pg_idgen_draw_for_copy"}
