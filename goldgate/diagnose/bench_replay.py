"""A failed cocotb bench as a file, from which it runs again with waves only before its failure."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from goldgate.defaults import SIMULATORS
from goldgate.errors import InputError
from goldgate.golden.schema import stored
from goldgate.sim.bench_design import SourceList
from goldgate.sim.bench_run import LOG_FILE, BenchOutcome, BenchRun
from goldgate.sim.harness import HDL, PERIOD_NS
from goldgate.sim.ports import Channel
from goldgate.tools.programs import last_lines
from goldgate.tools.simulators import WAVES_FILE
from goldgate.tools.sources import RTL, Design
from goldgate.tools.vhdl import VhdlDesign

from .checkout import Checkout
from .layouts import describe
from .recording import CYCLES_AFTER, Recording
from .waves import Waves

_HANG = re.compile(r"SimTimeoutError|still running after|did not come|no answer to")
_WINDOW = 4000
_OWN_ROOTS = {"goldgate:rtl": RTL, "goldgate:hdl": HDL}  # wherever the package is installed


@stored("replay.bench", "test_file project run roots sources snapshot notes")
@dataclass(frozen=True, kw_only=True)
class BenchReplay(Recording):
    """The same tests from the same seed do the same again.

    The design is read from `sources` or found under `roots`. `snapshot` has its text as it was,
    for sources that are no longer there, such as those that a test generated.
    """

    test_file: str
    project: str
    run: dict[str, Any]  # the fields of a `BenchRun`
    roots: list[str] = field(default_factory=list)
    sources: dict[str, Any] | None = None  # the fields of a `SourceList`
    snapshot: dict[str, Any] | None = None
    notes: dict[str, Any] = field(default_factory=dict)  # the protocol checker's

    @classmethod
    def of(
        cls,
        run: BenchRun,
        design: Design | VhdlDesign,
        sources: SourceList | None,
        outcome: BenchOutcome,
        test_file: Path,
        project: Path,
    ) -> BenchReplay:
        """If the simulator stopped before a test failed, the waves start at the first cycle."""
        verilog = design if isinstance(design, Design) else Design(design.top, roots=())
        own = {root: name for name, root in _OWN_ROOTS.items()}
        period_ns = outcome.notes.get("period_ns") or PERIOD_NS
        assertion = outcome.assertion
        return cls(
            summary=outcome.faults[0] if outcome.faults else "",
            top=design.top,
            parameters=dict(design.parameters),
            generated=dict(verilog.generated),
            simulator=run.simulator,
            cycle=assertion.cycle if assertion else int((outcome.failure_ns or 0) // period_ns),
            window=_WINDOW,
            hung=bool(outcome.faults and not assertion and _HANG.search(outcome.faults[0])),
            assertion=vars(assertion) if assertion else None,
            test_file=str(test_file),
            project=str(project),
            run=vars(run),
            roots=[own.get(root, str(root.absolute())) for root in verilog.roots],
            sources=vars(sources) if sources else None,
            snapshot=verilog.as_json() if verilog.listed else None,
            notes=outcome.notes,
        )

    @property
    def period_ns(self) -> float:
        """The length of a cycle, which is that of the first clock."""
        return float(self.notes.get("period_ns") or PERIOD_NS)

    def relocated(self, folder: Path) -> BenchReplay:
        test_file, project = Path(self.test_file), Path(self.project)
        checkout = Checkout.holding(test_file, project, folder)
        if checkout is None:
            raise InputError(
                f"this replay runs {test_file.relative_to(project)}, which is not here: "
                "run goldgate debug from a checkout of its project"
            )

        def moved(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: moved(each) for key, each in value.items()}
            if isinstance(value, list):
                return list(map(moved, value))
            return checkout.path(value) if isinstance(value, str) else value

        names = ("test_file", "project", "run", "roots", "sources", "parameters")
        return replace(self, **{name: moved(getattr(self, name)) for name in names})

    def design(self) -> Design | VhdlDesign:
        """The design as it is now."""
        if self.sources:
            sources = SourceList(**self.sources)
            if not self.snapshot or sources.exist():
                return sources.design(self.top, self.parameters)
        if self.snapshot:
            return Design.from_json(self.snapshot)
        roots = tuple(_OWN_ROOTS.get(root, Path(root)) for root in self.roots)
        return Design(self.top, self.parameters, self.generated, roots)

    def record(self, directory: Path, on_build: Callable[[], object] = lambda: None) -> Waves:
        if self.simulator not in (*SIMULATORS, "ghdl"):
            raise InputError(
                f"{self.simulator} writes no FST: run the test with --rtl-waves for its own format"
            )
        design, run = self.design(), BenchRun(**self.run)
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            scratch = Path(name)
            run.run(
                design,
                scratch,
                waves_from_ns=int(self.first_cycle * self.period_ns),
                stop_ns=((self.cycle or self.window) + CYCLES_AFTER) * self.period_ns,
                past_failures=bool(self.assertion),
                on_build=on_build,
            )
            if not (scratch / WAVES_FILE).exists():
                log = last_lines((scratch / LOG_FILE).read_text(), 20)
                raise InputError(f"the bench ended before its window, so run it again:\n{log}")
            shutil.move(scratch / WAVES_FILE, directory / WAVES_FILE)
        return self.describe(directory, design)

    def describe(self, directory: Path, design: Design | VhdlDesign, marked: bool = True) -> Waves:
        """Write the layouts and the AXI log beside the waves in `directory`."""
        waves = Waves(
            directory / WAVES_FILE,
            self.top,
            design if isinstance(design, Design) else None,
            period_ps=round(1000 * self.period_ns),
        )
        if self.notes.get("channels"):
            waves.channels = [Channel(**fields) for fields in self.notes["channels"]]
            waves.clock_of = self.notes["clock_of"]
        describe(waves, self.cycle if marked else None, failing=self.failing_signals(waves))
        return waves

    def standstill(self, waves: Waves | None) -> dict[str, Any]:
        """What the checker saw at the ports, and what the waves show inside."""
        found = waves.standstill(self.cycle) if waves else {"stalled": [], "states": {}}
        stalled = {name.lower(): name for name in found["stalled"] + self.notes.get("stalled", [])}
        in_flight = [*found.get("in_flight", []), *self.notes.get("in_flight", [])]
        return found | {"stalled": list(stalled.values()), "in_flight": in_flight}
