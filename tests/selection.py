"""Which tests run: on which editions, under which make target, and which may be skipped."""

import re

import pytest

#: Any other skip is a failure. Each is a pattern for the start of the reason.
ALLOWED_SKIPS = [
    # Programs that no target installs
    "needs Citus",
    "needs dbdev",
    "needs pg_partman",
    "needs pg_tle",
    "needs plpgsql_check",
    "needs burningalchemist's sql_exporter",
    # Features of other PostgreSQL versions
    r".* (came|went) with PostgreSQL \d+$",
    "no earlier release can be built for PostgreSQL 19",
    # What the machine or the checkout lacks
    "pg_upgrade --(clone|copy-file-range) cannot run here",
    "this server was built without (ICU|translations)",
    "this clone lacks the commit of release",
]


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("contract") and not marked("extension_only"):
        if "edition" not in metafunc.fixturenames:
            pytest.fail(f"{metafunc.definition.nodeid} is marked contract, but uses no edition")
        metafunc.parametrize("edition", ["extension", "plain"])


def pytest_itemcollected(item):
    if {"installation_of", "released_tree"} & set(item.fixturenames):
        item.add_marker("other_builds")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failing_other_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failing_other_skips((yield))


def _failing_other_skips(report):
    if report.skipped:
        is_plain_skip = isinstance(report.longrepr, tuple)
        reason = report.longrepr[2].removeprefix("Skipped: ") if is_plain_skip else "xfail"
        if not any(re.match(allowed, reason) for allowed in ALLOWED_SKIPS):
            report.outcome = "failed"
            report.longrepr = f"skipped for a reason that tests/selection.py lacks: {reason}"
    return report
