"""Space to batch and its reverse, which TensorFlow writes around a dilated convolution."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..refusal import require
from ..views import TensorView, interleaved, separated
from .pad import pad
from .registry import tflite_import

if TYPE_CHECKING:
    from ..tflite.node import TfliteNode


def _blocks(node: TfliteNode) -> tuple[TensorView, list[int], list[list[int]]]:
    """The input as NHWC, the block's sides, and the pads or crops of each axis."""
    view, block, margins = node.source, node.integers(1), node.pairs(2)
    fits = len(view.shape) - 2 == len(block) == len(margins) in (1, 2) and min(block) > 0
    require(fits, f"a block of {block} does not suit a tensor of shape {view.shape}")
    if len(block) == 1:
        view = view.reshaped((view.shape[0], 1, view.shape[1], -1))
        block, margins = [1, *block], [[0, 0], *margins]
    return view, block, [[0, 0], *margins, [0, 0]]


def _with_input_rank(node: TfliteNode, images: TensorView) -> TensorView:
    count, _, width, channels = images.shape
    return images.reshaped((count, width, channels)) if len(node.source.shape) == 3 else images


@tflite_import("SPACE_TO_BATCH_ND")
def _space_to_batch(node: TfliteNode) -> TensorView:
    view, block, pads = _blocks(node)
    padded = pad(node.builder, view, pads)
    count, height, width, _ = padded.shape
    fits = count == 1 and height % block[0] == width % block[1] == 0
    require(fits, f"a block of {block} does not divide one image of shape {padded.shape}")
    return _with_input_rank(node, node.builder.reindexed(padded, partial(separated, block=block)))


@tflite_import("BATCH_TO_SPACE_ND")
def _batch_to_space(node: TfliteNode) -> TensorView:
    view, block, crops = _blocks(node)
    count = view.shape[0]
    require(count == math.prod(block), f"{count} images do not fill one block of {block}")
    image = node.builder.reindexed(view, partial(interleaved, block=block))
    return _with_input_rank(node, pad(node.builder, image, np.negative(crops).tolist()))
