"""`goldgate doctor`."""

from __future__ import annotations

import shutil
from pathlib import Path

from goldgate.report.result import Result
from goldgate.runs.output import Folder, output_folder
from goldgate.tools import nextpnr, programs
from goldgate.tools.cache import cache_root

_NOT_FOR_SIMULATION = ("yosys", "nextpnr")


def doctor(*, install: bool = False, out: Folder | None = None) -> Result:
    """Say which tools were found. With `install`, first fetch those that goldgate can."""
    tools = []
    for name, requirement in programs.REQUIREMENTS.items():
        fetch = install and requirement.packages
        if found := programs.require(name) if fetch else programs.find(name):
            tools.append({"tool": name, "version": found.version, "path": str(found.path)})
            continue
        state = "missing"
        if on_path := shutil.which(name):
            oldest = ".".join(map(str, requirement.oldest))
            state = f"{programs.version_of(name, Path(on_path))}, older than {oldest}"
        tools.append({"tool": name, "version": state, "remedy": programs.remedy(name)})
    if found := nextpnr.require_nextpnr() if install else nextpnr.find_nextpnr():
        tools.append({"tool": "nextpnr", "version": found.version, "path": str(found.path)})
    else:
        tools.append({"tool": "nextpnr", "version": "missing", "remedy": programs.INSTALL_REMEDY})
    ready = all("path" in tool or tool["tool"] in _NOT_FOR_SIMULATION for tool in tools)
    report = {"tools_ready": ready, "tools": tools, "cache": cache_root()}
    with output_folder(out) as folder:
        return Result.of("doctor", report, folder)
