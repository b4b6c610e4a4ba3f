"""Features, and plans that are grounded in Memory."""

import json

from stage import Installation, Project

from .steps import graph


def planning(installation: Installation) -> Project:
    """A feature's plan is accepted, drifts and is regrounded. An expansion is accepted, and an issue's plan declined."""
    project = Project.connect(installation, "planner", "echo Hello > greeting.txt")
    project.commit({"cart.py": "def total(prices):\n    return sum(prices)\n"})
    answer = graph({"M.1": "Round the total", "M.2": "Show it"}, [("M.1", "M.2")], [])
    project.request("PATCH", "/provider", providerConfig={"draftArgv": ["echo", json.dumps(answer)]})

    feature = project.call("feature_create", title="Rounding", intent="Round the cart's total.")
    plan = project.call("feature_plan", featureId=feature["id"])
    milestone, step, _ = project.request("POST", f"/planning/{plan['id']}/accept")["nodes"]
    project.commit({"cart.py": "def total(prices):\n    return sum(prices, 0)\n"})
    project.start(step["id"])
    project.reach(step["key"], "review")
    project.checkpoint()
    again = project.call("planning_reground", planningRequestId=plan["id"])
    project.request("POST", f"/planning/{again['id']}/accept")

    expansion = project.call("milestone_expand", milestoneId=milestone["id"])
    project.request("POST", f"/planning/{expansion['id']}/accept")
    issue = project.call("issue_create", title="The total is off")
    declined = project.call("issue_plan", issueId=issue["id"])
    project.request("POST", f"/planning/{declined['id']}/decline", reason="Rounding covers it.")
    project.call("issue_plan", issueId=issue["id"])
    project.reads += ["feature_list", "planning_list"]
    return project
