import pytest


@pytest.fixture
def csv(tmp_path):
    """Writes a header and rows, and gives the path."""

    def write(header, rows, name="data.csv"):
        lines = [header, *rows] if header else rows
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write
