"""The MCP server of th-memory."""
