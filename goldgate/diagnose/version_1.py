"""The migration of a version 1 replay, which names RTL and benches as goldgate 0.1.0 did."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from goldgate.engines.array.isa.decode import ProgramError
from goldgate.engines.array.isa.version_1 import translate
from goldgate.engines.mlp import node
from goldgate.engines.mlp import version_1 as trainer
from goldgate.engines.registers import array_registers, mlp_registers
from goldgate.errors import InputError
from goldgate.tools.file_set import read_text
from goldgate.tools.prefix_rtl import new_names, prefixed
from goldgate.tools.rtl_copy import PREFIX

_KINDS = {"Replay": "replay.session", "BenchReplay": "replay.bench"}


def migrate(old: dict[str, Any]) -> dict[str, Any]:
    """The fields of a version 2 replay. No file that the old one names is changed."""
    new = old | {"kind": _KINDS[old["kind"]]}
    if old["kind"] == "Replay":
        copy = list(Path(old["rtl"]).rglob("*.sv")) if old["rtl"] else []
        if copy and not any(path.name.startswith(PREFIX) for path in copy):
            # The user's copy of the RTL still has the old names, so it is renamed in memory.
            texts = {path.name: read_text(path) for path in copy}
            new |= {"rtl": None, "generated": texts | old["generated"]}
        redesigned = {"array_soc": _array, "mlp_soc": _trainer}.get(old["top"])
        return redesigned(_prefixed(new)) if redesigned else _prefixed(new)
    if not any(any(Path(root).rglob(f"{old['top']}.sv")) for root in old["roots"]):
        new = _prefixed(new)
    return _bench(new)


def _prefixed(fields: dict[str, Any]) -> dict[str, Any]:
    top = new_names().get(fields["top"], fields["top"])
    return fields | {"top": top, "generated": prefixed(fields["generated"])}


def _array(fields: dict[str, Any]) -> dict[str, Any]:
    """The array has another instruction set now, and parts that it could not have then."""
    parameters = {"MIXED": 0, "MATMUL": 0, "RESIDENT": 0} | fields["parameters"]
    shape = [parameters[name] for name in ("ROWS", "COLS", "DATA_W")]
    register = array_registers.PROGRAM_ADDRESS.address
    try:
        calls = _with_programs(fields["calls"], register, lambda code: translate(code, *shape))
    except ProgramError as error:
        raise InputError(
            f"this replay's program is for the array of 0.1.0, and {error}: repeat the run"
        ) from None
    return fields | {"parameters": parameters, "calls": calls, "cycle_moved": True}


def _trainer(fields: dict[str, Any]) -> dict[str, Any]:
    """The node now takes two samples at a time, in about half the cycles."""
    old, register = fields["parameters"], node.BASE + mlp_registers.PROGRAM_ADDRESS.address
    calls = _with_programs(fields["calls"], register, lambda code: trainer.translate(code, old))
    parameters = old | trainer.doubled_memories(old)
    return fields | {"parameters": parameters, "calls": calls, "cycle_moved": True}


def _with_programs(
    calls: list[list[Any]], register: int, translated: Callable[[bytes], bytes]
) -> list[list[Any]]:
    """A program is what was stored at an address that was written to `register`."""
    programs = {call[2] for call in calls if call[:2] == ["write", register]}
    return [
        [*call[:2], base64.b64encode(translated(base64.b64decode(call[2]))).decode()]
        if call[0] == "store" and call[1] in programs
        else call
        for call in calls
    ]


def _bench(fields: dict[str, Any]) -> dict[str, Any]:
    """A test module that has moved to another folder of its tree is found by its file's name."""
    module, project, variables = map(fields.pop, ("module", "module_root", "variables"))
    test_file = Path(*module.split(".")).with_suffix(".py")
    for root in (Path.cwd(), Path(project)):
        if len(found := list((root / test_file.parts[0]).rglob(test_file.name))) == 1:
            test_file = found[0].relative_to(root)
            break
    run = {name: fields.pop(name) for name in ("seed", "plusargs", "internals")} | {
        "simulator": fields["simulator"],
        "module": ".".join(test_file.with_suffix("").parts),
        "import_path": [project],
        "tests": variables["COCOTB_TEST_FILTER"].partition(r"\..*(")[2].removesuffix(")"),
        "settings": json.loads(variables["BENCH_SETTINGS"]),
    }
    run["variables"] = {"SEED": str(run["seed"])}
    return fields | {"test_file": str(project / test_file), "project": project, "run": run}
