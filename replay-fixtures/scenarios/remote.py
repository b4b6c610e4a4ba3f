"""What Gate has seen of a project's git history and of GitHub."""

from stage import Installation, Project


def remote(installation: Installation) -> Project:
    raise NotImplementedError
