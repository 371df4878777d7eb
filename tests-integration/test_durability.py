"""No acknowledged write is lost."""

import itertools
import json
import os
import random
import shutil
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import apsw
import pytest
from driver import ServerExitedError


def remember(server, key):
    return server.write("remember", category="other", key=key, value="kept")


def stored_keys(product, path=None):
    return {key for (key,) in product.sql("SELECT key FROM memories WHERE key IS NOT NULL", path=path)}


def stored_prompts(product):
    return [content for (content,) in product.sql("SELECT content FROM interactions WHERE kind = 'prompt'")]


def export_file(product, count, name="parcel"):
    rows = [{"type": "FACT", "content": f"The {name} {name}{number} left on time"} for number in range(count)]
    path = product.home / f"{name}.json"
    path.write_text(json.dumps({"memories": rows}))
    return path


def test_eight_servers_and_hooks_race_on_a_store_that_does_not_exist(product):
    servers = [product.server() for _ in range(8)]
    for server in servers:
        server.handshake()
    assert not product.db.exists()
    start = threading.Barrier(11)

    def write(number):
        start.wait()
        return [remember(servers[number], f"w{number}-{turn}") for turn in range(25)]

    def capture(number):
        start.wait()
        for turn in range(8):
            product.hook("UserPromptSubmit", f"s{number}", prompt=f"fix test {number}-{turn}")

    with ThreadPoolExecutor(11) as pool:
        writes, hooks = pool.map(write, range(8)), pool.map(capture, range(3))
        ids, _ = set(itertools.chain(*writes)), list(hooks)

    for server in servers:
        server.process.kill()
    assert len(ids) == len(stored_keys(product)) == 200
    assert "sound" in product.cli("doctor")
    product.cli("stats")  # Takes in what the hooks had to spool.
    assert sorted(stored_prompts(product)) == [f"fix test {number}-{turn}" for number in range(3) for turn in range(8)]
    assert not (product.db.parent / "hook-errors.log").exists()


def test_under_a_held_write_lock_the_tool_waits_and_the_hook_does_not(product):
    server = product.server()
    remember(server, "shell")
    with ThreadPoolExecutor() as pool, closing(apsw.Connection(str(product.db))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        waiting = pool.submit(remember, server, "editor")
        product.hook("UserPromptSubmit", prompt="rename the billing module")
        assert not waiting.done()
        holder.execute("ROLLBACK")
        waiting.result()
    assert stored_keys(product) == {"shell", "editor"}
    assert stored_prompts(product) == ["rename the billing module"]


def test_writers_get_their_turn_during_a_long_import_and_distill(product):
    server = product.server()
    remember(server, "first")
    product.sql(
        """INSERT INTO interactions (at, kind, content, learned) SELECT '2020-01-01T00:00:00.000Z', 'prompt',
            'Remember that service s' || value || ' owns queue q' || value, 0 FROM json_each(?)""",
        (json.dumps(list(range(500))),),
    )
    turns = itertools.count()
    jobs = {"imported": ("import", "--apply", "--file", export_file(product, 14_000)), "captured": ("distill",)}
    for source, arguments in jobs.items():
        ids = []
        with product.start(*arguments) as job:
            while job.poll() is None:
                ids.append(remember(server, f"k{next(turns)}"))
                product.hook("PostToolUse", tool_name="Read", tool_input={"file_path": f"f{ids[-1]}.py"})
        assert job.returncode == 0
        ((first, last),) = product.sql("SELECT min(id), max(id) FROM memories WHERE source = ?", (source,))
        assert any(first < written < last for written in ids)
    assert len(stored_keys(product)) == 1 + next(turns)
    assert not (product.db.parent / "hook-errors.log").exists()


def test_backup_and_restore_while_a_server_writes(product):
    server = product.server()
    acknowledged = {"first": remember(server, "first")}
    stop = threading.Event()

    def write():
        while not stop.wait(0.01):
            key = f"k{len(acknowledged)}"
            acknowledged[key] = remember(server, key)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            backup = product.result("backup")["path"]
            product.cli("remember", "Invoices are rounded to two decimals")
            (kept,) = product.result("restore", backup)["kept"]
        finally:
            stop.set()
        writing.result()

    assert stored_keys(product) | stored_keys(product, kept) == set(acknowledged)
    assert len(set(acknowledged.values())) == len(acknowledged)
    assert server.ids("recall", topic="invoices") == []
    assert server.ids("recall", topic="first") == [acknowledged["first"]]
    assert remember(server, "last") > max(acknowledged.values())
    assert "sound" in product.cli("doctor")


def test_a_full_disk_is_a_clear_error_and_the_store_stays_whole(product):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs prlimit to stop a running server's files from growing")
    server = product.server()
    remember(server, "first")
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    room = product.db.with_name("memory.db-wal").stat().st_size + 200_000
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, usual[1]))

    acknowledged = {"first"}
    for key in (f"k{number}" for number in range(100)):
        result = server.request(
            "tools/call", name="remember", arguments={"category": "other", "key": key, "value": "v"}
        )
        if result.get("isError"):
            break
        acknowledged.add(key)
    assert "free some disk space" in result["content"][0]["text"]
    assert server.ids("recall", topic="first")

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    remember(server, "last")
    assert stored_keys(product) == acknowledged | {"last"}
    assert "sound" in product.cli("doctor")


def test_a_backup_that_does_not_fit_leaves_nothing_behind(product):
    resource = pytest.importorskip("resource")
    product.cli("remember", "Logs rotate weekly")
    done = subprocess.run(
        [product.executable("th-memory"), "backup"],
        env=product.env,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (65_536, 65_536)),
    )
    assert (done.returncode, b"disk space" in done.stderr) == (1, True)
    assert list(product.db.parent.glob("backups/*")) == []


def test_a_read_only_store_is_a_clear_error_and_can_still_be_read(product):
    # Root may write to anything unless it gives that right up.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    if prefix and (not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode):
        pytest.skip("root ignores file modes, and cannot give that up here")

    def cli(*arguments):
        argv = [*prefix, product.executable("th-memory"), *arguments]
        return subprocess.run(argv, env=product.env, capture_output=True, text=True)

    cli("remember", "Logs rotate weekly")
    product.db.chmod(0o400)
    before = product.db.read_bytes()
    refused = cli("remember", "Invoices are rounded")
    assert (refused.returncode, str(product.db) in refused.stderr, "writable" in refused.stderr) == (1, True, True)
    assert "Logs rotate weekly" in cli("recall", "logs").stdout
    assert product.db.read_bytes() == before

    product.db.chmod(0o600)
    assert cli("remember", "Invoices are rounded").stderr == ""


class Soak:
    """Servers, hooks, imports and distills share one store, and are killed at random until both totals are reached."""

    MIN_KILLS, MIN_WRITES, ROWS_PER_IMPORT = 100, 10_000, 1000

    def __init__(self, product):
        self.product = product
        self.keys, self.prompts, self.kills, self.imports = [], [], [], []
        self.numbers = itertools.count()
        self.failed = False

    def repeat(self, seed, work):
        chance = random.Random(seed)
        try:
            while not self.failed and (len(self.kills) < self.MIN_KILLS or len(self.keys) < self.MIN_WRITES):
                work(chance)
        except BaseException:
            self.failed = True
            raise

    def serve(self, chance):
        server = self.product.server()
        server.handshake()
        fatal = chance.randrange(300)
        killer = threading.Timer(chance.uniform(0, 0.02), server.process.kill)
        with suppress(BrokenPipeError, ServerExitedError):
            for turn in itertools.count():
                if turn == fatal:
                    killer.start()
                remember(server, key := f"k{next(self.numbers)}")
                self.keys.append(key)
        assert turn >= fatal, "the server died by itself"
        with suppress(BrokenPipeError):
            server.process.stdin.close()
        server.process.stdout.close()
        self.kills.append("server")

    def capture(self, _):
        number = next(self.numbers)
        prompt = f"Remember that team t{number} owns queue q{number}"
        self.product.hook("UserPromptSubmit", prompt=prompt)
        self.prompts.append(prompt)

    def interrupt(self, chance):
        self.imports.append(export_file(self.product, self.ROWS_PER_IMPORT, f"batch{len(self.imports)}x"))
        loading = ("import", "--apply", "--file", self.imports[-1])
        began = time.monotonic()
        self.product.cli("import", "--file", self.imports[-1])
        usual_s = time.monotonic() - began
        for arguments in (loading, loading, ("distill",), ("distill",)):
            with self.product.start(*arguments) as job:
                try:
                    assert job.wait(chance.uniform(0.5, 1.2) * usual_s) == 0
                except subprocess.TimeoutExpired:
                    job.kill()
                    self.kills.append(arguments[0])
        self.product.cli(*loading)


@pytest.mark.soak
def test_soak(product):
    soak = Soak(product)
    workers = [*[soak.serve] * 8, soak.capture, soak.interrupt]
    with ThreadPoolExecutor(len(workers)) as pool:
        list(pool.map(soak.repeat, itertools.count(), workers))

    product.cli("stats")
    lost_keys = set(soak.keys) - stored_keys(product)
    lost_prompts = set(soak.prompts) - set(stored_prompts(product))
    offered = soak.ROWS_PER_IMPORT * len(soak.imports)
    ((imported,),) = product.sql("SELECT count(*) FROM memories WHERE source = 'imported'")
    print(f"\n{len(soak.kills)} kills: {dict(Counter(soak.kills))}")
    print(f"{len(soak.keys)} acknowledged writes, lost: {sorted(lost_keys) or 0}")
    print(f"{len(soak.prompts)} captured prompts, lost: {sorted(lost_prompts) or 0}")
    print(f"{offered} imported rows, lost: {offered - imported}")
    assert (lost_keys, lost_prompts, imported) == (set(), set(), offered)
    assert len(stored_prompts(product)) == len(soak.prompts)
    assert "sound" in product.cli("doctor")
