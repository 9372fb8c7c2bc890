"""Unbounded proofs of the assertions in rtl/ and tb/formal/. Each cover must be reachable."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from goldgate.synthesis.formal import abc, to_gates
from goldgate.synthesis.yosys import elaborate
from goldgate.tools.sources import RTL, Design

from . import report

FOLDER = report.ROOT / "tb/formal"
SECONDS = 300
COVER_CYCLES = 400
PROOFS: list[tuple[str, dict[str, int]]] = [
    ("gg_skid_buffer", {}),
    *(("gg_fifo", {"DEPTH": depth}) for depth in (2, 5, 16, 65)),
    ("gg_async_fifo", {"DEPTH": 2}),
    *(("gg_round_robin_arbiter", {"REQUESTERS": count}) for count in (2, 3, 4)),
    ("gg_axil_register_port", {}),
    ("gg_axi_dma_read", {}),
    ("gg_axi_dma_write", {}),
    ("gg_link_sender", {}),
    ("gg_link_receiver", {}),
]

# A cover statement is reached when the assertion of its opposite fails.
_OPPOSITE = r"""
module \$cover (input A, EN);
  \$assert _TECHMAP_REPLACE_ (.A(!A), .EN(EN));
endmodule
"""
# The preconditions of the block under proof are assumed. Those of the blocks inside it are proved.
_ASSUME = "chformal -assert2assume c:dut.*.precondition c:dut.*.*.precondition %d\n"
_WRITE = """
design -save both
chformal -cover -remove
opt_clean
write_aiger -I -B -zinit -no-startoffset -ywmap asserts.json asserts.aig
design -load both
chformal -assert -remove
techmap -map opposite.v
techmap
aigmap
opt_clean
write_aiger -I -B -zinit -no-startoffset -ywmap covers.json covers.aig
"""
_FAILED_OUTPUT = re.compile(r"Output +(\d+) .*?was (?:trivially )?asserted in frame +(\d+)")


@dataclass(frozen=True)
class ProofResult:
    assertions: int
    covers: int
    faults: list[str]


def proof_of(block: str, parameters: dict[str, int]) -> Design:
    """The top under tb/formal/ that holds a block and its properties."""
    return Design(f"{block}_proof", parameters, roots=(RTL, FOLDER))


def prove(design: Design) -> ProofResult:
    """Prove the design's assertions and, if they hold, reach its cover statements."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "opposite.v").write_text(_OPPOSITE)
        elaborate(design, _ASSUME + to_gates(design, scratch) + _WRITE, scratch, "-DFORMAL")
        assertions, covers = (_labels(scratch / f"{kind}.json") for kind in ("asserts", "covers"))
        faults = list(_broken(assertions, scratch)) or list(_unreached(covers, scratch))
    return ProofResult(len(assertions), len(covers), faults)


def _labels(path: Path) -> list[str]:
    return [".".join(names).replace("\\", "") for names in json.loads(path.read_text())["asserts"]]


def _broken(assertions: list[str], scratch: Path) -> Iterator[str]:
    if not assertions:
        yield "it has no assertion"
        return

    def ask(commands: str) -> str:
        return abc(f"read asserts.aig; fold; strash; {commands}", scratch, SECONDS)

    inductive = "are equivalent" in ask("orpos; ind -F 2")
    # The induction's base case, or else a look for a shallow failure before the longer search.
    printed = ask(f"bmc3 -F {4 if inductive else 10}")
    if inductive and re.search("No output asserted in 4 frames|Explored all reachable", printed):
        return
    if not _FAILED_OUTPUT.search(printed):
        printed = ask("scorr; pdr")
    if failed := _FAILED_OUTPUT.search(printed):
        yield f"{assertions[int(failed[1])]} fails in step {failed[2]}"
    elif "Property proved" not in printed:
        yield f"it was not decided in {SECONDS} s"


def _unreached(covers: list[str], scratch: Path) -> Iterator[str]:
    if not covers:
        yield "it has no cover statement"
        return
    printed = abc(f"read covers.aig; fold; strash; bmc3 -a -F {COVER_CYCLES}", scratch, SECONDS)
    reached = {int(output) for output, _ in _FAILED_OUTPUT.findall(printed)}
    yield from (f"{name} was not reached" for at, name in enumerate(covers) if at not in reached)


def main() -> int:
    rows, faults = [], []
    for block, parameters in PROOFS:
        if not report.is_wanted(block):
            continue
        outcome = prove(proof_of(block, parameters))
        name = " ".join([block, *(f"{key}={value}" for key, value in parameters.items())])
        verdict = "**fails**" if outcome.faults else "proved"
        rows.append([name, outcome.assertions, outcome.covers, verdict])
        faults += [f"{name}: {fault}" for fault in outcome.faults]
    listed = {f"{block}_proof" for block, _ in PROOFS}
    present = {path.stem for path in FOLDER.glob("*_proof.sv")}
    faults += [f"{name} is not in ci/formal.py" for name in sorted(present - listed)]
    table = report.table(["Block", "Assertions", "Covers", "Verdict"], rows)
    return report.conclude("formal", table, faults if rows else ["no proof has such a name"])


if __name__ == "__main__":
    sys.exit(main())
