"""Issues, notes and the inbox."""

from stage import Installation, Project

from .steps import graph


def issues(installation: Installation) -> Project:
    """A failed run becomes an issue, another is dismissed, and a third stays in the inbox."""
    project = Project.connect(installation, "tracker", "exit 1")
    keys = ["convert", "dismiss", "stay"]
    project.request("PUT", "/timeline", **graph({key: f"Try {key}" for key in keys}, [], []))
    for key in keys:
        project.start(key)
        project.reach(key, "failed")
    items = {item["nodeKey"]: item for item in project.call("inbox_list")["items"]}
    issue = project.call("issue_create", body="It ended at once.", **items["convert"]["convert"])
    project.call("issue_update", issueId=issue["id"], status="in_progress")
    project.request("POST", f"/inbox/{items['dismiss']['key']}/dismiss")
    project.request("POST", "/notes", body="Grüße: count in cents.", tags=["money", "bug"])
    project.reads += ["issue_list", "note_list"]
    return project
