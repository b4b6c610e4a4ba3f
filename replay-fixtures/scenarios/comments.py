"""What a reviewer writes and looks at before deciding."""

from stage import Installation, Project

from .steps import graph


def comments(installation: Installation) -> Project:
    """Artifacts of a claim and a check, then drafts that are rewritten, discarded, sent and kept."""
    agent = r"""
        printf 'Helo\nworld\n' > greeting.txt
        printf 'GIF89a\001\000\001\000' > "$TMPDIR/page.gif"
        "$GATE_PROGRAM" call gate_submit_evidence >/dev/null \
          '{"gateId":"greet-test","kind":"screenshot","headSha":"HEAD","artifactPath":"page.gif"}'
    """
    checks = {"test": {"command": 'wc -l < greeting.txt > "$GATE_ARTIFACTS/lines.txt"'}}
    project = Project.connect(installation, "reviewed", agent, checks=checks)
    project.call("timeline_replace_draft", graph=graph({"greet": "Greet the user"}, [], ["greet"]))
    project.start("greet")
    drafts = f"/runs/{project.reach('greet', 'review')['id']}/comments"

    def draft(line: int, body: str, **more: str) -> str:
        drafted = installation.request("POST", f"{drafts}?path=greeting.txt", line=line, body=body, **more)
        return str(drafted["id"])

    draft(1, "It has two Ls.", commentId=draft(1, "Spelling."))
    installation.request("POST", f"{drafts}/{draft(2, 'Which world?')}/discard")
    sent = installation.request("GET", drafts)["drafts"]
    draft(2, "For the next round.")
    project.decide("greet", "rejected", comments=sent, followUp=False)
    return project
