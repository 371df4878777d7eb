"""Lists and counts as a person reads them."""

import json

from th_memory_core import Memory


def ids(page):
    return [hit.memory.id for hit in page.hits]


def test_pages_of_a_search_show_each_match_once_and_agree_on_the_total(memory):
    texts = [f"deploy {'service ' * (n % 7)}step{n} {'note ' * (n % 11)}" for n in range(900)]
    memory.import_export(
        json=json.dumps({"memories": [{"content": text, "type": "FACT"} for text in texts]}), apply=True
    )
    memory.remember("Logs rotate weekly")
    pages = [memory.browse("deploy service", limit=150, offset=offset) for offset in range(0, 900, 150)]
    assert sorted(found for page in pages for found in ids(page)) == list(range(1, 901))
    assert [(page.total, page.more) for page in pages] == [(900, True)] * 5 + [(900, False)]
    assert memory.browse(limit=1).total == 901


def test_the_middle_of_a_word_and_an_id_find_a_memory(memory):
    memory.remember("Orders live in PostgreSQL")
    memory.remember("Coverage stays at 100% or so", project_id="shop")
    found = {query: ids(memory.browse(query)) for query in ("gres", "1", "2", "#2", "#3", "g_e", "%%%")}
    assert found == {"gres": [1], "1": [1], "2": [], "#2": [2], "#3": [], "g_e": [], "%%%": []}


def test_a_list_keeps_to_a_subset(memory):
    memory.remember("Pushes need a review", importance=0.8)
    memory.remember("Pushes are never forced", project_id="shop", blocks=["git push --force"])
    for query in ("", "pushes"):
        found = [
            ids(memory.browse(query, everywhere=True, only=only)) for only in ("global", "pinned", "guards", "shared")
        ]
        assert found == [[1], [1], [2], []]


def test_a_project_that_gained_a_remote_is_counted_once_and_without_history(db, clock, git, home):
    shop = git(home / "shop", "init")
    with Memory(db, clock=clock, directory=shop) as memory:
        memory.update(memory.remember("Orders live in MySQL").memory.id, content="Orders live in SQLite")
        git(shop, "remote", "add", "origin", "https://example.com/acme/shop.git")
        memory.remember("Logs rotate weekly")
        assert memory.stats().project_sizes == {"example.com/acme/shop": memory.browse().total}
        assert memory.browse().total == 2


def test_activity_counts_the_days_of_a_time_zone(memory):
    memory.remember("Logs rotate weekly")  # At noon, UTC.
    assert [(day.date, day.memories) for day in memory.activity(2)] == [("2025-12-31", 0), ("2026-01-01", 1)]
    assert [day.memories for day in memory.activity(2, zone="../no/such")] == [0, 1]


def test_the_data_version_tells_of_a_write_by_any_process(memory, db):
    versions = [memory.data_version(), memory.data_version()]
    memory.remember("Logs rotate weekly")
    versions.append(memory.data_version())
    with Memory(db) as other:
        other.remember("Invoices go out on Mondays")
    assert len({*versions, memory.data_version()}) == 3
