#!/usr/bin/env python3
"""Stores what ONNX Runtime gives for single layers, and for the networks that nn_exports.py exported."""

import base64
from collections.abc import Iterator, Sequence

import numpy as np
import onnxruntime
from fixture import TESTDATA, save
from onnx import NodeProto, TensorProto, helper, numpy_helper

Case = dict[str, object]
Attribute = int | float | str | Sequence[int]
random = np.random.default_rng(1)


def weights(*shape: int) -> np.ndarray:
    """Returns values in [-1, 1] that compress well."""
    return (random.integers(-32, 33, shape) / 32).astype(np.float32)


def ints(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


def floats(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


def stacked(tensor: np.ndarray) -> np.ndarray:
    """Lays a batch out as voxcl does. The batch of a 2-D model becomes Z."""
    if tensor.ndim == 3:
        tensor = tensor[:, :, None]
    if tensor.ndim == 5:
        tensor = tensor[0].swapaxes(0, 1)
    return np.ascontiguousarray(tensor.reshape(-1, *tensor.shape[2:]))


def infer(model: bytes | str, image: np.ndarray) -> np.ndarray:
    """Runs each item of the batch alone, with the channels shared out among the model's inputs."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    names = [port.name for port in session.get_inputs()]
    cuts = np.cumsum([port.shape[1] for port in session.get_inputs()])[:-1]
    results = [session.run(None, dict(zip(names, np.split(item[None], cuts, 1), strict=True))) for item in image]
    return np.concatenate([np.concatenate(outputs, 1) for outputs in results])


class Graph:
    def __init__(self, *shape: int, fixed: bool = False) -> None:
        self.image, self.fixed = 3 * weights(*shape), fixed
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs = {"x": shape[1]}

    def __call__(self, operator: str, *inputs: str | np.ndarray, **attributes: Attribute) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(operator, names, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def model(self, outputs: Sequence[str], opset: int = 19) -> bytes:
        sizes = [n if self.fixed else None for n in self.image.shape[2:]]
        graph = helper.make_graph(
            self.nodes,
            "graph",
            [helper.make_tensor_value_info(port, TensorProto.FLOAT, [1, n, *sizes]) for port, n in self.inputs.items()],
            [helper.make_tensor_value_info(port, TensorProto.FLOAT, None) for port in outputs],
            self.constants,
        )
        model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", opset)])
        return model.SerializeToString()

    def case(self, name: str, *outputs: str, opset: int = 19, added: Sequence[int] = ()) -> Case:
        """With added, the result is that of the image mirrored by so much at its far ends, and cropped back."""
        data = self.model(outputs, opset)
        return {"name": name, "model": base64.b64encode(data).decode(), **result(data, self.image, added)}


def result(model: bytes | str, image: np.ndarray, added: Sequence[int]) -> Case:
    padded = np.pad(image, [(0, 0), (0, 0), *((0, n) for n in added)], "reflect") if added else image
    want = infer(model, padded)
    if added:
        kept = zip(want.shape[2:], padded.shape[2:], image.shape[2:], strict=True)
        want = want[(..., *(slice(out * n // total) for out, total, n in kept))]
    return {"image": stacked(image), "want": stacked(want)}


FLAT, DEEP = (2, 3, 7, 10), (1, 2, 5, 6, 7)


def layer(name: str, shape: Sequence[int], operator: str, *inputs: str | np.ndarray, **attributes: Attribute) -> Case:
    g = Graph(*shape)
    return g.case(name, g(operator, "x", *inputs, **attributes))


def convolutions() -> Iterator[Case]:
    yield layer("conv 3x3x3", (1, 3, 3, 5, 35), "Conv", weights(9, 3, 3, 3, 3), weights(9), pads=[1] * 6)
    yield layer("conv 5x5", FLAT, "Conv", weights(4, 3, 5, 5), pads=[2] * 4)
    yield layer("conv valid", FLAT, "Conv", weights(1, 3, 3, 3), weights(1))
    yield layer("conv 1-D", (2, 2, 40), "Conv", weights(3, 2, 4), pads=[1, 2])
    yield layer("conv strided", DEEP, "Conv", weights(5, 2, 2, 3, 4), strides=[2, 2, 3], pads=[0, 1, 2, 1, 0, 3])
    yield layer("conv dilated", DEEP, "Conv", weights(3, 2, 2, 3, 3), dilations=[3, 2, 2], pads=[1, 2, 2] * 2)
    yield layer("conv groups", (1, 4, 6, 9), "Conv", weights(6, 2, 3, 3), weights(6), group=2, pads=[1] * 4)
    yield layer("conv depthwise", FLAT, "Conv", weights(3, 1, 3, 3), weights(3), group=3, pads=[1] * 4)
    yield layer("conv wide padding", FLAT, "Conv", weights(1, 3, 1, 1), weights(1), pads=[6, 9, 7, 8])
    for rule in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        yield layer(f"conv {rule}", FLAT, "Conv", weights(3, 3, 4, 3), auto_pad=rule, strides=[1, 2])
    small = (1, 2, 2, 3, 4)
    yield layer("transposed 2x2x2", small, "ConvTranspose", weights(2, 3, 2, 2, 2), weights(3), strides=[2] * 3)
    overlap = {"strides": [2, 2], "pads": [1] * 4, "output_padding": [1, 1]}
    yield layer("transposed 3x3", (1, 2, 4, 19), "ConvTranspose", weights(2, 3, 3, 3), weights(3), **overlap)
    gaps = {"strides": [1, 3, 4], "dilations": [2, 3, 2], "pads": [1, 0, 2, 0, 1, 1], "group": 2}
    yield layer("transposed with gaps", small, "ConvTranspose", weights(2, 2, 2, 2, 4), weights(4), **gaps)


def pools() -> Iterator[Case]:
    halves = {"kernel_shape": [2, 2, 2], "strides": [2, 2, 2]}
    padded = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    for name, operator in (("max", "MaxPool"), ("average", "AveragePool")):
        yield layer(f"{name} pool", DEEP, operator, **halves)
        yield layer(f"{name} pool padded", FLAT, operator, **padded)
        yield layer(f"{name} pool ceil", DEEP, operator, **halves, ceil_mode=1)
        yield layer(f"{name} pool dilated", FLAT, operator, kernel_shape=[2, 3], dilations=[2, 2], pads=[1, 2, 1, 1])
        yield layer(f"{name} pool same", FLAT, operator, kernel_shape=[2, 3], strides=[1, 2], auto_pad="SAME_UPPER")
    yield layer("average pool with zeros", FLAT, "AveragePool", **padded, count_include_pad=1)
    yield layer("average pool with zeros, ceil", FLAT, "AveragePool", **padded, count_include_pad=1, ceil_mode=1)


def resampling() -> Iterator[Case]:
    small, factors = (1, 2, 2, 3, 4), floats(1, 1, 2, 3, 2)
    repeat = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    yield layer("nearest", small, "Resize", "", factors, **repeat)
    yield layer("linear", small, "Resize", "", factors, mode="linear")
    for transform in ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"):
        modes = [{"nearest_mode": m} for m in ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")]
        for mode in [{"mode": "linear"}, *modes]:
            name, mode = f"resize {transform} {[*mode.values()][0]}", mode | {"axes": [2, 3]}
            mode["coordinate_transformation_mode"] = transform
            yield layer(name, (1, 1, 7, 5), "Resize", "", floats(0.5, 2.5), **mode)
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield layer(f"pad {mode}", small, "Pad", ints(0, 0, 1, 2, 3, 0, 0, 0, 2, 1), np.float32(1.5), mode=mode)
    yield layer("pad and crop", FLAT, "Pad", ints(-2, 3, 1, -4), "", ints(-2, 3))
    yield layer("wrap and crop", FLAT, "Pad", ints(0, 0, -2, 3, 0, 0, 1, -4), mode="wrap")
    yield layer("slice", DEEP, "Slice", ints(1, 2, 3), ints(2, 2**62, -1), ints(1, 2, 4))


def pointwise() -> Iterator[Case]:
    for operator in ("Relu", "LeakyRelu", "Elu", "Sigmoid", "Tanh"):
        attributes = {"alpha": 0.25} if operator in ("LeakyRelu", "Elu") else {}
        yield layer(operator, FLAT, operator, **attributes)
        g = Graph(1, 2, 5, 6)
        yield g.case(f"conv and {operator}", g(operator, g("Conv", "x", weights(3, 2, 3, 3), weights(3), pads=[1] * 4)))
    yield layer("clip", FLAT, "Clip", np.float32(-1), np.float32(0.5))
    yield layer("prelu", FLAT, "PRelu", weights(3, 1, 1))
    yield layer("identity", FLAT, "Dropout")
    yield layer("softmax", (1, 5, 2, 3, 4), "Softmax", axis=1)
    g = Graph(*FLAT)
    yield g.case("softmax of large values", g("Softmax", g("Mul", "x", np.float32(64)), axis=-3))
    statistics = floats(1, 2, -1), floats(0, 1, 2), floats(0.5, -1, 0), floats(1, 4, 0.25)
    yield layer("batch norm", FLAT, "BatchNormalization", *statistics, epsilon=0.125)
    g = Graph(*FLAT)
    scaled = g("Div", g("BatchNormalization", g("Conv", "x", weights(3, 3, 1, 1), weights(3)), *statistics), floats(4))
    yield g.case("folded", g("Relu", g("Sub", weights(1, 3, 1, 1), scaled)))
    g = Graph(*FLAT)
    shared = g("Conv", "x", weights(3, 3, 1, 1))
    yield g.case("not fused", g("Add", g("Mul", g("Relu", g("Tanh", shared)), floats(-2)), shared))
    for operator in ("Add", "Sub", "Mul", "Div", "Concat"):
        g, attributes = Graph(*FLAT), {"axis": 1} if operator == "Concat" else {}
        yield g.case(operator, g(operator, "x", g("Sigmoid", "x"), **attributes))


def graphs() -> Iterator[Case]:
    g = Graph(*FLAT)
    g.inputs = {"x": 1, "y": 2}
    yield g.case("two inputs and two outputs", g("Relu", g("Mul", "x", "y")), g("Tanh", "x"))
    g = Graph(1, 1, 5, 7)
    coarse = g("AveragePool", "x", kernel_shape=[4, 2], strides=[4, 2])
    fine = g("Resize", coarse, floats(), floats(1, 1, 8, 4))
    yield g.case("padded without a skip", fine, opset=11, added=(3, 1))
    g = Graph(1, 1, 12, 16, fixed=True)
    coarse = g("Resize", g("MaxPool", "x", kernel_shape=[2, 2], strides=[2, 2]), "", "", ints(1, 1, 12, 16))
    case = g.case("fixed sizes", g("Slice", coarse, ints(2, 1), ints(10, 14), ints(2, 3)))
    yield case
    # ONNX Runtime takes no other size, so the same margins are cut from a corner's result.
    yield case | {"name": "fixed sizes on another", "image": case["image"][:, :8, :10], "want": case["want"][:, :4, :7]}


def exports() -> Iterator[Case]:
    """Each case holds for all the exports whose names start with the first word of its own."""
    for name, shape, added in [
        ("unet2d", (2, 1, 32, 48), ()),
        ("unet2d-*-any of odd size", (1, 1, 27, 45), ()),
        ("unet2d-*-fixed padded", (1, 1, 27, 45), (1, 3)),
        ("unet3d", (1, 2, 8, 16, 24), ()),
        ("unet3d padded", (1, 2, 5, 9, 18), (1, 3, 2)),
        ("unet3d on a plane", (1, 2, 1, 2, 7), (1, 2, 1)),
        ("gated", (1, 2, 32, 48), ()),
        ("gated-*-any of odd size", (1, 2, 13, 21), ()),
    ]:
        model = TESTDATA / "onnx" / f"{name.split()[0].split('-')[0]}-dynamo-any.onnx"
        yield {"name": name, **result(str(model), weights(*shape), added)}


def mixer(inputs: int, *matrix: float) -> bytes:
    """Returns a model that mixes the channels of each pixel, for the command's tests."""
    g = Graph(1, inputs, 1, 1)
    return g.model([g("Conv", "x", floats(*matrix).reshape(-1, inputs, 1, 1))])


save("nn_layers", [*convolutions(), *pools(), *resampling(), *pointwise(), *graphs()])
save("nn_exports", [*exports()])
(TESTDATA / "onnx" / "plus-minus.onnx").write_bytes(mixer(1, 1, -1))
(TESTDATA / "onnx" / "sum-difference-first.onnx").write_bytes(mixer(2, 1, 1, 1, -1, 1, 0))
