"""The manual's SQL runs, page by page, and gives the results that it shows after `-- →`."""

import re

import pytest

from tests.harness.process import ROOT
from tests.manual import assert_runs_as_shown, blocks, shown_in

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
# tests/mysql runs the pages for MySQL.
WITH_SQL = [page for page in PAGES if blocks("sql", page.read_text()) and "mysql" not in page.name]
REFERENCE = (ROOT / "docs/reference/sql.md").read_text()


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", WITH_SQL, ids=name_of)
def test_the_sql_of_a_page_runs_as_shown(new_server, page):
    script = "".join(blocks("sql", page.read_text()))
    assert len(shown_in(script)) == script.count("→")

    server = new_server()
    server.create_database("shop", extension=not script.startswith("CREATE EXTENSION pg_idgen"))
    assert_runs_as_shown(server, "shop", script)


def test_the_reference_names_every_function_setting_and_status_column(db):
    names = db.column("""
        SELECT proname::text FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace AND proname !~ '^snowflake_layout_'
        UNION SELECT name FROM pg_settings WHERE name LIKE 'pg_idgen.%'
        UNION SELECT attname FROM pg_attribute WHERE attrelid = 'snowflake_status'::regclass
    """)
    assert len(names) > 30
    assert [name for name in names if not re.search(rf"`{name}\b", REFERENCE)] == []


@pytest.mark.parametrize("edition", ["extension", "plain"])
def test_the_reference_has_every_argument_and_result_column_in_its_signature(db):
    names = db.rows("""
        SELECT DISTINCT proname::text, unnest(proargnames) FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace
          AND (proname !~ '^snowflake_layout_' OR proname = 'snowflake_layout_of')
    """)

    def words_in_signatures(function):
        signatures = re.findall(rf"\b{function}(\([^)]*\)(?: → (?:SETOF )?\([^)]*\))?)", REFERENCE)
        return re.findall(r"\w+", " ".join(signatures))

    assert len(names) > 100
    assert [(of, name) for of, name in names if name not in words_in_signatures(of)] == []


def test_troubleshooting_quotes_real_messages():
    files = [
        *ROOT.glob("sql/*/**/*.sql"),
        *ROOT.glob("src/**/*.rs"),
        ROOT / "crates/idgen-core/src/error.rs",
    ]
    source = "".join(file.read_text() for file in files)
    # Joins the strings that go on in the next line, in SQL and in Rust.
    source = re.sub(r"'\n\s*'|\\\n\s*", "", source).replace("''", "'")
    quotes = re.findall(r"\*\*`([^`]+)`\*\*", (ROOT / "docs/troubleshooting.md").read_text())

    def is_in_source(quote):
        return re.search(".*".join(map(re.escape, quote.strip("…").split("…"))), source)

    assert len(quotes) > 50
    assert [quote for quote in quotes if not is_in_source(quote)] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
