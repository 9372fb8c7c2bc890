"""From a user's model to a bundle in the output folder: what `compile` and `build` share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goldgate import data
from goldgate.bundle import folder as bundle_folder
from goldgate.bundle import manifest
from goldgate.bundle.contents import Contents
from goldgate.bundle.model import Bundle
from goldgate.diagnose.blame import check_compiler
from goldgate.errors import CompilerError, InputError
from goldgate.runs.output import Folder, OutputFolder

from .faithfulness import add_faithfulness
from .options import Options
from .prepare import Prepared, prepare

if TYPE_CHECKING:
    from goldgate.runs.loading import ModelSource


@dataclass(frozen=True, eq=False)
class StagedBundle:
    """A model that has been judged, and the staging folder that its bundle may go into."""

    prepared: Prepared
    report: dict[str, Any]
    output: OutputFolder

    @property
    def folder(self) -> Path:
        return self.output.staging

    def compile(self) -> Bundle:
        """Raises `CompilerError` if an interpreter shows the program to be wrong."""
        prepared, target = self.prepared, self.prepared.target
        engine, config, graph = target.engine, target.config, target.graph
        scaling = prepared.options.get("mean"), prepared.options.get("std")
        name = prepared.model.source.name
        bundle = Bundle.compile(name, graph, target.codes, engine, config, *scaling)
        rows = slice(2) if graph.states else [0, -1]  # a frame needs the one before it
        samples = [codes[rows] for codes in bundle.contents.samples]
        if fault := check_compiler(engine, config, graph, bundle.program, samples):
            raise CompilerError(
                f"the compiler is wrong: {fault.suspect}. No bundle was written. Please report it"
            )
        contents = replace(
            bundle.contents,
            forecast=prepared.forecast.frame if prepared.forecast else None,
            pixel_max=[spec.pixel_max for spec in prepared.loaded.specs],
            trained=prepared.loaded.trained,
        )
        self.report.update(top=bundle.design.top, top_parameters=dict(bundle.design.parameters))
        return replace(bundle, contents=contents)

    def write(self, contents: Contents, files: Mapping[str, bytes]) -> None:
        """Stage the files and bundle.json, and list them in the report."""
        bundle_folder.write(self.folder, contents.description(), files)
        self.report.update(files=sorted(files), self_test_samples=len(contents.samples[0]))


@contextmanager
def staged_bundle(
    model: ModelSource,
    inputs: data.Source | None,
    out: Folder,
    options: Options,
    extra_files: Iterable[str] = (),
    may_widen: bool = True,
) -> Iterator[StagedBundle]:
    """What is staged replaces the bundle in `out` if the block ends without error.

    A model that is not faithful leaves an earlier bundle as it is, with its own report.
    """
    if out is None:
        raise InputError("a bundle needs a folder: give `out`")
    if inputs is None and options.get("labels") is None:
        inputs = options.get("calibrate")
    output = bundle_folder.staging(out, [model, inputs, *options.values()], extra_files)
    with output as folder:
        prepared = prepare(model, inputs, may_widen=may_widen, **options)
        if prepared.calibrated_on_noise:
            raise InputError("this model's scales must come from real samples: give --calibrate")
        target = prepared.target
        report = {
            **prepared.describe(),
            **target.fit(),
            "layers": target.layer_rows(target.estimate.layers),
            "out": folder,
            "files": [],
            "notes": [*prepared.notes],
        }
        add_faithfulness(report, prepared)
        if not report["faithful"] and (output.path / manifest.FILE).exists():
            output.cancelled = report["earlier_bundle_kept"] = True
        yield StagedBundle(prepared, report, output)
