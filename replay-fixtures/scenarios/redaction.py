"""Erasing a secret from the log."""

from stage import Installation, Project

SECRETS = ("plum_orchard_7741", "pear-tree-0012")


def leak(installation: Installation) -> Project:
    """Two secrets in a title, a source file, a prompt, output and a note."""
    both = " and ".join(SECRETS)
    project = Project.connect(installation, "vault", "cat keys.py; echo done > done.txt")
    project.commit({"keys.py": f"def {SECRETS[0]}():\n    return '{SECRETS[1]}'\n"})
    project.request("POST", "/memory/refresh")
    nodes = [
        {"id": "M", "key": "M", "kind": "milestone", "title": "Rotate the keys"},
        {"id": "A", "key": "A", "kind": "step", "title": f"Replace {both}", "parentId": "M"},
    ]
    project.request("PUT", "/timeline", nodes=nodes, edges=[], gates=[])
    project.start("A")
    run = project.reach("A", "review")
    project.decide("A", "approved", headSha=run["headSha"], note=f"{both} are gone")
    return project


def erase(installation: Installation) -> None:
    """One after the other, so that the same content is replaced twice."""
    file = installation.root / "leak"
    for secret in SECRETS:
        file.write_text(secret)
        installation.gate("redact", "--from-file", str(file))


def redaction(installation: Installation) -> Project:
    project = leak(installation)
    erase(installation)
    project.reads.append("redaction_list")
    return project
