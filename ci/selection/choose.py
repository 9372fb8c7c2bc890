"""From changed files, or the text of TEST=, to the tests that must run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from goldgate.tools.file_set import is_hdl

from .. import report
from .hook.sitecustomize import ANYTHING, PYTHON
from .python_files import closure, mentions
from .records import Records
from .rtl_files import design_of, module_named, nearest_benches, tops_of

# Every test runs under these. What they import only to explain a failure cannot cause one.
_RUNNER = ("tb/conftest.py", "tb/diagnosis.py", "goldgate/verify/plugin.py")
_BENCH_FIXTURE = "goldgate/verify/bench.py"


@dataclass(frozen=True)
class Choice:
    """For each file to collect, the tests to run. A test runs if its id holds one of the texts."""

    texts: Mapping[str, list[str]]
    reason: str

    def has(self, test: str) -> bool:
        """Whether the test of this id is chosen."""
        return any(text in test for text in self.texts.get(test.partition("::")[0], ()))


@cache
def test_files() -> list[str]:
    """All of the regression's."""
    paths = (report.ROOT / "tb").rglob("test_*.py")
    return sorted(path.relative_to(report.ROOT).as_posix() for path in paths)


def by_text(text: str, records: Records) -> Choice:
    """The tests whose id holds the text and, if it names a module, its nearest benches."""
    module = module_named(text)
    nearest = nearest_benches(module, test_files()) if module else []
    texts = {file: [""] for file in nearest}
    for file in test_files():
        ids = records.ids(file)
        could_match = ids is None and not (nearest and text.startswith("gg_"))
        if file not in texts and (could_match or any(text in test for test in ids or ())):
            texts[file] = [text]
    return Choice(texts, f"nearest to {module}: {', '.join(nearest)}" if nearest else "")


def nearest_to(changed: Mapping[str, str]) -> set[str]:
    """The test files that give the quickest verdict on a change: they run first."""
    modules = [file for file in changed if file.startswith("rtl/") and is_hdl(file)]
    found = {bench for module in modules for bench in nearest_benches(module, test_files())}
    return found | changed.keys() & set(test_files())


def by_changes(changed: Mapping[str, str], records: Records) -> Choice:
    """`changed` has each file's status, as `changes.changed_files` gives it."""
    shared = closure([*_RUNNER, _BENCH_FIXTURE], on_call=False)
    for file, status in changed.items():
        if doubt := _doubt(file, status, shared):
            return Choice({each: [""] for each in test_files()}, f"all tests, as {file} {doubt}")
    hdl = {file for file in changed if is_hdl(file)}
    has_code = any(not file.endswith(".md") for file in changed)
    touched = {ANYTHING, *hdl} | {PYTHON for file in changed if file.endswith(".py")}
    texts = {}
    for file in test_files():
        code = closure([file, *_conftests(file)])
        own = [each for each in code if each.startswith(("tb/", "ci/"))]
        reads_docs = any(".md" in mentions(each).words for each in code)
        uses_bench = "goldgate/verify/startup.py" in code
        code |= closure([_BENCH_FIXTURE]) if uses_bench else set()
        if code & changed.keys() or (reads_docs and any(name.endswith(".md") for name in changed)):
            texts[file] = [""]
        elif has_code:
            starts_programs = any("subprocess" in mentions(each).at_import for each in own)
            may_read = starts_programs or _may_read(file, own, hdl)
            if chosen := _affected(file, touched, may_read, records):
                texts[file] = chosen
    return Choice(texts, f"{len(changed)} changed files affect {len(texts)} test files")


def _doubt(file: str, status: str, shared: set[str]) -> str | None:
    if file.endswith(".md") or (file in test_files() and status == "A"):
        return None
    if status != "M":
        return "is new or gone"
    if file in shared:
        return "serves every test"
    return None if file.endswith(".py") or is_hdl(file) else "could be read by any"


def _conftests(test_file: str) -> list[str]:
    folders = (report.ROOT / test_file).relative_to(report.ROOT).parents[:-2]
    names = (f"{folder.as_posix()}/conftest.py" for folder in folders)
    return [name for name in names if (report.ROOT / name).exists()]


def _may_read(test_file: str, own: list[str], hdl: set[str]) -> bool:
    """What the code alone says. A test that takes the path of rtl/ may read any file there."""
    if not hdl:
        return False
    browses = any("goldgate.tools.sources.RTL" in mentions(each).at_import for each in own)
    designs = (
        design_of(top) for each in (test_file, *_conftests(test_file)) for top in tops_of(each)
    )
    return (browses and test_file.startswith("tb/host/")) or any(hdl & each for each in designs)


def _affected(file: str, touched: set[str], may_read: bool, records: Records) -> list[str]:
    """A test's record decides while it is current, and otherwise what the code may read."""
    ids = records.ids(file)
    if ids is None:
        return [""] if may_read else []

    def is_affected(test: str) -> bool:
        record = records.last(test)
        if record and not touched.isdisjoint(record.reads):
            return True
        return may_read and not (record and records.is_current(test, record))

    return [test for test in ids if is_affected(test)]
