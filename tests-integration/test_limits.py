"""Each limit that the manual states is accepted in full and refused just beyond, and the store stays small."""

import json
import time


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


def test_tools_take_up_to_their_limits_and_name_the_argument_beyond(product):
    server = product.server()
    first = server.write("remember", content="Logs rotate weekly")
    lesson = {"situation": "installing", "mistake": "ran npm"}
    for tool, others, name, limit in (
        ("remember", {}, "content", 2000),
        ("remember", {"category": "other", "key": "k"}, "value", 2000),
        ("remember", {"category": "other", "value": "v"}, "key", 200),
        ("remember", {"content": "Tea is at four"}, "projectId", 200),
        ("save_lesson", lesson, "correction", 1000),
        ("update_memory", {"id": first}, "summary", 2000),
        ("recall", {}, "topic", 500),
        ("get_context", {}, "query", 10_000),
    ):
        server.call(tool, **others, **{name: "ก" * limit})
        refusal = server.refusal(tool, **others, **{name: "ก" * (limit + 1)})
        assert name in refusal
        assert f"at most {limit} characters" in refusal

    server.call("update_memory", id=first, metadata={"note": "x" * 65_000})
    assert "64 KiB" in server.refusal("update_memory", id=first, metadata={"note": "x" * 66_000})
    server.call("update_memory", id=first, metadata=nested(32))
    assert "32 deep" in server.refusal("update_memory", id=first, metadata=nested(33))
    assert "8388608" in server.refusal("import_memory", json=" " * (8 << 20) + "[]")
    assert len(server.refusal("remember", content="x" * 10_000_000)) < 200
    assert server.ids("recall", topic="logs") == [first]


def test_commands_refuse_huge_input_without_reading_it(product):
    huge = product.home / "huge.json"
    with huge.open("wb") as file:
        file.truncate((512 << 20) + 1)
    for arguments, stdin, limit in (
        (("import", "--file", huge), b"", b"512 MiB"),
        (("import", "--json", "-"), b"[" * 100_000, b"32 deep"),
        (("remember", "-"), b"x" * (9 << 20), b"8 MiB"),
    ):
        done = product.run("th-memory", *arguments, stdin=stdin)
        assert (done.returncode, limit in done.stderr, done.stderr.count(b"\n")) == (1, True, 1), done.stderr
    huge.unlink()


def test_the_store_does_not_bloat_beside_an_idle_server(product):
    def days_ago(days):
        return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(time.time() - days * 86_400))

    old = {"type": "FACT", "content": "Logs rotate weekly", "source": "explicit", "createdAt": days_ago(90)}
    events = [{"ts": days_ago(40), "kind": "tool_call", "content": f"opened file{n}.py " * 20} for n in range(500)]
    product.cli(
        "import", "--apply", "--json", "-", stdin=json.dumps({"memories": [old], "interactions": events}).encode()
    )
    server = product.server()
    assert server.ids("recall", topic="logs") == [1]
    product.hook("PostToolUse", tool_name="Bash", tool_input={"command": "cat big"}, tool_response="x " * 1_000_000)
    product.hook("UserPromptSubmit", prompt="y " * 1_000_000)

    assert "pruned 500 interactions" in product.cli("distill")

    lengths = dict(product.sql("SELECT kind, length(content) FROM interactions"))
    assert (lengths["tool_call"] <= 500, lengths["prompt"]) == (True, 4000)
    assert product.sql("PRAGMA wal_checkpoint(TRUNCATE)") == [(0, 0, 0)]
    assert product.db.stat().st_size < 1_500_000
    assert server.ids("recall", topic="logs") == [1]
