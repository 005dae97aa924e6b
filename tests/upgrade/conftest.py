"""Servers that start on the real released build, and are upgraded while they run."""

import pytest

from tests.harness.installation import Installation
from tests.upgrade.helpers import Shop, skip_without_released_library


@pytest.fixture(scope="session")
def spare_installation(installation):
    """An installation whose files each test may replace."""
    skip_without_released_library(installation)
    with Installation() as spare:
        yield spare


@pytest.fixture
def new_shop(spare_installation, released_tree, new_server):
    """Makes the test's one `Shop`, on the released files. Takes `Server`'s arguments."""
    spare_installation.uninstall()
    spare_installation.install(released_tree)

    def make(*args, **more):
        return Shop(new_server(*args, installation=spare_installation, **more), released_tree)

    return make


@pytest.fixture
def shop(new_shop):
    return new_shop()
