"""The tables of a report: its layers, their kinds, and its area."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goldgate.targets.devices import DEFAULT_DEVICE, DEVICES, Device

from .verdicts import compiler_is_wrong

Report = Mapping[str, Any]
Column = tuple[str, str, str]  # heading, key, format
_LAYERS: list[Column] = [
    ("layer", "name", ""),
    ("kind", "kind", ""),
    ("format", "format", ""),
    ("where", "where", ""),
    ("MACs", "macs", ","),
    ("cycles", "cycles", ","),
    ("use", "utilization", ".0%"),
    ("cycles spent on", "spent_on", ""),
    ("SNR dB", "snr_db", ".1f"),
    ("saturated", "saturated", ".2%"),
    ("problem", "problem", ""),
]
_KINDS: list[Column] = [
    ("kind", "kind", ""),
    ("layers", "layers", ","),
    ("MACs", "macs", ","),
    ("cycles", "cycles", ","),
    ("share", "share", ".0%"),
    ("use", "utilization", ".0%"),
    ("cycles spent on", "spent_on", ""),
]


@dataclass(frozen=True)
class Table:
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    bad: list[bool]  # for each row, whether it has a "problem"

    @classmethod
    def of(cls, records: Sequence[Report], columns: Sequence[Column]) -> Table:
        """Columns for which no record has a value are left out."""
        used = [column for column in columns if any(r.get(column[1]) is not None for r in records)]
        rows = [
            [
                "" if record.get(key) is None else format(record[key], style)
                for _, key, style in used
            ]
            for record in records
        ]
        headings, numeric = [heading for heading, *_ in used], [bool(style) for *_, style in used]
        return cls(headings, numeric, rows, [bool(record.get("problem")) for record in records])


def _spent_on(split: Mapping[str, int]) -> str | None:
    parts, total = sorted(split.items(), key=lambda part: -part[1]), sum(split.values())
    return ", ".join(f"{name} {n / total:.0%}" for name, n in parts[:2] if n > total / 20) or None


def kind_tables(report: Report) -> list[Table]:
    """Totals by kind of layer, if they say more than the layers do."""
    layers = [layer for layer in report["layers"] if layer.get("cycles")]
    kinds = dict.fromkeys(layer["kind"] for layer in layers)
    rows: list[Report] = []
    total = sum(layer["cycles"] for layer in layers)
    for kind in kinds if 1 < len(kinds) < len(layers) else ():
        own = [layer for layer in layers if layer["kind"] == kind]
        macs, cycles = (sum(layer[key] for layer in own) for key in ("macs", "cycles"))
        busy = sum(layer.get("utilization", 0) * layer["cycles"] for layer in own) / cycles
        split = sum((Counter(layer.get("split")) for layer in own), Counter[str]())
        row = {"kind": kind, "layers": len(own), "macs": macs, "cycles": cycles}
        rows.append(
            row
            | {"share": cycles / total, "utilization": busy or None, "spent_on": _spent_on(split)}
        )
    return [Table.of(sorted(rows, key=lambda row: -row["cycles"]), _KINDS)] if rows else []


def layer_table(report: Report) -> Table:
    """A row for each layer. Formats are shown only if they differ."""
    several_formats = len({layer.get("format") for layer in report["layers"]}) > 1
    rows = [
        {
            **layer,
            "spent_on": _spent_on(layer.get("split", {})),
            "problem": problem_of(layer, report),
        }
        for layer in report["layers"]
    ]
    return Table.of(rows, [c for c in _LAYERS if several_formats or c[1] != "format"])


def problem_of(layer: Report, report: Report) -> str | None:
    """Why a layer is marked as bad, if it is."""
    if layer["name"] == report.get("mismatch", {}).get("layer"):
        return "program differs" if compiler_is_wrong(report) else "RTL differs"
    if layer.get("blamed"):
        return (
            "first loss" if report["checks"]["import"]["passed"] is not False else "import differs"
        )
    floor = report.get("quantization", {}).get("min_snr_db")
    noisy = floor is not None and layer.get("snr_db", floor) < floor
    return "below the floor" if noisy else None


def device_of(report: Report) -> Device:
    """The device that the report's area and times are for."""
    return DEVICES[report.get("device", DEFAULT_DEVICE.name)]  # the reports of 0.1.0 name none


def area_table(
    report: Report, rows: Sequence[Report], before: Sequence[Column], after: Sequence[Column] = ()
) -> Table:
    """With the rows' areas in the cells of the report's device."""
    cells = device_of(report).cells
    counted = [
        {**row, **{key: cells.count(key, row[key]) for key in cells.names if key in row}}
        for row in rows
    ]
    columns = [(name, key, ",") for key, name in cells.names.items()]
    return Table.of(counted, [*before, *columns, *after])
