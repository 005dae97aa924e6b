"""The generators of text IDs."""

import re
from collections import Counter
from datetime import timedelta

import pytest
from cuid2 import is_cuid
from ksuid import Ksuid
from nanoid import resources as nanoid
from typeid import TypeID
from ulid import ULID

from tests.support import T, fails, generate, rising, together, utc

CALLS = ["ulid_next()", "typeid_next('user')", "ksuid_next()", "nanoid_next()", "cuid2_next()"]


def is_uniform(values, choices):
    """Pearson's test. Fair generates pass this bound all but about once in a billion runs."""
    counts = Counter(values)
    expected, freedom = sum(counts.values()) / len(choices), len(choices) - 1
    distance = sum((counts[choice] - expected) ** 2 / expected for choice in choices)
    return set(counts) <= set(choices) and distance < freedom + 2 * (21 * freedom) ** 0.5 + 42


def test_ulids_typeids_and_v7_rise_together_across_connections(server, db):
    other = server.connect(db.info.dbname)
    keys = []
    for _ in range(100):
        keys.append(ULID.from_str(db.value("SELECT ulid_next()")).to_uuid())
        keys.append(TypeID.from_string(other.value("SELECT typeid_next(prefix => 'a')")).uuid)
        keys.append(db.value("SELECT uuid_v7()"))
    assert rising(key.int for key in keys)
    assert {key.version for key in keys} == {7}
    assert rising(generate(db, 20_000, "ulid_next()")) and rising(
        generate(db, 20_000, "typeid_next('')")
    )


def test_other_libraries_read_the_clock_from_them(faked):
    db = faked.create_database()
    faked.set_clock(T)
    assert ULID.from_str(db.value("SELECT ulid_next()")).datetime == T
    assert db.value("SELECT id_time(typeid_next('user'))") == T
    texts = generate(db, 200, "ksuid_next()")
    read = [Ksuid.from_base62(text) for text in texts]
    assert [str(it) for it in read] == texts
    assert {it.datetime for it in read} == {T}
    assert is_uniform(b"".join(it.payload for it in read), range(256))


def test_a_ksuid_is_refused_outside_its_years(faked):
    db = faked.create_database()
    first = utc("2014-05-13 16:53:20")
    faked.set_clock(first)
    assert re.fullmatch(r"00000\w{22}", db.value("SELECT ksuid_next()"))
    faked.set_clock(first - timedelta(seconds=1))
    with fails("22008", "KSUID", "2014-05-13", "2150-06-19"):
        db.value("SELECT ksuid_next()")


def test_forked_backends_share_no_random_stream_and_start_no_thread(new_server):
    server = new_server({"shared_preload_libraries": "pg_idgen"}, fake_clock=True)
    server.create_database("shop")
    server.set_clock(T)
    connections = [server.connect("shop") for _ in range(4)]
    for call in CALLS:
        generated = together(lambda db, call=call: generate(db, 200, call), connections)
        assert len({text for texts in generated for text in texts}) == 800, call
    with open(f"/proc/{connections[0].info.backend_pid}/status") as status:
        assert "Threads:\t1\n" in status


def test_they_work_in_a_read_only_transaction(db):
    db.execute("SET default_transaction_read_only = on")
    assert list(map(len, db.row(f"SELECT {', '.join(CALLS)}"))) == [26, 31, 27, 21, 24]


def test_a_cuid2_is_a_letter_and_23_uniform_digits(db):
    texts = generate(db, 5000, "cuid2_next()")
    assert all(is_cuid(text, 24, 24) for text in texts)
    letters = "abcdefghijklmnopqrstuvwxyz"
    assert is_uniform((text[0] for text in texts), letters)
    for place in range(1, 24):
        assert is_uniform((text[place] for text in texts), "0123456789" + letters), place


def test_nanoid_has_the_usual_defaults_and_takes_either_argument_by_name(db):
    texts = generate(db, 1000, "nanoid_next()")
    assert {len(text) for text in texts} == {nanoid.size}
    assert is_uniform("".join(texts), nanoid.alphabet)
    assert re.fullmatch("[ab]{21}", db.value("SELECT nanoid_next(alphabet => 'ab')"))
    assert re.fullmatch(r"[\w-]{1024}", db.value("SELECT nanoid_next(size => 1024)"))
    assert db.value("SELECT nanoid_next(1, 'x')") == "x"
    assert db.row("SELECT nanoid_next(NULL), nanoid_next(5, NULL)") == (None, None)


def characters(count):
    return "".join(chr(0x10000 + index) for index in range(count))


@pytest.mark.parametrize(
    "alphabet",
    ["01", "0123456789", "aé€😀 '", characters(129), characters(300), characters(43_691)],
    ids=len,
)
def test_nanoid_favours_no_character(db, alphabet):
    texts = db.column("SELECT nanoid_next(1000, %s) FROM generate_series(1, 400)", [alphabet])
    assert {len(text) for text in texts} == {1000}
    assert is_uniform("".join(texts), alphabet)


def test_each_row_may_have_its_own_alphabet(db):
    alphabets = ["a", "b", "b", "é", "a"]
    texts = db.column("SELECT nanoid_next(2, x) FROM unnest(%s::text[]) x", [alphabets])
    assert texts == [alphabet * 2 for alphabet in alphabets]


def test_nanoid_refuses_a_bad_size_or_alphabet_every_time(db):
    for size in [0, -1, 1025, 2**31 - 1]:
        with fails("22023", f"size {size} ", "1 to 1024"):
            db.value(f"SELECT nanoid_next({size})")
    assert len(db.value("SELECT nanoid_next(3, %s)", [characters(65_536)])) == 3
    causes = {"": "empty", "abca": 'repeats "a"', "éaé": r'repeats "\u{e9}"'}
    for alphabet, cause in 2 * [*causes.items(), (characters(65_536) + "a", "too long")]:
        with fails("22023", cause, "1 to 65536"):
            db.value("SELECT nanoid_next(3, %s)", [alphabet])


@pytest.mark.parametrize(
    ("encoding", "alphabet"), [("LATIN1", "aéß"), ("EUC_JP", "aあ漢"), ("SQL_ASCII", "aé漢")]
)
def test_nanoid_generates_whole_characters_in_any_encoding(server, encoding, alphabet):
    db = server.create_database(options=f"ENCODING {encoding} TEMPLATE template0")
    db.execute("SET client_encoding = UTF8")
    text = db.value("SELECT nanoid_next(1000, %s)", [alphabet])
    assert len(text) == 1000 and set(text) == set(alphabet)


@pytest.mark.parametrize(("encoding", "sqlstate"), [("SQL_ASCII", "22023"), ("WIN1252", "22P05")])
def test_an_alphabet_that_unicode_lacks_is_refused_and_does_no_harm(server, encoding, sqlstate):
    db = server.create_database(options=f"ENCODING {encoding} TEMPLATE template0")
    with fails(sqlstate):
        db.value(r"SELECT nanoid_next(5, E'a\x81')")
    assert db.value("SELECT length(nanoid_next())") == 21


def test_only_the_c_collation_keeps_every_form_in_order(db):
    if not db.value("SELECT count(*) FROM pg_collation WHERE collname = 'cs-x-icu'"):
        pytest.skip("this server was built without ICU")
    db.execute("""
        CREATE TABLE t AS
        SELECT g, uuid_as_ulid(id) ulid, uuid_as_typeid(id, 'a') typeid, snowflake_as_tsid(g) tsid
        FROM generate_series(1, 2000) g, CAST(lpad(to_hex(g), 32, '0') AS uuid) id;
        ALTER TABLE t ADD ksuid text
    """)
    ksuids = [str(Ksuid.from_bytes(number.to_bytes(20, "big"))) for number in range(1, 2001)]
    db.execute("UPDATE t SET ksuid = (%s::text[])[g]", [ksuids])

    def ordered(collation):
        query = f'SELECT g FROM t ORDER BY {{}} COLLATE "{collation}"'
        forms = ["ulid", "typeid", "tsid", "ksuid"]
        return [form for form in forms if rising(db.column(query.format(form)))]

    assert ordered("C") == ["ulid", "typeid", "tsid", "ksuid"]
    assert ordered("en-x-icu") == ["ulid", "typeid", "tsid"]
    assert ordered("cs-x-icu") == ordered("da-x-icu") == []
