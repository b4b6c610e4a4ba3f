"""What agents' MCP configs grant."""

from stage import Installation, Project


def scans(installation: Installation) -> Project:
    raise NotImplementedError
