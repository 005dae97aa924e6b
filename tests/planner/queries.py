"""Random queries on the time of the keys in `samples`."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from tests.planner.samples import KINDS, SHAPES
from tests.support import utc

ZONES = ["UTC", "America/New_York", "Asia/Kathmandu"]
OPERATORS = ["<", "<=", "=", ">=", ">"]

FAR = [
    ("timestamptz", "'infinity'"),
    ("timestamptz", "'-infinity'"),
    ("timestamptz", "NULL"),
    ("timestamptz", "'294276-12-31 23:59:59.999999Z'"),
    ("timestamptz", "'4714-11-24 00:00Z BC'"),
    ("timestamptz", "'10889-08-02 05:31:50.655Z'"),
    ("timestamp", "'294276-12-31 23:59'"),
    ("timestamp", "'4714-11-24 00:00 BC'"),
    # New York's clocks skipped this time.
    ("timestamp", "'2024-03-10 02:00'"),
    ("date", "'5874897-12-31'"),
    ("date", "'-infinity'"),
]

# {A} and {B} are tables, {a} and {b} their times, and {on_a} and {on_b} conditions on those.
# {op} is a comparison, and {way} a direction. Each result is text, which can hold any time.
ANY_ORDER = [
    *["SELECT n FROM {A} WHERE {on_a}"] * 6,
    "SELECT n FROM {A} WHERE ({on_a}) IS NOT TRUE",
    "SELECT n, {on_a} FROM {A}",
    "SELECT min({a})::text, max({a})::text FROM {A}",
    "SELECT max({a})::text FROM {A} WHERE {on_a}",
    "SELECT a.id, count(*) FROM {A} GROUP BY a.id, a.n HAVING {on_a}",
    "SELECT a.n, b.n FROM {A} JOIN {B} ON a.n = b.n + 1 WHERE {on_a} AND {on_b}",
    "SELECT a.n, b.n FROM {A} {outer} JOIN {B} ON a.n = b.n + 1 AND {on_a} AND {on_b}",
    "SELECT a.n, b.n FROM {A} {outer} JOIN {B} ON a.n = b.n + 9 WHERE {on_b} OR b.id IS NULL",
    "SELECT a.n, b.n FROM {A} {outer} JOIN {B} ON a.n = b.n + 9 WHERE {on_a} OR {on_b}",
    "SELECT a.n, b.n FROM {A} LEFT JOIN {B} ON {b} {op} {a} WHERE a.n % 16 = 3",
    "SELECT count(*) FROM {A}, {B} WHERE {b} BETWEEN {a} AND {a} + '1 s' AND {on_a}",
    "SELECT x, a.n, b.n FROM generate_series(-3, 90, 7) x LEFT JOIN {A} ON a.n = x "
    "LEFT JOIN {B} ON {b} {op} {a} AND b.n - a.n IN (-1, 1) AND {on_a}",
    "SELECT n FROM {A} WHERE {no} EXISTS (SELECT FROM {B} WHERE b.n = a.n + 1 AND {on_b})",
    "SELECT n FROM {A} WHERE {no} EXISTS (SELECT FROM {B} WHERE b.n = 20 AND {b} {op} {a})",
    "SELECT n FROM {A} WHERE {on_a} OR a.n {no} IN (SELECT n FROM {B} WHERE {on_b})",
    "SELECT n FROM {A} WHERE {a} {op} (SELECT max({b}) FROM {B} WHERE {on_b})",
    "SELECT n, c FROM {A}, LATERAL (SELECT count(*) c FROM {B} WHERE {b} {op} {a}) l WHERE n < 9",
    "SELECT n FROM {A} WHERE {on_a} {combine} SELECT n FROM {B} WHERE {on_b}",
    "WITH c AS {no} MATERIALIZED (SELECT * FROM {B} WHERE {on_b}) SELECT n FROM c a WHERE {on_a}",
    "(SELECT {a}::text FROM {A} ORDER BY {a} {way} LIMIT 9) {combine} "
    "(SELECT {b}::text FROM {B} WHERE {on_b} ORDER BY {b} LIMIT 9)",
    "SELECT n FROM {A} WHERE {on_a} ORDER BY {a} {way} FETCH FIRST 3 ROWS WITH TIES",
    "SELECT n, rank() OVER (ORDER BY {a} {way}) FROM {A} WHERE {on_a} ORDER BY {a}",
]
IN_ORDER = [
    "SELECT {a}::text t FROM {A} ORDER BY {a} {way}",
    "SELECT {a}::text t FROM {A} WHERE {on_a} ORDER BY {a} {way} LIMIT 9",
    "SELECT a.id FROM {A} WHERE {on_a} ORDER BY {a} {way}, a.id {way}",
    "SELECT n FROM {A} WHERE {on_a} ORDER BY {a} {way}, n DESC LIMIT 9",
    "SELECT DISTINCT ON ({a}) n FROM {A} WHERE {on_a} ORDER BY {a} {way}, a.id {way}",
    "SELECT {b}::text t FROM {A} LEFT JOIN {B} ON a.n = b.n + 9 AND {on_b} ORDER BY {b} {way}",
    "SELECT ARRAY(SELECT {a} FROM {A} WHERE {on_a} ORDER BY {a} {way})::text",
]
WRITING = [
    "DELETE FROM {A} WHERE {on_a} RETURNING n",
    "UPDATE {A} SET n = n + 300 WHERE {on_a} RETURNING n, {a}::text",
    "DELETE FROM {A} USING {B} WHERE b.n = 20 AND {a} {op} {b} RETURNING a.n",
    "SELECT {a}::text FROM {A} WHERE {on_a} ORDER BY {a} {way} LIMIT 5 FOR UPDATE",
]


class Query:
    """Its `text` has `$1` and so on for its `arguments`, and is meant for the time zone `zone`."""

    def __init__(self, random):
        self.random = random
        # UUIDs have more ways to go wrong than any one layout.
        self.kind = random.choice([*KINDS, KINDS[-1]])
        self.zone = random.choice(ZONES)
        self.arguments = []
        self.has_parameters = random.random() < 0.3
        template = random.choice(ANY_ORDER + IN_ORDER + WRITING)
        self.is_ordered = template in IN_ORDER
        self.shapes = [it for it in SHAPES if not (it == "united" and template in WRITING)]
        self.text = template.format_map(self)

    def __getitem__(self, name):
        """Fills one place of a template."""
        match name:
            case "A" | "B":
                shape = self.random.choice([*self.shapes, "plain", "parted"])
                return f"{self.kind.name}.{shape} {name.lower()}"
            case "a" | "b":
                return self.kind.time(f"{name}.id")
            case "on_a" | "on_b":
                return self.condition(name[-1], depth=2)
        choices = {
            "op": OPERATORS,
            "way": ["", "DESC", "NULLS FIRST", "DESC NULLS LAST"],
            "outer": ["LEFT", "RIGHT", "FULL"],
            "no": ["", "NOT"],
            "combine": ["UNION", "UNION ALL", "INTERSECT", "EXCEPT"],
        }
        return self.random.choice(choices[name])

    def condition(self, table, depth):
        time, roll = self[table], self.random.random()
        if depth and roll < 0.3:
            left, right = (self.condition(table, depth - 1) for _ in range(2))
            negation = "NOT " * (roll < 0.05)
            return f"{negation}({left} {self.random.choice(['AND', 'OR'])} {right})"
        if roll < 0.45:
            between = self.random.choice(["BETWEEN", "BETWEEN SYMMETRIC", "NOT BETWEEN"])
            return f"{time} {between} {self.value()} AND {self.value()}"
        if roll < 0.5:
            return self.random.choice([f"{table}.n % 2 = 0", f"{time} IS NOT NULL"])
        if roll < 0.65:
            return f"{self.value()} {self['op']} {time}"
        return f"{time} {self['op']} {self.value()}"

    def value(self):
        type, text = self.random.choice(FAR) if self.random.random() < 0.12 else self.near_a_key()
        if self.has_parameters:
            self.arguments.append(f"{text}::{type}")
            return f"${len(self.arguments)}::{type}"
        if type == "timestamptz" and text.startswith("'20") and self.random.random() < 0.2:
            # Known only when the query starts, and exact since it counts no days.
            return f"({text}::{type} + (now() - now()))"
        return f"{text}::{type}"

    def near_a_key(self):
        """An instant at, just beside or between the ticks of some keys."""
        kind, choice = self.kind, self.random.choice
        ms = choice(kind.instants)
        if self.random.random() < 0.7:
            ms += choice(range(-2, 3)) * kind.tick - (ms - kind.instants[0]) % kind.tick
        micros = choice([0, 0, 0, -1, 1, -1000, 999, 1000, kind.tick * 500])
        at = utc("1970-01-01") + timedelta(milliseconds=ms, microseconds=micros)
        local = at.astimezone(ZoneInfo(self.zone)).replace(tzinfo=None)
        type, text = choice(
            [*[("timestamptz", at)] * 4, ("timestamp", local), ("date", local.date())]
        )
        return type, f"'{text}'"
