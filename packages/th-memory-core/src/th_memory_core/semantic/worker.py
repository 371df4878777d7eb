"""The process that runs the model. For each line with a JSON list of texts, it writes a line of vectors in hex."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from th_memory_core.semantic.encoder import GRAPH, MANIFEST, TOKENIZER

# Leaves most of a workstation to its user.
_MAX_THREADS = 4


class _Model:
    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        self._pools_first = manifest["pooling"] == "first"
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(manifest["tokens"])
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        blank = self._pooled("")
        self._blank = blank / max(float(np.linalg.norm(blank)), 1e-12)

    def embed(self, text: str) -> str:
        vector = self._pooled(text)
        # Short or senseless texts all lean towards the empty text, which would make them look alike.
        vector = vector - (vector @ self._blank) * self._blank
        # Only the direction matters, so each vector fills the range of a byte and its scale is dropped.
        return str(np.rint(vector * (127 / max(np.abs(vector).max(), 1e-12))).astype(np.int8).tobytes().hex())

    def _pooled(self, text: str) -> NDArray[np.float32]:
        """One text at a time: in a batch, 8-bit arithmetic would make each vector depend on its companions."""
        ids = np.array([self._tokenizer.encode(text).ids or [0]], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        tokens = output.reshape(-1, output.shape[-1])
        return np.asarray(tokens[0] if self._pools_first else tokens.mean(axis=0), np.float32)


def main() -> None:
    model = _Model(Path(sys.argv[1]))
    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        for line in sys.stdin:
            print(*pool.map(model.embed, json.loads(line)), flush=True)


if __name__ == "__main__":
    main()
