"""A store of the first schema is upgraded whole, by a command or by a hook. Never change the fixture."""

import hashlib
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from th_memory_core import hook
from th_memory_core.retrieval import postings
from th_memory_core.schema.migrations import MIGRATIONS
from th_memory_core.text.stemming import BASE_FORMS
from th_memory_core.text.stopwords import ENGLISH_STOPWORDS

FIXTURES = Path(__file__).parent / "fixtures"
REBUILT = ("terms", "postings", "phrases", "search_entries", "search_state")
RENAMED = {"forgotten": "suppressions", "conversations": "sessions"}

# For each `postings.VERSION`, what it makes of SAMPLES and the glossary.
INDEX_DIGESTS = {1: "47232d49c7792c13", 2: "db9b12946288730e"}
SAMPLES = (
    "The children went running, and we won't deploy on Fridays because the databases are migrating",
    "Run pre-commit before tagging v2.4.1; getUserById lives in src/user_store.cc, in C++ and C#",
    "Café RÉSUMÉ ｆｕｌｌｗｉｄｔｈ HTTPServer 127.0.0.1:8080 ๑๒๓ 27\" don't",
    "ทีมเราใช้ฐานข้อมูลทดสอบแยกจากของจริง รันpytestก่อนส่งงานนะครับ ข้าว ข่าว น้ำ ต่างๆ",
    "部署之前先备份日志 データベース 데이터베이스",
    "[coding_pref] package manager = pnpm",
)


def test_a_released_store_opens_with_every_value_and_works(memory, db, sql):
    db.parent.mkdir()
    shutil.copyfile(FIXTURES / "schema-1.db", db)
    assert sql("PRAGMA user_version") == [(1,)]
    tables = sql("SELECT m.name, group_concat(c.name) FROM sqlite_schema m, pragma_table_info(m.name) c GROUP BY 1")
    before = {
        f"SELECT {columns} FROM {RENAMED.get(table, table)}": set(sql(f"SELECT {columns} FROM {table}"))
        for table, columns in tables
        if table not in REBUILT
    }
    assert all(before.values())

    assert memory.health().faults == ()

    assert [query for query, rows in before.items() if not rows <= set(sql(query))] == []
    for memory_id, content in sql("SELECT id, content FROM memories"):
        found = memory.browse(content, everywhere=True, include_history=True)
        assert memory_id in [hit.memory.id for hit in found.hits]
        assert memory.show(memory_id).memory.content == content
    assert memory.remember("Logs rotate weekly").memory.id > memory_id


@pytest.fixture
def old_store(db, sql):
    """A session on a store of the first release that holds a rule."""
    db.parent.mkdir()
    shutil.copyfile(FIXTURES / "schema-1.db", db)
    sql("PRAGMA journal_mode = WAL")
    return hook.Session(host="claude", session_id="after the upgrade", store_path=str(db))


def test_an_upgrade_backs_up_first_and_gives_lessons_their_parts(old_store, memory, db, sql):
    lessons = [hit.memory for hit in memory.browse(type="LESSON", everywhere=True).hits]
    assert lessons
    for lesson in lessons:
        parts = f"Situation: {lesson.situation} | Mistake: {lesson.mistake} | Correction: {lesson.correction}"
        assert lesson.content == parts
    (backup,) = db.parent.glob("backups/*before-schema*")
    assert sql("PRAGMA user_version", path=backup) == [(1,)]


@pytest.mark.parametrize("outdated", ["schema", "index"])
def test_a_hook_has_an_older_store_upgraded_and_then_briefs(outdated, old_store, memory, sql, monkeypatch):
    monkeypatch.setattr("th_memory_core.capture.jobs._UPGRADE_WAIT_S", 60)
    if outdated == "index":
        memory.stats()
        sql("UPDATE search_state SET version = 0")
    briefing = hook.start(old_store).context
    assert sql("PRAGMA user_version") == [(len(MIGRATIONS),)]
    assert "(PREFERENCE/" in briefing


def test_a_slow_upgrade_loses_neither_the_prompt_nor_the_briefing(old_store, memory, db, monkeypatch):
    monkeypatch.setattr("th_memory_core.capture.jobs._UPGRADE_WAIT_S", 0)
    with closing(apsw.Connection(str(db))) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        start = hook.start(old_store)
        assert ("(PREFERENCE/" in start.context, "upgrading" in start.notice) == (True, True)
        assert hook.prompt(old_store, "rename the settings page").context == ""
    deadline = time.monotonic() + 60
    while list(db.parent.glob("*-upgrading")) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert "(PREFERENCE/" in hook.after_tool(old_store, hook.ToolCall(tool="Bash", command="ls")).context
    assert memory.history("settings page").hits


def test_the_index_changes_only_with_its_version(memory, sql):
    for sample in SAMPLES:
        memory.remember(sample)
    memory.save_lesson("installing", "ran npm install", "run pnpm", project_id="shop")
    index = [sql(f"SELECT * FROM {table}") for table in ("postings", "phrases")]
    index.append(sql("SELECT round(length, 3), checksum, signature FROM search_entries ORDER BY id"))
    digest = hashlib.sha256(ascii([index, sorted(ENGLISH_STOPWORDS), sorted(BASE_FORMS.items())]).encode())

    assert INDEX_DIGESTS.get(postings.VERSION) == digest.hexdigest()[:16], (
        f"Existing stores would keep their old index. Raise postings.VERSION, and pin {digest.hexdigest()[:16]} for it."
    )


@pytest.mark.parametrize("by_hook", [False, True])
def test_an_upgrade_masks_what_older_rules_let_in_and_says_so_once(old_store, memory, sql, files_holding, by_hook):
    said = "Deploy from main with token=zzblue-river-4821, and the token is short-lived"
    ((memory_id,),) = sql("SELECT min(id) FROM memories WHERE type = 'FACT'")
    sql("UPDATE memories SET content = ? WHERE id = ?", (said, memory_id))
    sql("UPDATE interactions SET content = ?", (said,))
    others = sql("SELECT id, content FROM memories WHERE id != ?", (memory_id,))

    if by_hook:
        subprocess.run([sys.executable, "-m", "th_memory_core", "upgrade", old_store.store_path], check=True)
        told = [hook.start(old_store).notice for _ in range(2)]
    else:
        told = []
        for _ in range(2):
            with type(memory)(old_store.store_path) as opened:
                opened.stats()
                told.append(" ".join(opened.take_notices()))

    assert ["masked secrets in 1 memory" in notice for notice in told] == [True, False]
    assert [name for name in files_holding("zzblue") if "before-schema" not in name] == []
    assert memory.show(memory_id).memory.content == said.replace("zzblue-river-4821", "[REDACTED]")
    assert sql("SELECT id, content FROM memories WHERE id != ?", (memory_id,)) == others
