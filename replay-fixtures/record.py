#!/usr/bin/env python3
"""Records a store, its exports and their states from the real `gate` binary, in a new folder."""

import argparse
import base64
import getpass
import gzip
import json
import re
import shutil
import socket
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True

from scenarios import SCENARIOS
from stage import Installation, Project

HERE = Path(__file__).resolve().parent


def refuse_leaks(export: Path) -> None:
    """A fixture is published, so it may not name the machine that it was recorded on."""
    lines = export.read_text()
    encoded = re.findall(r'"(?:content|payload|reply)":"([^"]*)"', lines)
    texts = [re.sub(r'"(?:content|payload|reply)":"[^"]*"', "", lines)]
    texts += [base64.b64decode(each).decode(errors="replace") for each in encoded]
    user, host = map(re.escape, (getpass.getuser(), socket.gethostname()))
    folders = (re.escape(str(each)) for each in (HERE.parent, Path.home()) if each != Path("/"))
    # A user or host may be named like an ordinary word, so look for it where a name would be.
    private = re.compile("|".join([*folders, rf"[/:@]({user}|{host})\b", rf"\b{user}@"]))
    for text in texts:
        if found := private.search(text):
            sys.exit(f"{export.name} holds {found.group()!r}, so nothing was kept")


def save(installation: Installation, projects: dict[str, Project], folder: Path) -> None:
    for name, project in projects.items():
        project.checkpoint()
        state = {"status": project.checkpoints, "end": project.ending()}
        (folder / f"{name}.state.json").write_text(json.dumps(state, indent=1) + "\n")
        installation.gate("export", str(folder / f"{name}.jsonl"), "--project", str(project.id))
    installation.gate("export", str(folder / "installation.jsonl"), "--installation")
    tokens = installation.request("GET", "/tokens")
    (folder / "tokens.json").write_text(json.dumps(tokens, indent=1) + "\n")
    backup = installation.root / "backup.db"
    installation.gate("backup", str(backup))
    (folder / "gate.db.gz").write_bytes(gzip.compress(backup.read_bytes(), mtime=0))
    for export in folder.glob("*.jsonl"):
        refuse_leaks(export)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the folder to make under replay-fixtures/")
    parser.add_argument("scenarios", nargs="*", help=f"of {', '.join(SCENARIOS)}; all by default")
    parser.add_argument("--gate", type=Path, default=HERE.parent / "target/debug/gate")
    args = parser.parse_args()
    target = HERE / args.name
    if target.exists():
        parser.error(f"{target} exists, and a recording is never replaced; choose another name")
    if unknown := set(args.scenarios) - set(SCENARIOS):
        parser.error(f"there is no scenario {', '.join(sorted(unknown))}")
    if not args.gate.is_file():
        parser.error(f"there is no {args.gate}; run `cargo build -p gate`, or give --gate")

    with tempfile.TemporaryDirectory(prefix="gate-", dir="/tmp") as scratch:
        root = Path(scratch).resolve()
        for folder in ("bin", "recording"):
            (root / folder).mkdir()
        shutil.copy(args.gate, root / "bin/gate")
        with Installation(root, "data") as installation:
            projects = {name: SCENARIOS[name](installation) for name in args.scenarios or SCENARIOS}
            save(installation, projects, root / "recording")
        shutil.copytree(root / "recording", target, copy_function=shutil.copyfile)
    print(f"Recorded {target}")


if __name__ == "__main__":
    main()
