def test_handoff_prints_what_the_hooks_kept(product):
    assert product.cli("handoff").startswith("no hand-off")
    product.hook("UserPromptSubmit", prompt="Move the orders table")
    product.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(product.project / "db/orders.sql")})
    product.hook("Stop", last_assistant_message="Next: the refunds.")
    note = product.result("handoff")
    assert (note["task"], note["files"]) == ("Move the orders table", ["db/orders.sql"])
    assert "Next: the refunds." in product.cli("handoff")
