"""The LSTM engine's program as firmware/drivers/lstm.h has it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from goldgate.golden.graph import Tensor

from ..firmware import Array, DmaBuffer, Fields, Firmware, SampleLayout, pieces
from ..registers import lstm_registers as registers
from .program import Image, Pass, Program


def firmware(program: Program, results: Sequence[Tensor]) -> Firmware:
    """`results` are the tensors that the engine returns."""
    records = _inputs(program), _outputs(program, results)
    return Firmware("lstm_forecaster", "lstm", *records, _fields(program))


def _inputs(program: Program) -> SampleLayout:
    found = []
    for place in program.placements:
        size, shift = (2, 0) if place.cell_shift is None else (4, place.cell_shift)
        found += pieces(place.input, place.elements, 2 * place.offsets, size, shift)
    constants = program.constants.astype("<i2").tobytes()
    return SampleLayout(len(constants), found, constants if any(constants) else None)


def _outputs(program: Program, tensors: Sequence[Tensor]) -> SampleLayout:
    found = []
    for number, tensor in enumerate(tensors):
        output = program.outputs[tensor.name]
        size = 4 if output.is_cells else 2
        found += pieces(number, np.arange(tensor.size), 2 * output.offsets, size)
    return SampleLayout(2 * program.result_size, found)


def _fields(program: Program) -> Fields:
    return {
        "banks": program.banks,
        "weight_depth": program.weight_depth,
        "images": Array("lstm_image_t", [_image(image) for image in program.images]),
        "passes": Array("lstm_pass_t", [_pass(job) for job in program.passes]),
        "pass_count": len(program.passes),
    }


def _image(image: Image) -> Fields:
    return {
        "frame": DmaBuffer(image.frame),
        "model": registers.MODEL.pack(groups=image.groups, bytes=len(image.frame)),
        "stages": Array("uint32_t", [word for stage in image.stages for word in stage]),
        "stage_count": len(image.stages),
        "cycles": image.cycles,
    }


def _pass(job: Pass) -> Fields:
    return {
        "image": job.image,
        "job": registers.JOB.pack(**job.job),
        "sizes": registers.SIZES.pack(**job.sizes),
        "steps": job.steps,
        "horizon": job.horizon,
        "reads_results": job.reads_results,
        "samples_offset": 2 * job.samples.offset,
        "samples_stride": 2 * job.samples.stride % 2**32,
        "results_offset": 2 * job.results.offset,
        "results_stride": 2 * job.results.stride % 2**32,
        "initial_offset": 2 * job.initial_state,
        "final_offset": 2 * job.final_state,
        "cycles": min(job.cycles, 2**32 - 1),
    }
