"""Write a store, the files around it, its export, a sync target and the hosts' settings, as this version makes them.

Run it on Linux or macOS, with the interpreter that has th-memory. Once a version is released, never change its data.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from th_memory_core import Memory, PastEvent, __version__
from th_memory_core.hosts import HOSTS

sys.path.append(str(Path(__file__).resolve().parents[1]))
from driver import Product

# The store holds the paths of real files, so they lie where they say nothing of whoever runs this.
HOME = Path("/tmp/th-memory-user")
PROJECT, DIRECTORY = "example.invalid/shop", f"{HOME}/project"
SETTINGS = Path(__file__).resolve().parents[2] / "packages/th-memory-cli/tests/hosts/released" / f"{__version__}.json"
HERE = {"project_id": PROJECT}
DAY_S = 86_400
BY_TYPE = {
    "PROFILE": "The user is a backend developer in Chiang Mai",
    "CONSTRAINT": "ห้ามบันทึกเลขบัตรเครดิตลงในล็อก",
    "DECISION": "Orders live in PostgreSQL, because refunds need transactions",
    "PREFERENCE": "Short commit subjects read best",
    "FACT": "部署之前先备份日志",
    "PROCEDURE": "To release:\n1. tag the commit\n2. run `make ship` ✅",
    "RELATION": "Billing depends on the ledger service",
    "GOAL": "Cut checkout time in half",
    "EPISODE": "The cache outage lasted forty minutes",
}


FILES = {
    ".codex/AGENTS.md": "# Style\n\nWrite dates in the ISO format.\n",
    "project/AGENTS.md": "# Money\n\nKeep amounts in satang.\n\n# การทดสอบ\n\nรันเทสต์ก่อนส่งงานเสมอ\n",
    "project/.th-memory/migrations.md": "---\nblocks: edit:db/migrations/\n---\n\nNever edit an applied migration.\n",
    "project/package.json": '{"scripts": {"e2e": "playwright test"}}',
    "project/tools/seed.py": "",
}
REPEATS = ("take a screenshot to check the result", "always run the linter before you commit")


def opened(product, days_ago):
    """Every reading of the clock differs, so that two swapped times cannot pass for each other."""
    ticks = itertools.count(time.time() - days_ago * DAY_S, 1.001)
    return Memory(product.db, directory=product.project, clock=lambda: next(ticks))


def write_old_rows(product):
    """Rows that `distill` will age, and a prompt that it will prune to a tally."""
    with opened(product, days_ago=900) as memory:
        memory.remember("The office printer jammed during the demo", type="EPISODE", importance=0.1, **HERE)
        memory.remember("The sale banner is up", valid_until="2025-01-01T00:00:00Z", **HERE)
        old = PastEvent(
            host="codex", session_id="old", directory=DIRECTORY, at="2024-05-01T08:00:00Z", text="add a footer"
        )
        memory.backfill([old], apply=True)


def write_memories(product):
    with opened(product, days_ago=2) as memory:

        def add(text, **how):
            return memory.remember(text, **HERE, **how).memory.id

        ids = [add(text, type=kind, importance=0.55 + n / 25) for n, (kind, text) in enumerate(BY_TYPE.items())]
        for relation, target in zip(("supports", "related_to", "caused_by", "depends_on"), ids[1:], strict=False):
            memory.link(ids[0], target, relation)
        metadata = {"ticket": 42, "tags": ["ฐานข้อมูล", None, True], "nested": {"ratio": 0.25}}
        memory.update(ids[2], summary="PostgreSQL for orders", confidence=0.93, metadata=metadata)
        memory.update(ids[7], content="Cut checkout time to two seconds")
        memory.update(add("Invoices were once sent by fax"), status="archived")
        for value in ("npm", "pnpm"):
            memory.remember(category="coding_pref", key="package_manager", value=value)
        memory.remember(category="language", key="ภาษา", value="ตอบเป็นภาษาไทย", scope="project", **HERE)
        memory.save_lesson("ตั้งค่าฐานข้อมูล", "ลืมรัน migration", "รัน migration ก่อนทดสอบเสมอ", **HERE)
        memory.save_lesson("installing", "npm install: unsupported lockfile", "run pnpm install", scope="global")
        memory.remember("This conversation is about the footer", session_id="first")
        memory.remember("Somchai reviews on Tuesdays", user_id="somchai")
        memory.remember("The blog is built with Hugo", project_id="example.invalid/blog")
        add("The tax rate is seven percent", valid_from="2020-01-01T00:00:00Z", valid_until="2999-01-01T00:00:00Z")
        memory.merge(add("Thumbnails come from imgproxy"), add("A separate service resizes pictures"))
        for port in (8080, 9090):
            add(f"The staging server listens on port {port}")
        for ending in ("", " after the smoke tests"):
            add(f"Staging deploys go through the blue cluster{ending}", type="EPISODE" if ending else "FACT")
        memory.consolidate(threshold=0.6, derive=True, **HERE)
        memory.import_export(json='[{"content": "Parcels leave at noon"}]', apply=True)
        former = [{"projectId": PROJECT, "formerId": "example.invalid/old-shop"}]
        trusted = {"memories": [{"content": "Returns take ten days", "salience": 0.8}], "formerProjects": former}
        memory.import_export(json=json.dumps(trusted), apply=True, trusted=True)


def write_rules(product):
    with opened(product, days_ago=1) as memory:

        def add(text, **how):
            return memory.remember(text, **HERE | how).memory.id

        add("Never force-push", cues="rebase, ประวัติ git", blocks=["git push --force", "edit:vendor/**"])
        memory.pin(add("Validate input with zod", paths=["packages/api/**", "*.route.ts"]))
        add("Dates are formatted with Day.js", replaces=[add("Moment formats every date")])
        typed = add("Always add type hints", scope="global", project_id=None)
        add("Leave type hints out", scope="project", replaces=[typed])
        memory.exclude_project("example.invalid/payroll")


def capture(product):
    def send(event, **fields):
        product.hook(event, "first", cwd=DIRECTORY, **fields)

    send("SessionStart", source="startup")
    for prompt in (
        "Remember that we squash every merge",
        "จำไว้ว่าเราใช้ Tailwind",
        "Remember that the spare key is under the blue flowerpot",
        "why do orders live in PostgreSQL?",
        "don't abbreviate variable names",
    ):
        send("UserPromptSubmit", prompt=prompt)
    send("PostToolUse", tool_use_id="call-1", tool_name="Read", tool_input={"file_path": f"{DIRECTORY}/billing.py"})
    send("PostToolUse", tool_use_id="call-3", tool_name="Edit", tool_input={"file_path": f"{DIRECTORY}/billing.py"})
    send("Stop", last_assistant_message="Refunds are done. Next, the invoices.")
    send("UserPromptSubmit", prompt="install the dependencies")
    failure = {"tool_name": "Bash", "tool_input": {"command": "npm install"}, "error": "Error: unsupported lockfile"}
    send("PostToolUseFailure", tool_use_id="call-2", **failure)
    send("PostToolUse", tool_use_id="call-4", tool_name="Bash", tool_input={"command": "npm install -g npm@11"})
    send("PostToolUse", tool_use_id="call-5", tool_name="Bash", tool_input={"command": "npm install"})
    send("Stop", last_assistant_message="A newer npm reads that lockfile.")
    product.cli("distill")
    product.server().call("get_context", query="checkout time")
    (secret,) = (row for row in product.export()["memories"] if "flowerpot" in row["content"])
    product.cli("forget", secret["id"])
    send("UserPromptSubmit", prompt="now add a dark theme")


def follow_files(product):
    """Rule files, a team's files, and memories that name things in the repository, of which one then goes."""
    for name, content in FILES.items():
        (HOME / name).parent.mkdir(parents=True, exist_ok=True)
        (HOME / name).write_text(content, encoding="utf-8")
    shutil.rmtree(product.project / ".git/hooks", ignore_errors=True)
    git = ["git", "-c", "user.name=User", "-c", "user.email=user@example.invalid"]
    for arguments in (["add", "."], ["commit", "-qm", "Begin"]):
        subprocess.run([*git, *arguments], cwd=product.project, env=product.env, check=True)
    for name in (".codex/AGENTS.md", "project/AGENTS.md"):
        product.cli("import", "--file", HOME / name, "--apply")
    product.cli("trust")
    product.cli("share", product.result("remember", "Refunds need two approvals")["memory"]["id"])
    product.cli("remember", "Test data comes from tools/seed.py")
    product.cli("remember", "Run `npm run e2e` before a release")
    (product.project / "package.json").write_text('{"scripts": {}}')


def converse(product):
    """Two repeats, of which one is dismissed, and conversations that are private, unlogged or forgotten."""
    for task in ("fix the header", "widen the sidebar", "rename the cart page"):
        product.hook("UserPromptSubmit", task, prompt=". ".join([task, *REPEATS]))
    with opened(product, days_ago=0) as memory:
        (dismissed,) = (repeat for repeat in memory.review().repeats if repeat.text == REPEATS[0])
        memory.act("dismiss_repeat", [dismissed.revision])
    product.hook("UserPromptSubmit", "private", prompt="mail the report to <private>Somchai</private> today")
    product.hook("UserPromptSubmit", "unlogged", prompt="tidy the imports", env={"MEMORY_CAPTURE": "off"})
    product.hook("UserPromptSubmit", "forgotten", prompt="draft my resignation letter")
    product.cli("forget", "--conversation", "forgotten", "--yes")


def write_data(product, folder):
    product.env["MEMORY_PROJECT"] = PROJECT
    os.environ.clear()  # For the steps that use the library, in this process.
    os.environ.update(product.env)
    with product:
        for step in (write_old_rows, write_memories, write_rules, follow_files, converse, capture):
            step(product)
        with mock.patch("platform.node", return_value="laptop"), opened(product, days_ago=0) as memory:
            memory.sync_init(str(target := HOME / "target"))
        (folder / "sync-key.txt").write_text(product.cli("sync", "key"))
        product.cli("sync", "off")
    shutil.move(product.result("export", "--include-interactions")["path"], folder / "export.json")
    # The last process to close the store has folded its log into the file.
    shutil.move(product.db, folder / "memory.db")
    shutil.make_archive(folder / "sync", "zip", target)
    for unwanted in (target, product.db.with_name("exports"), HOME / ".cache", HOME / "Library"):
        shutil.rmtree(unwanted, ignore_errors=True)
    shutil.make_archive(folder / "home", "zip", HOME)


def write_settings(product):
    """With the marks that `test_released_settings.py` fills in."""
    product.env["MEMORY_DB_PATH"] = str(HOME / ".local/share/th-memory/memory.db")
    marks = {
        re.escape(sys.executable): "@PYTHON@",
        re.escape(str(product.bin_dir)): "@SCRIPTS@",
        re.escape(str(HOME)): "@HOME@",
        re.escape(str(sys.version_info[:2])): "@VERSION@",
        r"(?<=sys.path \+= ).*": "@PACKAGES@",
    }
    files = {Path(change["path"]): "" for change in product.result("setup", *HOSTS, "--dry-run")}
    product.cli("setup", *HOSTS, "--yes")
    for path in files:
        files[path] = path.read_text(encoding="utf-8")
        for pattern, mark in marks.items():
            files[path] = re.sub(pattern, mark, files[path])
    named = {str(path.relative_to(HOME)): content for path, content in sorted(files.items())}
    SETTINGS.write_text(json.dumps(named, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


@contextmanager
def new_user():
    HOME.mkdir(mode=0o700)
    try:
        yield Product(HOME)
    finally:
        shutil.rmtree(HOME)


if __name__ == "__main__":
    release = Path(__file__).resolve().with_name(__version__)
    if release.exists():
        sys.exit(f"{release} exists. If that version is not released yet, delete the folder and run this again.")
    release.mkdir()
    with new_user() as user:
        write_data(user, release)
    with new_user() as user:
        write_settings(user)
