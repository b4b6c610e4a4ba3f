#!/usr/bin/env python3
"""Scores `recall` on the questions in data/, and times it in a large store, through `gate mcp`.

Each is done with the model, which Gate downloads, and by words alone.

The baseline is SQLite's FTS5: BM25 with Porter stems, over the same fields and the same memories.
It never stays silent by itself, so it is also shown with the score threshold that is best on the
tuning half. It exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

Json = Any
Answer = Callable[[Json], "list[str]"]

HERE = Path(__file__).resolve().parent
KINDS = ["plain", "reworded", "updated", "dated"]
TUNING = ["tuning-long", "tuning", "tuning-2"]
WITH_MODEL = "Gate, with the model"
# What Gate needs to find git, and to download the model.
PASSED_ON = re.compile(r"PATH|HF_ENDPOINT|SSL_CERT_\w+|\w+_PROXY", re.IGNORECASE)
TARGET_RECALL, TARGET_SILENCE, TARGET_MS = 0.9, 0.9, 20


def load(name: str) -> Json:
    return json.loads((HERE / "data" / f"{name}.json").read_text())


def ref(memory_id: str) -> str:
    return f"m:{int(memory_id[1:]):08x}"


def markdown(memories: list[Json]) -> str:
    lines = []
    for memory in memories:
        fields = {key: memory[key] for key in ("kind", "reason") if key in memory}
        fields |= {"keywords": ", ".join(memory["keywords"]), "saved": memory["day"], "ref": ref(memory["id"])}
        if "replaces" in memory:
            fields["replaces"] = ref(memory["replaces"])
        lines += [f"- {memory['text']}", *(f"  - {name}: {value}" for name, value in fields.items())]
    return "\n".join(lines)


class Project:
    """A repository and a data folder, holding these memories. They are made unless they are there."""

    def __init__(self, gate: Path, folder: Path, memories: list[Json]) -> None:
        self.gate, self.root, self.data = str(gate), folder / "shop", folder / "data"
        self.env = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
        self.env |= {"HOME": str(folder), "GATE_DATA_DIR": str(self.data), "GATE_REVIEWER_TOKEN": "a-token-for-the-benchmark"}
        self.linked = folder / "linked"
        if self.linked.exists():
            return
        self.root.mkdir(parents=True)
        self.run("git", "init", "--quiet")
        self.run("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "--allow-empty", "-m", "Begin")
        self.run(self.gate, "init", "--provider", "command", "--check", "true", "--allow-unconfined", "--", "true")
        (folder / "memories.md").write_text(markdown(memories))
        imported = json.loads(self.run(self.gate, "--json", "knowledge", "import", str(folder / "memories.md")))
        if imported["added"] != len(memories):
            sys.exit(f"only some of {len(memories)} memories were saved: {imported}")
        self.run("git", "worktree", "add", "--quiet", str(self.linked))

    def add_model(self, folder: Path | None) -> None:
        self.run(self.gate, "knowledge", "model", "add", *(["--from", str(folder.resolve())] if folder else []))

    @contextmanager
    def without_model(self) -> Iterator[None]:
        """Removing it would remove the vectors too, which take minutes to make."""
        model, aside = self.data / "store/model", self.data / "aside"
        if model.exists():
            model.rename(aside)
        try:
            yield
        finally:
            if aside.exists():
                aside.rename(model)

    def run(self, *argv: str) -> str:
        return subprocess.run(argv, cwd=self.root, env=self.env, check=True, stdout=subprocess.PIPE, text=True).stdout

    @contextmanager
    def tools(self) -> Iterator[Callable[[str, Json], Json]]:
        pipe = subprocess.PIPE
        with subprocess.Popen([self.gate, "mcp"], cwd=self.root, env=self.env, stdin=pipe, stdout=pipe, text=True) as server:

            def send(**message: Json) -> Json:
                assert server.stdin and server.stdout
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                return json.loads(server.stdout.readline())["result"] if "id" in message else None

            def call(name: str, arguments: Json) -> Json:
                result = send(id=1, method="tools/call", params={"name": name, "arguments": arguments})
                assert not result.get("isError"), result
                return result["structuredContent"]

            client = {"name": "benchmark", "version": "1"}
            send(id=0, method="initialize", params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            send(method="notifications/initialized")
            yield call


class Baseline:
    def __init__(self, memories: list[Json]) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute("CREATE VIRTUAL TABLE m USING fts5(words, ref UNINDEXED, since UNINDEXED, until UNINDEXED, tokenize=porter)")
        until = {memory["replaces"]: memory["day"] for memory in memories if "replaces" in memory}
        for memory in memories:
            words = " ".join([memory["text"], memory.get("reason", ""), *memory["keywords"]])
            row = (words, ref(memory["id"]), memory["day"], until.get(memory["id"], "9999"))
            self.db.execute("INSERT INTO m VALUES (?, ?, ?, ?)", row)

    def ask(self, question: Json, threshold: float = 0) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question["query"]))
        sql = "SELECT ref, -rank FROM m WHERE m MATCH :words AND since <= :day AND :day < until ORDER BY rank LIMIT 5"
        rows = self.db.execute(sql, {"words": words, "day": question.get("as_of", "9000")}).fetchall()
        return [row[0] for row in rows] if rows and rows[0][1] >= threshold else []


def score(answer: Answer, questions: list[Json]) -> dict[str, float]:
    ranks: dict[str, list[int]] = {kind: [] for kind in KINDS}
    silent = []
    for question in questions:
        found = answer(question)[:5]
        if question["answers"]:
            right = [at for at, each in enumerate(found, 1) if each in map(ref, question["answers"])]
            ranks[question["kind"]].append(min(right, default=0))
        else:
            silent.append(not found)
    ranks["recall@5"] = [rank for kind in KINDS for rank in ranks[kind]]
    figures = {name: mean([rank > 0 for rank in each]) for name, each in ranks.items()}
    reciprocal = mean([1 / rank if rank else 0 for rank in ranks["recall@5"]])
    return figures | {"MRR@5": reciprocal, "silence": mean(silent)}


def mean(values: Sequence[float]) -> float:
    return statistics.mean(values) if values else math.nan


def quality(gate: Path, folder: Path, model: Path | None, sets: list[str]) -> bool:
    memories, tuning = load("memories"), load("questions.tuning")
    baseline, project = Baseline(memories), Project(gate, folder, memories)

    def worth(threshold: float) -> float:
        figures = score(partial(baseline.ask, threshold=threshold), tuning)
        return figures["recall@5"] + figures["silence"]

    threshold = max((step / 2 for step in range(40)), key=worth)
    project.add_model(model)
    with project.tools() as call:

        def recall(question: Json) -> list[str]:
            reply = call("recall", {key: question[key] for key in ("query", "as_of") if key in question})
            assert "warnings" not in reply, reply["warnings"]
            return [hit["ref"] for hit in reply["hits"]] or ["a brief"] * ("brief" in reply)

        for name in sets:
            questions = load(f"questions.{name}")
            rows = {WITH_MODEL: score(recall, questions)}
            with project.without_model():
                rows["Gate, by words alone"] = score(recall, questions)
            rows["BM25"] = score(baseline.ask, questions)
            rows[f"BM25, silent under {threshold}"] = score(partial(baseline.ask, threshold=threshold), questions)
            print(f"\n{name:<26}" + "".join(f"{column:>10}" for column in rows[WITH_MODEL]))
            for contender, figures in rows.items():
                print(f"{contender:<26}" + "".join(f"{figure:>10.3f}" for figure in figures.values()))
    verdicts = [(name, target, rows[WITH_MODEL][name] >= target) for name, target in [("recall@5", TARGET_RECALL), ("silence", TARGET_SILENCE)]]
    for name, target, met in verdicts:
        print(f"target, {sets[-1]}, with the model: {name} of {target}: {'met' if met else 'MISSED'}")
    return all(met for _, _, met in verdicts)


def invented(count: int, first: int) -> list[Json]:
    """Drawn from the real memories' words, so that every question's words are common. Each also has two rare names."""
    real, dice = load("memories"), random.Random(first)
    words = [word for memory in real for word in re.findall(r"[a-z]+", memory["text"].lower())]
    keywords = [keyword for memory in real for keyword in memory["keywords"]]

    def one(number: int) -> Json:
        names = [f"part{dice.randrange(20_000)}", f"part{dice.randrange(20_000)}"]
        text, reason = " ".join(names + dice.choices(words, k=13)), " ".join(dice.choices(words, k=8))
        fields = {"kind": "fact", "reason": reason, "keywords": dice.choices(keywords, k=5)}
        return {"id": f"m{number}", "day": "2026-01-01", "text": text, **fields}

    return [one(number) for number in range(first, first + count)]


def timed(label: str, act: Callable[[Json], object], inputs: list[Json]) -> float:
    times = []
    for each in inputs:
        began = time.perf_counter()
        act(each)
        times.append((time.perf_counter() - began) * 1000)
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"{label:<36} median {statistics.median(times):6.1f} ms, 95th percentile {slow:6.1f} ms")
    return slow


def speed(gate: Path, folder: Path, model: Path | None, count: int) -> bool:
    memories, questions = invented(count, 1), [{"query": each["query"]} for each in load("questions.tuning")]
    began = time.perf_counter()
    project = Project(gate, folder, memories)
    imported = time.perf_counter()
    project.add_model(model)
    print(f"\n{count} memories, imported in {imported - began:.0f} s, and read by the model in {time.perf_counter() - imported:.0f} s")
    linked = [question | {"cwd": str(project.linked)} for question in questions]
    timed("baseline: FTS5, in this process", Baseline(memories).ask, questions)
    with project.tools() as call:
        recall = partial(call, "recall")
        call("gate_capabilities", {})
        with project.without_model():
            slow = [timed("by words alone", recall, questions), timed("by words alone, in a linked worktree", recall, linked)]
        began = time.perf_counter()
        recall(questions[0])
        print(f"the first recall with the model, which loads it: {(time.perf_counter() - began) * 1000:.0f} ms")
        slow += [timed("with the model", recall, questions), timed("with the model, in a linked worktree", recall, linked)]
        # A store that is kept has those of earlier runs.
        timed("remember", partial(call, "remember"), invented(50, count + random.randrange(1, 10**9)))
    print(f"target: recall under {TARGET_MS} ms at the 95th percentile: {'met' if max(slow) < TARGET_MS else 'MISSED'}")
    return max(slow) < TARGET_MS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gate", type=Path, default=HERE.parents[1] / "target/release/gate")
    parser.add_argument("--model", type=Path, help="a folder with the model; by default it is downloaded")
    parser.add_argument("--memories", type=int, default=50_000, help="in the store that is timed; 0 times nothing")
    parser.add_argument("--keep", type=Path, help="a folder in which that store is kept from one run to the next")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--tuning-only", action="store_true", help="leave the held-out questions unread")
    which.add_argument("--speed-only", action="store_true", help="score no questions")
    options = parser.parse_args()
    gate, sets = options.gate.resolve(), TUNING if options.tuning_only else [*TUNING, "held-out"]
    with tempfile.TemporaryDirectory() as scratch:
        met = options.speed_only or quality(gate, Path(scratch, "quality"), options.model, sets)
        store = (options.keep or Path(scratch, "speed")).resolve()
        met &= options.memories == 0 or speed(gate, store, options.model, options.memories)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
