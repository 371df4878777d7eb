"""A BERT encoder as an ONNX graph with 8-bit weights, built straight from safetensors so that torch is not needed."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from th_memory_core.errors import ModelError

# The first operator set with Gelu, and the file format that goes with it.
_OPSET, _IR_VERSION = 20, 9
# Seven bits: x86 processors without VNNI add pairs of products in 16 bits, which full-range weights overflow.
_WEIGHT_RANGE = 63
_TABLE_RANGE = 127


def from_safetensors(file: Path, config: Mapping[str, Any]) -> bytes:
    """The graph takes one text's `input_ids` and gives a vector for each token. With no padding, it needs no mask."""
    design = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
    if design != ("bert", "gelu", "absolute"):
        raise ModelError("the model has no ONNX file and is not a standard BERT; choose another, or export it to ONNX")
    with safe_open(file, "np") as tensors:
        prefix = "bert." if "bert.embeddings.word_embeddings.weight" in set(tensors.keys()) else ""
        bert = _Bert(lambda name: tensors.get_tensor(prefix + name).astype(np.float32, copy=False), config)
        hidden = bert.embeddings("input_ids")
        for layer in range(config["num_hidden_layers"]):
            hidden = bert.layer(hidden, f"encoder.layer.{layer}")
    graph = helper.make_graph(
        bert.nodes,
        "bert",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])],
        bert.constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR_VERSION)
    return bytes(model.SerializeToString())


class _Bert:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, weight: Callable[[str], NDArray[np.float32]], config: Mapping[str, Any]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weight = weight
        self._heads = config["num_attention_heads"]
        self._head_size = config["hidden_size"] // self._heads
        self._epsilon = config.get("layer_norm_eps", 1e-12)

    def embeddings(self, ids: str) -> str:
        table, scales = _quantised(self._weight("embeddings.word_embeddings.weight"), _TABLE_RANGE)
        words = self._op("Cast", self._op("Gather", table, ids), to=TensorProto.FLOAT)
        words = self._op("Mul", words, self._op("Gather", scales[:, None], ids))
        places = self._weight("embeddings.position_embeddings.weight")
        places = places + self._weight("embeddings.token_type_embeddings.weight")[0]
        used = self._op("Slice", places, np.array([0], np.int64), self._op("Shape", ids, start=1))
        return self._add_and_normalise(words, used, "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        attended = self._dense(self._attention(hidden, f"{name}.attention.self"), f"{name}.attention.output.dense")
        hidden = self._add_and_normalise(attended, hidden, f"{name}.attention.output")
        widened = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        return self._add_and_normalise(self._dense(widened, f"{name}.output.dense"), hidden, f"{name}.output")

    def _attention(self, hidden: str, name: str) -> str:
        by_head = np.array([0, 0, self._heads, self._head_size], np.int64)
        query, key, value = (
            self._op("Transpose", self._op("Reshape", self._dense(hidden, f"{name}.{part}"), by_head), perm=order)
            for part, order in (("query", [0, 2, 1, 3]), ("key", [0, 2, 3, 1]), ("value", [0, 2, 1, 3]))
        )
        scores = self._op("Mul", self._op("MatMul", query, key), np.array(self._head_size**-0.5, np.float32))
        mixed = self._op("MatMul", self._op("Softmax", scores), value)
        return self._op("Reshape", self._op("Transpose", mixed, perm=[0, 2, 1, 3]), np.array([0, 0, -1], np.int64))

    def _dense(self, source: str, name: str) -> str:
        """onnxruntime fuses these nodes into one integer kernel."""
        weights, scales = _quantised(self._weight(f"{name}.weight"), _WEIGHT_RANGE)
        levels, step, zero = outputs = [f"{name}.{part}" for part in ("levels", "step", "zero")]
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [source], outputs))
        product = self._op("Cast", self._op("MatMulInteger", levels, weights.T, zero), to=TensorProto.FLOAT)
        return self._op("Add", self._op("Mul", product, self._op("Mul", step, scales)), self._weight(f"{name}.bias"))

    def _add_and_normalise(self, first: str, second: str, name: str) -> str:
        scale, bias = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        return self._op("LayerNormalization", self._op("Add", first, second), scale, bias, epsilon=self._epsilon)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name


def _quantised(rows: NDArray[np.float32], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return whole numbers up to `limit`, and the scale of each row."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), 1e-12) / limit
    scaled = rows / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales.astype(np.float32)
