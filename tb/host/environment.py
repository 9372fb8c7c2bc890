"""The environment in which a test starts a program as a user would."""

import os

_OF_MAKE = "SIM SEED TEST SINCE BASE WAVES DATA SHARD NIGHTLY ALL JOBS MAKEFLAGS"
_OF_THE_REGRESSION = "PART SHORT_RUN BENCH_FOLDER GOLDGATE_COVERAGE GOLDGATE_WAVES"
_SCREENS = "DISPLAY WAYLAND_DISPLAY"  # or a viewer would open
_NAMES = {*_OF_MAKE.split(), *_OF_THE_REGRESSION.split(), *_SCREENS.split()}
_PREFIXES = ("PYTEST_", "ORT_")


def users_environment(**variables):
    """This process's, without what the regression has set, and with these `variables`."""
    kept = (name for name in os.environ if name not in _NAMES and not name.startswith(_PREFIXES))
    return {name: os.environ[name] for name in kept} | variables
