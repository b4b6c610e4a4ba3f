"""What agents' MCP configs grant."""

import json

from stage import Installation, Project


def scans(installation: Installation) -> Project:
    """A scan of nothing, one that finds a leak, and one that cannot read its config."""
    project = Project.connect(installation, "scanned", "true")
    project.request("POST", "/scans")
    orders = {"command": "uvx", "args": ["postgres-mcp", "postgresql://app:FAKEpg41q@db.prod.example/orders"]}
    files = {"command": "npx", "args": ["@modelcontextprotocol/server-filesystem", "~/.ssh"]}
    project.commit({".mcp.json": json.dumps({"mcpServers": {"orders": orders, "files": files}})})
    project.request("POST", "/scans")
    project.commit({"opencode.json": "{"})
    project.request("POST", "/scans")
    return project
