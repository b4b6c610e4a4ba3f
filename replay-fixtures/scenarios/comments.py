"""What a reviewer writes and looks at before deciding."""

from stage import Installation, Project


def comments(installation: Installation) -> Project:
    raise NotImplementedError
