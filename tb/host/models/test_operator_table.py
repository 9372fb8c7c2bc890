"""docs/operators.md says what the importers and engines do today."""

import pytest

from scripts.generate_operators import PAGE, page


@pytest.mark.filterwarnings("ignore")
def test_the_page_is_current():
    assert PAGE.read_text() == page(), "run python -m scripts.generate_operators"
