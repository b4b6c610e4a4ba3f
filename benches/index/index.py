#!/usr/bin/env python3
"""Measures Memory's index beside codegraph on Django, and scores its import edges.

It exits 1 if a target is missed. The corpora and codegraph are downloaded once, into --work.
"""

import argparse
import http.client
import json
import math
import os
import random
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

HERE = Path(__file__).resolve().parent
CORPORA = HERE.parent / "corpora"
CODEGRAPH = "@colbymchenry/codegraph@1.6.1"
EDITED = "django/db/models/query.py"
QUESTIONS = 200
COPIES = 10
PARTS = ("cold", "refresh", "queries", "edges", "scale")

Get = Callable[..., Any]


class Cost(NamedTuple):
    seconds: float
    cpu: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu:.2f} CPU s, {self.mebibytes:.0f} MiB)"


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs)))


def measure(command: list[str], folder: Path, env: dict[str, str]) -> Cost:
    """Of the whole process and its children. Memory is the peak of the largest of them."""
    began = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed in {folder}")
    mebibytes = used.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    return Cost(time.perf_counter() - began, used.ru_utime + used.ru_stime, mebibytes)


def git(folder: Path, *arguments: str) -> None:
    settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", "-C", str(folder), *settings, *arguments], env=env, check=True)


class Gate:
    """A new store, with one repository connected."""

    def __init__(self, program: Path, scratch: Path, repository: Path) -> None:
        self.program, self.repository, self.token = str(program), repository, secrets.token_hex(16)
        self.env = {**os.environ, "GATE_DATA_DIR": tempfile.mkdtemp(dir=scratch), "LOG_LEVEL": "warn"}
        self.env["GATE_REVIEWER_TOKEN"] = self.token
        self.run("init", "--provider", "command", "--allow-unconfined", "--", "true")

    def run(self, *arguments: str) -> Cost:
        return measure([self.program, *arguments], self.repository, self.env)

    def refresh(self) -> Cost:
        """Includes a search, which would have to wait for anything that was left undone."""
        refreshed, searched = self.run("memory", "refresh"), self.run("memory", "search", "query set")
        peak = max(refreshed.mebibytes, searched.mebibytes)
        return Cost(refreshed.seconds + searched.seconds, refreshed.cpu + searched.cpu, peak)

    @contextmanager
    def serve(self) -> Iterator[Get]:
        command = [self.program, "serve", "--port", "0", "--json"]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                address = json.loads(server.stdout.readline())["url"].removeprefix("http://")
                connection = http.client.HTTPConnection(address)

                def get(path: str, **query: Any) -> Any:
                    url = f"/api/v1/projects/1/memory/{path}?{urlencode(query)}"
                    connection.request("GET", url, headers={"Authorization": f"Bearer {self.token}"})
                    reply = json.load(connection.getresponse())
                    if "error" in reply and reply["error"]["code"] != "MEMORY_PATH_NOT_FOUND":
                        sys.exit(f"{url} gave {reply['error']}")
                    return reply.get("data")

                yield get
            finally:
                server.terminate()


class Bench:
    def __init__(self, program: Path, work: Path, scratch: Path, rounds: int) -> None:
        self.program, self.work, self.scratch, self.rounds = program, work, scratch, rounds
        self.missed = False
        self.django = self.checkout("django")

    def checkout(self, name: str) -> Path:
        if not (self.work / name).exists():
            subprocess.run([CORPORA / "corpus", name, self.work / name], stdout=sys.stderr, check=True)
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        git(folder, "clone", "--quiet", "--no-local", str(self.work / name), ".")
        return folder

    def gate(self, repository: Path) -> Gate:
        return Gate(self.program, self.scratch, repository)

    def codegraph(self, *arguments: str) -> Cost:
        program = self.work / "node_modules/.bin/codegraph"
        if not program.exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", self.work, CODEGRAPH], check=True)
        env = {**os.environ, "HOME": str(self.scratch), "DO_NOT_TRACK": "1", "CODEGRAPH_TELEMETRY": "0"}
        return measure([str(program), *arguments], self.django, env)

    def row(self, what: str, gate: object, baseline: object = "", target: str = "", met: bool = True) -> None:
        self.missed |= not met
        verdict = "" if not target else "met" if met else "**missed**"
        print(f"| {what} | {gate} | {baseline} | {target} | {verdict} |", flush=True)

    def compare(self, what: str, pairs: list[tuple[Cost, Cost]], times: int) -> Cost:
        ours, theirs = (median(list(costs)) for costs in zip(*pairs))
        ratio = theirs.seconds / ours.seconds
        shown = f"{ours}: {ratio:.1f}× faster, {theirs.cpu / ours.cpu:.1f}× less CPU"
        self.row(what, shown, f"codegraph: {theirs}", f"{times}× faster", ratio >= times)
        return ours

    def cold(self) -> None:
        pairs = []
        for _ in range(self.rounds):
            shutil.rmtree(self.django / ".codegraph", ignore_errors=True)
            pairs.append((self.gate(self.django).refresh(), self.codegraph("init", "-y", ".")))
        peak = self.compare("Cold index, then a search", pairs, 5).mebibytes
        self.row("Its peak memory", f"{peak:.0f} MiB", target="under 300 MiB", met=peak < 300)

    def refresh(self) -> None:
        gate = self.gate(self.django)
        gate.refresh()
        if not (self.django / ".codegraph").exists():
            self.codegraph("init", "-y", ".")
        edits = {
            "a comment in": (EDITED, "# Edit {}.\n"),
            "a function added to": (EDITED, "def added_{}():\n    return QuerySet()\n"),
            "a new module,": ("django/db/added_{}.py", "from django.db import models  # {}\n"),
        }
        for what, (path, text) in edits.items():
            pairs = []
            for number in range(max(self.rounds, 3)):
                with open(self.django / path.format(number), "a") as file:
                    file.write(text.format(number))
                git(self.django, "add", path.format(number))
                git(self.django, "commit", "--quiet", "-m", "Edit")
                pairs.append((gate.run("memory", "refresh"), self.codegraph("sync", ".")))
            self.compare(f"Refresh after {what} `{path.format('N')}`", pairs, 15)

    def queries(self) -> None:
        gate, pick = self.gate(self.django), random.Random(0)
        gate.refresh()
        files = (CORPORA / "django.scope.txt").read_text().split()
        notes = "".join(path.read_text() for path in sorted(self.django.glob("docs/releases/[45].*.txt")))
        sentences = [line[2:] for line in notes.splitlines() if line.startswith("* ") and len(line) > 60]
        with gate.serve() as get:
            symbols = [hub["id"] for hub in get("god-nodes", limit=100, edgeTypes="REFERENCES")["items"]]

            def node() -> str:
                """One in four is among the hundred most connected, which cost most."""
                return str(pick.choice(symbols if pick.random() < 0.25 else files))

            questions: dict[str, Callable[[], object]] = {
                "Search": lambda: get("search", q=pick.choice(sentences)),
                "Neighbours": lambda: get(f"nodes/{quote(node(), safe='')}/neighbors"),
                "Path": lambda: get("path", **{"from": node(), "to": node()}),
                "Impact": lambda: get("impact", q=node()),
                "Impact of a description": lambda: get("impact", q=pick.choice(sentences)),
            }
            for what, ask in questions.items():
                times = []
                for _ in range(QUESTIONS):
                    began = time.perf_counter()
                    ask()
                    times.append((time.perf_counter() - began) * 1000)
                slow = sorted(times)[math.ceil(QUESTIONS * 0.95) - 1]
                shown = f"{slow:.1f} ms (median {statistics.median(times):.1f} ms)"
                self.row(f"{what} over HTTP, 95th percentile", shown, target="under 20 ms", met=slow < 20)
        for question in (["neighbors", EDITED], ["impact", EDITED]):
            cost = median([gate.run("memory", *question) for _ in range(5)])
            self.row(f"`gate memory {question[0]}`, whole process", cost)

    def edges(self) -> None:
        for name in ("django", "rxjs"):
            gate, found = self.gate(self.checkout(name)), self.scratch / f"{name}.tsv"
            gate.refresh()
            with gate.serve() as get, open(found, "w") as out:
                for path in (CORPORA / f"{name}.scope.txt").read_text().splitlines():
                    around = get(f"nodes/{quote(path, safe='')}/neighbors", edgeTypes="IMPORTS", limit=5000)
                    paths = {node["id"]: node["path"] for node in around["nodes"]}
                    ends = ((paths[edge["sourceNodeId"]], paths[edge["targetNodeId"]]) for edge in around["edges"])
                    out.writelines(f"{source}\t{target}\n" for source, target in ends if source == path)
            score = subprocess.check_output([sys.executable, CORPORA / "score.py", CORPORA / name, found], text=True)
            _, precision, _, recall, *_ = score.split()
            met = min(float(precision), float(recall)) >= 0.99
            self.row(f"Import edges of {name}", score.strip(), target="0.99 each", met=met)

    def scale(self) -> None:
        """Each copy has its own package name and its own text, so nothing is stored only once."""
        large, original = Path(tempfile.mkdtemp(dir=self.scratch)), self.work / "django"
        files = [path for path in original.rglob("*") if path.is_file() and ".git" not in path.parts]
        for number in range(COPIES):
            for path in files:
                copy = large / f"part{number}" / str(path.relative_to(original)).replace("django", f"django{number}")
                copy.parent.mkdir(parents=True, exist_ok=True)
                content = path.read_bytes().replace(b"django", b"django%d" % number)
                copy.write_bytes(content + b"\n" * number)
        git(large, "init", "--quiet")
        git(large, "-c", "core.bigFileThreshold=1", "add", "--all", "--force")
        git(large, "commit", "--quiet", "-m", "Copies")
        one = median([self.gate(self.django).refresh() for _ in range(self.rounds)])
        ten = self.gate(large).refresh()
        ratio = ten.seconds / one.seconds
        shown = f"{ten}: {ratio:.1f}× the time, {ten.cpu / one.cpu:.1f}× the CPU"
        self.row("Cold index of ten Djangos", shown, f"one: {one}", "about 10× (12× at most)", ratio <= 12)
        self.row("Its peak memory", f"{ten.mebibytes:.0f} MiB", target="under 1024 MiB", met=ten.mebibytes < 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--gate", type=Path, default=HERE.parents[1] / "target/release/gate")
    parser.add_argument("--work", type=Path, default=HERE.parents[1] / "target/index-bench")
    parser.add_argument("--rounds", type=int, default=3, help="how many to take the median of")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if not args.gate.is_file():
        parser.error(f"there is no {args.gate}; run `cargo build --release -p gate`, or give --gate")
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gate-") as scratch:
        bench = Bench(args.gate.resolve(), args.work.resolve(), Path(scratch), max(args.rounds, 1))
        print("| What | Gate | Baseline | Target | Verdict |\n|---|---|---|---|---|")
        for part in args.parts or PARTS:
            getattr(bench, part)()
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
