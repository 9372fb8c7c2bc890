"""The migration from a version 1 bundle to version 2. Needs numpy alone: it ships to boards.

Version 1 stored the names that goldgate 0.1.0 gave its Python classes. The migration works on
plain data and imports none of today's classes, so they may change without breaking it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from .codec import Record, parse_value
from .version_1_layers import upgrade_layers

# The classes that compared by value. Version 1 numbered all others, each after those that it holds.
_UNNUMBERED = {"Format", "Window", "Geometry", "Place", "Image", "Walk", "Pass", "Table"}
_RENAMED = {"lstm.walk": "lstm.steps", "stream.stream_port": "stream.port"}


def description(old: Mapping[str, Any]) -> dict[str, Any]:
    """The entries of bundle.json. Every engine then had its first instruction set."""
    return {key: value for key, value in old.items() if key != "driver"} | {"instruction_set": 1}


def document(name: str, text: bytes, block: bytes, engine: str) -> Any:
    """One of the documents under data/, as `codec.parse` would give it for version 2."""
    data, records = _parse(text, block, f"{engine}." if name == "program" else "")
    if name == "program" and engine == "lstm":
        del data.values["version"]
    if name == "graph":
        _give_each_tensor_a_format(data, records)
        upgrade_layers(data, records)
    return data


def _give_each_tensor_a_format(graph: Record, records: list[Record]) -> None:
    """Version 1 had one format for the graph, which class indices and cell states left."""
    common = graph.values.pop("format")
    index = Record("format", {"bits": 32, "fraction_bits": None})
    cell = Record("format", {"bits": 24, "fraction_bits": None})
    for record in records:
        values = record.values
        if record.kind == "tensor":
            values["format"] = common
        elif record.kind == "arg_max":
            values["output"].values["format"] = index
        elif record.kind == "final_cells" or values.pop("of_cells", False):
            values["output"].values["format"] = cell
        elif record.kind == "lstm":
            for state, format in zip(values["inputs"][1:], (common, cell), strict=False):
                if state.values["data"] is not None:  # constants could share a name
                    name = f"{values['name']}.{'cell' if format is cell else 'hidden'}"
                    state.values |= {"name": name, "format": format}


def _parse(text: bytes, block: bytes, prefix: str) -> tuple[Any, list[Record]]:
    """The document, and every record in it that has an identity, each after those that it holds."""
    numbered: list[Record] = []

    def parsed(node: Any) -> Any:
        if isinstance(node, dict) and "same" in node:
            return numbered[node["same"]]
        if isinstance(node, dict) and "type" in node:
            kind = prefix + re.sub(r"\B(?=[A-Z])", "_", node["type"]).lower()
            values = {key: parsed(item) for key, item in node["fields"].items()}
            record = Record(_RENAMED.get(kind, kind), values)
            if node["type"] not in _UNNUMBERED:
                numbered.append(record)
            return record
        return parse_value(node, block, parsed)

    return parsed(json.loads(text)), numbered
