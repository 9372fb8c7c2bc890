import os
from pathlib import Path

import pytest

from goldgate.tools import coverage
from goldgate.tools.file_set import stage

ROOT = Path(__file__).parents[3]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Gives a function that writes a user's files into the current folder, where pytest can run."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(coverage.VARIABLE, raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # the checkout need not be installed
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p goldgate.verify.plugin -p xdist.plugin --rtl-window=0")
    return lambda files: stage(files, tmp_path)
