"""What other systems publish, for the tests of PostgreSQL, MySQL and MariaDB alike."""

import re
import uuid

from tests.harness.process import ROOT

#: A real ID of each generator, with its time in UTC, dc, worker and sequence. Each comment says
#: where the ID comes from.
SAMPLES = {
    # Its API's "Tweet object" page, which gives the same second.
    "Twitter": (1050118621198921728, "2018-10-10 20:19:24.211", 10, 27, 0),
    # Its API reference, which gives the same time.
    "Discord": (175928847299117063, "2016-04-30 11:18:25.796", 1, 0, 7),
    # A post in the manual of instagrapi, a third party's client, which gives the same second.
    "Instagram": (2592252466151482347, "2021-06-09 12:09:56.547", 0, 1464, 1003),
    # Its API's example status, whose `created_at` is 52 ms later.
    "Mastodon": (103270115826048975, "2019-12-08 03:48:33.849", 0, 0, 40911),
    # Made and decoded by the library.
    "Sonyflake 1": (652196017281801281, "2026-12-26 07:05:19.340", 0, 40001, 1),
    # Made and decoded by the library.
    "Sonyflake 2": (104990340225801281, "2026-12-26 07:05:19.340", 0, 40001, 1),
    # Made and decoded by the library.
    "bwmarrin/snowflake": (2136719993065615361, "2026-12-26 07:05:19.341", 0, 619, 1),
    # Made and decoded by the library.
    "Hutool": (2136719945711628288, "2026-12-26 07:05:08.051", 17, 3, 0),
    # Made by its generator class in that millisecond, with the worker set by us instead of
    # ZooKeeper.
    "Meituan Leaf": (2136719950648619024, "2026-12-26 07:05:09.228", 0, 619, 16),
    # Its README, which gives the same fields, for the settings shown there.
    "Baidu UidGenerator": (180363646902239241, "2017-01-19 04:15:46.000", 0, 4, 9),
    # Made by the Java library in that millisecond, as worker 41.
    "Yitter IdGenerator": (885277930195525, "2026-12-26 07:05:09.176", 0, 41, 5),
    # Its README, for generator 0. It gives no time to compare.
    "IdGen (.NET)": (862817670527975424, "2021-07-08 22:09:23.031", 0, 0, 0),
    # Made by the library as node 619, which gives the same time.
    "TSID Creator": (924558435832740822, "2026-12-26 07:05:08.567", 0, 619, 3030),
    # Its README, which gives the same bits.
    "flake-idgen": (5828128208445124608, "2014-01-12 13:40:46.279", 7, 3, 0),
}


def generators():
    """The manual's list of other generators: layout, ID, time, dc, worker and sequence."""
    page = (ROOT / "docs/guides/layouts.md").read_text()
    section = page.split("\n## Other generators\n")[1].split("\n## ")[0]
    layouts = dict(re.findall(r"^- ([^:]+): `([^`]+)`$", section, re.MULTILINE))
    assert layouts.keys() == SAMPLES.keys() and len(layouts) == section.count("\n- ")
    return [(layout, *SAMPLES[name]) for name, layout in layouts.items()]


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
