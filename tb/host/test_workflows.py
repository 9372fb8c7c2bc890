"""The GitHub workflows, as far as their text shows. No runner has run them."""

import re
from pathlib import Path

GITHUB = Path(__file__).parents[2] / ".github"
FIRST_ON_NODE_24 = {
    "cache": 5,
    "checkout": 5,
    "download-artifact": 7,
    "setup-python": 6,
    "upload-artifact": 6,
}


def test_no_action_needs_node_20():
    text = "".join(path.read_text() for path in GITHUB.rglob("*.yml"))
    used = re.findall(r"uses: actions/([\w-]+)@v(\d+)", text)
    assert used and [name for name, major in used if int(major) < FIRST_ON_NODE_24[name]] == []


def test_the_cache_lists_the_entries_among_which_it_excludes():
    """actions/cache archives a listed folder whole, whatever is excluded inside it."""
    text = (GITHUB / "actions/make/action.yml").read_text()
    paths = re.findall(r"^ +(!?~/\S+)$", text, re.MULTILINE)
    included = [path for path in paths if not path.startswith("!")]
    excluded = [path[1:] for path in paths if path.startswith("!")]
    assert excluded and included == [f"{Path(path).parent}/*" for path in excluded]
