"""A reviewer's browser sessions."""

import http.client
import json

from stage import PATIENCE_SECONDS, Installation, Project


def log_in(installation: Installation) -> str:
    """Gives the session's id."""
    link = installation.request("POST", "/sessions/links")
    connection = http.client.HTTPConnection(installation.address, timeout=PATIENCE_SECONDS)
    connection.request("POST", "/login", json.dumps({"link": link["token"]}))
    if (status := connection.getresponse().status) != 200:
        raise RuntimeError(f"POST /login gave {status}")
    connection.close()
    return str(link["sessionId"])


def sessions(installation: Installation) -> Project:
    """A link that nobody uses, a browser that stays logged in, and one that logs out."""
    installation.request("POST", "/sessions/links")
    log_in(installation)
    installation.request("POST", f"/sessions/{log_in(installation)}/close")
    project = Project.connect(installation, "site", "true")
    project.request("PATCH", "/stage", stage="greenfield")
    return project
