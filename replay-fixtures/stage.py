"""A throwaway installation of Gate, and the projects in it."""

import http.client
import json
import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Json = Any
T = TypeVar("T")

PATIENCE_SECONDS = 120
# These depend on the store or on git, or are sentences that a later Gate may word differently.
UNPINNED = {"projectId", "project_id", "policyConfirmed", "repoPath", "summary", "stale"}


def pinned(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: pinned(each) for key, each in value.items() if key not in UNPINNED}
    return [pinned(each) for each in value] if isinstance(value, list) else value


def wait_until(what: str, probe: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting until {what}")
        time.sleep(0.05)
    return found


class Installation:
    """A data folder with a server on it, driven as a reviewer over HTTP."""

    def __init__(self, root: Path, name: str) -> None:
        self.root, self.token = root, secrets.token_hex(16)
        (root / "home").mkdir(exist_ok=True)
        git_folder = Path(shutil.which("git") or "/usr/bin/git").parent
        self.env = {
            "PATH": f"{root}/bin:/usr/bin:/bin:{git_folder}",
            "HOME": str(root / "home"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GATE_DATA_DIR": str(root / name),
            "GATE_REVIEWER_TOKEN": self.token,
            "LOG_LEVEL": "warn",
        }

    def __enter__(self) -> "Installation":
        serve = ["gate", "serve", "--port", "0", "--json"]
        self.server = subprocess.Popen(serve, env=self.env, cwd=self.root, stdout=subprocess.PIPE)
        assert self.server.stdout
        self.address = json.loads(self.server.stdout.readline())["url"].removeprefix("http://")
        self.token = self.request("POST", "/tokens", role="reviewer", name="ada")["token"]
        self.env["GATE_REVIEWER_TOKEN"] = self.token
        return self

    def __exit__(self, *_: object) -> None:
        self.server.terminate()
        self.server.wait()

    def run(self, *argv: str) -> str:
        done = subprocess.run(argv, env=self.env, cwd=self.root, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"{argv} failed: {done.stdout}{done.stderr}")
        return done.stdout

    def gate(self, *args: str) -> Json:
        return json.loads(self.run("gate", "--json", *args))

    def request(self, method: str, path: str, refused: str | None = None, **body: Json) -> Json:
        """Gives the reply's data. `refused` is the error code to expect."""
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "Idempotency-Key": secrets.token_hex(8),
        }
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE_SECONDS)
        content = None if method == "GET" else json.dumps(body)
        connection.request(method, f"/api/v1{path}", content, headers)
        reply = json.load(connection.getresponse())
        connection.close()
        if reply.get("error", {}).get("code") != refused:
            raise RuntimeError(f"{method} {path} gave {reply}")
        return reply.get("data")

    def install(self, name: str, script: str) -> None:
        """Puts a shell script on the PATH."""
        program = self.root / "bin" / name
        program.write_text(f"#!/bin/sh\n{script}")
        os.chmod(program, 0o755)


class Project:
    def __init__(self, installation: Installation, checkout: Path, number: int) -> None:
        self.installation, self.checkout, self.id = installation, checkout, number
        self.checkpoints: list[Json] = []
        # More operations whose replies the ending pins. They take no input, and must not depend on git.
        self.reads: list[str] = []

    @classmethod
    def connect(cls, installation: Installation, name: str, agent: str, **policy: Json) -> "Project":
        """`agent` is a shell script that runs each step."""
        project = cls(installation, installation.root / name, 0)
        project.checkout.mkdir()
        project.git("init", "--initial-branch=main")
        (project.checkout / "README.md").write_text(f"# {name}\n")
        project.git("add", "--all")
        project.git("commit", "--message=Begin")
        project.id = installation.request(
            "POST",
            "/projects",
            name=name,
            repoPath=str(project.checkout),
            providerKind="command",
            providerConfig={"argv": ["sh", "-c", agent]},
            allowUnconfined=True,
            desktopNotifications=False,
            **policy,
        )["id"]
        return project

    def git(self, *args: str) -> str:
        identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        return self.installation.run("git", "-C", str(self.checkout), *identity, *args)

    def commit(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.checkout / path).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--message=Change")

    def request(self, method: str, path: str, **body: Json) -> Json:
        return self.installation.request(method, f"/projects/{self.id}{path}", **body)

    def call(self, operation: str, **fields: Json) -> Json:
        """As an agent."""
        return self.installation.gate("call", operation, json.dumps({"projectId": self.id, **fields}))

    def step(self, key: str) -> Json:
        return next(step for step in self.request("GET", "/status")["steps"] if step["key"] == key)

    def start(self, key: str) -> Json:
        return self.request("POST", "/runs", nodeId=key)

    def reach(self, key: str, status: str) -> Json:
        """Waits for a step to have this status, and gives its run."""
        step = wait_until(f"{key} is {status}", lambda: (now := self.step(key))["status"] == status and now)
        return step["runs"][-1]

    def decide(self, key: str, decision: str, **verdict: Json) -> None:
        self.request("POST", f"/steps/{key}/decisions", decision=decision, **verdict)

    def finish(self, key: str) -> Json:
        """Runs a step and approves it."""
        self.start(key)
        run = self.reach(key, "review")
        self.decide(key, "approved", headSha=run["headSha"])
        return run

    def checkpoint(self) -> None:
        """Keeps the live status, which a replay up to this sequence must give."""
        status = pinned(self.request("GET", "/status"))
        del status["project"]["id"]
        self.checkpoints.append(status)

    def ending(self) -> Json:
        """What the status leaves out, by the operation that reads it."""
        review, runs = self.call("review_get"), self.call("run_list")["items"]
        for run in runs:
            del run["output"]
        for evidence in review["evidence"]:
            del evidence["status"]
        return pinned({
            "timeline_get": {"edges": self.call("timeline_get")["edges"]},
            "run_list": {"items": runs},
            "review_get": {key: review[key] for key in ("evidence", "approvals")},
            **{operation: self.call(operation) for operation in self.reads},
        })
