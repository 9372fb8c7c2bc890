"""Each tutorial runs as it is written: here, and from a real installation on each Python."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
import rattler

from goldgate.tools.cache import cache_root
from tb.host.environment import users_environment
from tb.host.manual.tutorial import TUTORIALS, follow
from tb.host.test_install import clone  # noqa: F401

pytestmark = pytest.mark.nightly


def variables_for(programs):
    path = os.pathsep.join([str(programs), os.environ["PATH"]])
    return users_environment(PATH=path, COLUMNS="400", GOLDGATE_CACHE=cache_root())


@pytest.mark.parametrize("name", sorted(TUTORIALS))
def test_in_the_checkout(tmp_path, name):
    follow(name, tmp_path, variables_for(Path(sys.executable).parent))


@pytest.fixture(scope="module", params=["3.11", "3.13"])
def python(request, tmp_path_factory):
    """A new environment of that version, with nothing but pip in it."""
    prefix = tmp_path_factory.mktemp("python")

    async def install():
        wanted = [f"python {request.param}.* *_cp{'ython' if request.param == '3.11' else '313'}"]
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
        await rattler.install(records, prefix / "base", show_progress=False)

    asyncio.run(install())
    subprocess.check_call([prefix / "base/bin/python", "-m", "venv", prefix / "venv"])
    return prefix / "venv/bin/python"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed(tmp_path, clone, python, source):  # noqa: F811
    variables = variables_for(python.parent)
    variables.pop("PYTHONPATH", None)

    def pip(*words):
        subprocess.check_call([python, "-m", "pip", "--quiet", *words], env=variables, cwd=tmp_path)

    url = clone.as_uri().replace("://", "://localhost")  # pip 23 takes no URL without a host
    wanted = f"goldgate[torch] @ git+{url}"
    if source == "wheel":
        pip("wheel", "--no-deps", clone)
        wanted = f"{next(tmp_path.glob('*.whl'))}[torch]"
    pip("uninstall", "--yes", "goldgate")
    pip("install", wanted)
    for name in sorted(TUTORIALS):
        (tmp_path / name).mkdir()
        follow(name, tmp_path / name, variables)
