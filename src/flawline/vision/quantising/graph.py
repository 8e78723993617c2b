"""The integer net, in the operators that ONNX Runtime runs fastest. Needs the `train` extra."""

from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from flawline.arrays import Array
from flawline.vision.quantising.rounding import round_weights

OWN_OPS = "com.microsoft"  # ONNX Runtime's, beyond the standard
CHANNEL_MULTIPLE = 4  # that the fast integer convolution takes


class Grid(NamedTuple):
    """A value is (its integer - zero) × scale × its channel's unit. Tensors that are added have the same units."""

    units: Array
    scale: float
    zero: int

    @property
    def steps(self) -> Array:
        return self.units * self.scale


def attributes_of(node: onnx.NodeProto) -> dict[str, list[int]]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


class Writer:
    """Collects the graph. An integer tensor has its channels last, and its float one's name with /8."""

    def __init__(self, weights: dict[str, Array], grids: dict[str, Grid]) -> None:
        self.weights, self.grids, self.made = weights, grids, {"channels", "", *weights}
        self.nodes: list[onnx.NodeProto] = []

    def constant(self, value: object, dtype: type = np.float32) -> str:
        self.weights[name := f"constant{len(self.weights)}"] = np.asarray(value, dtype)
        return name

    def add(self, kind: str, *inputs: str, output: str = "", **attributes: object) -> str:
        self.made.add(output := output or f"step{len(self.nodes)}")
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _scale(self, name: str) -> list[str]:
        return [self.constant(self.grids[name].scale), self.constant(self.grids[name].zero, np.uint8)]

    def _steps(self, name: str) -> list[str]:
        grid = self.grids[name]
        return [self.constant(grid.steps), self.constant(np.full(len(grid.units), grid.zero), np.uint8)]

    def _integers(self, name: str) -> str:
        if f"{name}/8" not in self.made:
            if name == "channels":
                whole = self.add("QuantizeLinear", name, *self._steps(name), axis=1)
            else:  # that way is slow for the many small planes inside a net
                in_units = self.add("Div", name, self.constant(self.grids[name].units[:, None, None]))
                whole = self.add("QuantizeLinear", in_units, *self._scale(name))
            if lacking := -len(self.grids[name].units) % CHANNEL_MULTIPLE:
                whole = self.add("Pad", whole, self.constant([0, 0, 0, 0, 0, lacking, 0, 0], np.int64))
            self.add("Transpose", whole, output=f"{name}/8", perm=[0, 2, 3, 1])
        return f"{name}/8"

    def _planes(self, name: str) -> str:
        return self.add("Transpose", f"{name}/8", perm=[0, 3, 1, 2])

    def keep(self, node: onnx.NodeProto) -> None:
        for name in (name for name in node.input if name not in self.made):
            self.add("DequantizeLinear", self._planes(name), *self._steps(name), output=name, axis=1)
        self.made.update(node.output)
        self.nodes.append(node)

    def head(self, node: onnx.NodeProto) -> None:
        """A 1×1 convolution of integers into floats. As a product of matrices, it needs no reordering."""
        kernel, bias = (self.weights[name] for name in node.input[1:])
        planes = self._planes(node.input[0])
        rows = self.add("Flatten", self.add("Cast", planes, to=onnx.TensorProto.FLOAT), axis=2)
        matrix = self.constant(kernel[:, :, 0, 0] * self.grids[node.input[0]].steps)
        sums = self.add("Gemm", matrix, rows, self.constant(bias[:, None]))
        shape = self.add("Concat", self.constant([1, -1], np.int64), self.add("Shape", planes, start=2), axis=0)
        self.add("Reshape", sums, shape, output=node.output[0])

    def shuffle(self, node: onnx.NodeProto) -> None:
        """Four planes become one of twice the size. Two transposes are three times as fast as DepthToSpace."""
        height, width = (self.add("Shape", node.input[0], start=axis, end=axis + 1) for axis in (2, 3))
        rest, two = self.constant([-1], np.int64), self.constant([2], np.int64)
        taller, wider = self.add("Mul", height, two), self.add("Mul", width, two)

        def reshaped(name: str, *sizes: str, output: str = "") -> str:
            return self.add("Reshape", name, self.add("Concat", *sizes, axis=0), output=output)

        columns = self.add(
            "Transpose", reshaped(node.input[0], rest, two, self.add("Mul", height, width)), perm=[0, 2, 1]
        )
        rows = self.add("Transpose", reshaped(columns, rest, two, height, wider), perm=[0, 2, 1, 3])
        reshaped(rows, self.constant([1, -1], np.int64), taller, wider, output=node.output[0])

    def convolve(self, node: onnx.NodeProto, moments: Array) -> None:
        source, target = node.input[0], node.output[0]
        kernel, bias = (self.weights[name] for name in node.input[1:])
        steps = np.append(np.repeat(self.grids[source].steps, kernel[0, 0].size), 1)
        weights = np.column_stack([kernel.reshape(len(kernel), -1), bias]) * steps
        whole, own_steps = round_weights(weights, moments / np.outer(steps, steps))
        lacking = -kernel.shape[1] % CHANNEL_MULTIPLE
        kernel = np.pad(whole[:, :-1].reshape(kernel.shape), ((0, 0), (0, lacking), (0, 0), (0, 0)))
        inputs = [
            *(self._integers(source), self.constant(1), self.constant(self.grids[source].zero, np.uint8)),
            *(self.constant(kernel, np.int8), self.constant(own_steps / self.grids[target].units)),
            self.constant(np.zeros(len(kernel)), np.int8),
            *(*self._scale(target), self.constant(whole[:, -1], np.int32)),
        ]
        self.add("QLinearConv", *inputs, output=f"{target}/8", domain=OWN_OPS, channels_last=1, **attributes_of(node))

    def sum(self, node: onnx.NodeProto) -> None:
        inputs = [each for name in node.input for each in (self._integers(name), *self._scale(name))]
        self.add("QLinearAdd", *inputs, *self._scale(node.output[0]), output=f"{node.output[0]}/8", domain=OWN_OPS)

    def double(self, node: onnx.NodeProto) -> None:
        """Each pixel twice and then each row twice, which is several times as fast as Resize."""
        small = self._integers(node.input[0])
        wide = self.add("Concat", small, small, axis=3)
        shape = self.add("Mul", self.add("Shape", small), self.constant([1, 2, 2, 1], np.int64))
        self.add("Reshape", self.add("Concat", wide, wide, axis=2), shape, output=f"{node.output[0]}/8")
