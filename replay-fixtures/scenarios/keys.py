"""Reviewers' signing keys, and what they signed. Recording needs `ssh-keygen` and `openssl`."""

import base64
import hashlib
import http.client
import json
import subprocess

from stage import Installation, Json, Project

from .steps import CHECKS, graph

ORIGIN = "http://localhost:4177"


def base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def output(*argv: str, stdin: bytes = b"") -> bytes:
    return subprocess.run(argv, input=stdin, check=True, capture_output=True).stdout


class SshKey:
    def __init__(self, installation: Installation, name: str) -> None:
        self.file = installation.root / f"{name}.key"
        output("ssh-keygen", "-t", "ed25519", "-N", "", "-C", name, "-f", str(self.file))
        self.description = {"kind": "ssh", "publicKey": self.file.with_suffix(".key.pub").read_text()}

    def sign(self, asked: Json) -> Json:
        argv = ["ssh-keygen", "-Y", "sign", "-n", asked["namespace"], "-f", str(self.file)]
        return {"kind": "ssh", "signature": output(*argv, stdin=asked["statement"].encode()).decode()}


class Passkey:
    def __init__(self, installation: Installation) -> None:
        self.file = str(installation.root / "passkey.pem")
        output("openssl", "ecparam", "-genkey", "-name", "prime256v1", "-out", self.file)
        public = base64url(output("openssl", "pkey", "-in", self.file, "-pubout", "-outform", "DER"))
        self.description = {"kind": "passkey", "publicKey": public, "credentialId": "AQID", "origin": ORIGIN}

    def sign(self, asked: Json) -> Json:
        client = json.dumps({"type": "webauthn.get", "challenge": asked["challenge"], "origin": ORIGIN}).encode()
        present_and_verified, counter = b"\x05", bytes(4)
        data = hashlib.sha256(asked["rpId"].encode()).digest() + present_and_verified + counter
        signed = output("openssl", "dgst", "-sha256", "-sign", self.file, stdin=data + hashlib.sha256(client).digest())
        return {
            "kind": "passkey",
            "credentialId": "AQID",
            "authenticatorData": base64url(data),
            "clientDataJson": base64url(client),
            "signature": base64url(signed),
        }


def demand(project: Project, method: str, path: str, body: Json) -> Json:
    """The details with which an unsigned request is refused."""
    installation = project.installation
    headers = {"Authorization": f"Bearer {installation.token}", "Content-Type": "application/json"}
    connection = http.client.HTTPConnection(installation.address)
    url = f"/api/v1/projects/{project.id}{path}"
    connection.request(method, url, json.dumps(body), {**headers, "Idempotency-Key": "refused"})
    return json.load(connection.getresponse())["error"]["details"]


def keys(installation: Installation) -> Project:
    """Every kind of statement, so that no later Gate words one differently."""
    project = Project.connect(installation, "signed", "echo Hello > greeting.txt", checks=CHECKS)
    project.reads.append("key_list")
    plan = graph({"A": "Greet", "B": "Greet again"}, [("A", "B")], ["A", "B"])
    project.request("PUT", "/timeline", **plan)

    def enrolment(key: SshKey | Passkey, **more: Json) -> tuple[Json, str]:
        prepared = project.request("POST", "/keys/prepare", **key.description, **more)
        proof = {"proof": key.sign(prepared), "recoveryPublicKey": prepared["recoveryPublicKey"]}
        return {**key.description, **proof}, prepared["recoverySecret"]

    def signed(key: SshKey | Passkey, method: str, path: str, **body: Json) -> None:
        asked = demand(project, method, path, body)
        project.request(method, path, signature=key.sign(asked), **body)

    lost, passkey, new = SshKey(installation, "lost"), Passkey(installation), SshKey(installation, "new")
    body, secret = enrolment(lost)
    fingerprint = project.request("POST", "/keys", **body)["keys"][0]["fingerprint"]
    signed(lost, "PATCH", "/policy", requireSignature=True)
    signed(lost, "POST", "/keys", **enrolment(passkey)[0])
    recovery = {"kind": "recovery", "secret": secret}
    project.request("POST", "/keys", **enrolment(new, recover=True)[0], replaces=[fingerprint], signature=recovery)
    signed(new, "PUT", "/timeline", **{**plan, "gates": plan["gates"][:1]})
    signed(new, "PATCH", "/policy", checks={**CHECKS, "lint": {"command": "true", "timeoutSeconds": 5}})
    signed(new, "PATCH", "/provider", providerConfig={"draftArgv": ["true"]})
    project.start("A")
    project.reach("A", "review")
    comments = [{"path": "greeting.txt", "line": 1, "body": "Too curt?"}]
    signed(new, "POST", "/steps/A/decisions", decision="rejected", note="Hm", comments=comments, followUp=False)
    signed(passkey, "POST", "/steps/A/decisions", decision="approved")
    project.checkpoint()
    return project
