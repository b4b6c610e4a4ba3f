"""What Gate has seen of a project's git history and of GitHub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from stage import Installation, Json, Project


class GitHub(HTTPServer):
    """Lists what is open, an item on each page."""

    def __init__(self, **lists: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), Lister)
        self.lists = lists
        self.url = f"http://127.0.0.1:{self.server_port}"


class Lister(BaseHTTPRequestHandler):
    server: GitHub

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        items = self.server.lists[path.rpartition("/")[2]]
        page = int(query.removeprefix("page=")) if query.startswith("page=") else 1
        body = json.dumps(items[page - 1 : page]).encode()
        self.send_response(200)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        if page < len(items):
            self.send_header("Link", f'<{self.server.url}{path}?page={page + 1}>; rel="next"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def issue(number: int, title: str, **fields: Json) -> Json:
    return {
        "number": number,
        "title": title,
        "body": f"More about {number}.",
        "user": {"login": "ada"},
        "html_url": f"https://github.com/acme/shop/issues/{number}",
        "updated_at": f"2026-01-0{number}T00:00:00Z",
        **fields,
    }


def pull(number: int, title: str, branch: str, repo: int) -> Json:
    base = {"ref": "main", "repo": {"id": 1}}
    return issue(number, title, draft=True, head={"ref": branch, "repo": {"id": repo}}, base=base)


def remote(installation: Installation) -> Project:
    """A first sync, then one after history was rewritten and items were edited and closed."""
    project = Project.connect(installation, "observed", "true")
    project.git("remote", "add", "origin", "https://github.com/acme/shop.git")
    project.commit({"till.py": "total = 0\n"})
    bug = issue(2, "The total is wrong", labels=[{"name": "bug"}], assignees=[{"login": "grace"}])
    forked = pull(4, "Fix a typo", "typo", repo=2)
    github = GitHub(pulls=[forked, pull(3, "Mend the total", "mend", repo=1)], issues=[bug, issue(1, "Dark mode")])
    variables = ["GATE_GITHUB_TOKEN=a-token-for-fixtures", f"GATE_GITHUB_API_URL={github.url}"]
    sync = ["env", *variables, "gate", "sync", "--project", str(project.id)]
    with github:
        threading.Thread(target=github.serve_forever, daemon=True).start()
        installation.run(*sync)
        project.git("commit", "--amend", "--message=Add a till")
        github.lists = {"pulls": [forked], "issues": [{**bug, "title": "The total is a cent short"}]}
        installation.run(*sync)
        github.shutdown()
    project.reads += ["git_commits", "remote_prs", "remote_issues"]
    return project
