//! Where each agent keeps its MCP servers, and in what shape.
