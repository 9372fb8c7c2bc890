"""Writes a FuseSoC core file in each folder of reusable RTL, from what its modules instantiate."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from goldgate.tools.sources import RTL, Design

FOLDERS = {
    "include": "Macros for assertions and AXI ports",
    "prim": "RAMs, ROMs and multipliers",
    "common": "Queues, clock crossings and arithmetic",
    "axi": "AXI4 and AXI-Lite crossbars, DMA and peripherals",
    "link": "A reliable 64b/66b link between boards, and all-reduce over a ring of them",
}
# It needs `common`, which needs `prim`, and FuseSoC allows no cycle.
LEFT_OUT = {"gg_pll"}


def core_name(folder: str) -> str:
    """FuseSoC's vendor, library and name."""
    return f"goldgate:rtl:{folder}"


def _entries(folder: str, needed: list[Path]) -> Iterator[str]:
    """The folder's own files, with each package before its users."""
    for header in sorted((RTL / folder).glob("*.svh")):
        yield f"{header.name}: {{is_include_file: true}}"
    yield from (path.name for path in needed if path.parent.name == folder and path.suffix == ".sv")


def core(folder: str) -> str:
    """The text of a folder's core file."""
    tops = sorted({path.stem for path in (RTL / folder).glob("*.sv")} - LEFT_OUT)
    needed = list(dict.fromkeys(Path(name) for top in tops for name in Design(top).files()))
    others = sorted({path.parent.name for path in needed} - {folder})
    lines = [
        "CAPI=2:",
        "# SPDX-License-Identifier: Apache-2.0",
        "# Written by scripts/generate_cores.py.",
        f"name: {core_name(folder)}:{version('goldgate')}",
        f"description: {FOLDERS[folder]}",
        "filesets:",
        "  rtl:",
        "    file_type: systemVerilogSource",
        f"    depend: [{', '.join(map(repr, map(core_name, others)))}]",
        "    files:",
        *(f"      - {entry}" for entry in _entries(folder, needed)),
        "targets:",
        "  default:",
        "    filesets: [rtl]",
    ]
    return "\n".join([*lines, ""])


def cores() -> dict[Path, str]:
    """Every core file, by its place."""
    return {RTL / folder / f"{folder}.core": core(folder) for folder in FOLDERS}


if __name__ == "__main__":
    for path, text in cores().items():
        path.write_text(text)
