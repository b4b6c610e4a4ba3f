"""Erasing a secret from the log."""

from stage import Installation, Project


def redaction(installation: Installation) -> Project:
    raise NotImplementedError
