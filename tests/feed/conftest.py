from tests.convert.conftest import site  # noqa: F401
