"""A pretrained sentence encoder, whole on the array: its embeddings against float, and its cycles.

The model comes from the Hugging Face Hub, as the ONNX export of all-MiniLM-L6-v2.
"""

import re
from itertools import product
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from goldgate.engines.array.engine import ENGINE
from goldgate.flows.prepare import prepare
from goldgate.golden.partition import partition
from goldgate.sim.scoreboard import assert_matches
from goldgate.sim.session import Session
from scripts.benchmarks import table

TOKENS, SENTENCES = 32, 50

_WHO = "The old farmer|A nervous student|Our neighbour|The committee|My sister|An engineer|Nobody"
_WHAT = (
    "repaired the broken fence|forgot to pay the electricity bill|wrote a long letter to the mayor|"
    "measured the temperature of the lake|refused to sell the painting|cooked rice and beans|"
    "found a fault in the circuit"
)
_WHEN = (
    ".| before the storm reached the coast.|, although it was already dark and the last train had "
    "left the station.| on Tuesday.| because the price of oil had doubled."
)


def _sentences() -> list[str]:
    parts = product(*(text.split("|") for text in (_WHO, _WHAT, _WHEN)))
    sentences = [f"{who} {what}{when}" for who, what, when in parts]
    return [sentences[at] for at in np.random.default_rng(0).permutation(len(sentences))]


def _inputs(sentences: list[str]) -> dict[str, NDArray[np.int64]]:
    """Every word of these sentences is a token of its own."""
    path = hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "vocab.txt")
    numbers = {token: at for at, token in enumerate(Path(path).read_text("utf-8").split("\n"))}
    ids = np.zeros((len(sentences), TOKENS), np.int64)
    for row, sentence in zip(ids, sentences, strict=True):
        tokens = ["[CLS]", *re.findall(r"\w+|\S", sentence.lower()), "[SEP]"]
        row[: len(tokens)] = [numbers[token] for token in tokens]
    return {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}


def _embeddings(tokens: NDArray[np.floating], mask: NDArray[np.int64]) -> NDArray[np.floating]:
    """The mean over a sentence's tokens, at unit length."""
    sums = (tokens.reshape(*mask.shape, -1) * mask[..., None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main(data: Path | None) -> str:
    sentences, path = _sentences(), hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    inputs, calibration = _inputs(sentences[:SENTENCES]), _inputs(sentences[SENTENCES:][:32])
    prepared = prepare(path, inputs, calibrate=calibration)
    model, target = prepared.model, prepared.target
    assert model.source.framework and not partition(target.graph).on_host
    exact, found = (
        _embeddings(outputs[0], inputs["attention_mask"])
        for outputs in (
            model.source.framework.run(prepared.samples).outputs,
            model.run_golden(prepared.samples),
        )
    )
    cosines = (exact * found).sum(axis=1)
    with Session(ENGINE.design(target.config)) as bus:
        batch = ENGINE.driver(bus, ENGINE.compile(target.graph, target.config)).run(target.codes)
    assert_matches(target.graph, target.codes, batch.outputs)
    cycles = batch.cycles // SENTENCES
    widened = len(model.widening.layers) if model.widening else 0
    row = [f"{cosines.mean():.4f}", f"{cosines.min():.4f}", widened, cycles]
    headings = ["Mean cosine", "Lowest", "Layers in 16x8", "Cycles"]
    busy = f"{target.graph.macs / 256 / cycles:.0%}"
    return table([*headings, "Multipliers busy"], [[*row, busy]])
