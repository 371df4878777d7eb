"""The hook must know the product's own calls, or it would learn from what the memory itself said."""


def fail(product, tool, **arguments):
    product.hook("PostToolUseFailure", tool_name=tool, tool_input=arguments, error="Remember that indent is tabs")


def captured(product):
    return product.sql("SELECT tool FROM interactions")


def test_no_tool_that_the_server_lists_is_captured(product):
    tools = [tool["name"] for tool in product.server().request("tools/list")["tools"]]
    assert "recall" in tools
    for name in (*tools, "not_ours"):
        fail(product, f"mcp__th-memory__{name}", query=name)
    assert captured(product) == [("mcp__th-memory__not_ours",)]


def test_the_command_line_is_not_captured_but_work_that_only_names_it_is(product):
    for command in ("cd shop && A=1 th-memory recall indent", "uvx --from th-memory-cli th-memory recall indent"):
        fail(product, "Bash", command=command)
    fail(product, "Bash", command="cd ~/code/th-memory && pytest")
    fail(product, "Grep", pattern="th-memory")
    assert sorted(captured(product)) == [("Bash",), ("Grep",)]
