"""Which HDL files a test can simulate, judged by the modules that its code names."""

from functools import cache
from pathlib import Path

from goldgate.tools.file_set import is_hdl, read_text
from goldgate.tools.hdl import outline
from goldgate.tools.sources import files_under

from .. import report
from .python_files import closure, mentions


@cache
def hdl_files() -> dict[str, str]:
    """The path of each file, by its name without the suffix."""
    roots = (report.ROOT / folder for folder in ("rtl", "tb", "goldgate/sim/hdl"))
    paths = (path for root in roots for path in files_under(root) if is_hdl(path.name))
    return {path.stem: path.relative_to(report.ROOT).as_posix() for path in paths}


def module_named(text: str) -> str | None:
    """The file of the module under rtl/ that `text` names, with or without its prefix."""
    file = hdl_files().get(text if text.startswith("gg_") else f"gg_{text}")
    return file if file and file.startswith("rtl/") else None


@cache
def design_of(file: str) -> frozenset[str]:
    """An HDL file and all that it instantiates, imports and includes."""
    found, waiting = set(), [file]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _uses(file)
    return frozenset(found)


@cache
def _uses(file: str) -> list[str]:
    own = outline(read_text(report.ROOT / file))
    names = [*own.uses, *(Path(name).stem for name in own.includes)]
    return [hdl_files()[name] for name in names if name in hdl_files()]


@cache
def tops_named_in(file: str) -> frozenset[str]:
    """The HDL files that one Python file names. `gg_stream_` names all that begin so."""
    words, known = mentions(file).words, hdl_files()
    prefixes = tuple(word for word in words if word.startswith("gg_") and word.endswith("_"))
    begun = [path for name, path in known.items() if name.startswith(prefixes)]
    return frozenset([*begun, *(known[word] for word in words if word in known)])


@cache
def tops_of(test_file: str) -> frozenset[str]:
    """The HDL files that a test file, or any code that it can run, names."""
    return frozenset(top for file in closure([test_file]) for top in tops_named_in(file))


def nearest_benches(module_file: str, test_files: list[str]) -> list[str]:
    """The test files whose design is the smallest that holds the module: its own, if it has any."""
    ranks = {}
    for file in test_files:
        if not file.startswith("tb/host/"):
            own = {
                top
                for each in closure([file])
                if each.startswith("tb/")
                for top in tops_named_in(each)
            }
            holding = [top for top in tops_of(file) if module_file in design_of(top)]
            if holding:
                ranks[file] = min((len(design_of(top)), top not in own) for top in holding)
    return [file for file, rank in ranks.items() if rank == min(ranks.values())]
