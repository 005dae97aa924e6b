"""What other systems publish, for the tests of PostgreSQL, MySQL and MariaDB alike."""

import re
import uuid

from tests.harness.process import ROOT

ROW = re.compile(
    r"^\| [^|]+ \| `([^`]+)` \| (\d+) \| (\d{4}-[\d :.-]+), (\d+), (\d+), (\d+) \|", re.MULTILINE
)


def generators():
    """The manual's table of other generators: layout, ID, time, dc, worker and sequence."""
    page = (ROOT / "docs/guides/layouts.md").read_text()
    table = re.search(r"^\| Generator .*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)[1]
    rows = ROW.findall(table)
    assert len(rows) == table.count("\n") >= 10
    return [(layout, int(id), time, *map(int, fields)) for layout, id, time, *fields in rows]


#: A layout, an ID, and its time in UTC.
SPELLED_LAYOUTS = [
    ("epoch=1500000000s time=41 sequence=22", 4194304000, "2017-07-14 02:40:01.000"),
    ("epoch=1500000000ms time=41 sequence=22", 4194304000, "1970-01-18 08:40:01.000"),
    ("twitter epoch=2024-01-01", 4194304000, "2024-01-01 00:00:01.000"),
    ("tsid", 4194304000, "2020-01-01 00:00:01.000"),
    (
        "epoch=2015-01-01 timestamp=42 node=10 sequence=12",
        90339695967350784,
        "2015-09-07 06:57:41.949",
    ),
]

#: Epochs that read as milliseconds and also as seconds or a date.
AMBIGUOUS_EPOCHS = [1500000000, 946684800, 202306, 2023060100, 202306010000, 20230601000000]

NAMESPACES = {
    uuid.NAMESPACE_DNS: ["NAMESPACE_DNS", "@dns", "uuid.NameSpaceDNS", "uuidv5.DNS", ":dns"],
    uuid.NAMESPACE_URL: ["NameSpace_URL", " uuid.NAMESPACE_URL ", "Uuid::NAMESPACE_URL", "v3.URL"],
    uuid.NAMESPACE_OID: ["Digest::UUID::OID_NAMESPACE", "uuid_ns_oid()", "ISO OID", "NS_OID"],
    uuid.NAMESPACE_X500: ["X.500", "x-500", "ns:X.500", "NAMESPACE_X500", "@x500"],
}
NOT_NAMESPACES = ["NAMESPACE_", "@", "uuid", "NAMESPACE_DNS_URL", "dns.example.com", "X.509"]
