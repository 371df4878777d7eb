"""A server that its host starts outside the project, as Cursor does."""

from driver.server import Server


def test_the_workspace_names_the_project_unless_the_host_left_it_unexpanded(product):
    product.cli("remember", "This repo uses Flyway for migrations")
    for workspace, folder in ((str(product.project), product.project.parent), ("${workspaceFolder}", product.project)):
        server = Server([product.executable("th-memory-mcp"), "--workspace", workspace], folder, product.env)
        product.cleanup.callback(server.stop)
        assert "Flyway" in server.call("recall", topic="migrations")
