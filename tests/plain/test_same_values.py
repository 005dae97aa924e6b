"""Both editions are given the same seeded arguments, and must answer with the same values, and
with the same errors and hints."""

import json
import random
import re
import uuid
from collections import Counter

import pytest

from tests import published
from tests.harness.process import ROOT
from tests.support import old_strings

#: One round trip for all cases of a call. It gives a value as text, or the parts of an error.
OUTCOME = """
    CREATE FUNCTION pg_temp.outcome(call text, arguments text[]) RETURNS text[]
    LANGUAGE plpgsql AS $$
    DECLARE
        result text;
    BEGIN
        EXECUTE format('SELECT (' || call || ')::text', VARIADIC arguments) INTO result;
        RETURN ARRAY['value', result];
    EXCEPTION WHEN data_exception THEN
        GET STACKED DIAGNOSTICS result = PG_EXCEPTION_HINT;
        RETURN ARRAY[SQLSTATE, SQLERRM, result];
    END $$
"""
PRESETS = ["twitter", "discord", "instagram", "sonyflake", "mastodon", "pgedge", "js53", "tsid"]
#: The extension's names for the parts of a layout, so that a new one is tried here too.
NAMES = {
    key: re.findall(r'"(\w+)"', spellings)
    for key, spellings in re.findall(
        r"Key::(?:Field\()?(\w+)\)?,\s+&\[(.*?)\]",
        (ROOT / "crates/idgen-core/src/layout/names.rs").read_text(),
        re.DOTALL,
    )
}
SPACES = [" ", "  ", "\t", "\n", "\v", "\N{NO-BREAK SPACE}", "\N{IDEOGRAPHIC SPACE}"]
STRAYS = [*"019=-+.,:;_/'\"\\[]TZslé", *SPACES, "\N{KELVIN SIGN}", "\N{GRINNING FACE}"]


@pytest.fixture(
    params=[pytest.param(1, id="short"), pytest.param(5, id="long", marks=pytest.mark.long)]
)
def scale(request):
    return request.param


@pytest.fixture
def rng(request):
    return random.Random(request.node.name)


@pytest.fixture
def compare(db, plain):
    """Calls both editions with each case for the call's %L, and counts the kinds of outcome."""
    for connection in (db, plain):
        connection.execute(OUTCOME)
    # No value may depend on these.
    plain.execute(f"SET {old_strings(plain)}; SET client_min_messages = error")

    def run(call, cases, parts=3):
        query = """
            SELECT pg_temp.outcome(%s, ARRAY(SELECT jsonb_array_elements_text(arguments)))
            FROM jsonb_array_elements(%s) AS arguments
        """
        ours, theirs = (each.column(query, [call, json.dumps(cases)]) for each in (plain, db))
        size = [2 if outcome[0] == "value" else parts for outcome in theirs]
        rows = zip(cases, ours, theirs, size, strict=True)
        differing = [f"{case}\n{a}\n{b}" for case, a, b, size in rows if a[:size] != b[:size]]
        assert not differing, "\n\n".join([call, *differing[:20]])
        return Counter(outcome[0] for outcome in ours)

    return run


def damaged(rng, text):
    """The text with a character added, dropped or replaced."""
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(["", rng.choice(STRAYS)]) + text[at + rng.randint(0, 1) :]


def any_case(rng, text):
    return rng.choice([str, str, str.upper, str.lower, str.title])(text)


def padded(rng, text):
    return rng.choice(["", "", *SPACES]) + text + rng.choice(["", "", *SPACES])


def epoch(rng):
    pick = rng.choice
    year = pick(["2024", "2023", "1900", "2000", "1969", "0001", "0000", "9999", "+002024"])
    month, day = pick(["1", "01", "02", "12", "13"]), pick(["1", "01", "29", "31"])
    date = pick(["-", "-", "/", ".", ""]).join([year, month, day])
    clock = pick([":", ":", ""]).join(
        pick(["00", "9", "09", "23", "24", "59", "60"]) if rng.random() < 0.3 else "05"
        for _ in range(rng.randint(1, 3))
    )
    fraction = pick(["", "", "", ".5", ",25", ".123", ".1234", ".123000000"])
    zone = pick(["", "Z", " UTC", "GMT", "+01", " -05:30", "+0800", "+25:00", "+26", "-01:00:30.5"])
    name = pick(["", "", "", "", "[Europe/Paris]", "[+01:00]"])
    number = pick([1, 1, 1, -1]) * rng.randrange(10 ** pick([1, 4, 8, 9, 10, 12, 13, 14, 19, 22]))
    unit = pick(["", "", "L", "ms", " millis", "s", " seconds", ".5s", ".0005 sec", ".25", "us"])
    digits = "20240229093000"[: pick([4, 6, 8, 10, 12, 14])]
    instant = f"{date}{pick(['T', ' '])}{clock}{fraction}{zone}{name}"
    return pick([date, instant, instant, f"{number}{unit}", f"{number:_}{unit}", digits])


def tick(rng):
    usual = ["1ms", "10 ms", "1s", "1000 msec", "0.01s", "0,5 seconds", "7 millis", "2000us"]
    rare = ["0:00:00.010", "PT0.25S", "pt1s", "0h 0m 1s", "0s, 5ms", "5ms 0s", "0.001m", "+3ms"]
    rare += ["1000\N{MICRO SIGN}s", "1000000ns", "1.5ms", "10", "0ms", "2s", "-1ms", "1ms ago"]
    return rng.choice(usual * 2 + rare)


def spelled_layout(rng):
    names = {key: rng.choice(spellings) for key, spellings in NAMES.items()}
    assert len(names) == 10
    preset = rng.choice(["", rng.choice(PRESETS)])
    keys = [key for key in ["Epoch", "Tick"] if rng.random() < 0.7]
    keys += [key for key in ["Sign", "Unused"] if rng.random() < 0.15]
    keys += [rng.choice(["Time"] * 8 + ["Seconds"])] * (not preset or rng.random() < 0.3)
    keys += rng.sample(["Dc", "Worker", "Sequence", "Process"], rng.randint(0, 3))
    if keys and rng.random() < 0.1:
        keys.insert(rng.randint(0, len(keys)), rng.choice(keys))
    pieces = [preset] * bool(preset)
    for key in keys:
        if key in ("Epoch", "Tick"):
            name, value = names[key], {"Epoch": epoch, "Tick": tick}[key](rng)
        else:
            form = rng.choice(["{}", "{}", "{} id", "{}_ID_BITS", "BitLen{}", "{}-BitLength"])
            widths = {"Time": [0, 28, 39, 41, 42, 64], "Sign": [0, 1, 1, 2]}
            bits = rng.choice(widths.get(key, [0, 1, 4, 5, 5, 10, 12, 32, 256]))
            name, value = form.format(names[key]), f"{bits}{rng.choice(['', '', ' bits', 'L'])}"
        quote = rng.choice(["", "", "", "'", '"'])
        pieces.append(f"{name}{rng.choice(['=', ' = '])}{quote}{value}{quote}")
    return padded(rng, any_case(rng, rng.choice([" ", ", ", ";", "\n"]).join(pieces)))


def valid_layout(rng):
    fields = rng.sample(["dc", "worker", "sequence"], 3)
    bits = rng.choice([[0, 0, 0], [31, 31, 0], [rng.randint(0, 20) for _ in fields]])
    start = rng.choice([0, -62135596800000, rng.randint(-6 * 10**13, 25 * 10**13)])
    time = rng.choice([63 - sum(bits), rng.randint(1, 63 - sum(bits))])
    below = " ".join(f"{field}={width}" for field, width in zip(fields, bits, strict=True))
    own = f"epoch={start}ms tick={rng.choice([1, 7, 10, 1000])}ms time={time} {below}"
    return rng.choice([own, rng.choice(PRESETS)])


def instant(rng):
    edges = ["infinity", "-infinity", "4714-11-24 00:00Z BC", "294276-12-31 23:59:59.999999Z"]
    edges += ["1582-10-14 23:59:59.999999Z", "1582-10-15 00:00Z", "1969-12-31 23:59:59.9995Z"]
    edges += ["1970-01-01 00:00Z", "5236-03-31 21:21:00.684697Z", "5236-03-31 21:21:00.684698Z"]
    edges += ["10889-08-02 05:31:50.655999Z", "10889-08-02 05:31:50.656Z", "0001-12-31 00:00Z BC"]
    year = rng.randint(*rng.choice([(2010, 2090), (1000, 12000), (1000, 294000)]))
    clock = f"{rng.randrange(24)}:{rng.randrange(60)}:{rng.randrange(60_000_000) / 1e6:.6f}"
    within = f"{year}-{rng.randint(1, 12)}-{rng.randint(1, 28)} {clock}Z"
    return rng.choice(edges) if rng.random() < 0.25 else within


def any_uuid(rng):
    bits = rng.choice([0, 2**128 - 1, *(rng.getrandbits(128) for _ in range(8))])
    if rng.random() < 0.7:
        bits = bits & ~(15 << 76 | 3 << 62) | rng.choice([1, 2, 4, 6, 7]) << 76 | 2 << 62
    return str(uuid.UUID(int=bits))


def test_layouts_are_read_and_printed_alike(compare, rng, scale):
    call = "snowflake_layout_out(%L)"
    texts = [spelled_layout(rng) for _ in range(700 * scale)]
    texts += [f"tsid epoch={epoch(rng)}" for _ in range(400 * scale)]
    texts += ["", "=", "a=b=c", "time=41", "é" * 128, "é" * 129, "tsid" + " " * 252]
    outcomes = compare(call, [[text] for text in texts])
    assert outcomes["value"] > 150 * scale and outcomes["22P02"] > 200 * scale

    # Where a text has two mistakes, each edition may name another.
    texts += [layout for layout, *_ in published.generators()] * 40 * scale
    outcomes = compare(call, [[damaged(rng, text)] for text in texts[::2]], parts=1)
    assert outcomes["value"] > 20 * scale and outcomes["22P02"] > 200 * scale


def test_snowflake_ids_are_taken_apart_and_put_together_alike(compare, rng, scale):
    def cases(*makers):
        return [[*(make(rng) for make in makers), valid_layout(rng)] for _ in range(150 * scale)]

    def id(rng):
        return rng.choice([0, -1, 2**63 - 1, *(rng.getrandbits(bits) for bits in (20, 40, 53, 63))])

    def field(rng):
        return rng.choice([0] * 12 + [1, 1, 1, 31, 32, -1, 2**31 - 1])

    for name in ["time", "decode"]:
        assert set(compare(f"snowflake_{name}(%L, %L)", cases(id))) == {"value", "22008", "22023"}
        compare(f"snowflake_{name}(%L::bigint)", cases(id)[::5])
    for name in ["floor", "ceil"]:
        compare(f"snowflake_{name}(%L, %L)", cases(instant))
        compare(f"snowflake_{name}(%L)", cases(instant)[::5])
    encoded = cases(instant, field, field, field)
    assert set(compare("snowflake_encode(%L, %L, %L, %L, %L)", encoded)) == {
        "value",
        "22008",
        "22023",
    }
    compare("snowflake_encode(%L, %L, %L, %L)", encoded[::3])
    compare("%L::snowflake_layout = %L", cases(valid_layout))


def test_uuids_are_read_and_bounded_alike(compare, rng, scale):
    ids = [[any_uuid(rng)] for _ in range(150 * scale)]
    for name in ["decode", "time", "v7_time", "v1_to_v6", "v6_to_v1", "as_ulid"]:
        assert compare(f"uuid_{name}(%L::uuid)", ids)["value"]
    times = [[instant(rng)] for _ in range(150 * scale)]
    for name in ["v6_floor", "v7_floor", "v7_ceil"]:
        compare(f"uuid_{name}(%L)", times)
    # The rest of these is random.
    for call in ["left(uuid_v1(%L)::text, 18)", "left(uuid_v6(%L)::text, 18)"]:
        assert set(compare(call, times)) == {"value", "22008"}
    assert set(compare("left(uuid_v7(%L)::text, 15)", times)) == {"value", "22008"}

    orders = [
        padded(rng, any_case(rng, rng.choice(["rfc", "mysql", "microsoft", "é"]))) for _ in ids
    ]
    pairs = [[id, order] for (id,), order in zip(ids, orders, strict=True)]
    assert set(compare("uuid_to_bytes(%L, %L)", pairs)) == {"value", "22023"}
    pairs = [[rng.randbytes(rng.choice([16, 16, 15, 0])).hex(), order] for order in orders]
    assert set(compare("uuid_from_bytes(decode(%L, 'hex'), %L)", pairs)) == {"value", "22023"}


def test_names_are_hashed_alike(compare, rng, scale):
    def namespace():
        id = uuid.UUID(any_uuid(rng))
        spellings = rng.choice([*published.NAMESPACES.values(), published.NOT_NAMESPACES])
        text = rng.choice([str(id), id.hex, id.urn, f"{{{id}}}", f"ns: {id}", *spellings])
        text = padded(rng, any_case(rng, text))
        return rng.choice([text, text, damaged(rng, text)])

    cases = [[namespace(), "".join(rng.choices(STRAYS, k=n % 140))] for n in range(200 * scale)]
    for version in (3, 5, 8):
        assert set(compare(f"uuid_v{version}(%L, %L)", cases)) == {"value", "22023"}
    compare("uuid_v3_bare(%2$L)", cases)


def test_text_forms_are_written_and_read_alike(compare, db, rng, scale):
    ids = [any_uuid(rng) for _ in range(150 * scale)]
    prefixes = ["", "a", "user", "a_b", "a" * 63, "a" * 64, "_a", "User", "é"]
    compare("uuid_as_typeid(%L, %L)", [[id, rng.choice(prefixes)] for id in ids])
    compare("snowflake_as_tsid(%L)", [[rng.getrandbits(64) - 2**63] for _ in ids])

    for read, write in [
        ("ulid_as_uuid(%L)", "uuid_as_ulid(id)"),
        ("tsid_as_snowflake(%L)", "snowflake_as_tsid(uuid_hash_extended(id, 0))"),
        ("typeid_as_uuid(%L)", "uuid_as_typeid(id, 'a_b')"),
        ("typeid_as_uuid(%L, %L)", "uuid_as_typeid(id, 'user')"),
    ]:
        texts = db.column(f"SELECT {write} FROM unnest(%s::uuid[]) id", [ids])
        changed = [[text, damaged(rng, text), padded(rng, any_case(rng, text))] for text in texts]
        cases = [[rng.choice(each), rng.choice([*prefixes, *["user"] * 9])] for each in changed]
        # The extension counts a space beyond ASCII as several characters, and so blames the length.
        assert {"value", "22P02"} <= set(compare(read, cases, parts=3 if "typeid" in read else 1))
