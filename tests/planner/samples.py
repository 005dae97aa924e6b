"""Small tables of each kind and shape, whose keys crowd around the instants that matter."""

from dataclasses import dataclass
from uuid import UUID

from tests.support import utc


def unix_ms(text):
    return round(utc(text).timestamp() * 1000)


#: Midnights in the zones that the queries use, and the two changes of New York's clocks.
INSTANTS = [
    unix_ms(text)
    for text in [
        "2024-03-09 18:15",
        "2024-03-10 00:00",
        "2024-03-10 05:00",
        "2024-03-10 07:00",
        "2024-11-03 05:30",
        "2024-11-03 06:30",
    ]
]


@dataclass(frozen=True)
class Snowflake:
    """Its keys are worked out here, so that they owe nothing to the bounds under test."""

    name: str
    layout: str | None
    epoch: int
    tick: int
    time_bits: int
    low_bits: int
    type = "bigint"

    def time(self, key):
        layout = f", '{self.layout}'" if self.layout else ""
        return f"snowflake_time({key}{layout})"

    @property
    def instants(self):
        end = self.epoch + (self.tick << self.time_bits)
        # The widest layout outlasts any timestamp.
        return [self.epoch, *INSTANTS, min(end, unix_ms("9000-01-01"))]

    def keys(self):
        ticks = {
            (instant - self.epoch) // self.tick + step
            for instant in self.instants
            for step in range(-2, 3)
        }
        lowest = [tick << self.low_bits for tick in ticks if 0 <= tick < 1 << self.time_bits]
        from_before_a_conversion = [1, 2, 3]
        highest = [key + (1 << self.low_bits) - 1 for key in lowest]
        return sorted({*lowest, *highest, *from_before_a_conversion})


class V7:
    name, type, tick = "v7", "uuid", 1
    instants = (0, *INSTANTS)

    def time(self, key):
        return f"uuid_v7_time({key})"

    def keys(self):
        times = {max(0, instant + step) for instant in self.instants for step in range(-2, 3)}
        # The lowest and the highest v7, a v4, and between the first two one of another variant.
        tails = [0x7000_8000 << 48, (0x7FFF_C000 << 48) - 1, 0x4000_8000 << 48, 0x7800_0000 << 48]
        numbers = [time << 80 | tail for time in [*times, 2**48 - 1] for tail in tails]
        return [UUID(int=number) for number in sorted([0, *numbers, 2**128 - 1])]


def custom(name, epoch, tick, time_bits, low_bits):
    layout = f"epoch={epoch}Z tick={tick}ms time={time_bits} sequence={low_bits}"
    return Snowflake(name, layout, unix_ms(epoch), tick, time_bits, low_bits)


KINDS = [
    Snowflake("twitter", None, 1288834974657, 1, 41, 22),
    Snowflake("sony", "sonyflake", unix_ms("2014-09-01"), 10, 39, 24),
    custom("narrow", "2024-03-09T00:00:00.000", 1000, 20, 2),
    custom("bare", "2024-03-01T00:00:00.123", 700, 26, 0),
    custom("wide", "1999-12-31T23:59:59.999", 250, 60, 3),
    V7(),
]

SHAPES = ["plain", "parted", "indexed", "own", "inherited", "united", "guarded", "barrier"]


def create(db, kind):
    """Makes a schema of the kind's name, with a table or view of each shape."""
    keys, time = kind.keys(), kind.time("id")
    rows = ", ".join(f"('{key}', {n})" for n, key in enumerate(keys))
    first, second = keys[len(keys) // 3], keys[len(keys) // 2]
    db.execute(f"""
        CREATE SCHEMA {kind.name};
        SET search_path = {kind.name}, public;
        CREATE TABLE plain (id {kind.type} UNIQUE, n int);
        INSERT INTO plain VALUES {rows}, (NULL, -1);

        CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO ('{first}');
        CREATE TABLE middle PARTITION OF parted FOR VALUES FROM ('{first}') TO ('{second}');
        CREATE TABLE high PARTITION OF parted DEFAULT;

        CREATE TABLE indexed (LIKE plain INCLUDING ALL);
        CREATE INDEX ON indexed (n, {time});
        CREATE INDEX ON indexed (n) WHERE {time} >= '2024-03-10 05:00Z';
        CREATE TABLE own (LIKE plain INCLUDING ALL);
        CREATE INDEX ON own ({time});

        CREATE TABLE inherited (LIKE plain INCLUDING ALL);
        CREATE TABLE child (CHECK ({time} >= '2024-03-10 05:00Z')) INHERITS (inherited);
        INSERT INTO child SELECT * FROM plain WHERE n % 2 = 0 AND {time} > '2024-03-10 06:00Z';
        INSERT INTO inherited TABLE plain EXCEPT TABLE child;

        CREATE DOMAIN key AS {kind.type};
        CREATE TABLE guarded (id key UNIQUE, n int);
        ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
        CREATE POLICY some_rows ON guarded USING (n % 3 > 0 OR {time} < '2024-03-10 05:00Z');

        CREATE VIEW united AS TABLE low UNION ALL TABLE high
            UNION ALL SELECT * FROM plain WHERE n % 2 = 0;
        CREATE VIEW barrier WITH (security_barrier) AS
            SELECT * FROM plain WHERE {time} > '2024-03-10 00:00Z';

        INSERT INTO parted TABLE plain;
        INSERT INTO indexed TABLE plain;
        INSERT INTO own TABLE plain;
        INSERT INTO guarded TABLE plain;
        ANALYZE plain, parted, indexed, own, inherited, child, guarded;
        GRANT USAGE ON SCHEMA {kind.name} TO PUBLIC;
        GRANT ALL ON ALL TABLES IN SCHEMA {kind.name} TO PUBLIC;
        RESET search_path;
    """)
