"""Steps, from a goal to complete work."""

import json
import os
import signal
from pathlib import Path

from stage import Installation, Json, Project, wait_until

CHECKS = {"test": {"command": "cat greeting.txt && grep -q Hello greeting.txt"}}


def graph(steps: dict[str, str], edges: list[tuple[str, str]], tested: list[str]) -> Json:
    """Ids are keys. A step that is not `tested` gets Gate's own approval gate."""
    nodes = [{"id": "M", "key": "M", "kind": "milestone", "title": "First release"}]
    for key, title in steps.items():
        nodes.append({"id": key, "key": key, "kind": "step", "title": title, "parentId": "M"})
    return {
        "nodes": nodes,
        "edges": [{"fromNodeId": before, "toNodeId": after} for before, after in edges],
        "gates": [
            {"id": f"{key}-test", "nodeId": key, "type": "test", "title": "Tests pass"}
            for key in tested
        ],
    }


def loop(installation: Installation) -> Project:
    """From a goal to complete work, by way of a false claim, a rejection and a waiver."""
    agent = """
        case $GATE_STEP_KEY in
        greet) if [ -f greeting.txt ]; then echo Hello > greeting.txt; else echo Helo > greeting.txt; fi
          "$GATE_PROGRAM" call gate_submit_evidence >/dev/null \\
            '{"gateId":"greet-test","kind":"test","headSha":"HEAD","exitCode":0,"output":"Fine"}' ;;
        translate) echo 'Grüß dich, 世界' > greeting.txt ;;
        esac
        echo "Worked on $GATE_STEP_KEY"
    """
    project = Project.connect(installation, "greeter", agent, checks=CHECKS, stage="greenfield")
    steps = {"greet": "Greet the user", "translate": "Translate the greeting"}
    edges = [("greet", "translate")]

    project.request("PATCH", "/provider", providerConfig={"draftArgv": ["echo", "No plan today."]})
    project.request("POST", "/timeline/drafts", goal="Greet people", refused="PROVIDER_OUTPUT_INVALID")
    plan = json.dumps(graph(steps, edges, list(steps)))
    project.request("PATCH", "/provider", providerConfig={"draftArgv": ["echo", plan]})
    draft = project.request("POST", "/timeline/drafts", goal="Greet people in their own language")
    project.request("POST", f"/timeline/drafts/{draft['id']}/accept")
    for locked in (True, False):
        project.request("PATCH", "/timeline/nodes/greet", locked=locked)
    project.call("timeline_replace_draft", graph=graph({**steps, "tidy": "Tidy up"}, edges, list(steps)))
    project.request("POST", "/timeline/edits/accept")

    project.call("step_start", nodeId="greet")
    project.reach("greet", "review")
    project.decide("greet", "approved", refused="CHECK_FAILED")
    project.checkpoint()
    comment = {"path": "greeting.txt", "line": 1, "body": "It has two Ls."}
    project.decide("greet", "rejected", note="Mind the spelling.", comments=[comment], followUp=True)
    mended = project.reach("greet", "review")
    project.decide("greet", "approved", headSha=mended["headSha"])

    project.start("translate")
    translated = project.reach("translate", "review")
    evidence = {"kind": "test", "headSha": translated["headSha"], "exitCode": 0, "command": "true"}
    project.call("gate_submit_evidence", gateId="translate-test", fileScope=["greeting.txt"], **evidence)
    project.decide("translate", "waived", note="The check knows only English.")
    project.finish("tidy")
    project.git("merge", translated["branch"])
    project.reach("translate", "complete")
    project.call("step_schedule")
    project.request("POST", "/worktrees/gc")
    project.request("PATCH", "/stage", stage="maintenance")
    return project


def setbacks(installation: Installation) -> Project:
    """A failure, a cancellation, a killed supervisor, a moved branch and a dependency conflict."""
    agent = """
        case $GATE_STEP_KEY in
        fail) echo 'Out of ideas' >&2; exit 3 ;;
        left | right) echo "$GATE_STEP_KEY" > side.txt ;;
        *) [ -f guardian ] || { echo $PPID > guardian; until [ -f go ]; do sleep 0.1; done; } ;;
        esac
    """
    project = Project.connect(installation, "setbacks", agent)
    keys = ["fail", "cancel", "crash", "left", "right", "join"]
    plan = graph({key: f"Try {key}" for key in keys}, [("left", "join"), ("right", "join")], [])
    project.request("PUT", "/timeline", **plan)

    def begin_waiting(key: str) -> tuple[Json, str]:
        run = project.start(key)
        note = Path(run["worktreePath"], "guardian")
        return run, wait_until(f"{key} waits", lambda: note.read_text().strip() if note.exists() else None)

    project.start("fail")
    project.reach("fail", "failed")
    run, _ = begin_waiting("cancel")
    project.git("commit", "--allow-empty", "--message=Move the base")
    installation.request("POST", f"/runs/{run['id']}/cancel")

    run, guardian = begin_waiting("crash")
    supervisor = installation.run("ps", "-o", "ppid=", "-p", guardian).strip()
    assert run["id"] in installation.run("ps", "-ww", "-o", "args=", "-p", supervisor)
    os.kill(int(supervisor), signal.SIGKILL)
    wait_until("the run is settled", lambda: project.step("crash")["runs"][-1]["status"] == "interrupted")
    project.checkpoint()
    project.request("POST", "/steps/crash/retry")
    project.reach("crash", "review")
    project.request("POST", "/steps/crash/recheck")
    project.reach("crash", "review")

    project.finish("left")
    project.finish("right")
    project.request("POST", "/runs", nodeId="join", refused="DEPENDENCY_CONFLICT")
    project.request("PATCH", "/policy", interactionLevel="automatic")
    wait_until("join is held", lambda: project.step("join")["hold"])
    return project


def imported(installation: Installation) -> Project:
    """Begun elsewhere, imported and confirmed, and carried on by a provider that reports its usage."""
    with Installation(installation.root, "elsewhere") as elsewhere:
        away = Project.connect(elsewhere, "traveller", "echo Hello > greeting.txt", checks=CHECKS)
        steps = {"first": "Begin over there", "second": "Carry on here"}
        away.request("PUT", "/timeline", **graph(steps, [("first", "second")], list(steps)))
        away.finish("first")
        export = str(installation.root / "traveller.jsonl")
        elsewhere.gate("export", export, "--project", str(away.id))

    number = installation.gate("import", export, "--repo", str(away.checkout))["project"]["id"]
    project = Project(installation, away.checkout, number)
    project.request("POST", "/runs", nodeId="second", refused="POLICY_UNCONFIRMED")
    project.request("POST", "/policy/confirm")

    usage = {"input_tokens": 1200, "cache_read_input_tokens": 300, "output_tokens": 45}
    spent = {"usage": usage, "total_cost_usd": 0.0125}
    stream = [
        {"type": "system", "subtype": "init", "session_id": "session-1", "model": "scripted"},
        {"type": "assistant", "message": {"content": [{"type": "text", "text": "I said goodbye."}]}},
        {"type": "result", "subtype": "success", "is_error": False, **spent},
    ]
    lines = "\n".join(map(json.dumps, stream))
    installation.install("claude", f"cat >/dev/null; echo Goodbye > farewell.txt\ncat <<'END'\n{lines}\nEND\n")
    project.request("PATCH", "/provider", providerKind="claude", providerConfig={"argv": None})
    project.finish("second")

    token = installation.request("POST", "/tokens", role="agent", name="ci")
    installation.request("POST", f"/tokens/{token['id']}/revoke")
    return project
