"""`goldgate init`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from goldgate.errors import InputError
from goldgate.report.result import Result
from goldgate.runs.option_rules import TEXT, check_values
from goldgate.runs.output import REPORT_FILE, Folder, output_folder
from goldgate.tools.file_lists import Defines, PathNames, each_name, find_sources, macros_of
from goldgate.tools.file_set import stage
from goldgate.tools.hdl import Elaboration
from goldgate.tools.user_design import check_parameters, parameter_values, read_design
from goldgate.verify.scaffold import files
from goldgate.verify.scaffold.layout import BlockLayout, python_name


def init(
    sources: PathNames,
    *,
    top: str,
    params: Mapping[str, int | str] | None = None,
    includes: PathNames = (),
    defines: Defines = None,
    images: PathNames = (),
    out: Folder = ".",
) -> Result:
    """Write a pytest bench for the module `top` of your own Verilog, and a GitHub workflow.

    The bench runs as it is, and marks where your expected values go. No file is overwritten.

        goldgate.init(["core.v", "lib"], top="core").bench
    """
    check_values({"top": top, "params": params, "out": out}, top=TEXT)
    given = {"sources": sources, "includes": includes, "images": images}
    paths = {key: list(each_name(names)) for key, names in given.items()}
    macros = macros_of(defines)
    found = find_sources(paths["sources"], paths["includes"], macros, paths["images"])
    values = parameter_values(params)
    design = read_design(top, found, values)
    Elaboration(design.file_set(), top, design.literals(), strict=True).require_modules()
    ports = check_parameters(design).ports()
    if interfaces := [port.name for port in ports if port.direction == "interface"]:
        raise InputError(
            f"{top} has SystemVerilog interfaces as ports ({', '.join(interfaces)}), which a "
            "simulator's top cannot: wrap it in a module with plain ports"
        )
    layout = BlockLayout(ports)

    name = python_name(top)
    bench, workflow = f"test_{name}.py", f".github/workflows/bench-{name}.yml"
    if taken := [str(Path(out, f)) for f in (bench, workflow) if os.path.lexists(Path(out, f))]:
        raise InputError(f"init would overwrite {' and '.join(taken)}: move them, or change --out")
    arguments = {
        "parameters": values,
        **{
            key: [os.path.relpath(Path(at).expanduser(), out) for at in each]
            for key, each in paths.items()
        },
        "defines": macros,
    }
    texts = {
        bench: files.bench_text(top, layout, {key: v for key, v in arguments.items() if v}),
        workflow: files.workflow_text(top, os.path.relpath(Path(out, bench))),
    }
    names = [*texts, REPORT_FILE]
    with output_folder(out, names, found.paths, product=f"bench of {name}") as folder:
        assert folder
        stage(texts, folder)
        report = {
            "top": top,
            "bench": Path(out, bench),
            "workflow": Path(out, workflow),
            "expected_values_line": texts[bench].partition(files.MARK)[0].count("\n") + 1,
            "clocks": layout.clocks,
            "resets": {name: "low" if low else "high" for name, low in layout.resets.items()},
            "ports": [
                {"name": each.interface.name, "kind": each.interface.kind, "clock": each.clock}
                | {"model": each.model or ("send" if each.drives else "receive")}
                for each in layout.models
            ],
            "other_inputs": layout.inputs,
            "notes": _notes(Path(out), layout),
        }
        return Result.of("init", report, folder)


def _notes(out: Path, layout: BlockLayout) -> list[str]:
    notes = [
        f"The clock of {each.interface.name} is a guess: check it in the bench."
        for each in layout.models
        if each.clock_is_a_guess
    ]
    if not layout.clocks:
        notes.append('No port is named like a clock. If there is one, use start(dut, clk="name").')
    if out.resolve() != Path.cwd().resolve():
        notes.append(
            "GitHub runs the workflow only from .github/workflows in the repository's root."
        )
    if files.requirement() is None:
        notes.append(
            f"goldgate was installed from a local path, so the workflow needs its git URL in the "
            f"repository variable {files.SOURCE_VARIABLE}."
        )
    return notes
