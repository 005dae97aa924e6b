"""Servers that start on the real released build, and are upgraded while they run."""

import os

import pytest
from upgrade.helpers import Shop

from harness.installation import RELEASED_TREES, RELEASES, Installation, clone_has_released_commit


@pytest.fixture(params=RELEASES)
def release(request):
    """Each earlier release in turn, unless a test parametrizes this name itself."""
    return request.param


@pytest.fixture
def released_tree(installation, release):
    """The release's source tree, with its library built."""
    if reason := installation.lacks_released(release):
        if os.environ.get("CI") and clone_has_released_commit(release):
            pytest.fail(f"CI must test the upgrade, but {reason}")
        pytest.skip(f"THE UPGRADE IS NOT TESTED: {reason}")
    return RELEASED_TREES / release


@pytest.fixture(scope="session")
def spare_installation():
    """An installation whose files each test may replace."""
    with Installation() as installation:
        yield installation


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
