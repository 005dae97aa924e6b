"""The SQL expressions that are measured: pg_idgen's and its peers'."""

from dataclasses import dataclass

IDGEN = "pg_idgen"
CORE = "PostgreSQL"
CORE_18 = "PostgreSQL 18"
OSSP = "uuid-ossp"
PGEDGE = "pgEdge snowflake"
UUIDV7 = "pg_uuidv7"

#: The name under which CREATE EXTENSION knows each source that is an extension.
EXTENSIONS = {IDGEN: "pg_idgen", OSSP: "uuid-ossp", PGEDGE: "snowflake", UUIDV7: "pg_uuidv7"}

#: The IDs a second that there is room for: one node in Twitter's layout, v1 or v6, and our v7.
SNOWFLAKE_CAP = 4_096_000
GREGORIAN_CAP = 10_000_000
V7_CAP = 65_536_000
CAPS = (
    f"The format caps one Snowflake node at {SNOWFLAKE_CAP:,} IDs a second, and v1 and v6 together "
    f"at {GREGORIAN_CAP:,}. A faster burst borrows time ahead of the clock, up to "
    "`pg_idgen.max_lead`, and then runs at the cap."
)


@dataclass(frozen=True)
class Call:
    """An expression, which may use the row's number `g`."""

    sql: str
    source: str = IDGEN
    #: Stands for `sql` in tables, where that is long or says too little.
    name: str = ""
    #: For a generator that can run ahead of the clock: the time of a new value, in SQL.
    time: str = ""

    @property
    def ours(self) -> bool:
        return self.source == IDGEN

    @property
    def label(self) -> str:
        return self.name or f"`{self.sql}`"

    def query(self, rows: int) -> str:
        return f"SELECT count({self.sql}) FROM (SELECT generate_series(1, {rows}) g) t"


def snowflake(arguments: str, layout: str = "twitter") -> Call:
    sql = f"snowflake_next({arguments})"
    return Call(sql, time=f"snowflake_time({sql}, '{layout}')")


def _timed_uuid(sql: str) -> Call:
    return Call(sql, time=f"uuid_time({sql})")


BARE_ROW = Call("g", CORE, "`g`, the query alone")
CLOCK = Call("clock_timestamp()", CORE, "`clock_timestamp()`, the limit")

SNOWFLAKE = snowflake("1, 1")
SNOWFLAKE_LAYOUT = snowflake("1, 2, 'discord'", "discord")
SNOWFLAKE_SETTINGS = snowflake("")
NEXTVAL = Call("nextval('plain')", CORE, "`nextval`")
NEXTVAL_CACHED = Call("nextval('cached')", CORE, "`nextval`, CACHE 1000")
RECIPE = Call("plpgsql_snowflake(1)", CORE, "Snowflake in PL/pgSQL")
PGEDGE_NEXTVAL = Call("snowflake.nextval()", PGEDGE)

V1 = _timed_uuid("uuid_v1()")
V6 = _timed_uuid("uuid_v6()")
# It generates on v1's counter, but keeps too little of the count to show a lead.
V2 = Call("uuid_v2('person', g)", time=V1.time)
OSSP_V1 = Call("uuid_generate_v1()", OSSP)

V4 = Call("uuid_v4()")
CORE_V4 = Call("gen_random_uuid()", CORE)
OSSP_V4 = Call("uuid_generate_v4()", OSSP)

V7 = _timed_uuid("uuid_v7()")
CORE_V7 = Call("uuidv7()", CORE_18)
UUIDV7_V7 = Call("uuid_generate_v7()", UUIDV7)

# These are IMMUTABLE: with constant arguments the planner would call them once.
BARE_NAME = Call("g::text", CORE, "`g::text`, the name alone")
V3 = Call("uuid_v3('url', g::text)")
V5 = Call("uuid_v5('url', g::text)")
V8 = Call("uuid_v8('url', g::text)")
OSSP_V3 = Call("uuid_generate_v3(uuid_ns_url(), g::text)", OSSP)
OSSP_V5 = Call("uuid_generate_v5(uuid_ns_url(), g::text)", OSSP)

_ID = "g * 6000000000000"
TIME = Call(f"snowflake_time({_ID})", name="`snowflake_time(id)`")
TIME_LAYOUT = Call(f"snowflake_time({_ID}, 'discord')", name="`snowflake_time(id, 'discord')`")
TIME_BY_FLOAT = Call(
    f"to_timestamp((({_ID} >> 22) + 1288834974657) / 1000::float8)",
    CORE,
    "the same with `>>` and `to_timestamp`",
)
TIME_BY_INTERVAL = Call(
    f"timestamptz '2010-11-04 01:42:54.657Z' + ({_ID} >> 22) * interval '1 ms'",
    CORE,
    "the same with `>>` and an interval",
)
