"""Two networks that int8 ruins, with default options, beside ONNX Runtime's int8 and 16x8."""

import contextlib
import io
import logging
import tempfile
import time
from pathlib import Path
from typing import Any

import onnxruntime
from onnxruntime import quantization

from goldgate.flows.prepare import prepare
from goldgate.sim.session import Session
from scripts.benchmarks import table
from scripts.benchmarks._imagenet import HARD_FOR_INT8, SIDE, crops, pretrained
from tb.array.cases import check
from tb.host.models.onnx_files import exported, snr
from tb.host.models.peer import Reader, by_runtime

CALIBRATION, HELD_OUT = 24, 12


def _by_peer(path: Path, calibration: Any, samples: Any, codes: quantization.QuantType) -> Any:
    result = path.with_name("peer.onnx")
    options = {"per_channel": True, "activation_type": codes}
    quantization.quantize_static(path, result, Reader(calibration), **options)
    return by_runtime(result, samples)


def _row(name: str, scratch: Path) -> list[object]:
    path = exported(pretrained(name), (3, SIDE, SIDE), scratch)
    calibration, samples = crops(CALIBRATION, 0), crops(HELD_OUT, 1)
    began = time.process_time()
    default = prepare(path, samples[:1], calibrate=calibration)
    seconds = time.process_time() - began
    both = prepare(path, samples[:1], calibrate=calibration, format="int8"), default
    wanted = by_runtime(path, samples)
    ratios = [snr(each.model.run_golden([samples])[0], wanted) for each in both]
    for codes in (quantization.QuantType.QInt8, quantization.QuantType.QUInt16):
        ratios.append(snr(_by_peer(path, calibration, samples, codes), wanted))
    config = default.target.config
    with Session(default.target.engine.design(config)) as bus:
        cycles = [check(bus, config, x.target.graph, codes=x.target.codes).cycles for x in both]
    narrow, mixed, *peers = (f"{ratio:.1f} dB" for ratio in ratios)
    growth = f"{cycles[1] / cycles[0]:.2f}"
    return [f"`{name}`", narrow, mixed, *peers, *cycles, growth, f"{seconds:.0f} s"]


def main(data: Path | None) -> str:
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(3)
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(io.StringIO()):
        rows = [_row(name, Path(scratch)) for name in HARD_FOR_INT8]
    accuracy = ["int8", "Default", "ONNX Runtime, int8", "ONNX Runtime, 16x8"]
    cost = ["Cycles, int8", "Cycles, default", "Ratio", "Quantizing, CPU"]
    return table(["Model", *accuracy, *cost], rows)
