"""Signatures on a chain's head."""

from stage import Installation, Project


def checkpoints(installation: Installation) -> Project:
    """A checkpoint after a decision, one on request, and a recorded restore."""
    project = Project.connect(installation, "ledger", "echo done > done.txt")
    milestone = {"id": "M", "key": "M", "kind": "milestone", "title": "Keep the books"}
    step = {"id": "A", "key": "A", "kind": "step", "title": "Open the ledger", "parentId": "M"}
    project.call("timeline_replace_draft", graph={"nodes": [milestone, step], "edges": [], "gates": []})
    project.finish("A")
    project.checkpoint()
    project.request("POST", "/memory/refresh")
    installation.request("POST", "/checkpoints")
    installation.gate("restore")
    return project
