"""Damage is never made worse."""

from contextlib import closing

import apsw
import pytest


def not_a_database(product):
    product.db.write_text("shopping list")
    return "th-memory restore"


def another_programs(product):
    product.sql("PRAGMA journal_mode = WAL; CREATE TABLE memories (note); INSERT INTO memories VALUES ('lunch')")
    return "MEMORY_DB_PATH"


def cut_short(product):
    product.cli("remember", "Lunch is at noon")
    product.db.write_bytes(product.db.read_bytes()[:50_000])
    return "th-memory restore"


def newer(product):
    product.cli("remember", "Lunch is at noon")
    product.sql("PRAGMA user_version = 99")
    return "upgrade"


@pytest.mark.hook_problems
def test_a_file_that_cannot_be_used_is_named_and_left_byte_for_byte(product):
    """One server meets each file in turn, as servers are slow to start."""
    server = product.server()
    product.db.parent.mkdir()
    for prepare in (not_a_database, another_programs, cut_short, newer):
        for path in product.db.parent.iterdir():
            path.unlink()
        fix = prepare(product)
        before = product.db.read_bytes()

        assert len(server.request("tools/list")["tools"]) == 16
        assert product.hook("UserPromptSubmit", prompt="book lunch") == ""
        doctor = product.run("th-memory", "doctor", "--repair")
        assert doctor.returncode == 1
        refusals = [server.refusal("recall", topic="lunch"), server.refusal("remember", content="Tea is at four")]
        for message in (*refusals, doctor.stdout.decode()):
            assert str(product.db) in message
            assert fix in message
        assert product.db.read_bytes() == before, prepare.__name__


def test_doctor_repairs_the_index_and_sends_a_ruined_store_to_restore(product):
    product.cli("remember", "Lunch is at noon")
    backup = product.result("backup")["path"]
    product.sql("DELETE FROM postings")
    doctor = product.run("th-memory", "doctor")
    assert (doctor.returncode, b"--repair" in doctor.stdout) == (1, True)
    assert "rebuilt" in product.cli("doctor", "--repair")

    with product.db.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)
    doctor = product.run("th-memory", "doctor")
    assert (doctor.returncode, b"th-memory restore" in doctor.stdout) == (1, True)
    assert "what it replaced is kept" in product.cli("restore", backup)
    assert "noon" in product.cli("recall", "lunch")


def test_a_hook_has_an_older_index_rebuilt_and_keeps_its_event(product):
    product.cli("remember", "Lunch is at noon")
    product.sql("UPDATE search_state SET version = 0")
    product.hook("UserPromptSubmit", prompt="rename the billing module")
    assert "billing module" in product.cli("recent")


@pytest.mark.hook_problems
@pytest.mark.skipif("os.name != 'posix'", reason="Windows has no modes")
def test_everything_in_the_stores_folder_is_private(product):
    product.hook("UserPromptSubmit", prompt="rename the billing module")
    product.hook("UserPromptSubmit", msg="unreadable")
    product.cli("export")
    product.cli("restore", product.result("backup")["path"])
    with closing(apsw.Connection(str(product.db))) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        product.hook("UserPromptSubmit", prompt="this one is spooled")
    paths = [product.db.parent, *product.db.parent.rglob("*")]
    assert {"backups", "exports", "spool", "hook-errors.log"} <= {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []
