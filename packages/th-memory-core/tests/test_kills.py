"""A forked process does real work on a real file, and is killed in the middle of it."""

import json
import os
import random
import shutil
import signal

import apsw
import pytest

from th_memory_core import Memory, hook
from th_memory_core.distill import proposals
from th_memory_core.schema.migrations import MIGRATIONS

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
KILLS = 8


def run_forked(work, report, fatal_statement=None, delay_s=0.0):
    """Run `work`, and die `delay_s` after the numbered statement starts. Return the statements that it started."""
    if pid := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        assert status == (0 if fatal_statement is None else -signal.SIGALRM)
        return report.read_text().splitlines()
    try:
        started = []

        def trace(_cursor, statement, _bindings):
            if len(started) == fatal_statement:
                signal.setitimer(signal.ITIMER_REAL, delay_s)
            started.append(" ".join(statement.split()[:2]))
            return True

        # The default action ends the process on the spot, inside SQLite too.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        apsw.connection_hooks.append(lambda connection: setattr(connection, "exec_trace", trace))
        work()
        if fatal_statement is not None:
            signal.raise_signal(signal.SIGALRM)
        report.write_text("\n".join(started))
        os._exit(0)
    finally:
        os._exit(1)


@pytest.fixture
def kills(db, tmp_path, sql):
    """Yield after each kill of `work`, which starts from the same files every time. Half are aimed at commits."""

    def each(work):
        db.parent.mkdir(exist_ok=True)
        start = shutil.copytree(db.parent, tmp_path / "start")
        statements = run_forked(work, tmp_path / "statements")
        commits = [at for at, statement in enumerate(statements) if statement.startswith(("COMMIT", "VACUUM"))]
        chance = random.Random(5)
        for turn in range(KILLS):
            shutil.rmtree(db.parent)
            shutil.copytree(start, db.parent)
            point = chance.choice(commits if turn % 2 else range(len(statements)))
            run_forked(work, tmp_path / "statements", point, chance.uniform(1e-6, 1e-3))
            yield
            with Memory(db) as memory:
                assert memory.health().faults == ()
            assert sql("PRAGMA foreign_key_check") == []

    return each


def call(db, verb, *arguments, **options):
    with Memory(db) as memory:
        return getattr(memory, verb)(*arguments, **options)


def export_of(count):
    return json.dumps({"memories": [{"type": "FACT", "content": f"Parcel p{number} left"} for number in range(count)]})


def test_every_acknowledged_write_survives(kills, db):
    acknowledged = db.parent / "acknowledged"

    def work():
        with Memory(db) as memory, acknowledged.open("ab", buffering=0) as receipts:
            for number in range(15):
                memory.remember(category="other", key=f"key{number}", value="kept")
                receipts.write(f"key{number}\n".encode())

    for _ in kills(work):
        stored = {hit.memory.key for hit in call(db, "browse").hits}
        assert stored >= set(acknowledged.read_text().split() if acknowledged.exists() else ())


def test_an_interrupted_import_can_be_run_again(kills, db, sql):
    call(db, "stats")
    options = {"json": export_of(1200), "apply": True, "trusted": True}
    for _ in kills(lambda: call(db, "import_export", **options)):
        call(db, "import_export", **options)
        assert sql("SELECT count(*), count(DISTINCT content) FROM memories") == [(1200, 1200)]


def test_an_interrupted_distill_learns_each_prompt_exactly_once(kills, db, sql, monkeypatch):
    monkeypatch.setattr(proposals, "_PROMPTS_PER_BATCH", 4)
    conversation = hook.Session(host="claude", session_id="s1", store_path=str(db))
    for number in range(14):
        hook.prompt(conversation, f"Remember that service s{number} owns queue q{number}")
    sql("UPDATE interactions SET at = '2020-01-01T00:00:00.000Z', learned = 0")
    sql("DELETE FROM memories; DELETE FROM exchange_memories")
    call(db, "health", repair=True)
    for _ in kills(lambda: call(db, "distill")):
        call(db, "distill")
        assert sql("SELECT count(*), max(confidence) FROM memories") == [(14, 0.5)]
        assert sql("SELECT sum(count) FROM tallies WHERE kind = 'day'") == [(14,)]


def test_an_interrupted_migration_leaves_the_old_layout_or_the_new(kills, db, sql):
    call(db, "import_export", json=export_of(100), apply=True, trusted=True)
    old = len(MIGRATIONS)
    step = (
        "ALTER TABLE memories ADD COLUMN mood TEXT; UPDATE memories SET use_count = use_count + 1; CREATE TABLE m (i)"
    )
    MIGRATIONS.append(lambda db: db.execute(step))
    try:
        for _ in kills(lambda: call(db, "stats")):
            state = sql("SELECT user_version, sum(use_count) FROM pragma_user_version, memories")
            assert state in ([(old, 0)], [(old + 1, 100)])
            assert call(db, "recall", "p7").hits
            assert sql("SELECT min(use_count), count(*), count(mood) FROM memories") == [(1, 100, 0)]
            backups = list(db.parent.glob("backups/*.db"))
            assert {sql("SELECT count(*) FROM memories", path=path)[0] for path in backups} == {(100,)}
    finally:
        MIGRATIONS.pop()


def test_an_interrupted_forget_did_nothing_or_is_finished_by_distill(kills, db, sql, files_holding):
    saved = call(db, "remember", "The codename is zzmarmotword").memory
    for _ in kills(lambda: call(db, "forget", saved.id)):
        call(db, "distill")
        assert bool(files_holding("zzmarmotword")) == bool(sql("SELECT 1 FROM memories"))


def test_an_interrupted_restore_leaves_one_store_or_the_other(kills, db, sql):
    call(db, "remember", "Deploys go through the blue cluster")
    backup = call(db, "backup").path
    call(db, "remember", "Invoices are rounded to two decimals")
    for _ in kills(lambda: call(db, "restore", backup)):
        assert call(db, "recall", "cluster").hits
        holders = [db, *db.parent.glob("backups/*-replaced.db")]
        assert [(2,)] in [sql("SELECT count(*) FROM memories", path=path) for path in holders]
