import pytest
from driver import NETWORK_SETTINGS, Product, inherited


@pytest.fixture
def product(home):
    """Nothing is installed yet. The programs are those that a test puts into this home, and use the default store."""
    with Product(home, home / ".local" / "bin") as empty:
        del empty.env["MEMORY_DB_PATH"]
        empty.env |= inherited("PIP_", *NETWORK_SETTINGS) | {"PIPX_DEFAULT_BACKEND": "pip"}
        yield empty


@pytest.fixture
def _time_to_check_repositories():
    """In place of the root's, which patches a package that this environment does not have."""
