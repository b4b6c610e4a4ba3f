"""Gate with the model that it downloads, beside Hugging Face's tokenizer and ONNX Runtime."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REFERENCE = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
# A vector file has a record for each number from 0: three 32-bit fields, and a byte for each dimension.
HEAD_BYTES, WIDTH = 12, 384

BARCODES = "Keep barcodes as strings padded to GTIN-14; parsing them as integers drops leading zeros."
LOGIN = "Drivers log in with a one-time SMS code rather than a password."
REWORDED = "Can someone authenticate with a text message sent to their phone?"
TEXTS = [
    BARCODES,
    LOGIN,
    "Tea",
    "Crème fraîche, smørrebrød and İstanbul\N{RIGHT SINGLE QUOTATION MARK}s «Straße» cost 3,50 € — ¿vale?",
    "請求書は月末に送る。 Счета отправляются в конце месяца. 청구서 ΟΔΟΣ 🚚",
    "retryBudget::<u8>(x_1) in src/net/mod.rs returns `a|b` && $HOME^2",
    "Unsplittable " + "ab" * 60 + " word.",
    " ".join(f"z{number}q," for number in range(150)),
]


def reference_vectors():
    tokenizer = Tokenizer.from_file(hf_hub_download(REFERENCE, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    session = onnxruntime.InferenceSession(hf_hub_download(REFERENCE, "onnx/model.onnx"))
    for text in TEXTS:
        ids = numpy.array([tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        yield session.run(None, inputs)[0][0].mean(axis=0)


class RealModel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.root, cls.data = Path(scratch.name, "shop"), Path(scratch.name, "data")
        cls.root.mkdir()
        cls.env = os.environ | {"HOME": scratch.name, "GATE_DATA_DIR": str(cls.data), "GATE_REVIEWER_TOKEN": "a-token-for-this-test-alone"}
        cls.execute("git", "init", "--quiet")
        cls.execute("git", "-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "--allow-empty", "-m", "Begin")
        cls.gate("init", "--provider", "command", "--allow-unconfined", "--", "true")
        for text in TEXTS:
            cls.gate("knowledge", "add", "--kind", "fact", text)
        cls.by_words = cls.gate("knowledge", "recall", REWORDED)["hits"]
        cls.status = cls.gate("knowledge", "model", "add")

    @classmethod
    def execute(cls, *argv):
        ran = subprocess.run(argv, cwd=cls.root, env=cls.env, capture_output=True, text=True, check=False)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    @classmethod
    def gate(cls, *args):
        return json.loads(cls.execute(os.environ["GATE_BIN"], "--json", *args))

    def test_the_download_is_the_default_model(self):
        expected = {"model": "sentence-transformers/all-MiniLM-L6-v2", "is_default": True, "unread": 0, "problem": None}
        self.assertEqual(self.status, expected)

    def test_vectors_agree_with_the_reference(self):
        [file] = (self.data / "store/projections/vectors").iterdir()
        own = numpy.fromfile(file, dtype=numpy.int8).reshape(-1, HEAD_BYTES + WIDTH)[1:, HEAD_BYTES:].astype(float)
        for text, ours, theirs in zip(TEXTS, own, reference_vectors(), strict=True):
            with self.subTest(text=text[:40]):
                self.assertGreater(ours @ theirs / numpy.linalg.norm(ours) / numpy.linalg.norm(theirs), 0.9999)

    def test_other_words_are_understood_and_other_subjects_are_not_answered(self):
        def recalled(question):
            return [hit["text"] for hit in self.gate("knowledge", "recall", question)["hits"]]

        self.assertEqual((self.by_words, recalled(REWORDED)), ([], [LOGIN]))
        self.assertEqual(recalled("Do we have a dark mode?"), [])


if __name__ == "__main__":
    unittest.main()
