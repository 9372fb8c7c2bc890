"""A failed cocotb bench as a file, from which it runs again with waves only before its failure."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from goldgate.errors import InputError
from goldgate.golden.schema import stored
from goldgate.sim.harness import PERIOD_NS
from goldgate.tools.launch import launch
from goldgate.tools.simulators import WAVES_FILE, build
from goldgate.tools.sources import Design

from .layouts import describe
from .replay import Recording
from .waves import Waves


@stored("replay.bench", "roots module module_root seed plusargs variables internals")
@dataclass(frozen=True, kw_only=True)
class BenchReplay(Recording):
    """The same tests from the same seed do the same again. A cycle here is `PERIOD_NS` long."""

    roots: list[str]
    module: str
    module_root: str  # the folder from which `module` is imported
    seed: int
    plusargs: list[str]
    variables: dict[str, str]
    internals: bool

    def record(self, directory: Path, on_build: Callable[[], object] = lambda: None) -> Waves:
        design = Design(self.top, self.parameters, self.generated, tuple(map(Path, self.roots)))
        public = None if self.internals else ("*",)
        built = build(design, self.simulator, waves=True, public=public, on_build=on_build)
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            with (directory / "simulator.log").open("wb") as log:
                process = launch(
                    built,
                    self.module,
                    scratch,
                    log=log,
                    seed=self.seed,
                    plusargs=[*self.plusargs, f"+waves_from={self.first_cycle * PERIOD_NS}"],
                    variables={**self.variables, "COCOTB_MAX_FAILURES": "1"},
                    module_path=[self.module_root],
                )
                try:
                    process.wait()
                finally:
                    process.kill()
            if not (scratch / WAVES_FILE).exists():
                raise InputError(f"the bench ended before its window: see {log.name}")
            shutil.move(scratch / WAVES_FILE, directory / WAVES_FILE)
        waves = Waves(directory / WAVES_FILE, self.top, design)
        describe(waves, self.cycle)
        return waves
