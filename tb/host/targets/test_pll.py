"""The PLL's dividers for a clock."""

import numpy as np
import pytest

from goldgate.errors import InputError
from goldgate.targets.pll import Pll, pll_for


def test_a_clock_that_can_be_made_is_made_with_the_vco_in_the_middle_of_its_range():
    assert pll_for(25, 100) == Pll(25, feedback_divider=24, output_divider=6)


def test_any_limit_gets_a_legal_setting_just_under_it():
    for limit in np.linspace(50, 100, 501):
        pll = pll_for(25, limit)
        assert 0.965 * limit < pll.mhz <= limit
        assert 400 <= 25 * pll.feedback_divider <= 800


def test_a_clock_too_slow_for_the_dividers_is_refused():
    with pytest.raises(InputError, match="at most 3 MHz"):
        pll_for(25, 3)
