"""A graph compiled for an engine, with all that a worker needs to simulate it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from goldgate.defaults import SIMULATOR
from goldgate.engines.engine import Config, Engine, Estimate
from goldgate.golden import verify
from goldgate.golden.graph import Graph, Tensor
from goldgate.golden.partition import Partition, partition
from goldgate.sim.assertions import without_assertions
from goldgate.sim.harness import stream_bytes
from goldgate.sim.sdram import on_sdram
from goldgate.sim.session import Session
from goldgate.tools.digest import remembered
from goldgate.tools.rtl_copy import from_copy
from goldgate.tools.sources import Design

from .estimates import Stored, estimate


@dataclass(frozen=True, eq=False)
class Job:
    """`rtl` is a user's copy of the RTL. Any module that it lacks comes from goldgate's own."""

    engine: Engine[Any]
    config: Config
    graph: Graph
    program: Any
    design: Design
    simulator: str
    rtl: Path | None
    identity: str = field(default_factory=lambda: uuid4().hex)
    stored: Stored | None = None

    @classmethod
    def compile(
        cls,
        engine: Engine[Any],
        config: Config,
        graph: Graph,
        simulator: str = SIMULATOR,
        rtl: Path | None = None,
        expose: Sequence[Tensor] = (),
        stored: Stored | None = None,
    ) -> Job:
        """Make the job for a graph, with the stored program or else a compiled one."""
        key = ["program", engine.name, config, graph, [tensor.name for tensor in expose]]
        if stored:
            program = stored.program
        else:
            program = remembered(key, lambda: engine.compile(verify(graph), config, expose))
        design = from_copy(engine.design(config, program), rtl).snapshot()
        if config.sdram:
            design = on_sdram(design, config.sdram, config.device.clock_mhz)
        return cls(engine, config, graph, program, design, simulator, rtl, stored=stored)

    @cached_property
    def fast_design(self) -> Design:
        """What a run simulates until it fails. A user's copy of the RTL keeps its assertions."""
        return self.design if self.rtl else without_assertions(self.design)

    @cached_property
    def stream_bytes(self) -> tuple[int, int] | None:
        return stream_bytes(self.design)

    @property
    def partition(self) -> Partition:
        """The layers that run on the engine, and those that the host finishes."""
        return partition(self.graph)

    def estimate(self) -> Estimate:
        """The engine's estimate for this job."""
        return estimate(self.engine, self.config, self.graph, self.stored)

    def session(self, fast: bool = False, **options: Any) -> Session:
        """With the RTL's assertions on, unless `fast`."""
        design = self.fast_design if fast else self.design
        return Session(design, self.simulator, stream_bytes=self.stream_bytes, **options)
