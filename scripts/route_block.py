"""Routes one RTL module between registers on an ECP5 of speed grade 6, and prints its worst paths.

python -m scripts.route_block gg_requantizer LANES=2
"""

import argparse
import sys

from goldgate.errors import GoldgateError
from goldgate.synthesis.routing import route_block
from goldgate.tools.sources import Design
from goldgate.tools.user_design import check_parameters, parameter_values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("parameters", nargs="*", metavar="NAME=VALUE")
    parser.add_argument("--mhz", type=float, default=100, help="the clock to aim for")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    values = parameter_values(dict(each.partition("=")[::2] for each in options.parameters))
    try:
        block = check_parameters(Design(options.module, values))
        routed = route_block(block, options.mhz, options.seed)
    except GoldgateError as error:
        sys.exit(str(error))
    print(f"{routed.mhz:.1f} MHz on the {routed.settings.device.name}")
    print(f"With the registers around it: {routed.area}")
    print("\nCritical path:", *routed.critical_path, sep="\n")
    print("\nLatest arrivals, without setup time:", *routed.clocks[0].slowest_endpoints, sep="\n")


if __name__ == "__main__":
    main()
