"""The migration of a version 1 replay, which names RTL and benches as goldgate 0.1.0 did."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from goldgate.engines.array.geometry import WORD_BYTES, Geometry
from goldgate.engines.array.isa.version_1 import translate
from goldgate.engines.mlp import node
from goldgate.engines.mlp import version_1 as trainer
from goldgate.engines.registers import array_registers, mlp_registers
from goldgate.sim.allocator import BASE, Allocator, whole_pages
from goldgate.tools.file_set import read_text
from goldgate.tools.prefix_rtl import new_names, prefixed
from goldgate.tools.rtl_copy import PREFIX

from .transcript import Call

_KINDS = {"Replay": "replay.session", "BenchReplay": "replay.bench"}
_GEOMETRY = ("ROWS", "COLS", "DATA_W", "PIXELS", "ACTIVATION_DEPTH", "SUM_DEPTH", "PROGRAM_DEPTH")
_PROGRAM_WORDS = array_registers.PROGRAM_WORDS.address
_MOST_SLOWDOWN = 8  # a former depthwise pass had that many taps, and each is now a pass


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
    geometry = Geometry(*(parameters[name] for name in _GEOMETRY))
    register = array_registers.PROGRAM_ADDRESS.address
    calls = _with_programs(fields["calls"], register, lambda code: translate(code, geometry))
    calls = [
        [call[0], call[1] * _MOST_SLOWDOWN] if call[0] == "wait_for_interrupt" else call
        for call in _with_programs_moved(calls)
    ]
    return fields | {"parameters": parameters, "calls": calls, "cycle_moved": True}


def _with_programs_moved(calls: list[Call]) -> Iterator[Call]:
    """A translated program may be longer, so it goes above all else, which keeps its addresses."""
    allocator, top = Allocator(), BASE
    for method, *arguments in calls:
        if method == "allocate":
            top = max(top, allocator.allocate(*arguments) + whole_pages(*arguments))
        elif method == "release":
            allocator.release(*arguments)
    started = ["write", array_registers.PROGRAM_ADDRESS.address]
    programs = {x[1]: x[2] for x in calls if x[0] == "store" and [*started, x[1]] in calls}
    places = {}
    yield ["allocate", top - BASE]
    for address, code in programs.items():
        size = len(base64.b64decode(code))
        yield from (["allocate", size], ["store", top, code])
        places[address], top = (top, size // WORD_BYTES), top + whole_pages(size)
    yield ["release", BASE]
    for call in calls:
        if call[:2] == started:
            address, words = places[call[2]]
            yield from ([*started, address], ["write", _PROGRAM_WORDS, words])
        elif call[:2] != ["write", _PROGRAM_WORDS] and (
            call[0] != "store" or call[1] not in places
        ):
            yield call


def _trainer(fields: dict[str, Any]) -> dict[str, Any]:
    """The node now takes two samples at a time, in about half the cycles."""
    old, register = fields["parameters"], node.BASE + mlp_registers.PROGRAM_ADDRESS.address
    calls = _with_programs(fields["calls"], register, lambda code: trainer.translate(code, old))
    parameters = old | trainer.doubled_memories(old)
    return fields | {"parameters": parameters, "calls": calls, "cycle_moved": True}


def _with_programs(
    calls: list[Call], register: int, translated: Callable[[bytes], bytes]
) -> list[Call]:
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
