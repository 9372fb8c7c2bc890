"""Turns a plan into a top module, memory images and a program."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from goldgate.errors import InputError
from goldgate.golden.fixed_point import dequantize, quantize
from goldgate.golden.graph import INT8, Graph, Integers, Tensor, Wide
from goldgate.tools.sources import Design

from ..registers.reader_registers import SCORE
from . import tables
from .blueprint import Blueprint, outline, stored_values
from .layout import BeatLayout
from .options import IMAGE_RANGE, StreamOptions
from .planning import PipelinePlan, replan
from .program import INSTRUCTION_SET, MemoryTable, StreamPort, StreamProgram, tables_checksum
from .top import TOP, TopWriter


@dataclass(frozen=True, eq=False)
class CompiledStream(StreamProgram):
    """A program, with what only the host that builds the hardware needs."""

    plan: PipelinePlan
    top: str
    images: tuple[MemoryTable, ...]  # what the hardware holds until a driver loads `tables`

    @property
    def design(self) -> Design:
        images = {table.file: table.as_mem() for table in self.images}
        return Design(TOP, generated={f"{TOP}.sv": self.top, **images})

    @property
    def blueprint(self) -> Blueprint:
        plan, sections = self.plan, self.plan.pipeline.sections
        return plan.built or Blueprint(
            parameters=dict(plan.config.values),
            format=plan.config.format.name,
            outline=outline(plan.chain.blocks),
            signature=self.signature,
            kept=plan.kept,
            input_bits=plan.pipeline.source.bits,
            widths=tuple(section.widths for section in sections),
            parallelism=tuple(section.parallelism for section in sections),
            images=tuple(table.rows for table in self.images),
            device=plan.config.device.name,
        )

    def refit(self, graph: Graph) -> CompiledStream:
        """Other weights for this hardware, for `driver.load`. Refuses any that it cannot hold."""
        return emit(replan(graph, self.plan.config, self.blueprint))

    def with_pictures(self, codes: Integers) -> CompiledStream:
        """With these samples in the ROM, repeated or cut to its size."""
        return emit(self.plan, self.rom(codes[np.arange(self.pictures) % len(codes)]))


def emit(plan: PipelinePlan, pictures: MemoryTable | None = None) -> CompiledStream:
    """`pictures` is the content of the ROM, if the plan has one."""
    chain, pipeline, config = plan.chain, plan.pipeline, plan.config
    source, result = pipeline.source, pipeline.sections[-1].out
    writer = TopWriter(pipeline.fabric)
    limits = writer.add_constant(tables.constants(plan.limits, source.bits, "input_limits"))
    writer.add_stream("pixels", source.beat_bits)
    for number, (section, row) in enumerate(
        zip(pipeline.sections, pipeline.stages, strict=True), 1
    ):
        for stage in row:
            writer.add_stage(stage, f"layer{number}", counted=stage is section.worker)
    scores = result.size == (1, 1) and result.values == 1 and result.channels <= SCORE.count
    element_bytes = config.format.dtype.itemsize
    reader: dict[str, int | str] = {
        "ELEMENT_W": 8 * element_bytes,
        "DATA_W": source.bits,
        "IN_LANES": source.values,
        "IN_BEATS": source.beats,
        "CODE_W": result.bits,
        "OUT_LANES": result.values,
        "OUT_BEATS": result.beats,
        "CLASSES": result.channels * scores,
        "FRAMES": pipeline.frames_in_flight,
        "PICTURES": config["PICTURES"],
        "CAMERA": config["CAMERA"],
        **pipeline.fabric.registered,
    }
    if config["CAMERA"]:
        reader |= {**_crop(plan), **writer.add_table(_camera_codes(plan), "CAMERA_")}
    if config["PICTURES"]:
        rows = plan.built.images[-1] if plan.built else (0,) * (config["PICTURES"] * source.beats)
        pictures = pictures or MemoryTable("pictures", source.beat_bits, rows)
        reader |= writer.add_table(pictures, "PICTURES_")
    signature = plan.built.signature if plan.built else _signature(plan)
    reader["SIGNATURE"] = f"32'h{signature:08x}"
    images = _images(plan.built, writer.tables)
    reader["WEIGHTS"] = f"32'h{tables_checksum(images):08x}"
    return CompiledStream(
        signature=signature,
        tables=tuple(writer.tables),
        input=_port(chain.input, chain.input_order, source),
        output=_port(chain.output, chain.output_order, result),
        element_bytes=element_bytes,
        input_limits=plan.limits,
        classes=result.channels * scores,
        pictures=config["PICTURES"],
        layers=tuple(section.block.name for section in pipeline.sections),
        latency=pipeline.latency,
        interval=pipeline.interval,
        plan=plan,
        top=writer.text(reader, limits),
        images=images,
    )


def _signature(plan: PipelinePlan) -> int:
    """From all that decides what the tables mean, and from no name or text in the HDL."""
    config, source = plan.config, plan.pipeline.source
    sections = [
        (outline([each.block]), len(each.block.constants), each.widths, each.parallelism)
        for each in plan.pipeline.sections
    ]
    inputs = source.bits, source.pixels, config["PICTURES"]
    camera = [*_crop(plan).values()] if config["CAMERA"] else None
    structure = INSTRUCTION_SET, config.format.name, inputs, camera, sections
    return crc32(json.dumps(structure, default=stored_values, sort_keys=True).encode())


def _images(built: Blueprint | None, own: list[MemoryTable]) -> tuple[MemoryTable, ...]:
    if built is None:
        return tuple(own)
    if [len(rows) for rows in built.images] != [len(table.rows) for table in own]:
        raise InputError("BUILT: its tables are not those of this network's stages; build again")
    return tuple(replace(table, rows=rows) for table, rows in zip(own, built.images, strict=True))


def _port(tensor: Tensor, order: Wide, layout: BeatLayout) -> StreamPort:
    slots = layout.slots()
    return StreamPort(tensor.name, tensor.shape, np.where(slots < 0, -1, order[slots]))


def _crop(plan: PipelinePlan) -> dict[str, int]:
    """The largest middle part of the camera's frame that scales to the input by a power of two."""
    config, source = plan.config, plan.pipeline.source
    height, width = config["CAMERA_HEIGHT"], config["CAMERA_WIDTH"]
    scale = 1 << (min(height // source.height, width // source.width).bit_length() - 1)
    return {
        "CAMERA_HEIGHT": source.height,
        "CAMERA_SCALE": scale,
        "CAMERA_TOP": (height - scale * source.height) // 2,
        "CAMERA_LEFT": (width - scale * source.width) // 2,
        "CAMERA_LUMA_BYTE": config["CAMERA_LUMA_BYTE"],
    }


def _camera_codes(plan: PipelinePlan) -> MemoryTable:
    """Black to white is the declared range, or an int8 input's own if it passes 1, or 0 to 1."""
    config, tensor = plan.config, plan.chain.input
    low, high = dequantize(np.array(plan.limits), tensor.scale, tensor.zero_point)
    normalized = config.format == INT8 and (low < -0.1 or high > 1.1)
    low, high = StreamOptions.of(config).input_range or ((low, high) if normalized else IMAGE_RANGE)
    values = np.linspace(low, high, 256)[:: -1 if config["CAMERA_INVERT"] else 1]
    codes = quantize(values, tensor.scale, tensor.zero_point, config.format).clip(*plan.limits)
    return MemoryTable.of("camera_codes", codes[:, None], [plan.pipeline.source.bits])
