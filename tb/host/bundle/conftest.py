import shutil

import pytest

from tb.board.fixtures import boards, bundles  # noqa: F401


@pytest.fixture
def copy(bundles, tmp_path):  # noqa: F811
    return lambda engine: shutil.copytree(bundles(engine)[1], tmp_path / "copy")
