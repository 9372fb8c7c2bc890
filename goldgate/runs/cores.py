"""How many simulators run at once by default."""

import os
import sys


def usable_cores() -> int:
    """Those that this process may run on, which in a container or a batch job are not all."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
