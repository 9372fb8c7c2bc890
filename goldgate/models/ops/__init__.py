"""The operators of the float graph, one file each. `registry.py` says what such a file holds."""

import importlib
import pkgutil

# Each file registers its operator as it is imported, so a new one is listed nowhere.
for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
