"""id_expire deletes what is old by its key, and nothing else."""

from datetime import timedelta

import pytest

from tests.support import fails, visitor

pytestmark = pytest.mark.contract

PRESETS = ["twitter", "discord", "instagram", "sonyflake", "mastodon", "pgedge", "js53", "tsid"]


def create(db, layout="twitter", more=""):
    key = f"bigint DEFAULT snowflake_next(0, 0, '{layout}')"
    key = "uuid DEFAULT uuid_v7()" if layout == "v7" else key
    db.execute(f"CREATE TABLE t (id {key} PRIMARY KEY, age int) {more}")


def add_rows(db, layout, *ages):
    """Rows whose keys are so many days old."""
    at = "now() - age * interval '1 day'"
    key = f"uuid_v7({at})" if layout == "v7" else f"snowflake_encode({at}, 0, 0, 0, '{layout}')"
    db.execute(f"INSERT INTO t (id, age) SELECT {key}, age FROM unnest('{set(ages)}'::int[]) age")


def expire(db, more="", keep="'90 days'"):
    return db.value(f"SELECT id_expire('t', {keep}{more})")


def ages(db):
    return db.column("SELECT age FROM t ORDER BY age")


def test_it_deletes_the_oldest_rows_first_in_every_layout(db):
    for layout in [*PRESETS, "v7"]:
        create(db, layout)
        add_rows(db, layout, 0, 89, 91, 92, 93)
        assert expire(db, ", dry_run => true") == 3, layout
        assert (expire(db, ", 2, true"), expire(db, ", 0"), expire(db, ", 2")) == (2, 0, 2)
        assert ages(db) == [0, 89, 91]
        assert (expire(db), expire(db), ages(db)) == (1, 0, [0, 89])
        assert expire(db, keep="'178000000 years'") == 0
        assert db.value("SELECT id_expire('t', %s, 9, true)", [timedelta(hours=1)]) == 1
        assert expire(db, keep="'15 minutes'") == 1
        db.execute("DROP TABLE t")


@pytest.mark.parametrize("start", [1, 2**31 - 9, 10**12, 10**14])
@pytest.mark.parametrize("layout", ["twitter", "js53"])
def test_it_spares_a_sequences_keys_also_after_a_restore(server, db, layout, start):
    db.execute(f"""
        CREATE TABLE t (
            id bigint GENERATED ALWAYS AS IDENTITY (START {start}) PRIMARY KEY, age int);
        INSERT INTO t (age) VALUES (0), (0);
        SELECT snowflake_convert('t', 'id', 0, 3, '{layout}');
        INSERT INTO t VALUES (-5, 0);
    """)
    add_rows(db, layout, 100)
    with server.create_database(extension=False) as restored:
        server.run_sql(server.run("pg_dump", db.info.dbname), restored.info.dbname)
        for each in (db, restored):
            assert (expire(each), ages(each)) == (1, [0, 0, 0])


def test_it_spares_timestamps_that_were_keys_before_a_default_was_set_by_hand(db):
    create(db)
    db.execute("INSERT INTO t SELECT extract(epoch FROM now()) * 1000^generate_series(0, 2), 0")
    assert expire(db) == 0


@pytest.mark.extension_only
def test_the_planner_and_id_expire_agree_on_the_first_key_that_holds_a_time(db):
    for layout in [*PRESETS, "epoch=2024-01-01 time=41 sequence=8", "js53 tick=1s time=32"]:
        create(db, layout)
        first = db.value("SELECT idgen_private.first_timed_key('t', 'id', %s)", [layout])
        delete = f"DELETE FROM t WHERE snowflake_time(id, '{layout}') < now()"
        db.execute(f"INSERT INTO t VALUES ({first}); {delete}; INSERT INTO t VALUES ({first - 1})")
        with fails("22023", "holds no time"):
            db.execute(delete)
        db.execute("DROP TABLE t")


def test_a_saved_plan_spares_the_keys_made_before_it_runs(db):
    create(db, "discord")
    plan = db.column("SELECT snowflake_convert('t', 'id', 1, 3, 'twitter', dry_run => true)")
    add_rows(db, "discord", 0, 1)
    db.execute("\n".join(plan))
    add_rows(db, "twitter", 100)
    assert (expire(db), ages(db)) == (1, [0, 1])


@pytest.mark.parametrize(
    ("made_in", "named", "left"),
    [("twitter", "NULL", [0]), ("discord", "'discord'", [0]), ("discord", "NULL", [0, 100])],
)
def test_an_applications_keys_count_if_they_are_of_the_layout(db, made_in, named, left):
    db.execute("CREATE TABLE t (id bigint PRIMARY KEY, age int)")
    add_rows(db, made_in, 0, 100)
    db.execute(f"SELECT snowflake_convert('t', 'id', 1, 3, {named})")
    expire(db)
    assert ages(db) == left


@pytest.mark.parametrize("earlier", ["discord", "sonyflake"])
def test_it_refuses_after_a_change_of_layout_by_hand_and_its_hint_works(db, earlier):
    create(db, earlier)
    add_rows(db, earlier, 1, 2)
    db.execute("ALTER TABLE t ALTER id SET DEFAULT snowflake_next(1, 3)")
    add_rows(db, "twitter", 0)
    with pytest.raises(Exception, match=f"layout {earlier}") as caught:
        expire(db)
    assert caught.value.sqlstate == "55000"
    db.execute(caught.value.diag.message_hint.removeprefix("Run ").removesuffix("."))
    assert (expire(db), ages(db)) == (0, [0, 1, 2])


def test_a_new_node_on_a_table_with_years_of_rows_is_no_change_of_layout(db):
    create(db)
    add_rows(db, "twitter", *range(0, 2000, 10))
    db.execute("ALTER TABLE t ALTER id SET DEFAULT snowflake_next(1, 4)")
    # Read as Discord's, a key of 1,530 days ago is about ten days old.
    assert expire(db, keep="'1525 days'") == 47


def test_it_spares_every_uuid_that_is_not_a_v7(db):
    create(db, "v7")
    add_rows(db, "v7", 100, 102)
    between = db.value("SELECT uuid_v7(now() - interval '101 days')::text")
    others = [f"{between[:14]}4{between[15:]}", f"{between[:19]}c{between[20:]}", "0" * 32]
    db.execute("INSERT INTO t SELECT unnest(%s::uuid[]), 0", [others])
    assert (expire(db, ", 2"), ages(db)) == (2, [0, 0, 0])


def test_its_work_depends_on_the_rows_that_it_deletes(db):
    create(db, more="WITH (autovacuum_enabled = off)")
    db.execute("""
        INSERT INTO t SELECT snowflake_floor(now() - interval '100 days') + n, 100
        FROM generate_series(1, 50000) n
    """)
    read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 't'"
    for _ in ["without statistics", "with them"]:
        with db.transaction():
            before = db.value(read)
            assert expire(db, ", 100") == 100
            assert 100 <= db.value(read) - before < 500
        db.execute("ANALYZE t")


def test_it_serves_a_partitioned_table_and_picks_the_primary_key(db):
    db.execute("""
        CREATE DOMAIN flake AS bigint DEFAULT snowflake_next(1, 3);
        CREATE TABLE t (ref uuid DEFAULT uuid_v7(), id flake PRIMARY KEY, age int)
            PARTITION BY HASH (id);
        CREATE TABLE a PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE b PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
    """)
    add_rows(db, "twitter", 0, *range(100, 110))
    assert (expire(db, ", 9"), ages(db)) == (9, [0, 100])


def test_it_is_a_delete_of_the_callers_with_triggers_and_odd_names(server, db):
    name = '''"It's ""100%I"""'''
    db.execute(f"""
        CREATE TABLE {name} ("Key %s" bigint PRIMARY KEY DEFAULT snowflake_next(1, 3), mine bool);
        INSERT INTO {name} SELECT snowflake_floor('2020-01-01') + n, n > 1
        FROM generate_series(1, 3) n;
        CREATE TABLE gone (n int);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO gone VALUES (1); RETURN OLD; END';
        CREATE TRIGGER note BEFORE DELETE ON {name} FOR EACH ROW EXECUTE FUNCTION note();
        ALTER TABLE {name} ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON {name} USING (mine);
        GRANT SELECT, INSERT ON {name}, gone TO PUBLIC;
    """)
    guest = visitor(server, db.info.dbname, f"purger_{db.info.dbname}")
    call = "SELECT id_expire(%s, '1 year')"
    with fails("42501"):
        guest.execute(call, [name])
    db.execute(f"GRANT DELETE ON {name} TO PUBLIC")
    assert guest.value(call, [name]) == db.value("SELECT count(*) FROM gone") == 2


def test_wrong_arguments_are_named_and_delete_nothing(db):
    create(db)
    add_rows(db, "twitter", 1)
    for arguments, sqlstate, words in [
        ("'t', '90'", "22023", "'90' as seconds"),
        ("'t', ' 3 M'", "22023", "as minutes"),
        ("'t', interval '3m'", "22023", "as text: '180 seconds'"),
        ("'t', '-1 day'", "22023", "keep is negative"),
        ("'t', repeat('1', 2000)", "22023", "1,024"),
        ("'t', 'soon'", "22007", "soon"),
        ("'t', '1 hour', -1", "22023", "max_rows"),
        ("NULL, '1 hour'", "22004", "tbl"),
        ("'t', NULL", "22004", "keep"),
        ("'t', '1 hour', NULL", "22004", "max_rows"),
        ("'t', '1 hour', 1, NULL", "22004", "dry_run"),
        ("'snowflake_status', '1 hour'", "42809", "not a table"),
    ]:
        with fails(sqlstate, words):
            db.execute(f"SELECT id_expire({arguments})")
    assert (ages(db), expire(db, keep="'0'")) == ([1], 1)


def test_a_table_that_it_cannot_serve_is_refused(db):
    key = "bigint DEFAULT snowflake_next(1, 3)"
    child = "CREATE TABLE u (id bigint DEFAULT snowflake_next(0, 0, 'js53')) INHERITS (t)"
    for definition, words in {
        "(id bigserial PRIMARY KEY)": "no key whose default",
        "(id uuid PRIMARY KEY DEFAULT uuid_v4())": "no key whose default",
        f"(id {key} / 2 PRIMARY KEY)": "no key whose default",
        f"(a {key} UNIQUE, b {key} UNIQUE)": "several keys that hold a time: a, b",
        f"(tenant int, id {key}, PRIMARY KEY (tenant, id))": "CREATE INDEX ON public.t (id)",
        f"(id {key} PRIMARY KEY); CREATE TABLE u () INHERITS (t)": "CREATE INDEX ON public.u (id)",
        f"(id {key} PRIMARY KEY); {child}": "public.u.id has another layout",
    }.items():
        with db.transaction(force_rollback=True), fails("55000", words):
            db.execute(f"CREATE TABLE t {definition}")
            expire(db)
