"""Write a store, its export and a sync target into the folder named after this interpreter's version of th-memory.

Run it once for each release, with that release's interpreter, and never change what it wrote.
"""

import itertools
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

from th_memory_core import Memory, PastEvent, __version__

sys.path.append(str(Path(__file__).resolve().parents[1]))
from driver import Product

PROJECT, DIRECTORY = "example.invalid/shop", "/home/user/project"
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


def opened(product, days_ago):
    """Every reading of the clock differs, so that two swapped times cannot pass for each other."""
    ticks = itertools.count(time.time() - days_ago * DAY_S, 1.001)
    return Memory(product.db, directory=product.home, clock=lambda: next(ticks))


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
    failure = {"tool_name": "Bash", "tool_input": {"command": "npm install"}, "error": "unsupported lockfile"}
    send("PostToolUseFailure", tool_use_id="call-2", **failure)
    product.cli("distill")
    product.server().call("get_context", query="checkout time")
    (secret,) = (row for row in product.export()["memories"] if "flowerpot" in row["content"])
    product.cli("forget", secret["id"])
    send("UserPromptSubmit", prompt="now add a dark theme")


if __name__ == "__main__":
    folder = Path(__file__).with_name(__version__)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        with Product(Path(home)) as installed:
            installed.env["MEMORY_PROJECT"] = PROJECT
            write_old_rows(installed)
            write_memories(installed)
            write_rules(installed)
            capture(installed)
            installed.cli("sync", "init", target := Path(home, "target"))
            (folder / "sync-key.txt").write_text(installed.cli("sync", "key"))
            shutil.make_archive(folder / "sync", "zip", target)
            installed.cli("sync", "off")
        shutil.copyfile(installed.result("export", "--include-interactions")["path"], folder / "export.json")
        # The last process to close the store has folded its log into the file.
        shutil.copyfile(installed.db, folder / "memory.db")
