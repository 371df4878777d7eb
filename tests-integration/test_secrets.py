"""Secrets never reach the disk, by any way in. Every value here is made up."""

import json
from contextlib import closing

import apsw
import pytest

VALUES = ("madeupvalue" + "4471xq", "madeuppw" + "5582", "madeuppw" + "6693")
TEXTS = (f"export SHOP_API_KEY={VALUES[0]}", f"postgres://demo:{VALUES[1]}@db.invalid/shop", f"รหัสผ่านคือ {VALUES[2]}")
ALL = " ; ".join(TEXTS)


@pytest.fixture
def assert_masked(product):
    def check(*replies):
        exported = json.dumps(product.export("--include-interactions"), ensure_ascii=False)
        assert [product.files_holding(value) for value in VALUES] == [[], [], []]
        assert [reply for reply in replies if "madeup" in reply] == []
        assert all(words in exported for words in ("export SHOP_API_KEY=", "@db.invalid/shop", "รหัสผ่านคือ"))

    return check


def test_through_every_text_argument_of_every_tool(product, assert_masked):
    server = product.server()
    first = server.write("remember", content="Logs rotate weekly")
    valid = {
        "remember": {"content": "Tea is at four"},
        "save_lesson": {"situation": "installing", "mistake": "ran npm", "correction": "run pnpm"},
        "update_memory": {"id": first, "supersede": False},
        "recall": {"topic": "tea"},
        "search_history": {"query": "tea"},
    }
    calls = [("remember", {"category": "other", "key": "shop", "value": ALL, **more}) for more in ({}, {"key": ALL})]
    calls += [("update_memory", {"id": first, "metadata": {ALL: [{"deep": ALL}], "password": VALUES[2]}})]
    for tool in server.request("tools/list")["tools"]:
        names = [name for name, schema in tool["inputSchema"]["properties"].items() if schema.get("type") == "string"]
        calls += [(tool["name"], {**valid.get(tool["name"], {}), name: ALL}) for name in names]
        calls += [(tool["name"], {text: 1}) for text in TEXTS]
    replies = [server.request("tools/call", name=name, arguments=given)["content"][0]["text"] for name, given in calls]
    assert sum("secrets masked" in reply for reply in replies) >= 8
    assert_masked(*replies, *(path.name for path in product.db.parent.rglob("*")))


def test_through_every_field_of_an_import(product, assert_masked):
    labels = dict.fromkeys(("uid", "projectId", "sessionId", "userId", "origin", "summary"), ALL)
    export = {
        "memories": [{"type": "FACT", "content": ALL, "metadata": {ALL: ALL}, **labels}],
        "preferences": [{"category": "other", "key": ALL, "value": ALL}],
        "lessons": [dict.fromkeys(("situation", "mistake", "correction"), ALL)],
        "profile": [{"owner": f"PROJECT:{ALL}", "section": ALL, "content": ALL}],
        "interactions": [
            {"ts": "2020-01-01", "kind": "prompt", **dict.fromkeys(("content", "host", "directory", "tool"), ALL)}
        ],
    }
    reply = product.cli("import", "--apply", "--json", json.dumps(export))
    assert product.sql("SELECT count(*) FROM memories UNION ALL SELECT count(*) FROM interactions") == [(3,), (1,)]
    refusal = product.run("th-memory", "import", "--json", json.dumps({"memories": [{"type": ALL, "content": ALL}]}))
    assert_masked(reply, (refusal.stdout + refusal.stderr).decode())


@pytest.mark.hook_problems
def test_through_hooks_the_spool_and_the_error_log(product, assert_masked):
    def conversation(session):
        yield product.hook("UserPromptSubmit", session, prompt=f"Remember that we run {ALL}")
        yield product.hook("UserPromptSubmit", ALL, prompt=f"{'x ' * 1985}{TEXTS[0]} is cut in the middle")
        yield product.hook("PostToolUse", session, tool_name="Bash", tool_input={"command": ALL}, tool_response=ALL)
        yield product.hook("PostToolUseFailure", session, tool_name=ALL, tool_input={"command": ALL}, error=ALL)

    replies = list(conversation("s1"))
    product.hook("UserPromptSubmit", **{ALL: ALL})
    product.run("th-memory-hook", "claude", ALL, stdin=ALL.encode())
    with closing(apsw.Connection(str(product.db))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        replies.append(next(conversation("s2")))
    assert any(name.endswith(".json") for name in product.files_holding("SHOP_API_KEY"))
    assert (product.db.parent / "hook-errors.log").exists()
    assert product.files_holding("madeup") == []
    assert_masked(*replies, product.cli("distill"))


def test_through_backfill_and_a_git_remote(product, assert_masked):
    config = product.project / ".git" / "config"
    config.write_text(f'{config.read_text()}[remote "origin"]\nurl = https://demo:{VALUES[1]}@git.invalid/shop.git\n')
    product.transcript(f"Remember that we run {ALL}", *TEXTS)
    assert_masked(product.cli("backfill", "--apply"), product.cli("remember", ALL), product.cli("stats"))


def test_scrub_cleans_a_row_that_got_past_the_rules(product, assert_masked):
    product.hook("UserPromptSubmit", prompt="to be replaced")
    product.sql("UPDATE interactions SET content = ?", (ALL,))
    assert "1 interaction" in product.cli("scrub")
    assert product.files_holding("madeup")
    assert_masked(product.cli("scrub", "--apply"))
