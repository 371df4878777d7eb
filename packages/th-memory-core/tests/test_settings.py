"""A variable means what its user plainly meant, and one that cannot be read is named and costs nothing."""

import shutil
import time
from pathlib import Path

import pytest

from th_memory_core import InvalidInputError, hook, settings

OFF = ["disabled", "Disable", "none", "OFF", " false ", '"off"', "n", "0", "never", "not-enabled", "ปิด", "关闭"]


@pytest.fixture
def briefing(db):
    return lambda: hook.start(hook.Session(host="claude", session_id="s1", store_path=str(db))).context


@pytest.fixture
def logged(db, memory, clock):
    """Log a prompt, and set the clock to that moment."""
    memory.remember("Never push to main")
    hook.prompt(hook.Session(host="claude", session_id="s0", store_path=str(db)), "add a footer")
    clock.seconds = time.time()


@pytest.mark.parametrize("value", OFF)
def test_any_way_of_saying_off_lets_the_product_run(memory, briefing, monkeypatch, value):
    for name in ("MEMORY_AUTH", "MEMORY_ENCRYPTION"):
        monkeypatch.setenv(name, value)
    memory.remember("Never push to main", valid_from="2020-01-01")
    assert "Never push to main" in briefing()


@pytest.mark.parametrize("value", ["enabled", "1", "required", "sqlcipher", "normal"])
@pytest.mark.parametrize("name", ["MEMORY_AUTH", "MEMORY_ENCRYPTION"])
def test_any_other_wish_for_protection_is_refused(memory, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidInputError, match=name):
        memory.remember("alpha")


@pytest.mark.parametrize(("value", "backups"), [("disabled", 0), ("none", 0), ("enabled", 1), ("perhaps", 1)])
def test_the_backup_before_an_upgrade_is_skipped_only_on_request(memory, db, monkeypatch, value, backups):
    monkeypatch.setenv("MEMORY_BACKUP_ON_MIGRATE", value)
    db.parent.mkdir()
    shutil.copyfile(Path(__file__).parent / "fixtures/schema-1.db", db)
    memory.stats()
    assert len(list(db.parent.glob("backups/*before-schema*"))) == backups


@pytest.mark.parametrize(
    ("value", "days"), [("", 30), ("7", 7), ("7d", 7), ("7 Days", 7), ("7 วัน", 7), ("2w", 14), ("0.5", 0.5)]
)
def test_retention_takes_what_plainly_means_days(memory, logged, clock, monkeypatch, value, days):
    monkeypatch.setenv("RETENTION_DAYS", value)
    clock.advance(days - 0.1)
    assert memory.distill().pruned == 0
    clock.advance(0.2)
    assert memory.distill().pruned == 1


@pytest.mark.parametrize("value", ["99999999", "inf"])
def test_a_retention_beyond_the_calendar_keeps_everything(memory, logged, clock, monkeypatch, value):
    monkeypatch.setenv("RETENTION_DAYS", value)
    clock.advance(400)
    assert memory.distill().pruned == 0


@pytest.mark.parametrize("value", ["0", "0d", "-1", "off", "1m", "1,5", "nan", "d"])
def test_any_other_retention_is_named_and_prunes_nothing(memory, logged, clock, monkeypatch, value):
    monkeypatch.setenv("RETENTION_DAYS", value)
    clock.advance(400)
    with pytest.raises(InvalidInputError, match="RETENTION_DAYS must be a number of days"):
        memory.distill()
    assert len(memory.recent().interactions) == 1


@pytest.mark.parametrize(
    ("value", "size"), [("2k", 2000), ("2,500", 2500), ("800 chars", 800), ("0", 0), ("big", 6000)]
)
def test_the_briefings_size_takes_what_plainly_means_a_number(monkeypatch, value, size):
    monkeypatch.setenv("MEMORY_BRIEFING_CHARACTERS", value)
    assert settings.briefing_characters() == size


@pytest.mark.parametrize(
    "name",
    [
        *("RETENTION_DAYS", "MEMORY_BRIEFING_CHARACTERS", "MEMORY_RETRIEVAL_MODE", "MEMORY_BACKUP_ON_MIGRATE"),
        *("MEMORY_CAPTURE", "MEMORY_CHECK", "MEMORY_HANDOFF"),
    ],
)
def test_a_value_that_cannot_be_read_is_named_and_hooks_still_brief(memory, briefing, monkeypatch, name):
    memory.remember("Never push to main", valid_from="2020-01-01")
    monkeypatch.setenv(name, "banana")
    (problem,) = memory.health().warnings
    assert problem.startswith(f"{name} must be ")
    assert "Never push to main" in briefing()


@pytest.mark.parametrize(("value", "is_on"), [("enable", True), ("'on'", True), ("Y", True), ("of", False)])
def test_capture_is_on_only_if_plainly_so(monkeypatch, value, is_on):
    monkeypatch.setenv("MEMORY_CAPTURE", value)
    assert settings.capture_is_on() == is_on


def test_a_blank_store_path_is_no_path(monkeypatch):
    default = settings.store_path()
    monkeypatch.setenv("MEMORY_DB_PATH", " ")
    assert settings.store_path() == default
