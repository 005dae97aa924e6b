"""The arithmetic and the reporting behind the benchmarks' figures. Nothing here is timed."""

import pytest

from bench import mysql, report, stats
from bench.__main__ import PAGE
from bench.stats import Sample
from bench.targets import Target


def test_each_trial_runs_once_a_round_and_the_warm_up_is_dropped():
    ran = []

    def trial(key):
        ran.append(key)
        return ran.count(key)

    results = stats.interleave("rounds", {key: lambda key=key: trial(key) for key in "abc"}, 4)
    assert results == {key: [2, 3, 4, 5] for key in "abc"}
    orders = {"".join(ran[first : first + 3]) for first in range(0, len(ran), 3)}
    assert len(orders) > 1
    assert all(sorted(order) == list("abc") for order in orders)


def test_a_ratio_cancels_drift_that_both_sides_felt():
    assert (Sample((4, 40, 400)) / Sample((1, 10, 100))).text("x") == "4.00x ±0%"


def test_one_wild_round_moves_neither_median_nor_spread():
    assert Sample((8, 9, 10, 11, 5000)).text() == "10.0 ±10%"


@pytest.mark.parametrize(("percent", "expected"), [(50, 500), (99, 990), (99.9, 999), (100, 1000)])
def test_percentiles_are_by_nearest_rank(percent, expected):
    assert stats.percentile(range(1, 1001), percent) == expected


@pytest.mark.parametrize(
    ("values", "cost", "expected"),
    [
        ((5, 6, 7), False, "≥ 4x: met"),
        ((5, 6, 7), True, "≤ 4x: **missed**"),
        ((3, 3.9, 5), False, "≥ 4x: **missed**, within the spread"),
    ],
)
def test_a_verdict_follows_the_median(values, cost, expected):
    assert Target("", Sample(values), cost=cost).against(4) == expected


def test_publishing_replaces_only_what_lies_between_the_marks(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- bench:a -->\nold\n<!-- /bench:a -->\nafter\n")
    results = report.Report("title")
    results.add("a", r"new \1")
    results.add("b", "has no place on the page")
    results.publish(page, ["a"])
    expected = "before\n<!-- bench:a -->\n\nnew \\1\n\n<!-- /bench:a -->\nafter\n"
    assert page.read_text() == expected

    with pytest.raises(ValueError, match="bench:b"):
        results.publish(page, ["a", "b"])
    assert page.read_text() == expected


@pytest.mark.parametrize("page", [PAGE, mysql.PAGE], ids=lambda page: page.name)
def test_every_published_block_has_its_place_on_the_page(page):
    for name in report.PUBLISHED:
        assert "the new block" in report.rewrite(page.read_text(), name, "the new block")
