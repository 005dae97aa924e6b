"""The manual's SQL runs, page by page, and gives the results that it shows after `-- →`."""

import re

import pytest

from tests.harness.process import ROOT
from tests.manual import assert_runs_as_shown, blocks, shown_in

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
# tests/mysql runs the pages for MySQL.
WITH_SQL = [page for page in PAGES if blocks("sql", page.read_text()) and "mysql" not in page.name]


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
    reference = (ROOT / "docs/reference/sql.md").read_text()
    assert len(names) > 30
    assert [name for name in names if not re.search(rf"`{name}\b", reference)] == []


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
