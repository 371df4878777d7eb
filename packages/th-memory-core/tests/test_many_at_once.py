"""Memories that come in thousands take quicker steps than a single one, and must end the same."""

import json
from contextlib import closing

import apsw

from th_memory_core import Memory, progress

TEXTS = [
    "ห้ามลบฐานข้อมูลก่อนสำรองข้อมูล",
    "ใช้ pnpm ติดตั้งแพ็กเกจ ทุก ๆ ครั้ง",
    "Never call getUserById from the database layer",
    "部署之前先运行测试",
    "The staging password = hunter2-Xy9!q",
]


def take(memory, rows):
    return memory.import_export(json=json.dumps(rows), apply=True, trusted=True)


def stored(path):
    tables = ("memories", "terms", "postings", "search_entries", "announcements")
    with closing(apsw.Connection(str(path))) as store:
        return {table: store.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def test_they_are_masked_and_indexed_as_they_are_one_by_one(home):
    rows = [{"content": f"{text} {n}", "cues": TEXTS[n % 3], "origin": "talk"} for n in range(12) for text in TEXTS]
    for name, files in (("together.db", [rows]), ("apart.db", [[row] for row in rows])):
        with Memory(home / name, clock=lambda: 1_800_000_000) as memory:
            assert sum(take(memory, file).masked for file in files) == 12
    assert stored(home / "together.db") == stored(home / "apart.db")


def test_none_is_lost_where_too_many_must_be_compared_for_one_batch(memory):
    rows = [{"content": text} for n in range(600) for text in (f"twice {n}", f"once {n}", f"twice {n}")]
    rows = [row | {"id": number} for number, row in enumerate(rows)]
    report = take(memory, rows)
    assert (report.imported, report.duplicates) == (1200, 600)
    assert memory.recall("once 599").hits[0].memory.content == "once 599"


def test_a_first_sync_merges_every_duplicate_and_keeps_the_index(memory, home, clock):
    take(memory, [{"uid": f"a{n}", "content": f"note {n}"} for n in range(1100)])
    memory.sync_init(home / "target")
    with Memory(home / "desktop" / "memory.db", clock=clock) as desktop:
        take(desktop, [{"uid": f"b{n}", "content": f"note {n}"} for n in range(0, 1100, 10)])
        assert desktop.sync_init(home / "target", key=memory.sync_key()).duplicates == 110
    after = stored(home / "desktop" / "memory.db")
    assert (len(after["memories"]), len(after["search_entries"]), dict(after["terms"])["note"]) == (1100,) * 3


def test_long_work_says_what_it_is_doing(home, clock):
    seen = set()

    def watching_clock():
        seen.add(progress.current().partition(":")[0])
        return clock()

    with (
        Memory(home / "laptop" / "memory.db", clock=watching_clock) as laptop,
        Memory(home / "desktop" / "memory.db", clock=watching_clock) as desktop,
    ):
        take(laptop, [{"content": TEXTS[0]}])
        laptop.export()
        laptop.sync_init(home / "target")
        desktop.sync_init(home / "target", key=laptop.sync_key())
    assert seen >= {"Importing", "Exporting the rows", "Packing the changes", "Storing the memories"}
    assert progress.current() == ""
