"""A linear layer that keeps float weights and multiplies in 8-bit integers, forward and backward.

Integer products are twice as fast as float ones on a CPU, and the forward pass rounds as the exported network will.
The right operand has seven bits, since AVX2 saturates on sums of full 8-bit products.
"""

from typing import Any

import numpy as np
import onnxruntime
import torch
from numba import njit
from onnx import TensorProto, helper

ZERO_POINT, LEFT_RANGE, RIGHT_RANGE = 128, 127, 63
_WEIGHT_RANGE = 40  # fewer levels compress better, and the wheel has a limit
_kernel = njit(nogil=True, fastmath=True, error_model="numpy")


def _operator(name: str, result: int, **inputs: int) -> onnxruntime.InferenceSession:
    """One of ONNX Runtime's operators on one thread, given the element types of its result and its inputs."""
    infos = [helper.make_tensor_value_info(key, kind, None) for key, kind in {**inputs, "result": result}.items()]
    graph = helper.make_graph([helper.make_node(name, list(inputs), ["result"])], name, infos[:-1], infos[-1:])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


_BYTE = TensorProto.UINT8
_MULTIPLY = _operator("MatMulInteger", TensorProto.INT32, left=_BYTE, right=TensorProto.INT8, zero=_BYTE)
_TRANSPOSE = _operator("Transpose", _BYTE, values=_BYTE)


class Linear(torch.nn.Linear):
    """Call `quantise` after each change to the weights."""

    def quantise(self) -> None:
        """Round the weights to integers [out, in] and their transpose, with a scale for each output."""
        weight = self.weight.detach().numpy()
        integers, scales = _by_row(weight, np.ones(weight.shape[1], np.float32), _WEIGHT_RANGE, 0)
        self.rounded = integers.view(np.int8), _transposed(integers).view(np.int8), scales

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        flat = _Product.apply(inputs.reshape(-1, self.in_features), self.weight, self.bias, self.rounded)
        return flat.view(*inputs.shape[:-1], -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, _: torch.Tensor, bias: torch.Tensor, rounded: Any) -> torch.Tensor:
        context.inputs, context.rounded = inputs.detach().contiguous().numpy(), rounded
        left, row_scales = _by_row(context.inputs, np.ones(inputs.shape[1], np.float32), LEFT_RANGE, ZERO_POINT)
        return _product(left, rounded[1], row_scales, rounded[2]).add_(bias.detach())

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (weight, _, scales), upstream = context.rounded, gradient.contiguous().numpy()
        left, row_scales = _by_row(upstream, scales, LEFT_RANGE, ZERO_POINT)
        to_inputs = _product(left, weight, row_scales, np.ones(weight.shape[1], np.float32))
        # A few tokens have most of the gradient. Sharing their size between the operands spares the others' precision.
        balance = np.sqrt(row_scales)
        left, left_scales = _by_column(upstream, 1 / balance, LEFT_RANGE, ZERO_POINT)
        right, right_scales = _by_column(context.inputs, balance, RIGHT_RANGE, 0)
        to_weight = _product(_transposed(left), right.view(np.int8), left_scales, right_scales)
        return to_inputs, to_weight, gradient.sum(0), None


def _product(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> torch.Tensor:
    (sums,) = _MULTIPLY.run(None, {"left": left, "right": right, "zero": np.array(ZERO_POINT, np.uint8)})
    _rescale(sums, sums.view(np.float32), rows, columns)
    return torch.from_numpy(sums.view(np.float32))


def _transposed(values: np.ndarray) -> np.ndarray:
    return _TRANSPOSE.run(None, {"values": values})[0]


@_kernel
def _by_row(values: np.ndarray, factors: np.ndarray, limit: int, zero: int) -> tuple[np.ndarray, np.ndarray]:
    """`values` times a factor for each column, as bytes with a scale for each row."""
    integers, scales = np.empty(values.shape, np.uint8), np.empty(len(values), np.float32)
    scaled = np.empty(values.shape[1], np.float32)
    bits, largest = scaled.view(np.int32), np.empty(1, np.int32)
    for row in range(len(values)):
        for column in range(len(scaled)):
            scaled[column] = values[row, column] * factors[column]
        top = np.int32(0)
        for column in range(len(scaled)):  # magnitudes order as their bits do, and an integer maximum is vectorised
            top = max(top, np.int32(bits[column] & 0x7FFFFFFF))
        largest[0] = top
        scales[row] = largest.view(np.float32)[0] / limit + 1e-20
        inverse = np.float32(1) / scales[row]
        for column in range(len(scaled)):
            integers[row, column] = np.int32(np.rint(scaled[column] * inverse)) + np.int32(zero)
    return integers, scales


@_kernel
def _by_column(values: np.ndarray, factors: np.ndarray, limit: int, zero: int) -> tuple[np.ndarray, np.ndarray]:
    """`values` times a factor for each row, as bytes with a scale for each column."""
    integers, largest = np.empty(values.shape, np.uint8), np.full(values.shape[1], 1e-20, np.float32)
    for row in range(len(values)):
        factor = factors[row]
        for column in range(len(largest)):
            largest[column] = max(largest[column], abs(values[row, column] * factor))
    inverses = np.float32(limit) / largest
    for row in range(len(values)):
        factor = factors[row]
        for column in range(len(largest)):
            integers[row, column] = np.int32(np.rint(values[row, column] * factor * inverses[column])) + np.int32(zero)
    return integers, largest / np.float32(limit)


@_kernel
def _rescale(sums: np.ndarray, out: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    line = np.empty(len(columns), np.float32)  # `out` shares its memory with `sums`
    for row in range(len(rows)):
        scale = rows[row]
        for column in range(len(columns)):
            line[column] = np.float32(sums[row, column]) * scale * columns[column]
        for column in range(len(columns)):
            out[row, column] = line[column]
