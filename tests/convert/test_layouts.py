"""A column never changes its layout in silence."""

import pytest


def orders(layout):
    return f"CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT snowflake_next(1, 3, '{layout}'))"


def test_a_change_that_keeps_the_order_is_announced(site):
    site.create(orders("discord"))
    old = site.app.value("INSERT INTO orders DEFAULT VALUES RETURNING id")
    (warning,) = site.warnings(layout="twitter")
    assert warning.startswith("public.orders.id changes its layout from discord to twitter. ")
    assert site.insert() > old


@pytest.mark.parametrize(
    "schema",
    [
        orders("twitter"),
        "CREATE DOMAIN key AS bigint DEFAULT snowflake_next(); CREATE TABLE orders (id key)",
        "CREATE TABLE orders (id bigint DEFAULT snowflake_next(worker => 3, dc => 1));"
        "CREATE TABLE child () INHERITS (orders)",
    ],
    ids=["plain", "domain", "named arguments"],
)
def test_a_change_to_lower_ids_is_refused_even_if_the_old_rows_are_gone(site, schema):
    site.create(schema)
    (blocker,) = site.blockers(layout="discord")
    assert "has the layout twitter, and IDs of discord would sort before its keys" in blocker
    site.owner.execute("ALTER TABLE orders ALTER id TYPE bigint, ALTER id DROP DEFAULT")
    assert site.warnings(layout="discord") == []


@pytest.mark.contract
@pytest.mark.parametrize("layout", ["js53", "discord", "twitter epoch=2005-01-01"])
def test_a_column_keeps_its_layout_when_only_the_node_changes(site, layout):
    site.create(orders(layout).replace("1, 3", "0, 3"))
    kept = "SELECT worker, layout = %s::snowflake_layout FROM snowflake_columns()"
    assert site.warnings(dc=0, worker=4) == []
    assert site.owner.row(kept, [layout]) == (4, True)
    site.convert_schema(dc=0, worker=4)
    assert site.owner.row(kept, [layout]) == (4, True)


@pytest.mark.contract
@pytest.mark.parametrize(
    "schema",
    [
        orders("js53").replace("'js53'", "current_setting('app.layout')::snowflake_layout"),
        orders("twitter") + "; CREATE TABLE child (id bigint DEFAULT snowflake_next('js53'))"
        " INHERITS (orders)",
    ],
    ids=["computed", "two in one family"],
)
def test_a_layout_that_cannot_be_kept_must_be_named(site, schema):
    site.create(schema)
    (blocker,) = site.blockers(worker=4)
    assert "would not keep its layout" in blocker


def test_a_layout_that_has_ended_can_be_left(site):
    site.create(orders("epoch=2000-01-01 time=30 dc=5 worker=5 sequence=12"))
    (warning,) = site.warnings(layout="twitter")
    assert "changes its layout" in warning


@pytest.mark.contract
def test_a_second_call_in_another_spelling_changes_nothing(site):
    site.create("CREATE TABLE orders (id serial PRIMARY KEY)")
    assert any("ALTER TABLE" in row for row in site.convert(layout="discord"))
    assert not any("ALTER TABLE" in row for row in site.convert(layout="Twitter epoch=2015/1/1"))
