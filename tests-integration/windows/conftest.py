import sys

import pytest
from driver import Product

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture
def new_user(tmp_path):
    """Make a user with a space and Thai letters in the home's name, and the store in its default place."""

    def make(name):
        (home := tmp_path / f"ผู้ใช้ {name}").mkdir()
        made.append(user := Product(home))
        del user.env["MEMORY_DB_PATH"]
        user.db = home / "AppData/Local/th-memory/memory.db"
        return user

    made = []
    yield make
    for user in made:
        user.cleanup.close()


@pytest.fixture
def user(new_user):
    return new_user("one")
