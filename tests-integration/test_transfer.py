"""Long imports among other processes, and moving in from the Node version, through the executables."""

import json
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest

NODE_STORE = Path(__file__).parents[1] / "packages/th-memory-core/tests/fixtures/node-store.db"
ROWS = 14_000


@pytest.fixture
def start(product):
    started = []

    def run(*arguments):
        argv = [product.executable("th-memory"), *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(argv, env=product.env, cwd=product.project, **pipes))
        return started[-1]

    yield run
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def long_file(home):
    rows = [{"id": number, "content": f"note {number}"} for number in range(ROWS)]
    links = [{"sourceId": 0, "relation": "related_to", "targetId": ROWS - 1}]
    (home / "long.json").write_text(json.dumps({"memories": rows, "memoryLinks": links}))
    return home / "long.json"


def wait_for_a_batch(path, importer):
    with closing(apsw.Connection(str(path))) as store:
        store.set_busy_timeout(30_000)
        while not store.execute("SELECT 1 FROM memories LIMIT 1").fetchall():
            with pytest.raises(subprocess.TimeoutExpired):
                importer.wait(0.005)


def test_the_tools_export_and_import_inside_exports_and_distrust_by_default(product):
    server = product.server()
    server.call("remember", content="ใช้ PostgreSQL สำหรับคิวงาน", scope="global")
    path = Path(server.call("export_memory", filename="../mine").splitlines()[0].removeprefix("exported: "))
    assert path == product.db.parent / "exports" / "mine.json"

    elsewhere = product.server(env={"MEMORY_DB_PATH": str(product.db.with_name("second.db"))})
    assert elsewhere.call("import_memory", file="mine.json", apply="false").startswith("import dry-run: 1 to import")
    assert elsewhere.ids("recall", topic="PostgreSQL") == []
    elsewhere.call("import_memory", file=str(path), apply=True)
    assert "[untrusted-import] ใช้ PostgreSQL" in elsewhere.call("recall", topic="PostgreSQL")
    assert "must be inside" in elsewhere.refusal("import_memory", file=str(NODE_STORE))


def test_others_write_during_an_import_and_a_killed_one_can_be_run_again(product, start, long_file):
    server = product.server()
    server.call("memory_stats")
    importer = start("import", "--file", long_file, "--apply")
    wait_for_a_batch(product.db, importer)
    assert server.write("remember", content="Written in between") <= ROWS
    importer.kill()
    importer.wait()

    racers = [start("import", "--file", long_file, "--apply") for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    export = product.export()
    contents = [row["content"] for row in export["memories"]]
    contents.remove("Written in between")
    assert contents == [f"note {number}" for number in range(ROWS)]
    assert len(export["memoryLinks"]) == 1


def test_racing_processes_move_in_once(product, start):
    product.db.parent.mkdir()
    shutil.copyfile(NODE_STORE, product.db)
    racers = [start("list") for _ in range(3)]
    outputs = [racer.communicate() for racer in racers]

    assert all(b"package_manager = pnpm" in listed for listed, _ in outputs)
    assert sum(b"unmasked copy" in notices for _, notices in outputs) == 1
    assert len(product.export()["memories"]) == 16
    assert product.db.read_bytes() == NODE_STORE.read_bytes()
