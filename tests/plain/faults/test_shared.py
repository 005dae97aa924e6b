"""The extension's own tests, unchanged, wherever this edition makes the same promise."""

import pytest
import test_concurrency as concurrency
import test_snowflake_next as drawing
import test_uuid_generators as uuids
from faults import test_clock as clock
from faults import test_copies as copies
from faults import test_standby as standby

from harness import plain as edition

pooled = concurrency.pooled

SHARED = [
    drawing.test_an_id_carries_its_node,
    drawing.test_a_node_never_spills_into_the_time,
    drawing.test_a_null_argument_is_an_error_not_a_null_key,
    drawing.test_the_settings_give_the_node_and_unset_is_never_zero,
    drawing.test_a_field_that_the_layout_lacks_needs_no_setting_and_drops_none,
    drawing.test_below_the_rate_of_the_format_no_id_is_ahead_of_the_clock,
    uuids.test_v1_carries_from_time_low_into_time_mid,
    uuids.test_the_random_bits_all_vary,
    uuids.test_they_rise_across_connections_with_the_clock_running_frozen_or_stepped_back,
    concurrency.test_clients_of_a_transaction_pool_never_repeat,
    clock.test_ids_rise_when_the_clock_replays_a_window,
    clock.test_one_call_in_a_year_outside_the_layout_leaves_no_trace,
    clock.test_reset_recovers_from_a_jump_to_2070,
    clock.test_a_reset_is_refused_while_the_clock_is_only_behind,
]
globals().update({test.__name__: test for test in SHARED})


@pytest.mark.parametrize("seconds", [0.016, pytest.param(3600, marks=pytest.mark.long)])
def test_inserts_go_on_and_ids_rise_when_the_clock_steps_back(faked, seconds):
    clock.test_inserts_go_on_and_ids_rise_when_the_clock_steps_back(faked, seconds)


@pytest.mark.long
def test_a_frozen_clock_neither_fails_nor_stalls(faked):
    clock.test_a_frozen_clock_neither_fails_nor_stalls(faked, 0)


@pytest.mark.long
def test_after_point_in_time_recovery_ids_are_above_every_recovered_row(new_server):
    def make(*arguments, **more):
        server = new_server(*arguments, **more)
        # Only a superuser can name a restore point.
        server.create_database = server.connect
        return server

    standby.test_after_point_in_time_recovery_ids_are_above_every_recovered_row(make)


@pytest.fixture
def empty_server(new_server, monkeypatch):
    """Makes servers without `shop`, in which the tests of copies then install this edition."""
    schema = copies.SCHEMA.replace("CREATE EXTENSION pg_idgen;", edition.FILE.read_text())
    monkeypatch.setattr(copies, "SCHEMA", schema)
    # A layout stays as it was written.
    monkeypatch.setattr(copies, "LAYOUT", "epoch=2024-01-01 tick=10ms time=39 sequence=8 worker=16")

    def make(**more):
        server = new_server(**more)
        server.connect().execute("DROP DATABASE shop")
        return server

    return make


@pytest.mark.long
def test_an_owner_dumps_and_restores_into_a_server_an_hour_behind(empty_server):
    copies.test_an_owner_dumps_and_restores_into_a_server_an_hour_behind(
        empty_server, empty_server(fake_clock=True), "parallel"
    )


@pytest.mark.long
def test_a_connection_that_drew_just_before_a_restore_sees_the_restored_counters(empty_server):
    copies.test_a_connection_that_drew_just_before_a_restore_sees_the_restored_mark(
        empty_server, empty_server(fake_clock=True)
    )


@pytest.mark.long
def test_a_copy_from_a_template(empty_server):
    copies.test_a_copy_from_a_template(empty_server(fake_clock=True), restart=True)
