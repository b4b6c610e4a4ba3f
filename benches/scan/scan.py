#!/usr/bin/env python3
"""Times `gate scan` on a project and a home folder, as a whole process.

The baselines are the program's own start, and Python only parsing the same JSON and TOML files.
It exits 1 if the target is missed.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "crates/gate-scan/tests/fixtures/cases"
TARGET_MS = 50
PARSE = """
import json, sys, tomllib
for path in sys.argv[1:]:
    try:
        (tomllib.loads if path.endswith(".toml") else json.loads)(open(path, encoding="utf-8-sig").read())
    except ValueError:
        pass
"""


def lay_out(project: Path, home: Path) -> list[str]:
    """Every case at once, and the 1 MB of history that Claude Code keeps beside its servers."""
    for case in CASES.iterdir():
        into = home if case.name.startswith("home-") else project
        shutil.copytree(case, into, dirs_exist_ok=True, ignore=shutil.ignore_patterns("expected.json"))
    state = json.loads((home / ".claude.json").read_text())
    history = [{"display": f"Mend the test of module {n} " * 3, "pastedContents": {}} for n in range(80)]
    state["projects"] |= {f"/home/dana/src/p{n}": {"history": history, "mcpServers": {}} for n in range(100)}
    (home / ".claude.json").write_text(json.dumps(state))
    return [str(path) for folder in (project, home) for path in folder.rglob("*") if path.suffix in (".json", ".toml")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gate", type=Path, default=ROOT / "target/release/gate")
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    gate = str(options.gate.resolve())

    with tempfile.TemporaryDirectory() as scratch:
        project, home = Path(scratch, "project"), Path(scratch, "home")
        files = lay_out(project, home)
        env = {"PATH": os.environ["PATH"], "HOME": scratch, "GATE_REVIEWER_TOKEN": "a-reviewer-token-for-the-benchmark"}

        def run(*argv: str) -> str:
            return subprocess.run(argv, cwd=project, env=env, check=True, capture_output=True, text=True).stdout

        def measure(label: str, *argv: str) -> float:
            times = []
            for _ in range(options.runs):
                began = time.perf_counter()
                run(*argv)
                times.append((time.perf_counter() - began) * 1000)
            print(f"{label:<40} median {statistics.median(times):7.1f} ms, worst {max(times):7.1f} ms")
            return statistics.median(times)

        scan = (gate, "scan", "--home", str(home), "--json", "--fail-on", "never")
        report = json.loads(run(*scan))
        print(f"{len(report['files'])} configs, {len(report['servers'])} servers, {len(report['findings'])} findings")
        measure("baseline: gate --version", gate, "--version")
        measure("baseline: Python parsing the files", sys.executable, "-c", PARSE, *files)
        alone = measure("gate scan", *scan)
        run("git", "init", "--quiet")
        run("git", "add", "--all")
        run("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "--message=Begin")
        in_git = measure("gate scan, in a repository", *scan)
        run(gate, "init", "--provider", "command", "--check", "true", "--allow-unconfined", "--", "true")
        recorded = measure("gate scan, recorded in a project's log", *scan)

    met = max(alone, in_git, recorded) < TARGET_MS
    print(f"target: under {TARGET_MS} ms: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
