//! Reads MCP configs, offline, and reports what they grant.
