import json
from pathlib import Path

import anyio
import pytest
from mcp import Client

from th_memory_core import hook
from th_memory_core.api import ServedMemory
from th_memory_mcp.server import MemoryServer

TOOLS = {
    *("remember", "save_lesson", "recall", "get_context", "get_profile", "forget", "memory_stats", "export_memory"),
    *("import_memory", "search_history", "get_recent_interactions", "consolidate", "link_memory", "merge_memory"),
    *("update_memory", "extract_memories"),
}


@pytest.fixture
def memory(home):
    with ServedMemory(home / "memory.db", directory=None) as opened:
        yield opened


@pytest.fixture
def ask(memory):
    """Make one request through the SDK's own client."""

    def request(method, *arguments, mode="auto", **options):
        async def session():
            async with Client(MemoryServer(memory), mode=mode) as client:
                return await getattr(client, method)(*arguments, **options)

        return anyio.run(session)

    return request


def text(result):
    (block,) = result.content
    return block.text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdks_client_lists_and_calls_tools(ask, mode):
    assert {tool.name for tool in ask("list_tools", mode=mode).tools} == TOOLS
    ask("call_tool", "remember", {"content": "I prefer pnpm"}, mode=mode)
    result = ask("call_tool", "recall", {"topic": "pnpm"}, mode=mode)
    assert "[1] (FACT/active) I prefer pnpm" in text(result)
    assert result.structured_content is None


def test_the_tool_list_is_small_and_says_when_to_use_each_tool(ask):
    tools = ask("list_tools").tools
    listing = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(json.dumps(listing, separators=(",", ":"))) <= 14_000
    assert all(tool.description.startswith("Use ") for tool in tools)
    assert all(tool.annotations.open_world_hint is False for tool in tools)
    needing_approval = [
        t.name for t in tools if not t.annotations.read_only_hint and t.annotations.destructive_hint is not False
    ]
    assert needing_approval == [
        "forget",
        "update_memory",
        "merge_memory",
        "extract_memories",
        "export_memory",
        "import_memory",
    ]
    assert len({tool.title for tool in tools if tool.title and tool.title == tool.annotations.title}) == len(TOOLS)


OF_USE = ("usedAt", "useCount", "salience")
CALLS = {
    "remember": {"content": "Invoices are in satang"},
    "save_lesson": {"situation": "installing", "mistake": "ran npm install", "correction": "run pnpm install"},
    "recall": {"topic": "staging"},
    "get_context": {"query": "staging"},
    "search_history": {"query": "squash"},
    "forget": {"target_id": 1},
    "update_memory": {"id": 1, "content": "Staging deploys wait for Friday"},
    "link_memory": {"sourceId": 1, "targetId": 2, "relation": "supersedes"},
    "merge_memory": {"sourceId": 1, "targetId": 2},
    "consolidate": {"threshold": 0.5, "derive": True},
    "extract_memories": {"apply": True},
    "import_memory": {"json": '[{"type": "FACT", "content": "Parcels leave at noon"}]', "apply": True},
}


@pytest.mark.parametrize("name", sorted(TOOLS))
def test_a_tool_does_no_more_than_its_hints_say(ask, memory, home, name):
    memory.remember("Staging deploys go through the blue cluster")
    memory.remember("Staging deploys go through the blue cluster after the smoke tests", type="EPISODE")
    hook.prompt(hook.Session(host="claude", session_id="s", store_path=memory.path), "never abbreviate variable names")
    (hints,) = (tool.annotations for tool in ask("list_tools").tools if tool.name == name)

    def state():
        path = Path(memory.export(filename="state.json").path)
        document = json.loads(path.read_bytes())
        rows = [{key: row[key] for key in row if key not in OF_USE} for row in document["memories"]]
        files = [file.name for file in path.parent.iterdir()]
        return {json.dumps(item) for item in (*rows, *document["memoryLinks"], *files)}

    before = state()
    assert not ask("call_tool", name, CALLS.get(name, {})).is_error
    after = state()
    assert (after == before) == hints.read_only_hint
    assert hints.destructive_hint or before <= after
    ask("call_tool", name, CALLS.get(name, {}))
    assert not hints.idempotent_hint or state() == after


def test_the_essentials_are_in_the_first_250_characters(memory):
    opening = MemoryServer(memory).instructions[:250]
    assert all(tool in opening for tool in ("get_context", "remember", "save_lesson", "memory-guide"))


def test_three_tools_ask_to_be_always_loaded(ask):
    loaded = [tool.name for tool in ask("list_tools").tools if (tool.meta or {}).get("anthropic/alwaysLoad")]
    assert loaded == ["remember", "recall", "search_history"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(
    ("meta", "origin"),
    [
        ({"sessionId": "01a2", "x-codex-turn-metadata": {}}, "01a2"),
        ({"ai.opencode/sessionID": "ses_1"}, "ses_1"),
        ({"ai.opencode/sessionID": ["ses_1"]}, None),
        ({"sessionId": "of some other host"}, None),
    ],
)
def test_a_save_belongs_to_the_conversation_that_its_own_call_names(ask, memory, mode, meta, origin):
    ask("call_tool", "remember", {"content": "Releases are on Tuesdays"}, meta=meta, mode=mode)
    ask("call_tool", "remember", {"content": "Invoices are in satang"}, mode=mode)
    assert [memory.show(memory_id).memory.origin for memory_id in (1, 2)] == [origin, None]


def test_a_conversations_id_is_spelled_as_the_hook_stores_it(ask, memory, home):
    named = "ses_" + "x" * 5000
    hook.prompt(hook.Session(host="opencode", session_id=named, store_path=str(home / "memory.db")), "tidy up")
    ask("call_tool", "remember", {"content": "Releases are on Tuesdays"}, meta={"ai.opencode/sessionID": named})
    assert memory.show(1).memory.origin == memory.recent(everywhere=True).interactions[0].session_id != named


@pytest.mark.parametrize(
    ("given", "blocks"), [({}, ("git push",)), ({"blocks": None}, ("git push",)), ({"blocks": []}, ())]
)
def test_only_an_empty_list_ends_the_guards_of_a_replaced_rule(ask, memory, given, blocks):
    memory.remember("Never push from this machine", blocks=["git push"], importance=0.9)
    ask("call_tool", "remember", {"content": "Never push from this laptop", "replaces": [1], **given})
    assert (memory.show(2).memory.blocks, memory.show(2).memory.importance) == (blocks, 0.9)


def test_arguments_sent_as_strings_are_understood(ask, memory):
    ask(
        "call_tool",
        "remember",
        {"category": "Coding_Pref", "key": "ports", "value": "[80, 443]", "importance": "0.9", "scope": ""},
    )
    ask("call_tool", "update_memory", {"id": "1", "metadata": '{"area":"build"}', "content": None})
    ask("call_tool", "import_memory", {"json": '[{"type":"FACT","content":"alpha"}]', "apply": "false"})
    (hit,) = memory.browse().hits
    assert (hit.memory.content, hit.memory.importance) == ("[coding_pref] ports = [80, 443]", 0.9)
    assert hit.memory.metadata == {"area": "build"}
    assert not ask(
        "call_tool", "recall", {"topic": 443, "limit": "3", "userId": None, "asOf": "", "wait_for_previous": True}
    ).is_error
    ask("call_tool", "update_memory", {"id": 1, "metadata": None})
    assert memory.show(1).memory.metadata is None


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("recall", {"topic": "x", "limit": "several"}, "limit must be an integer from 1 to 50"),
        ("recall", {}, "topic is required"),
        ("recall", {"topic": "x", "limt": 3}, "unknown argument 'limt'"),
        ("get_context", {"maxTokens": 5}, "maxTokens must be an integer from 100 to 8000"),
        ("get_context", {"asOf": "last week"}, "asOf must be a date"),
        ("forget", {"target_id": True}, "target_id must be a number"),
        ("forget", {"target_id": 10**30}, "target_id must be a positive integer"),
        ("forget", {"target_id": 7}, "not found"),
        ("update_memory", {"id": 1, "status": "archived"}, "unknown argument 'status'"),
        ("recal", {}, "unknown tool"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(ask, tool, arguments, named):
    result = ask("call_tool", tool, arguments)
    assert result.is_error
    assert text(result).startswith("error: ")
    assert named in text(result)
    assert "\n" not in text(result)


def test_a_store_that_cannot_be_opened_is_a_tool_error(ask, home):
    (home / "memory.db").write_text("shopping list")
    assert len(ask("list_tools").tools) == 16
    result = ask("call_tool", "recall", {"topic": "lunch"})
    assert result.is_error
    assert str(home / "memory.db") in text(result)


def test_prompts_and_the_profile_resource(ask, memory):
    memory.remember("Always squash before merging")
    memory.remember("Never squash before merging")
    assert "get_recent_interactions" in ask("get_prompt", "smart_distill").messages[0].content.text
    assert "conflict:\n[1] (FACT/active) Always" in ask("get_prompt", "review_conflicts").messages[0].content.text
    assert ask("read_resource", "memory://profile").contents[0].text == str(memory.profile())
