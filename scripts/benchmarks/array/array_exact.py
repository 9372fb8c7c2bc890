"""The RTL, the golden model and TFLite Micro on the MLPerf Tiny models. A difference stops it."""

import time
from pathlib import Path

from goldgate.engines.array.engine import ENGINE
from goldgate.models import quantize, read_model
from goldgate.sim.session import Session
from scripts.benchmarks import table
from tb.array.public import MODELS, compare_with_tflite_micro

NEEDS_DATA = True
COUNTS = (1000, 100, 100, 100)
TRACED = 3


def main(data: Path) -> str:
    config, rows = ENGINE.configure(), []
    with Session(ENGINE.design(config)) as bus:
        for model, count in zip(MODELS, COUNTS, strict=True):
            path = model.path(data)
            samples, labels = model.samples(data, quantize(read_model(path)).graph, count)
            compare_with_tflite_micro(bus, config, path, samples[:TRACED], every_tensor=True)
            began = time.perf_counter()
            outputs = compare_with_tflite_micro(bus, config, path, samples)
            seconds = f"{time.perf_counter() - began:.0f} s"
            classified = len(labels) == count
            accuracy = f"{(outputs.argmax(axis=-1) == labels).mean():.1%}" if classified else ""
            rows.append([model.name, count, TRACED, accuracy, seconds])
    headings = ["Identical outputs", "Identical in every tensor", "RTL accuracy", "Time"]
    return table(["Model", *headings], rows)
