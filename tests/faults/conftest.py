"""The functions of probes.c, built for the server under test."""

from pathlib import Path

import pytest

PROBES = [
    ("allocated_bytes()", "bigint"),
    ("swap_segment_version(integer)", "integer"),
    ("hold_private_lock()", "void"),
    ("use_up_shared_memory()", "void"),
]


@pytest.fixture(scope="session")
def add_probes(installation):
    """Gives a function that creates the probes in a superuser's database."""
    library = installation.compile(Path(__file__).with_name("probes.c"))

    def add(db):
        for signature, result in PROBES:
            db.execute(f"CREATE FUNCTION {signature} RETURNS {result} AS '{library}' LANGUAGE c")

    return add
