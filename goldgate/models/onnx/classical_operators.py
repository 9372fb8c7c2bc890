"""The `ai.onnx.ml` operators of scikit-learn's linear models and scalers, as standard ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from ..refusal import require
from .rewriting import ForeignNode, Replacement

_TRANSFORMS = {b"NONE": "Identity", b"SOFTMAX": "Softmax", b"LOGISTIC": "Sigmoid"}


def _floats(node: ForeignNode) -> str:
    return node.add("Cast", node.input(0), to=onnx.TensorProto.FLOAT)


def _scaler(node: ForeignNode) -> None:
    offset, gain = (np.array(node.attributes[name], np.float32) for name in ("offset", "scale"))
    node.add("Mul", node.add("Sub", _floats(node), offset), gain, to_output=0)


def _scores(node: ForeignNode, count: int, signs: Sequence[int] = (1,)) -> str:
    """`count` sums of the features, each once for every one of `signs`."""
    weights = np.array(node.attributes["coefficients"], np.float32).reshape(count, -1)
    bias = np.array(node.attributes.get("intercepts") or [0] * count, np.float32)
    weights, bias = (np.concatenate([sign * part for sign in signs]) for part in (weights, bias))
    return node.add("Gemm", _floats(node), weights, bias, transB=1)


def _transform(node: ForeignNode) -> str:
    name = node.attributes.get("post_transform", b"NONE")
    require(name in _TRANSFORMS, f"its post_transform {name.decode()} is not supported")
    return _TRANSFORMS[name]


def _regressor(node: ForeignNode) -> None:
    require(_transform(node) == "Identity", "a post_transform is not supported here")
    node.add("Identity", _scores(node, node.attributes.get("targets", 1)), to_output=0)


def _name_classes(node: ForeignNode, classes: Sequence[Any]) -> None:
    """The node's first output holds indices into `classes`."""
    if isinstance(classes[0], int):
        node.done.classes[node.proto.output[0]] = tuple(classes)
        return
    words = [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in classes]
    listed = ", ".join(f"{number} for {word!r}" for number, word in enumerate(words))
    node.done.notes.append(f"The class is given as a number: {listed}.")


def _classifier(node: ForeignNode) -> None:
    classes = node.attributes.get("classlabels_ints") or node.attributes["classlabels_strings"]
    rows = len(node.attributes.get("intercepts") or classes)
    one_for_two = (rows, len(classes)) == (1, 2)
    require(rows == len(classes) or one_for_two, "it does not have a score for each class")
    squashed = _transform(node) == "Sigmoid"  # runtimes differ on the other score of such a pair
    require(squashed or not one_for_two, "with one score for two classes, it must be LOGISTIC")
    scores = _scores(node, rows, (-1, 1) if one_for_two else (1,))
    node.add("ArgMax", scores, to_output=0, axis=1, keepdims=0)
    node.add(_transform(node), scores, to_output=1)
    _name_classes(node, classes)
    weights = np.reshape(node.attributes["coefficients"], (rows, -1))
    opposite = rows == 2 and not weights.sum(axis=0).any()
    opposite = opposite and not sum(node.attributes.get("intercepts", ()))
    if _transform(node) == "Softmax" or (squashed and (one_for_two or opposite)):
        node.done.distributions.add(node.proto.output[1])


def _normalizer(node: ForeignNode) -> None:
    norm = node.attributes.get("norm", b"MAX")
    if norm == b"L1" and node.input(0) in node.done.distributions:
        node.add("Identity", node.input(0), to_output=0)
        return
    require(norm in (b"L1", b"L2"), "only the L1 and L2 norms are supported")
    node.add("LpNormalization", _floats(node), to_output=0, axis=-1, p=1 if norm == b"L1" else 2)


def _extractor(node: ForeignNode) -> None:
    """It picks some of the features, or turns the index of a class into its label."""
    if not node.is_constant(0):
        node.add("Gather", node.input(0), node.constant(1).ravel(), to_output=0, axis=-1)
        return
    maker = node.done.makers.get(node.input(1))
    require(maker and maker.op_type == "ArgMax", "only an ArgMax may pick from its constant")
    node.add("Identity", node.input(1), to_output=0)
    _name_classes(node, node.constant(0).ravel().tolist())


def _zip_map(node: ForeignNode) -> None:
    """A dictionary of each class's probability stays a row of them."""
    node.add("Identity", node.input(0), to_output=0)


CLASSICAL: dict[str, Replacement] = {
    "Scaler": _scaler,
    "LinearRegressor": _regressor,
    "LinearClassifier": _classifier,
    "Normalizer": _normalizer,
    "ArrayFeatureExtractor": _extractor,
    "ZipMap": _zip_map,
}
