"""Signatures on a chain's head."""

from stage import Installation, Project


def checkpoints(installation: Installation) -> Project:
    raise NotImplementedError
