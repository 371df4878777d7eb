import json
import re

import pytest

QUESTION = "which package manager do I prefer?"
THAI = "กฎของทีม: แก้บั๊กก่อน ✅"


def test_what_the_cli_saves_a_new_server_recalls_until_it_changes(product):
    product.cli("remember", "--category", "coding_pref", "--key", "package_manager", "--value", "pnpm")
    product.cli("remember", "I prefer short answers")
    server = product.server()
    assert server.ids("recall", topic=QUESTION)[0] == server.ids("get_context", query=QUESTION)[0] == 1
    product.cli("remember", "--category", "coding_pref", "--key", "package_manager", "--value", "bun")
    for reply in (server.call("recall", topic=QUESTION), server.call("get_context", query=QUESTION)):
        assert "= bun" in reply
        assert "pnpm" not in reply


def test_free_text_is_found_by_what_it_is_an_example_of(product):
    for text in ("I prefer pnpm", "I prefer short answers"):
        product.cli("remember", text)
    assert product.result("recall", QUESTION)["hits"][0]["memory"]["content"] == "I prefer pnpm"


def test_all_sixteen_tools(product):
    product.hook("UserPromptSubmit", prompt="Remember that billing closes on the 25th")
    server = product.server()
    tabs = server.write("remember", category="coding_pref", key="indent", value="tabs")
    jobs = server.write("remember", content="Background jobs run on cron", type="DECISION")
    lesson = server.write("save_lesson", situation="Adding a column", mistake="Edited history", correction="Migrate")
    assert server.ids("recall", topic="adding columns") == [lesson]
    assert server.ids("get_profile") == [tabs, lesson, jobs, 1]

    assert "billing closes" in server.call("search_history", query="BILLING")
    assert "[prompt] Remember that" in server.call("get_recent_interactions", kind="prompt")
    assert "[FACT] billing closes on the 25th" in server.call("extract_memories")
    (billing,) = server.ids("extract_memories", apply=True)
    assert server.ids("recall", topic="billing") == [billing]

    celery = server.write("update_memory", id=jobs, content="Background jobs run on Celery with Redis")
    server.call("link_memory", sourceId=billing, targetId=celery, relation="depends_on")
    assert server.ids("get_context", query="background jobs", includeGraph=True) == [celery, billing]
    assert server.ids("get_context", query="background jobs", includeHistory=True) == [celery, jobs]

    twin = server.write("remember", content="Background jobs run on Celery with Redis in one queue")
    derived = int(re.search(r"derived memory id=(\d+)", server.call("consolidate", derive=True))[1])
    assert sorted(server.ids("recall", topic="celery")) == [celery, twin, derived]
    server.call("merge_memory", sourceId=twin, targetId=celery)
    assert server.ids("recall", topic="celery") == [celery]

    server.call("export_memory", filename="all.json")
    server.call("forget", target_id=tabs)
    assert "preferences: 0\nlessons: 1" in server.call("memory_stats")
    server.call("import_memory", file="all.json", apply=True)
    assert "[untrusted-import] [coding_pref] indent = tabs" in server.call("recall", topic="indent")


@pytest.mark.parametrize("version", ["2024-11-05", "2025-06-18"])
def test_stdout_carries_only_replies(product, version):
    server = product.server(env={"PYTHONDEVMODE": "1", "PYTHONVERBOSE": "1"})
    assert server.handshake(version)["protocolVersion"] == version
    assert len(server.request("tools/list")["tools"]) == 16
    assert server.call("recall", topic="lunch").startswith("no memory found")
    assert server.stop() == (0, b"")


def test_the_stateless_protocol_needs_no_handshake(product):
    server = product.server()
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    call = {"name": "remember", "arguments": {"content": THAI}, "_meta": meta}
    server.send({"id": 1, "method": "tools/call", "params": call})
    assert THAI in json.loads(server.process.stdout.readline())["result"]["content"][0]["text"]


@pytest.mark.parametrize("encoding", ["cp1252", "cp874"])
def test_thai_survives_a_legacy_locale(product, encoding):
    env = {"PYTHONUTF8": "0", "PYTHONIOENCODING": encoding}
    server = product.server(env=env)
    server.call("remember", content=THAI)
    assert THAI in server.call("recall", topic="บั๊ก")
    assert THAI in product.hook("SessionStart", source="startup", env=env)
    product.hook("UserPromptSubmit", prompt=THAI, env=env)
    product.cli("remember", "-", stdin="สีเขียว ✅\n".encode(), env=env)
    assert "สีเขียว ✅\n" in product.cli("recall", "สี", env=env)
    assert THAI in product.cli("history", env=env)


def test_server_cli_and_hook_share_one_default_store_outside_the_install(product):
    del product.env["MEMORY_DB_PATH"]
    product.cli("remember", "--scope", "global", "The codename is marmot")
    path = product.result("stats")["path"]
    assert path.startswith(str(product.home))
    assert "marmot" in product.hook("SessionStart", source="startup", cwd=product.home)
    assert path in product.server(cwd=product.home).call("memory_stats")
