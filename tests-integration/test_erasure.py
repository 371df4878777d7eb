"""`forget` erases. The core package's tests go through the copies one by one."""

WORD = "zzmarmotword"
PROMPT = f"Remember that the codename is {WORD}"


def test_a_captured_memory_leaves_no_byte_while_another_server_is_idle(product):
    server, idle = product.server(), product.server()
    neighbour = server.write("remember", content="Every codename gets a mascot")
    product.hook("UserPromptSubmit", prompt=PROMPT)
    product.hook("PostToolUse", tool_name="Bash", tool_input={"command": f"echo the codename is {WORD} > NOTES"})
    product.transcript(PROMPT, "rename the billing module")
    product.cli("distill")
    (learned,) = idle.ids("recall", topic=WORD)
    assert "created 1 derived" in server.call("consolidate", threshold=0.1, derive=True)
    assert f"topics: codename, {WORD}" in server.call("get_profile")

    assert "may still hold" not in server.call("forget", target_id=learned)

    assert product.files_holding("marmot") == []
    server.call("extract_memories", apply=True)
    assert "1 new prompt" in product.cli("backfill", "--apply")
    product.cli("distill")
    assert product.files_holding("marmot") == []
    assert idle.ids("recall", topic=f"codename {WORD}") == [neighbour]
    assert WORD not in idle.call("get_profile") + product.hook("SessionStart", "s2", source="startup")


def test_a_project_or_a_conversation_goes_only_after_confirmation(product):
    product.hook("UserPromptSubmit", "first", prompt=PROMPT)
    product.hook(
        "UserPromptSubmit", "second", prompt="Remember that we deploy zzotterword", env={"MEMORY_PROJECT": "p"}
    )
    product.hook("UserPromptSubmit", "third", prompt="Remember that we squash merges")
    product.cli("distill")
    for subject, word in ((("--conversation", "first"), WORD), (("--project", "p"), "zzotterword")):
        declined = product.run("th-memory", "forget", *subject)
        assert (declined.returncode, b"1 memory and 1 interaction" in declined.stderr) == (1, True)
        assert product.files_holding(word)
        product.cli("forget", *subject, stdin=b"y\n")
        assert product.files_holding(word) == []
    assert product.sql("SELECT origin FROM memories UNION ALL SELECT session_id FROM interactions") == [("third",)] * 2
