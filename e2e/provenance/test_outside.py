"""What Gate signs, read with securesystemslib, in-toto's bindings, and the docs' formats alone."""

import base64
import copy
import hashlib
import json
import os
import struct
import subprocess
import tempfile
import unittest
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key
from google.protobuf import json_format
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

CHECK = "test -f done.txt"


def checkpoint_message(chain, sequence, head, millis):
    """docs/checkpoints.md"""
    return b"gate.checkpoint.v1\0" + uuid.UUID(chain).bytes + struct.pack(">Q", sequence) + head + struct.pack(">q", millis)


class Outside(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="gate-provenance-")
        cls.addClassCleanup(scratch.cleanup)
        cls.home = Path(scratch.name)
        cls.repo = cls.home / "shop"
        cls.repo.mkdir()
        cls.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(cls.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GATE_DATA_DIR": str(cls.home / "data"),
            "GATE_REVIEWER_TOKEN": "a-reviewer-token-for-tests",
        }
        cls.git("init", "--initial-branch=main")
        cls.git("commit", "--allow-empty", "--message=Begin")
        agent = ["sh", "-c", "echo done > done.txt"]
        cls.gate("init", "--provider", "command", "--check", CHECK, "--allow-unconfined", "--", *agent)
        graph = {
            "nodes": [
                {"id": "M", "key": "M", "kind": "milestone", "title": "The shop"},
                {"id": "A", "key": "A", "kind": "step", "title": "Open the café", "parentId": "M"},
            ],
            "edges": [],
            "gates": [{"nodeId": "A", "type": "test", "title": "Tests pass"}],
        }
        cls.gate("call", "timeline_replace_draft", json.dumps({"graph": graph}))
        cls.gate("run", "A")
        cls.gate("approve", "A")
        cls.commit = json.loads(cls.gate("status", "--json"))["steps"][0]["runs"][0]["headSha"]
        cls.public_key = load_pem_public_key(cls.gate("checkpoint", "--public-key"))
        cls.attestation = json.loads(cls.gate("attest", "A"))

    @classmethod
    def execute(cls, *argv, code=0):
        done = subprocess.run(argv, cwd=cls.repo, env=cls.env, stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == code, done
        return done.stdout

    @classmethod
    def git(cls, *args):
        return cls.execute("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", *args)

    @classmethod
    def gate(cls, *args, code=0):
        return cls.execute(os.environ["GATE_BIN"], *args, code=code)

    def envelope(self):
        return Envelope.from_dict(copy.deepcopy(self.attestation))

    def test_securesystemslib_verifies_an_attestation_and_no_other(self):
        key = SSlibKey.from_crypto(self.public_key)
        self.assertEqual(list(self.envelope().verify([key], 1)), [key.keyid])

        changed = self.envelope()
        changed.payload = changed.payload.replace(b'"first"', b'"grace"')
        with self.assertRaises(VerificationError):
            changed.verify([key], 1)
        stranger = CryptoSigner.generate_ed25519(keyid=key.keyid).public_key
        with self.assertRaises(VerificationError):
            self.envelope().verify([stranger], 1)

    def test_the_payload_is_an_in_toto_statement_that_git_bears_out(self):
        envelope = self.envelope()
        self.assertEqual(envelope.payload_type, "application/vnd.in-toto+json")
        parsed = json_format.Parse(envelope.payload, statement_pb2.Statement())
        Statement.copy_from_pb(parsed).validate()
        self.assertEqual(dict(parsed.subject[0].digest), {"gitCommit": self.commit})

        predicate = json.loads(envelope.payload)["predicate"]
        named = self.git("rev-parse", "main", f"{self.commit}^{{tree}}").decode().split()
        self.assertEqual([predicate["base"], predicate["tree"]], named)
        listing = self.git("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "main", self.commit)
        self.assertEqual(predicate["change"], {"sha256": hashlib.sha256(listing).hexdigest()})
        self.assertEqual([(it["command"], it["passed"]) for it in predicate["checks"]], [(CHECK, True)])
        self.assertEqual([(it["reviewer"], it["decision"]) for it in predicate["reviews"]], [("first", "approved")])

    def test_gate_audits_an_envelope_that_securesystemslib_signed(self):
        private = load_pem_private_key((self.home / "data/store/installation.key").read_bytes(), None)
        key, file = self.home / "gate.pub", self.home / "outside.json"
        key.write_bytes(self.gate("checkpoint", "--public-key"))
        for signer, code in [(CryptoSigner(private), 0), (CryptoSigner.generate_ed25519(), 1)]:
            statement = json.dumps(json.loads(self.envelope().payload), indent=1, sort_keys=True)
            envelope = Envelope(statement.encode(), "application/vnd.in-toto+json", {})
            envelope.sign(signer)
            file.write_text(json.dumps(envelope.to_dict()))
            self.gate("audit", f"main..{self.commit}", "--key", key, "--attestation", file, code=code)

    def test_a_checkpoint_verifies_as_documented(self):
        kept = json.loads(self.gate("checkpoint").splitlines()[1])
        time = datetime.fromisoformat(kept["time"].replace("Z", "+00:00"))
        millis = (time - datetime(1970, 1, 1, tzinfo=timezone.utc)) // timedelta(milliseconds=1)
        signature, head = bytes.fromhex(kept["signature"]), bytes.fromhex(kept["hash"])
        self.public_key.verify(signature, checkpoint_message(kept["chain"], kept["sequence"], head, millis))
        with self.assertRaises(InvalidSignature):
            self.public_key.verify(signature, checkpoint_message(kept["chain"], kept["sequence"] - 1, head, millis))

    def test_the_checkpoints_of_an_export_verify_as_documented(self):
        export = self.home / "shop.jsonl"
        self.gate("export", export)
        lines = [json.loads(line) for line in export.read_text().splitlines()]
        events = [line["event"] for line in lines if "event" in line]
        signed = [pair for pair in zip(events, events[1:]) if pair[1]["type"] == "log.checkpoint.signed"]
        self.assertTrue(signed)
        for before, event in signed:
            payload = base64.b64decode(event["payload"])
            head = bytes.fromhex(before["hash"])
            self.assertEqual((payload[-130:-98], payload[-97:-65]), (head, self.public_key.public_bytes_raw()))
            message = checkpoint_message(lines[0]["header"]["chain"], before["sequence"], head, event["time"])
            self.public_key.verify(payload[-64:], message)


if __name__ == "__main__":
    unittest.main()
