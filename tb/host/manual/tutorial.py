"""Follows a tutorial as a reader does: saves its files, types its commands, reads their output."""

import re
import subprocess
from pathlib import Path

TUTORIALS = {
    page.stem: page for page in (Path(__file__).parents[3] / "docs/tutorials").glob("*.md")
}
_BLOCK = re.compile(r"(?m)^(.*)\n+```(\w+)\n((?s:.*?))^```$")


def _words(text):
    """Figures change with the training and the compiler, and lines wrap with the terminal."""
    return " ".join(re.sub(r"-?\d+(?:[.,]\d+)*", "0", text).replace("---", "").split())


def follow(name, folder, variables):
    """A block is a file if the line before says so. `sh` is commands, and `text` their output."""
    printed = ""
    for before, language, text in _BLOCK.findall(TUTORIALS[name].read_text()):
        if file := re.search(r"Save this as `(.*)`:$", before):
            (folder / file[1]).write_text(text)
        elif language == "sh":
            status = re.fullmatch(r"<!-- exits with (\d) -->", before)
            done = subprocess.run(
                ["sh", "-ec", text], cwd=folder, env=variables, capture_output=True, text=True
            )
            printed = done.stdout + done.stderr
            assert done.returncode == (int(status[1]) if status else 0), text + printed
            assert "Traceback" not in done.stderr, printed
        else:
            assert language == "text", f"nothing is done with this block:\n{text}"
            lines = [_words(line.strip("-")) for line in text.splitlines() if line.strip() != "..."]
            assert [line for line in lines if line not in _words(printed)] == [], printed
    assert printed, "the tutorial has no commands"
