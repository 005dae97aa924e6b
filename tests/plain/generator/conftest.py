"""These tests run on the plain-SQL edition alone, as its owner."""

import pytest


@pytest.fixture
def edition():
    return "plain"


@pytest.fixture
def db(plain):
    return plain
