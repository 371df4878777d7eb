import json
import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from th_memory_core import InvalidInputError, Memory, StoreError

TEXTS = {
    "hook": "Run pre-commit before tagging v2.4.1",
    "monitor": 'Layout is tuned for a 27" monitor',
    "vector": "Use std::vector in src/app.cc",
    "staging": "Staging deploys go through the blue cluster",
    "invoices": "Invoices are rounded to two decimals",
    "thai database": "ทีมเราใช้ฐานข้อมูลทดสอบแยกจากของจริง",
    "pytest": "รันpytestก่อนส่งงาน",
    "green": "สีปุ่มเป็นสีเขียว",
    "chinese": "部署之前先备份日志",
    "camel": "getUserById is cached for a minute",
    "cpp": "The engine is written in C++",
    "csharp": "The launcher is written in C#",
    "rice": "ร้านนี้ขายข้าว",
    "news": "ร้านนี้ขายข่าว",
    "white": "ร้านนี้ขายขาว",
    "hindi": "किताब मेज़ पर है",
    "cafe": "The café menu is served from a CDN",
    "bought": "We bought the domain from a reseller",
    "pnpm": "I use pnpm everywhere",
}


def texts(result):
    return [hit.memory.content for hit in result.hits]


def load(memory, rows):
    memory.import_export(json=json.dumps(rows), apply=True, trusted=True)


@pytest.fixture
def library(memory):
    load(memory, [{"type": "FACT", "content": text} for text in TEXTS.values()])
    return memory


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("pre-commit", "hook"),
        ("precommit", "hook"),
        ("v2.4.1", "hook"),
        ('27" monitor', "monitor"),
        ("std::vector", "vector"),
        ("src/app.cc", "vector"),
        ("cluster staging", "staging"),
        ("how do we round the amounts on an invoice?", "invoices"),
        ("ฐานข้อมูล", "thai database"),
        ("ฐานขอมูล", "thai database"),
        ("pytest", "pytest"),
        ("สี", "green"),
        ("ปุ่มสีอะไรครับ", "green"),
        ("备份", "chinese"),
        ("get_user_by_id", "camel"),
        ("C++", "cpp"),
        ("c#", "csharp"),
        ("ข้าว", "rice"),
        ("ข่าว", "news"),
        ("ขาว", "white"),
        ("किताब", "hindi"),
        ("ＣＡＦＥ", "cafe"),
        ("where did we buy it", "bought"),
        ("stagign clustre", "staging"),
        ("ใบแจ้งหนี้", "invoices"),
        ("green button", "green"),
        ("which package manager?", "pnpm"),
    ],
)
def test_the_right_memory_comes_first(library, query, best):
    assert texts(library.recall(query))[0] == TEXTS[best]
    assert texts(library.context(query))[0] == TEXTS[best]


@pytest.mark.parametrize(
    "query",
    ["what is the weather on the moon", "NOT", "*", "(", "don't", '"', "พรุ่งนี้ฝนจะตกไหมครับ", "今天天气", "@prominent"],
)
def test_a_query_that_matches_nothing_returns_nothing(library, query):
    assert library.recall(query).hits == ()


def test_a_blank_topic_is_refused_by_name(library):
    with pytest.raises(InvalidInputError, match="`topic` must be non-empty"):
        library.recall("   ")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from("\"'*()^:-+#._ ANDORNEAR0าเ้ก备"), max_size=80))
def test_any_query_gets_an_ordinary_answer(library, query):
    assert set(texts(library.context(query))) <= set(TEXTS.values())


def test_the_labels_of_a_form_are_not_searched(memory):
    memory.remember(category="work_style", key="commits", value="small")
    memory.save_lesson("adding a column", "edited a shipped migration", "write a new one")
    assert memory.recall("work style situation correction").hits == ()


def test_thai_and_english_find_each_other(memory):
    memory.remember("Back up the database before every migration")
    memory.remember("ห้ามเก็บรหัสผ่านในไฟล์ตั้งค่า")
    assert texts(memory.recall("สำรองฐานข้อมูล")) == ["Back up the database before every migration"]
    assert texts(memory.recall("ก่อนทำ migration ต้องทำอะไร")) == ["Back up the database before every migration"]
    assert texts(memory.recall("password in config")) == ["ห้ามเก็บรหัสผ่านในไฟล์ตั้งค่า"]


def test_an_empty_reply_to_thai_suggests_english(memory):
    assert "English" in str(memory.recall("พรุ่งนี้ฝนจะตก"))


def test_the_users_glossary_applies_to_old_memories(memory, db):
    memory.remember("The lantern service owns the ledger")
    assert memory.recall("โคมไฟ").hits == ()
    memory.close()
    (db.parent / "glossary.txt").write_text("# ours\r\nlantern, โคมไฟ\r\n", encoding="utf-16")
    assert texts(memory.recall("โคมไฟ")) == ["The lantern service owns the ledger"]


def test_filters_apply_before_the_cut(memory):
    expired = {"validFrom": "2020-01-01", "validUntil": "2020-02-01"}
    load(memory, [{"type": "FACT", "content": "A long note that mentions the gateway once among other words"}])
    load(memory, [{"type": "FACT", "content": f"gateway timeout {n}", **expired} for n in range(300)])
    load(memory, [{"type": "FACT", "content": f"gateway timeout {n}", "projectId": "other"} for n in range(300)])
    assert [hit.memory.id for hit in memory.recall("gateway timeout", limit=1).hits] == [1]


def test_an_old_explicit_rule_beats_fresh_captured_noise(memory, clock):
    memory.remember("Never edit files under gen/")
    clock.advance(30)
    load(memory, [{"type": "EPISODE", "source": "captured", "content": f"opened gen/file{n}.py"} for n in range(200)])
    assert texts(memory.context("change the files under gen/", max_tokens=200))[0] == "Never edit files under gen/"


@pytest.mark.parametrize(
    ("weak", "strong"),
    [
        ({"importance": 0.2}, {"importance": 0.9}),
        ({"confidence": 0.2}, {"confidence": 0.9}),
        ({"salience": 0.2}, {"salience": 0.9}),
        ({"source": "captured"}, {"source": "explicit"}),
        ({"status": "stale"}, {}),
        ({"createdAt": "2024-01-01"}, {}),
    ],
)
def test_standing_settles_ties_but_never_beats_relevance(memory, weak, strong):
    load(
        memory,
        [{"type": "FACT", "content": "queue north", **strong}, {"type": "FACT", "content": "queue south", **weak}],
    )
    assert texts(memory.recall("queue")) == ["queue north", "queue south"]
    assert texts(memory.recall("south queue"))[0] == "queue south"


def test_a_named_month_favours_memories_from_then(memory, clock):
    for day, text in (("2026-03-09", "Outage in the alpha zone"), ("2026-05-09", "Outage in the bravo zone")):
        clock.set(day)
        memory.remember(text)
    for query in ("the outage in March", "outage มีนาคม 2569", "outage 2026-03-09"):
        assert texts(memory.browse(query))[0] == "Outage in the alpha zone"


def test_a_neighbour_in_the_conversation_lends_its_words(memory):
    said = [("a", "The importer is slow"), ("a", "Batching fixed it"), ("b", "Caching fixed it")]
    load(memory, [{"type": "FACT", "content": text, "origin": origin} for origin, text in said])
    found = texts(memory.recall("what fixed the importer"))
    assert found.index("Batching fixed it") < found.index("Caching fixed it")


@pytest.mark.parametrize(("mode", "query"), [("fts-only", "cluster"), ("vector-only", "stagingdeploys bluecluster")])
def test_each_channel_works_alone(library, monkeypatch, mode, query):
    monkeypatch.setenv("MEMORY_RETRIEVAL_MODE", mode)
    assert texts(library.recall(query)) == [TEXTS["staging"]]
    assert library.recall("weather on the moon").hits == ()


def test_an_unknown_channel_is_refused(library, monkeypatch):
    monkeypatch.setenv("MEMORY_RETRIEVAL_MODE", "magic")
    with pytest.raises(InvalidInputError, match="MEMORY_RETRIEVAL_MODE"):
        library.recall("cluster")


@pytest.mark.parametrize("budget", [100, 101, 150, 400, 2000])
@pytest.mark.parametrize("word", ["deploy ", "ดีพลอย", "部署🚀"])
def test_the_budget_bounds_the_whole_reply(memory, budget, word):
    rows = [
        {"type": "CONSTRAINT", "content": f"{word * 9 * n} {n}", "metadata": {"note": "x" * 300}} for n in range(1, 30)
    ]
    load(memory, rows)
    context = memory.context(word * 40, max_tokens=budget, limit=50)
    assert context.hits
    assert context.truncated
    assert len(str(context).encode()) <= 3 * budget


def test_recall_and_profile_list_everything_within_their_size(memory):
    load(
        memory,
        [
            {"type": kind, "content": f"gateway {n} {'word ' * 300}"}
            for n in range(20)
            for kind in ("PREFERENCE", "LESSON", "FACT")
        ],
    )
    recalled, profile = str(memory.recall("gateway")), str(memory.profile())
    assert (recalled.count("\n["), profile.count("/active)")) == (8, 30)
    assert len(recalled) <= 2000
    assert len(profile) <= 3000


def test_browsing_completes_a_half_typed_word(memory):
    memory.remember("Run the migration first")
    assert [len(memory.browse(typed).hits) for typed in ("mi", "migr", "migratio", "migx")] == [1, 1, 1, 0]
    assert memory.recall("mi").hits == ()


def test_pages_of_a_search_neither_repeat_nor_skip(memory):
    load(memory, [{"type": "FACT", "content": f"gateway {n} {'word ' * (n % 7)}"} for n in range(150)])
    pages = [memory.browse("gateway", limit=50, offset=offset) for offset in (0, 50, 100)]
    assert len({text for page in pages for text in texts(page)}) == 150
    assert [page.more for page in pages] == [True, True, False]


def test_an_empty_query_gives_what_counts_most(memory):
    for text, importance in (("alpha", 0.4), ("bravo", 0.9), ("charlie", 0.1)):
        memory.remember(text, importance=importance)
    assert texts(memory.context()) == ["bravo", "alpha", "charlie"]


def test_the_index_agrees_with_a_plain_scan_across_blocks_and_erasures(db):
    rng = random.Random(7)
    words = {"zebra": 0.1, "quokka": 0.01, "narwhal": 0.002}
    contents = [
        " ".join([f"n{n}", *(word for word, share in words.items() if rng.random() < share)]) for n in range(7400)
    ]
    with Memory(db) as memory:
        load(memory, [{"type": "FACT", "content": text, "projectId": f"p{n % 3}"} for n, text in enumerate(contents)])
        memory.forget_project("p1", apply=True)
        for word in words:
            found = texts(memory.browse(word, everywhere=True, limit=1000))
            assert sorted(found) == sorted(text for n, text in enumerate(contents) if word in text and n % 3 != 1)


@pytest.mark.parametrize(
    ("stored", "query", "found"),
    [
        ("Clear the cache after every deploy", "ล้างแคช", True),
        ("The cache lives in Redis", "เคลียร์แคช", True),
        ("ต้องล้างแคชหลังเปลี่ยนธีม", "cache", True),
        ("แคชเชียร์ปิดกะตอนสี่ทุ่ม", "cache", False),
    ],
)
def test_a_glossary_phrase_does_not_hide_its_own_words(memory, stored, query, found):
    memory.remember(stored)
    assert bool(memory.recall(query).hits) == found


def test_a_glossary_may_have_chinese_commas(memory, db):
    db.parent.mkdir()
    (db.parent / "glossary.txt").write_text("lantern，灯笼、hatchet\n", encoding="utf-8")
    memory.remember("The lantern is red")
    assert memory.recall("灯笼").hits
    assert memory.recall("hatchet").hits


def test_a_glossary_that_is_not_unicode_gets_a_notice(memory, db):
    db.parent.mkdir()
    (db.parent / "glossary.txt").write_text("lantern, โคมไฟ\n", encoding="cp874")
    memory.recall("lantern")
    (notice,) = memory.take_notices()
    assert "glossary.txt" in notice
    assert "save it as UTF-8" in notice


def test_a_damaged_row_in_ranking_is_reported_as_damage(memory, db, sql):
    memory.remember("Deploys go through the blue cluster")
    memory.close()
    schema = "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, ?, ?) WHERE name = ?"
    sql(schema, ("length REAL NOT NULL", "length REAL /**/", "search_entries"))
    sql("UPDATE search_entries SET length = NULL")
    sql(schema, ("length REAL /**/", "length REAL NOT NULL", "search_entries"))
    with pytest.raises(StoreError, match="is damaged"):
        memory.recall("cluster")
