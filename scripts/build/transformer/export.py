"""Write a run's checkpoint as the bundled transformer: an ONNX graph with 8-bit weights, and its vocabulary.

    python scripts/build/transformer/export.py RUN

Each token's activations are rounded on their own, as in training, so that no token's result depends on its batch.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from network import EPSILON, HEADS, POINTER, SCALES, TOKENS, WIDTH, Layer, Network
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data
from quantised import LEFT_RANGE, ZERO_POINT, Linear
from train import Trainer

from paraphrase.transformer.runtime import GRAPH, VOCABULARY, WEIGHTS

_FILE_BYTES = 33_000_000


class Graph:
    """Builds a graph a node at a time. Each method gives the name of its result."""

    def __init__(self, network: Network) -> None:
        self._names = {id(value): name for name, value in network.named_parameters()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """An input is a name, or else a constant."""
        name = name or f"{operator}{len(self.nodes)}"
        names = [one if isinstance(one, str) else self.constant(one, self._names.get(id(one), "")) for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def linear(self, module: Linear, inputs: str) -> str:
        name = self._names[id(module.weight)]
        weight, scales = self.constant(module.rounded[1], name), self.constant(module.rounded[2], f"{name}{SCALES}")
        largest = self("ReduceMax", self("Abs", inputs), axes=[-1])
        scale = self("Mul", self("Max", largest, np.float32(1e-12)), np.float32(1 / LEFT_RANGE))
        one, zero = np.float32(1), np.uint8(ZERO_POINT)
        integers = self("QuantizeLinear", self("Div", inputs, scale), one, zero)
        product = self("MatMulIntegerToFloat", integers, weight, one, scales, zero, domain="com.microsoft")
        return self("Add", self("Mul", product, scale), module.bias)

    def norm(self, module: torch.nn.LayerNorm, inputs: str) -> str:
        return self("LayerNormalization", inputs, module.weight, module.bias, epsilon=EPSILON)

    def gelu(self, inputs: str) -> str:
        return self("Gelu", inputs, domain="com.microsoft")

    def layer(self, layer: Layer, hidden: str, index: int) -> str:
        size = WIDTH // HEADS
        parts = self("Reshape", self.linear(layer.attend, hidden), np.array([-1, 3, HEADS, size]))
        parts = self("Transpose", parts, perm=[1, 2, 0, 3])
        queries, keys, values = (self("Gather", parts, np.int64(part)) for part in range(3))
        keys = self("Concat", f"cached_keys{index}", keys, axis=1, name=f"keys{index}")
        values = self("Concat", f"cached_values{index}", values, axis=1, name=f"values{index}")
        logits = self("FusedMatMul", queries, keys, transB=1, alpha=size**-0.5, domain="com.microsoft")
        context = self("MatMul", self("Softmax", self("Add", logits, "bias")), values)
        context = self("Reshape", self("Transpose", context, perm=[1, 0, 2]), np.array([-1, WIDTH]))
        hidden = self.norm(layer.first_norm, self("Add", hidden, self.linear(layer.merge, context)))
        change = self.linear(layer.narrow, self.gelu(self.linear(layer.widen, hidden)))
        return self.norm(layer.second_norm, self("Add", hidden, change))

    def constant(self, value: Any, name: str = "") -> str:
        """A parameter keeps its name, so that training can start from the exported weights."""
        array = value.detach().numpy() if isinstance(value, torch.Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, name or f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)


def build(network: Network) -> onnx.ModelProto:
    graph = Graph(network)
    table = torch.cat([network.output.weight, network.added]).detach()
    steps = table.abs().amax(1, keepdim=True) / 127
    integers = graph.constant((table / steps).round().to(torch.int8), TOKENS)
    hidden = graph("Cast", graph("Gather", integers, "ids"), to=TensorProto.FLOAT)
    hidden = graph("Mul", hidden, graph("Gather", graph.constant(steps, TOKENS + SCALES), "ids"))
    hidden = graph("Add", hidden, graph("Gather", network.positions.weight, "positions"))
    hidden = graph.norm(network.input_norm, graph("Add", hidden, graph("Gather", network.types.weight, "types")))
    for index, layer in enumerate(network.layers):
        hidden = graph.layer(layer, hidden, index)

    states = graph.gelu(graph.linear(network.transform, graph("Gather", hidden, "predicting")))
    graph("Identity", graph.linear(network.output, graph.norm(network.output_norm, states)), name="written")
    graph("Mul", graph.linear(network.pointer_query, hidden), np.float32(POINTER**-0.5), name="queries")
    graph("Identity", graph.linear(network.pointer_key, hidden), name="keys")
    graph("Gemm", hidden, network.emphasis.weight, network.emphasis.bias, transB=1, name="emphasis")

    describe, caches = (
        helper.make_tensor_value_info,
        [f"{kind}{at}" for at in range(len(network.layers)) for kind in ("keys", "values")],
    )
    inputs = [describe(name, TensorProto.INT64, ["new"]) for name in ("ids", "positions", "types")]
    inputs += [describe("predicting", TensorProto.INT64, [None]), describe("bias", TensorProto.FLOAT, ["new", None])]
    inputs += [describe(f"cached_{name}", TensorProto.FLOAT, [HEADS, "cached", WIDTH // HEADS]) for name in caches]
    outputs = [describe(name, TensorProto.FLOAT, None) for name in ("written", "queries", "keys", "emphasis", *caches)]
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    whole = helper.make_graph(graph.nodes, "transformer", inputs, outputs, graph.constants)
    return helper.make_model(whole, opset_imports=opsets, ir_version=9)


def save(network: Network, folder: Path) -> None:
    """The weights go into several files, none too large for a git host."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in folder.glob("weights*.bin"):
        file.unlink()
    model, written = build(network), 0
    for constant in model.graph.initializer:
        if len(constant.raw_data) > 100_000:
            set_external_data(constant, f"weights{written // _FILE_BYTES}.bin")
            written += len(constant.raw_data)
    onnx.save(model, folder / GRAPH)
    for file in folder.glob("weights*.bin"):
        file.chmod(0o644)
    (folder / VOCABULARY).write_text(
        "\n".join(network.vocabulary.tokens[: network.vocabulary.writable]) + "\n", "utf-8"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="the checkpoint's folder")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    flags = parser.parse_args()
    save(Trainer(flags.run).network, flags.output)
