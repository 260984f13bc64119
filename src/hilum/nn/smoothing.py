"""Before int8: move part of each input channel's range into the weights, as SmoothQuant does. No result changes.

A transformer has a few channels that are far larger than the rest. Left so, they take up the whole range of a byte.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

_LEAST = 1e-2


def smooth(graph: Any, measure: Callable[[Sequence[str]], Iterable[Sequence[Any]]]) -> None:
    """Change an ONNX graph in place. `measure` gives the named tensors' values for each sample."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    producers = {name: node for node in graph.node for name in node.output}
    readers: dict[str, list[Any]] = {}
    for node in graph.node:
        for name in node.input:
            readers.setdefault(name, []).append(node)

    def is_own(name: str) -> bool:
        return name in constants and len(readers[name]) == 1

    def multiply(name: str, factor: Any) -> None:
        constants[name].CopyFrom(numpy_helper.from_array(numpy_helper.to_array(constants[name]) * factor, name))

    layers = {
        name: [node for node in nodes if node.op_type != "Shape"]
        for name, nodes in readers.items()
        if name in producers and producers[name].op_type in ("LayerNormalization", "Gelu")
    }
    names = [n for n, nodes in layers.items() if all(m.op_type == "MatMul" and is_own(m.input[1]) for m in nodes)]
    peaks = [[np.abs(value).reshape(-1, value.shape[-1]).max(0) for value in values] for values in measure(names)]
    for name, seen in zip(names, zip(*peaks, strict=True), strict=True):
        scale, producer = np.sqrt(np.max(seen, 0).clip(min=_LEAST)), producers[name]
        for node in layers[name]:
            multiply(node.input[1], scale[:, None])
        if producer.op_type == "LayerNormalization" and all(map(is_own, producer.input[1:])):
            for affine in producer.input[1:]:
                multiply(affine, 1 / scale)
        else:
            producer.output[0] = f"{name}/rough"
            graph.initializer.append(numpy_helper.from_array(1 / scale, f"{name}/scale"))
            step = helper.make_node("Mul", [f"{name}/rough", f"{name}/scale"], [name])
            graph.node.insert(list(graph.node).index(producer) + 1, step)
