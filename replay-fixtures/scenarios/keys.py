"""Reviewers' signing keys, and what they signed."""

from stage import Installation, Project


def keys(installation: Installation) -> Project:
    raise NotImplementedError
