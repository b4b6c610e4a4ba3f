#!/usr/bin/env python3
"""Scores memory_search beside plain BM25 on git repositories with history.

It indexes an old commit, asks with the subject of each later commit, and looks for the non-test
source files that the commit changed. It exits 1 unless Gate's recall beats BM25's on every one.
"""

import argparse
import json
import math
import os
import re
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

TOP = 5
# A commit that changes more is not described by its subject.
MAX_CHANGED = 5
SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|rs|go|java|rb|cs|c|h|cc|cpp|hpp)$")
TEST = re.compile(r"(^|[/._-])(tests?|specs?|testdata|__tests__|e2e)([/._-]|$)|Tests?\.\w+$")
PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")


class Question(NamedTuple):
    subject: str
    changed: set[str]


def git(repository: Path, *arguments: str) -> str:
    command = ["git", "-C", str(repository), "-c", "core.quotePath=false", *arguments]
    return subprocess.check_output(command, text=True, errors="replace")


def is_source(path: str) -> bool:
    return bool(SOURCE.search(path)) and not TEST.search(path)


def words(text: str) -> list[str]:
    return [part.lower() for part in PART.findall(text)]


class Bm25:
    """Okapi BM25 (k1 1.2, b 0.75) over each file's path and text, with identifiers split."""

    def __init__(self, checkout: Path, paths: set[str]) -> None:
        self.files = {
            path: Counter(words(f"{path} {(checkout / path).read_text(errors='replace')}"))
            for path in sorted(paths)
        }
        self.lengths = {path: counts.total() for path, counts in self.files.items()}
        self.mean = statistics.mean(self.lengths.values())

    def search(self, query: str) -> list[str]:
        scores: dict[str, float] = {}
        for word in words(query):
            having = {path: counts[word] for path, counts in self.files.items() if word in counts}
            rarity = math.log((len(self.files) + 1) / (len(having) + 0.5))
            for path, count in having.items():
                norm = 0.25 + 0.75 * self.lengths[path] / self.mean
                scores[path] = scores.get(path, 0.0) + rarity * count / (count + 1.2 * norm)
        return sorted(scores, key=lambda path: -scores[path])[:TOP]


class Gate:
    """A store of its own, asked over MCP as an agent asks."""

    def __init__(self, program: str, data: Path, checkout: Path) -> None:
        env = {**os.environ, "GATE_DATA_DIR": str(data)}
        subprocess.run(
            [program, "init", "--provider", "command", "--", "true"],
            cwd=checkout,
            stdin=subprocess.DEVNULL,
            env={**env, "GATE_REVIEWER_TOKEN": secrets.token_hex(32)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        pipe = subprocess.PIPE
        self.server = subprocess.Popen([program, "mcp"], env=env, stdin=pipe, stdout=pipe, text=True)
        self.requests = 0
        self.milliseconds: list[float] = []
        client = {"name": "retrieval-benchmark", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})
        self.tool("memory_refresh", idempotencyKey="refresh")

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        self.requests += 1
        self.send({"id": self.requests, "method": method, "params": params})
        for line in self.server.stdout or []:
            reply = json.loads(line)
            if reply.get("id") == self.requests:
                if "error" in reply or reply["result"].get("isError"):
                    sys.exit(f"{method} failed: {line}")
                return dict(reply["result"])
        sys.exit("gate mcp ended early")

    def tool(self, name: str, **arguments: Any) -> dict[str, Any]:
        params = {"name": name, "arguments": {"projectId": 1, **arguments}}
        return dict(self.request("tools/call", params)["structuredContent"])

    def search(self, query: str) -> list[str]:
        """The files of a default search's hits, in order."""
        started = time.perf_counter()
        items = self.tool("memory_search", query=query[:500])["items"]
        self.milliseconds.append(1000 * (time.perf_counter() - started))
        return list(dict.fromkeys(item["sourcePath"] for item in items))

    def close(self) -> None:
        self.server.communicate()


def questions(repository: Path, span: str, files: set[str]) -> list[Question]:
    log = git(repository, "log", "--no-merges", "--no-renames", "--name-only", "--format=%x00%s", span)
    commits = (entry.split("\n") for entry in log.split("\0")[1:])
    found = (Question(subject.strip(), files.intersection(paths)) for subject, *paths in commits)
    return [each for each in found if each.subject and 1 <= len(each.changed) <= MAX_CHANGED]


def recall(asked: list[Question], answers: list[list[str]]) -> float:
    pairs = zip(asked, answers, strict=True)
    return statistics.mean(
        len(question.changed.intersection(answer[:TOP])) / len(question.changed)
        for question, answer in pairs
    )


def measure(program: str, repository: Path, back: int, scratch: Path) -> bool:
    history = git(repository, "rev-list", "--first-parent", "HEAD").split()
    base, checkout = history[min(back, len(history) // 2)], scratch / "checkout"
    git(scratch, "clone", "-q", "--shared", "--no-checkout", str(repository), str(checkout))
    git(checkout, "checkout", "-q", "-B", "main", base)
    tracked = git(checkout, "ls-files", "-z").split("\0")
    files = {path for path in tracked if is_source(path) and (checkout / path).is_file()}
    asked = questions(repository, f"{base}..HEAD", files)
    if not asked:
        sys.exit(f"{repository}: no later commit changes source files; raise --back")

    bm25, gate = Bm25(checkout, files), Gate(program, scratch / "data", checkout)
    answers = [gate.search(question.subject) for question in asked]
    gate.close()
    baseline = recall(asked, [bm25.search(question.subject) for question in asked])
    as_returned = recall(asked, answers)
    source_only = recall(asked, [[path for path in answer if path in files] for answer in answers])
    slow = sorted(gate.milliseconds)[len(asked) * 95 // 100]
    print(
        f"| {repository.name} | {base[:8]}..{history[0][:8]} | {len(files)} | {len(asked)} "
        f"| {baseline:.3f} | {as_returned:.3f} | {source_only:.3f} | {slow:.1f} |",
        flush=True,
    )
    return as_returned > baseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--gate", default="gate", help="the program to measure")
    parser.add_argument("--back", type=int, default=400, help="how many commits ago to index")
    options = parser.parse_args()
    program = os.path.abspath(shutil.which(options.gate) or sys.exit(f"cannot run {options.gate}"))
    print("| Repository | Commits | Source files | Queries | BM25 | Gate | Gate, source only | p95 ms |")
    print("|---|---|---|---|---|---|---|---|")
    wins = []
    for repository in options.repositories:
        with tempfile.TemporaryDirectory() as scratch:
            wins.append(measure(program, repository.absolute(), options.back, Path(scratch)))
    sys.exit(0 if all(wins) else 1)


if __name__ == "__main__":
    main()
