"""Choose which layers run in integers, and their ranges. Needs the `train` extra.

ONNX Runtime's own quantiser gives all channels of a layer one step. Here each has its own, so that a faint channel is
not lost beside a strong one. The last layer of each output stays in floating point.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.vision.nets import onnxruntime  # with its telemetry off
from flawline.vision.quantising.graph import OWN_OPS, Grid, Writer, attributes_of

PICTURES = 1000
PATCHES = 300  # of each picture, from which a layer's inputs are known


def _folded(path: Path) -> onnx.ModelProto:
    """With each batch norm taken into its convolution."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as scratch:
        options.optimized_model_filepath = f"{scratch}/folded.onnx"
        onnxruntime.InferenceSession(path, options)
        return onnx.load(options.optimized_model_filepath)


def _trunk(graph: onnx.GraphProto, weights: dict[str, Array]) -> list[onnx.NodeProto]:
    """The nodes that run in integers. Each takes over the name of a ReLU after it, which its range does the work of."""
    users = {name: node for node in graph.node for name in node.input}

    def is_rectified(node: onnx.NodeProto) -> bool:
        user = users.get(node.output[0])
        return user is not None and (user.op_type == "Relu" or (user.op_type == "Add" and is_rectified(user)))

    trunk: list[onnx.NodeProto] = []
    for node in graph.node:
        is_fed = [any(name in each.output for each in trunk) for name in node.input]
        if node.op_type == "Relu" and is_fed[0]:
            next(each for each in trunk if node.input[0] in each.output).output[0] = node.output[0]
        elif (
            (node.op_type == "Conv" and is_rectified(node) and weights[node.input[1]].shape[1] > 1)
            or (node.op_type == "Add" and any(is_fed) and (all(is_fed) or is_rectified(node)))
            or (node.op_type == "Resize" and is_fed[0])
        ):
            trunk.append(node)
    return trunk


def _operands(node: onnx.NodeProto) -> list[str]:
    return list(node.input[: 2 if node.op_type == "Add" else 1])


def _patches(values: Array, node: onnx.NodeProto, rng: np.random.Generator) -> Array:
    """What some of a convolution's places see, each as a row that ends with a 1 for the bias."""
    windows = sliding_window_view(values, tuple(attributes_of(node)["kernel_shape"]), axis=(1, 2))
    rows, columns = rng.integers(windows.shape[1:3], size=(PATCHES, 2)).T
    return np.column_stack([windows[:, rows, columns].swapaxes(0, 1).reshape(PATCHES, -1), np.ones(PATCHES)])


def _observe(
    model: onnx.ModelProto, trunk: list[onnx.NodeProto], pictures: Sequence[Array]
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Each tensor's (lowest, highest) for each channel, and the second moments of each convolution's patches.

    No range is cut short for the sake of finer steps: the rarest values are those of the plainest flaws.
    """
    names = sorted({name for node in trunk for name in (*_operands(node), *node.output)})
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session, rng = onnxruntime.InferenceSession(model.SerializeToString()), np.random.default_rng(0)
    extremes: dict[str, list[Array]] = {name: [] for name in names}
    moments: dict[str, Array] = {}
    for picture in pictures:
        values = {
            name: each[0] for name, each in zip(names, session.run(names, {"channels": picture[None]}), strict=True)
        }
        for name, each in values.items():
            extremes[name].append(np.array([-each.min(axis=(1, 2)), each.max(axis=(1, 2))]))
        for node in (node for node in trunk if node.op_type == "Conv"):
            patches = _patches(values[node.input[0]], node, rng)
            moments[node.name] = moments.get(node.name, 0) + patches.T @ patches
    return {name: np.max(each, axis=0) * [[-1], [1]] for name, each in extremes.items()}, moments


def _grids(trunk: list[onnx.NodeProto], ranges: dict[str, Array]) -> dict[str, Grid]:
    reach = {name: np.abs(each).max(axis=0) for name, each in ranges.items()}
    reach = {name: np.maximum(each, 0.02 * each.max()) for name, each in reach.items()}  # for a channel that was idle
    groups = {name: {name} for name in ranges}
    for node in (node for node in trunk if node.op_type != "Conv"):
        joined = set().union(*(groups[name] for name in (*_operands(node), *node.output)))
        groups |= dict.fromkeys(joined, joined)
    grids = {}
    for name, group in groups.items():
        units, zero = np.max([reach[each] for each in group], axis=0), 128 * int(ranges[name].min() < 0)
        grids[name] = Grid(units, float((reach[name] / units).max()) / (255 - zero), zero)
    return grids


def quantise(source: Path, pictures: Sequence[Array], out: Path) -> None:
    """`pictures` are inputs of the net, as varied as those it will meet. It may take only their first channels."""
    try:
        model = _folded(source)
    except onnxruntime.capi.onnxruntime_pybind11_state.InvalidProtobuf as error:
        raise InputError(f"{source} is not an ONNX file.") from error
    graph, weights = model.graph, {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    trunk = _trunk(graph, weights)
    channels = graph.input[0].type.tensor_type.shape.dim[1].dim_value
    if not trunk or channels > len(pictures[0]):
        raise InputError(f"{source} is another kind of net, or is quantised already.")
    ranges, moments = _observe(_folded(source), trunk, [each[:channels] for each in pictures])
    writer, taken = Writer(weights, _grids(trunk, ranges)), {node.output[0] for node in trunk}
    for node in graph.node:
        if node.op_type == "DepthToSpace":
            writer.shuffle(node)
        elif node.output[0] not in taken:
            (writer.head if node.op_type == "Conv" and node.input[0] in taken else writer.keep)(node)
        elif node.op_type == "Conv":
            writer.convolve(node, moments[node.name])
        elif node.op_type == "Add":
            writer.sum(node)
        elif node.op_type == "Resize":
            writer.double(node)
    used = {name for node in writer.nodes for name in node.input}
    constants = [numpy_helper.from_array(each, name) for name, each in weights.items() if name in used]
    written = helper.make_graph(writer.nodes, graph.name, graph.input, graph.output, constants)
    sets = [each for each in model.opset_import if each.domain in ("", OWN_OPS)]
    onnx.save(helper.make_model(written, opset_imports=sets, ir_version=model.ir_version), out)
