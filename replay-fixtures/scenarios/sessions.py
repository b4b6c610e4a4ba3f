"""A reviewer's browser sessions."""

from stage import Installation, Project


def sessions(installation: Installation) -> Project:
    raise NotImplementedError
