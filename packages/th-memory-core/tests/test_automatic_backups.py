"""The backups that nobody asked for lose what the store erases, still restore, and expire."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from th_memory_core import Memory, PastEvent

WORD = "zzmarmotword"
SECRET, KEPT = f"The codename is {WORD}", "Deploys go through the blue cluster"
posix_only = pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")


def say(memory, text, session="talk", at="2026-01-01T11:00:00Z"):
    event = PastEvent(host="claude", session_id=session, directory=str(Path.home()), at=at, text=text)
    memory.backfill([event], apply=True)


def automatic(memory):
    """Leave a backup under the name that an upgrade gives it."""
    path = Path(memory.backup().path)
    return path.rename(path.with_stem(f"{path.stem}-auto-before-schema-3"))


@pytest.fixture
def restored(home, clock, sql):
    """The memories and the log that a backup gives on a new machine."""

    def restore(backup):
        with Memory(home / "new" / "memory.db", clock=clock) as fresh:
            fresh.restore(backup)
            assert fresh.health().faults == ()
            return [
                text
                for table in ("memories", "interactions")
                for (text,) in sql(f"SELECT content FROM {table} ORDER BY id", path=fresh.path)
            ]

    return restore


@pytest.fixture
def secret(memory):
    memory.remember(KEPT)
    return memory.remember(SECRET).memory


def test_forget_scrubs_the_automatic_ones_and_names_the_users_own(memory, secret, files_holding, restored):
    say(memory, f"so the codename is {WORD}, right?")
    say(memory, "rename the billing module")
    ours, own = automatic(memory), Path(memory.backup().path)
    renamed = shutil.copy(ours, ours.with_stem(f"{ours.stem}-keep"))
    before = own.read_bytes()

    (named,) = memory.forget(secret.id).copies

    assert files_holding(WORD) == sorted([own.name, renamed.name])
    assert own.read_bytes() == before
    assert (own.name in named, renamed.name in named, ours.name in named) == (True, True, False)
    assert restored(ours) == [KEPT, "rename the billing module"]


def test_a_prompt_goes_even_if_the_memory_came_after_the_backup(memory, files_holding, restored):
    say(memory, f"so the codename is {WORD}, right?")
    memory.distill()
    backup = automatic(memory)
    memory.forget(memory.remember(SECRET).memory.id)
    assert (files_holding(WORD), restored(backup)) == ([], [])


def test_an_earlier_answer_or_profile_goes_even_if_the_store_has_moved_on(memory, sql, files_holding):
    memory.remember(KEPT)
    say(memory, "add a footer")
    sql("UPDATE exchanges SET answer = ?, indexed = false", (f"Added.\n{SECRET}",))
    sql("INSERT INTO profile VALUES ('GLOBAL', 'notes', ?, '2026')", (f"likes tea\n{SECRET}",))
    backup = automatic(memory)
    memory.forget(memory.remember(SECRET).memory.id)
    assert files_holding(WORD) == []
    assert sql("SELECT content FROM profile", path=backup) == [("likes tea",)]
    assert sql("SELECT answer FROM exchanges", path=backup) == [("Added.",)]


@pytest.mark.parametrize("what", ["prompt", "conversation", "project"])
def test_what_a_restore_replaced_loses_what_is_forgotten_and_nothing_else(
    memory, files_holding, restored, monkeypatch, what
):
    with monkeypatch.context() as inside:
        inside.setenv("MEMORY_PROJECT", "client")
        say(memory, f"rename the {WORD} module", "secret")
        earlier = memory.backup().path
        if what != "prompt":  # The restored store will never have had this one.
            say(memory, f"and test {WORD} too", "secret")
    memory.remember(KEPT)
    say(memory, "add a footer")
    (replaced,) = memory.restore(earlier).kept
    os.unlink(earlier)

    if what == "prompt":
        memory.forget(1000000001)
    elif what == "conversation":
        memory.forget_conversation("secret", apply=True)
    else:
        memory.forget_project("client", apply=True)

    assert files_holding(WORD) == []
    assert restored(replaced) == [KEPT, "add a footer"]


def test_a_prompt_that_shares_a_common_word_stays(memory, restored):
    for room in ("attic", "cellar", "garage", "kitchen"):
        memory.remember(f"The {room} has a zzgadget")
    say(memory, "I always use a zzgadget", at="2026-01-01T11:59:00Z")
    saved = memory.remember(f"Polish every zzgadget with {WORD} wax").memory
    backup = automatic(memory)
    assert memory.forget(saved.id).interactions == ()
    assert "I always use a zzgadget" in restored(backup)[-1:]


def test_a_store_that_was_lost_does_not_empty_them(memory, secret, db, restored):
    say(memory, "add a footer")
    backup = automatic(memory)
    memory.close()
    db.unlink()
    memory.forget(memory.remember("Tea is at four").memory.id)
    memory.distill()
    assert restored(backup) == [KEPT, SECRET, "add a footer"]


def test_pruned_prompts_leave_no_word_in_them_or_in_the_profile(
    memory, clock, sql, files_holding, restored, monkeypatch
):
    monkeypatch.setenv("MEMORY_HISTORY_DAYS", "30")
    say(memory, f"rename the {WORD} module", at="2025-12-10T00:00:00Z")
    say(memory, "add a footer")
    memory.distill()
    backup = automatic(memory)
    sql("UPDATE interactions SET backfilled_at = NULL")
    sql("UPDATE interactions SET learned = 0", path=backup)
    assert WORD in str(memory.profile())
    clock.advance(days=10)
    memory.distill()
    assert WORD not in str(memory.profile())
    memory.close()
    assert (files_holding(WORD), restored(backup)) == ([], ["add a footer"])


def test_excluding_a_project_takes_its_log_out_of_them(memory, files_holding, restored, monkeypatch):
    say(memory, "add a footer")
    monkeypatch.setenv("MEMORY_PROJECT", "client")
    say(memory, f"rename the {WORD} module", "other")
    memory.remember(KEPT, project_id="client")
    memory.distill()
    backup = automatic(memory)
    memory.exclude_project("client")
    assert backup.name not in files_holding(WORD)
    assert restored(backup) == [KEPT, "add a footer"]


def test_secrets_that_are_masked_later_are_masked_in_them(memory, files_holding, restored, older_rules):
    value = "madeupvalue" + "4471xq"
    with older_rules():
        memory.remember(f"Checkout needs SHOP_API_KEY={value}")
        say(memory, f"run it with SHOP_API_KEY={value}", session=f"SHOP_API_KEY={value}")
        memory.distill()
    backup = automatic(memory)
    assert memory.scrub(apply=True).copies == ()
    assert files_holding(value) == []
    assert restored(backup) == ["Checkout needs SHOP_API_KEY=[REDACTED]", "run it with SHOP_API_KEY=[REDACTED]"]


def test_a_readers_command_line_does_not_outlive_the_setting(memory, secret, sql, files_holding):
    sql("INSERT INTO options VALUES ('reflect_with', ?)", ("reader --key zzreaderkey",))
    backup = automatic(memory)
    assert backup.name in files_holding("zzreaderkey")
    memory.reflect_automatically(False)
    memory.distill()
    assert backup.name not in files_holding("zzreaderkey")


def test_a_scrubbed_one_catches_up_with_another_machine_once_restored(memory, secret, home, clock):
    memory.sync_init(str(home / "target"))
    with Memory(home / "other" / "memory.db", clock=clock) as other:
        other.sync_init(str(home / "target"), key=memory.sync_key())
        backup = automatic(memory)
        (kept,) = other.recall("cluster").hits
        other.update(kept.memory.id, content="Deploys go through the green cluster", supersede=False)
        other.sync()
        memory.forget(secret.id)
        memory.sync()
        memory.restore(backup)
        for machine in (memory, other, memory):
            machine.sync()
            assert [hit.memory.content for hit in machine.browse().hits] == ["Deploys go through the green cluster"]


def test_they_expire_and_the_users_own_do_not(memory, secret, clock):
    own, before_upgrade = Path(memory.backup().path), automatic(memory)
    (replaced,) = map(Path, memory.restore(own).kept)
    for days, expected in ((0, True), (29, True), (2, False)):
        clock.advance(days=days)
        memory.distill()
        assert (before_upgrade.exists(), replaced.exists()) == (expected, expected)
    assert list(own.parent.iterdir()) == [own]


def test_what_an_earlier_release_promised_to_keep_gets_its_days_from_the_upgrade(memory, secret, clock):
    path = Path(memory.backup().path)
    replaced = path.rename(path.with_name("memory-20200101T000000Z-replaced.db"))
    for days, expected in ((0, True), (31, False)):
        clock.advance(days=days)
        memory.distill()
        assert replaced.exists() == expected


@pytest.mark.parametrize(
    "spoil",
    [lambda data: b"no store", lambda data: data[:4096] + b"\xff" * 8192 + data[12288:]],
    ids=["unreadable", "partly"],
)
def test_a_damaged_one_is_named_and_left_as_it_is(memory, secret, db, spoil):
    backup = memory.backup().path
    memory.close()
    db.write_bytes(spoiled := spoil(db.read_bytes()))
    result = memory.restore(backup)
    assert ("may be back" in str(result)) == (spoiled == b"no store")
    (kept,) = result.kept
    assert f"{kept}, which is damaged or newer; delete it, or it goes on 2026-01-31" in memory.forget(secret.id).copies
    assert Path(kept).read_bytes() == spoiled


def test_one_that_has_a_log_beside_it_keeps_what_the_log_holds(memory, secret, files_holding, restored):
    backup = automatic(memory)
    script = "import os, sys, th_memory_core as c; m = c.Memory(sys.argv[1]); m.remember('Tea is at four'); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, backup], check=True)
    assert Path(f"{backup}-wal").exists()
    assert memory.forget(secret.id).copies == ()
    assert (files_holding(WORD), restored(backup)) == ([], [KEPT, "Tea is at four"])


def forget_elsewhere(db, clock, memory_id, mishap):
    script = f"""import os, sys, th_memory_core
memory = th_memory_core.Memory(sys.argv[1], clock=lambda: {clock()})
memory.stats()
{mishap}
print(memory.forget({memory_id}))"""
    return subprocess.run([sys.executable, "-c", script, db], capture_output=True, text=True)


@pytest.mark.parametrize("moment", ["shutil.copyfile", "os.fsync", "os.replace"])
@pytest.mark.parametrize("finish", [Memory.distill, lambda memory: memory.forget(2)], ids=["distill", "again"])
def test_a_scrub_that_is_killed_loses_nothing_and_is_finished_later(
    memory, secret, db, clock, files_holding, restored, moment, finish
):
    backup = automatic(memory)
    before = backup.read_bytes()
    assert forget_elsewhere(db, clock, secret.id, f"import shutil; {moment} = lambda *_: os._exit(9)").returncode == 9
    assert backup.read_bytes() == before
    finish(memory)
    assert (files_holding(WORD), restored(backup)) == ([], [KEPT])
    assert list(backup.parent.iterdir()) == [backup]


@posix_only
def test_a_full_disk_is_named_and_loses_nothing(memory, secret, db, clock, files_holding, restored):
    filler = [{"content": f"Parcel {number} left on time"} for number in range(1000)]
    memory.import_export(json=json.dumps(filler), apply=True)
    backup = automatic(memory)
    memory.close()
    before = backup.read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(before) // 2},) * 2)"
    assert f"{backup}, which could not be rewritten" in forget_elsewhere(db, clock, secret.id, limit).stdout
    assert (backup.read_bytes(), list(backup.parent.iterdir())) == (before, [backup])
    memory.distill()
    assert (files_holding(WORD), len(restored(backup))) == ([], 1001)


def test_the_draft_of_a_killed_backup_goes_too(memory, secret, files_holding):
    path = Path(memory.backup().path)
    path.rename(f"{path}.part")
    assert (memory.forget(secret.id).copies, files_holding(WORD)) == ((), [])


def test_restoring_the_users_own_says_what_was_forgotten_since(memory, secret):
    say(memory, f"so the codename is {WORD}, right?")
    say(memory, "add a footer", "other")
    say(memory, "add a header", "kept")
    backup = memory.backup().path
    assert "forgot" not in str(memory.restore(backup))
    memory.forget(secret.id)
    memory.forget_conversation("other", apply=True)
    assert f"brought back what you had forgotten, #{secret.id}, #1000000001, #1000000002;" in str(
        memory.restore(backup)
    )
