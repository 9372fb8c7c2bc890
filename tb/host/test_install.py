"""A wheel and a git URL each give a command that works far from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import Distribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from goldgate.tools.cache import cache_root

pytestmark = pytest.mark.nightly
ROOT = Path(__file__).parents[2]
OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The files that git would ship, as they are now."""
    folder = tmp_path_factory.mktemp("install") / "my clone"
    listed = subprocess.check_output(["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT)
    for name in filter(None, listed.decode().split("\0")):
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "All", "--no-gpg-sign"]):
        subprocess.check_call([*git, *words], cwd=folder)
    return folder


def link_requirements(package, site, extras=("",), seen=None):
    """Only what the package declares, from this environment: no download, and no PyTorch."""
    seen = set() if seen is None else seen
    for wanted in map(Requirement, package.requires or ()):
        applies = not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in extras)
        if applies and wanted.name not in seen:
            seen.add(wanted.name)
            found = distribution(wanted.name)
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not os.path.lexists(site / top):
                    (site / top).symlink_to(found.locate_file(top))
            link_requirements(found, site, ("", *wanted.extras), seen)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_runs_and_writes_only_where_it_may(tmp_path, clone, source):
    environment, work, home = (tmp_path / name for name in ("my env", "my work", "my home"))
    venv.create(environment, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    pip, wanted = [sys.executable, "-m", "pip"], f"git+{clone.as_uri()}"
    if source == "wheel":
        subprocess.check_call([*pip, "wheel", *OFFLINE, "--wheel-dir", tmp_path, clone])
        [wanted] = tmp_path.glob("*.whl")
    place = ["--ignore-installed", "--prefix", environment]
    subprocess.check_call([*pip, "install", *OFFLINE, *place, wanted])
    link_requirements(Distribution.at(next(site.glob("goldgate-*"))), site)
    assert (site / "goldgate/py.typed").exists() and not (site / "torch").exists()
    assert len([path for path in site.iterdir() if not path.is_symlink()]) == 2  # and its metadata

    work.mkdir()
    home.mkdir()
    model = shutil.copy(ROOT / "examples/mnist_int8.onnx", work / "my model.onnx")
    digits = shutil.copy(ROOT / "examples/mnist_500.npz", work)
    variables = {"PATH": os.environ["PATH"], "HOME": home, "GOLDGATE_CACHE": cache_root()}
    variables |= {"TMPDIR": tmp_path / "scratch", "PYTHONDONTWRITEBYTECODE": "1"}
    variables["TMPDIR"].mkdir()
    before = set(tmp_path.rglob("*"))
    command = [environment / "bin/python", environment / "bin/goldgate"]
    for words in (
        ["run", model, "--inputs", digits, "--limit", "5"],
        ["compile", model, "--calibrate", digits, "--out", "out/board"],
    ):
        subprocess.check_call([*command, *words], cwd=work, env=variables)
    report = json.loads((work / "out/report.json").read_text())
    assert report["bit_exact"] and report["accuracy"]["rtl"] == 1
    written = set(tmp_path.rglob("*")) - before
    assert [path for path in written if not path.is_relative_to(work / "out")] == []
