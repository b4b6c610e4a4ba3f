"""tools/verify-export and `gate verify` must accept and refuse the same files."""

import base64
import copy
import json
import os
import runpy
import subprocess
import sys
import tempfile
import unittest
import uuid
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOL = ROOT / "tools/verify-export"
GATE = os.environ["GATE_BIN"]
sys.path.insert(0, str(ROOT / "replay-fixtures"))

from blake3 import blake3  # noqa: E402
from scenarios import redaction  # noqa: E402
from stage import Installation  # noqa: E402

tool = runpy.run_path(str(TOOL))
SECRET = redaction.SECRETS[0].encode()


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def bodies(lines, kind):
    return [line[kind] for line in lines if kind in line]


def event(lines, kind):
    return [each for each in bodies(lines, "event") if each["type"] == kind][-1]


def masked_blob(lines):
    return next(each for each in bodies(lines, "blob") if b"*" * len(SECRET) in base64.b64decode(each["content"]))


def edit(holder, name, old, new):
    content = base64.b64decode(holder[name])
    assert old in content
    holder[name] = base64.b64encode(content.replace(old, new)).decode()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def replacement(part, sequence, original, masked, ranges):
    bounds = b"".join(varint(bound) for pair in ranges for bound in pair)
    hashes = blake3(original).digest() + blake3(masked).digest()
    return varint(part) + varint(sequence) + hashes + varint(len(ranges)) + bounds


def append_redaction(lines, payload, version=1):
    """With a correct hash, as anyone who can write the file could."""
    trailer, chain = lines[-1]["trailer"], uuid.UUID(lines[0]["header"]["chain"]).bytes
    added = {
        **bodies(lines, "event")[-1],
        **{"sequence": trailer["events"] + 1, "type": "log.content.redacted", "version": version},
        **{"causation": None, "receipt": None, "blobs": [], "payload": base64.b64encode(payload).decode()},
    }
    export = tool["Export"](Path(), hashes=[bytes.fromhex(trailer["head"])] * added["sequence"])
    try:
        export.link(chain, added)
    except tool["Fault"]:
        added["hash"] = export.hashes[-1].hex()
    trailer.update(events=added["sequence"], head=added["hash"])
    lines.insert(-1, {"event": added})


def replace_payload(lines, kind, change, ranges):
    target = event(lines, kind)
    before = base64.b64decode(target["payload"])
    target["payload"] = base64.b64encode(change(before)).decode()
    append_redaction(lines, b"\1" + replacement(0, target["sequence"], before, change(before), ranges))


def cut_redactions(lines):
    lines[:] = [line for line in lines if line.get("event", {}).get("type") != "log.content.redacted"]
    last = bodies(lines, "event")[-1]
    lines[-1]["trailer"].update(events=last["sequence"], head=last["hash"])


def swap_redactions(lines):
    one, other = (at for at, line in enumerate(lines) if line.get("event", {}).get("type") == "log.content.redacted")
    lines[one], lines[other] = lines[other], lines[one]


def stray_blob(lines):
    lines.insert(1, {"blob": {"hash": blake3(b"x").hexdigest(), "content": "eA=="}})
    lines[-1]["trailer"]["blobs"] += 1


def replace_redaction(lines):
    replace_payload(lines, "log.content.redacted", lambda content: content, [(0, 1)])


def mask_fewer(lines):
    blob = masked_blob(lines)
    content = base64.b64decode(blob["content"])
    at = content.index(b"***")
    hashes = bytes.fromhex(blob["hash"]) + blake3(content).digest()
    append_redaction(lines, b"\1\2\0" + hashes + b"\1" + varint(at) + varint(at + 1))


def star_start(content):
    return b"**" + content[2:]


def declare(*fields):
    return lambda lines: append_redaction(lines, b"\1" + replacement(*fields))


COMMIT = "agent.run.committed"
DECISION = "gate.approval.decided"
# What is done to the redacted export, and the tool's words for it.
DAMAGE = {
    "a changed actor": (lambda it: event(it, DECISION)["actor"].update(id="reviewer:eve"), "match its hash"),
    "a changed time": (lambda it: event(it, COMMIT).update(time=0), "match its hash"),
    "a changed payload": (lambda it: event(it, COMMIT).update(payload="AA=="), "match its hash"),
    "a removed event": (lambda it: it.remove({"event": event(it, COMMIT)}), "expected event"),
    "swapped redactions": (swap_redactions, "undoes an earlier"),
    "another chain": (lambda it: it[0]["header"].update(chain=str(uuid.uuid4())), "match its hash"),
    "an added member": (lambda it: event(it, COMMIT).update(approved=True), "expected an object"),
    "a causation of 0": (lambda it: event(it, "project.created").update(causation=0), "causation"),
    "no header": (lambda it: it.pop(0), "not the header"),
    "no trailer": (lambda it: it.pop(), "expected the trailer"),
    "nothing at all": (list.clear, "not the header"),
    "a wrong count": (lambda it: it[-1]["trailer"].update(events=1), "trailer disagrees"),
    "more after the trailer": (lambda it: it.append(it[-1]), "more after"),
    "a repeated blob": (lambda it: it.insert(1, it[1]), "repeated"),
    "a blob that no event names": (stray_blob, "no event names"),
    "a missing masked blob": (lambda it: it.remove({"blob": masked_blob(it)}), "missing"),
    "masks with no redaction": (cut_redactions, "match its hash"),
    "a changed masked payload": (lambda it: edit(event(it, DECISION), "payload", b"gone", b"here"), "declares"),
    "a changed masked reply": (lambda it: edit(event(it, "timeline.replaced")["receipt"], "reply", b"Replace", b"Destroy"), "declares"),
    "a secret put back": (lambda it: edit(masked_blob(it), "content", b"*" * len(SECRET), SECRET), "declares"),
    "ranges that hold no masks": (lambda it: replace_payload(it, COMMIT, bytes.swapcase, [(0, 2)]), "declares"),
    "a range past the end": (lambda it: replace_payload(it, COMMIT, star_start, [(0, 2), (900, 901)]), "outside"),
    "ranges that touch": (lambda it: replace_payload(it, COMMIT, star_start, [(0, 1), (1, 2)]), "touch"),
    "no ranges": (lambda it: replace_payload(it, COMMIT, star_start, []), "ranges are empty"),
    "a replaced redaction": (replace_redaction, "itself replaced"),
    "fewer masks than before": (mask_fewer, "undoes an earlier"),
    "a redaction of a later event": (declare(0, 9999, b"ab", b"a*", [(1, 2)]), "no earlier event"),
    "a redaction of an absent blob": (declare(2, 0, b"ab", b"a*", [(1, 2)]), "blob that is missing"),
    "a redaction of an absent reply": (lambda it: declare(1, event(it, COMMIT)["sequence"], b"ab", b"a*", [(1, 2)])(it), "reply that is missing"),
    "an empty redaction": (lambda it: append_redaction(it, b"\0"), "is empty"),
    "a later version of redaction": (lambda it: append_redaction(it, b"\0", version=2), "unknown version"),
}


class Format(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="gate-", dir="/tmp")
        cls.addClassCleanup(scratch.cleanup)
        cls.root = Path(scratch.name).resolve()
        (cls.root / "bin").mkdir()
        (cls.root / "bin/gate").symlink_to(GATE)
        cls.before, cls.after = cls.root / "before.jsonl", cls.root / "after.jsonl"
        with Installation(cls.root, "data") as installation:
            project = redaction.leak(installation)
            installation.gate("export", str(cls.before), "--project", str(project.id))
            redaction.erase(installation)
            installation.gate("export", str(cls.after), "--project", str(project.id))
        installation.server.stdout.close()
        cls.env = installation.env

    def run_program(self, *argv):
        done = subprocess.run(argv, env=self.env, capture_output=True, text=True)
        self.assertNotIn("Traceback", done.stderr)
        return done.returncode, done.stdout + done.stderr

    def script(self, code, *args):
        found, said = self.run_program(sys.executable, TOOL, *args)
        self.assertEqual(found, code, said)
        return said

    def both(self, code, file):
        found, said = self.run_program(GATE, "verify", file)
        self.assertEqual(found, code, said)
        return self.script(code, file)

    def write(self, lines):
        file = self.root / "changed.jsonl"
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return file

    def test_each_fixture_verifies_to_its_head(self):
        exports = sorted(ROOT.glob("replay-fixtures/*/*.jsonl"))
        self.assertGreater(len(exports), 3)
        for export in exports:
            with self.subTest(export):
                self.assertIn(read(export)[-1]["trailer"]["head"], self.both(0, export))

    def test_a_redacted_export_verifies_and_shows_what_was_replaced(self):
        said = self.both(0, self.after)
        self.assertEqual(said.count("is a redaction by 'reviewer:ada'"), 2)
        self.assertIn(f"payload {event(read(self.after), DECISION)['sequence']} '{DECISION}'", said)
        self.script(0, self.after, "--earlier", self.before)
        self.assertIn("does not continue", self.script(1, self.before, "--earlier", self.after))

    def test_a_file_as_an_editor_saves_it_verifies(self):
        file = self.root / "saved.jsonl"
        escaped = self.after.read_bytes().replace(b"log.content", b"log\\u002econtent")
        file.write_bytes(b"\xef\xbb\xbf" + escaped.replace(b"\n", b"\r\n\r\n"))
        self.both(0, file)

    def test_damage_is_refused(self):
        sound = read(self.after)
        self.both(0, self.write(sound))
        for name, (damage, words) in DAMAGE.items():
            with self.subTest(name):
                lines = copy.deepcopy(sound)
                damage(lines)
                self.assertIn(words, self.both(1, self.write(lines)))

    def test_a_file_that_is_cut_short_or_ambiguous_is_refused(self):
        content, file = self.after.read_bytes(), self.root / "bad.jsonl"
        for bad in (content[: len(content) // 2], b"\xff\0", content.replace(b'"time":', b'"time":1,"time":', 1)):
            file.write_bytes(bad)
            self.both(1, file)

    def test_a_redaction_that_changes_more_than_it_declares_is_shown_and_an_earlier_export_exposes_it(self):
        lines = read(self.before)
        at = base64.b64decode(event(lines, DECISION)["payload"]).index(SECRET)

        def forge(content):
            return content.replace(SECRET, b"*" * len(SECRET)).replace(b"gone", b"here")

        replace_payload(lines, DECISION, forge, [(at, at + len(SECRET))])
        file = self.write(lines)
        self.assertIn(DECISION, self.both(0, file))
        self.assertIn("changed more", self.script(1, file, "--earlier", self.before))

    def test_gate_refuses_a_replaced_commit_which_the_hashes_alone_allow(self):
        lines = read(self.before)
        replace_payload(lines, COMMIT, lambda content: content[:20] + b"**" + content[22:], [(20, 22)])
        file = self.write(lines)
        self.assertIn(COMMIT, self.script(0, file))
        for command in ("verify", "replay", "import"):
            code, said = self.run_program(GATE, command, file)
            self.assertEqual(code, 1, said)
            self.assertIn(f"may not mask headSha of {COMMIT}", said)


if __name__ == "__main__":
    unittest.main()
