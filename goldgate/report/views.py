"""A report as facts and tables of text, which the terminal and the page both show.

A command with a report of its own adds one function to `VIEWS`.
"""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from goldgate.targets.devices import DEFAULT_DEVICE, DEVICES, Device

from .verdicts import headlines

Report = Mapping[str, Any]
Column = tuple[str, str, str]  # heading, key, format

_MOST_UNCHANGED = 5  # of --rtl's files that are named; report.json has them all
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
TRAINING_PHASES = {
    "forward": "forward",
    "backward": "backward",
    "gradient": "gradients",
    "all_reduce": "waiting for sums",
}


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


@dataclass(frozen=True)
class View:
    verdict: str
    good: bool
    facts: list[tuple[str, str]]
    tables: list[Table] = field(default_factory=list)
    parts: list[tuple[str, bool | None]] = field(default_factory=list)  # of a verdict of several

    @classmethod
    def of_parts(
        cls, parts: list[tuple[str, bool | None]], facts: list[tuple[str, str]], tables: list[Table]
    ) -> View:
        """Good unless a part failed. A part is None if it could not be checked."""
        good = all(passed is not False for _, passed in parts)
        return cls(". ".join(text for text, _ in parts), good, facts, tables, parts)


def view(report: Report) -> View:
    """What the terminal and the page show of a report."""
    shown = VIEWS[report["command"]](report)
    shown.facts.extend(_rtl_copy_facts(report.get("rtl_files")))
    shown.facts.extend(("Note", note) for note in report.get("notes", ()))
    return shown


def _rtl_copy_facts(files: Report | None) -> list[tuple[str, str]]:
    if not files:
        return []
    unchanged = [name for name in files["used"] if name not in files["changed"]]
    if len(unchanged) > _MOST_UNCHANGED:
        unchanged = [f"{len(unchanged)} files"]
    lists = {"Used, changed": files["changed"], "Used, unchanged": unchanged}
    lists["Not used"] = files["ignored"]
    listed = [(label, ", ".join(names)) for label, names in lists.items() if names]
    return [("RTL from", files["folder"]), *listed]


def hardware_of(report: Report) -> str:
    values = [f"{name}={report['parameters'][name]}" for name in report["changed_parameters"]]
    changes = f" ({', '.join(values)})" if values else ""
    board = f", on the {report['board']}" if "board" in report else ""
    return f"{report['engine']} engine, {report['config']}{changes}, {report['format']}{board}"


def _model_facts(report: Report) -> list[tuple[str, str]]:
    return [
        ("Model", f"{report['model']}, {report['macs']:,} MACs"),
        ("Hardware", hardware_of(report)),
    ]


def _spent_on(split: Mapping[str, int]) -> str | None:
    parts, total = sorted(split.items(), key=lambda part: -part[1]), sum(split.values())
    return ", ".join(f"{name} {n / total:.0%}" for name, n in parts[:2] if n > total / 20) or None


def _kind_tables(report: Report) -> list[Table]:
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


def _layer_table(report: Report) -> Table:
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
        return "program differs" if _compiler_is_wrong(report) else "RTL differs"
    if layer.get("blamed"):
        return (
            "first loss" if report["checks"]["import"]["passed"] is not False else "import differs"
        )
    floor = report.get("quantization", {}).get("min_snr_db")
    noisy = floor is not None and layer.get("snr_db", floor) < floor
    return "below the floor" if noisy else None


def _compiler_is_wrong(report: Report) -> bool:
    return bool(report.get("blame", {}).get("culprit") == "compiler")


def _device(report: Report) -> Device:
    return DEVICES[report.get("device", DEFAULT_DEVICE.name)]  # the reports of 0.1.0 name none


def _area_table(
    report: Report, rows: Sequence[Report], before: Sequence[Column], after: Sequence[Column] = ()
) -> Table:
    """With the rows' areas in the cells of the report's device."""
    cells = _device(report).cells
    counted = [
        {**row, **{key: cells.count(key, row[key]) for key in cells.names if key in row}}
        for row in rows
    ]
    columns = [(name, key, ",") for key, name in cells.names.items()]
    return Table.of(counted, [*before, *columns, *after])


def _fit(report: Report) -> str:
    area, resource = report.get("area", report), report["limiting_resource"]
    device = _device(report)
    used = ", ".join(device.describe(key, area[key]) for key in device.cells.names)
    limit = getattr(device.limits, resource)
    share = f"{area[resource] / limit:.0%} of its limit of {device.cells.count(resource, limit):,}"
    verdict = "fits" if report["fits"] else "does not fit"
    return f"{used}: {verdict} the {device.name}, {device.cells.names[resource]} at {share}"


def _fit_headline(report: Report) -> str:
    device, resource = _device(report), report["limiting_resource"]
    if report["fits"]:
        return f"Fits the {device.name}"
    used = device.describe(resource, report["area"][resource])
    limit = device.cells.count(resource, getattr(device.limits, resource))
    return f"It does not fit the {device.name}: {used} of at most {limit:,}"


def _time(report: Report, cycles: int) -> str:
    """At the report's clock, which is a bitstream's own if it has one."""
    device = _device(report)
    mhz = report.get("clock_mhz", device.clock_mhz)
    source = report.get("clock_source", device.clock_source)
    return f"{cycles / mhz / 1000:.3g} ms at {mhz:.4g} MHz, {source}"


def failure_facts(report: Report) -> list[tuple[str, str]]:
    """The labelled lines that describe a failure."""
    facts = []
    failure = report.get("mismatch") or report.get("fault") or {}
    if failure:
        facts.append(("First difference" if "mismatch" in report else "Fault", failure["message"]))
    facts += _blame_facts(report)
    if failure.get("cycle") is not None:
        facts.append(("Cycle", f"{failure['cycle']:,} of the replay"))
    if "smallest" in failure:
        facts.append(("Smallest case", failure["smallest"]))
    facts += standstill_facts(failure)
    if report.get("reproduce"):
        facts.append(("Reproduce", report["reproduce"]))
    if report.get("waves"):
        facts.append(("Waves", f"{report['waves']}; goldgate debug {shlex.quote(report['out'])}"))
    return facts


def _blame_facts(report: Report) -> list[tuple[str, str]]:
    if not (blame := report.get("blame")):
        return []
    if _compiler_is_wrong(report):
        culprit = "the compiler: its program is wrong with no RTL involved. Please report it"
    else:
        culprit = "the RTL: the program has no hazard, and its interpreter gives the golden values"
    lines = [blame.get("message"), blame.get("instruction", {}).get("text")]
    lines.append(blame.get("listing") and f"The whole program is in {blame['listing']}")
    found = "\n".join(filter(None, lines)) or "not found in a trace of the RTL"
    return [("At fault", culprit), ("Instruction", found)]


def standstill_facts(found: Report) -> list[tuple[str, str]]:
    """The labelled lines that describe a hang."""
    if "stalled" not in found:
        return []
    blocks: dict[str, list[str]] = {}
    for path, state in found["states"].items():
        block, _, name = path.rpartition(".")
        blocks.setdefault(block or "the top", []).append(f"{name} {state}")
    facts = {
        "Stalled": found["stalled"] or ["no valid waits for its ready"],
        "In flight": [line for line in found["in_flight"] if line not in found.get("message", "")],
        "States": [f"{block}: {', '.join(states)}" for block, states in blocks.items()],
    }
    return [(label, "\n".join(lines)) for label, lines in facts.items() if lines]


def _judged_facts(report: Report) -> list[tuple[str, str]]:
    facts, verdicts = _model_facts(report), report.get("verdicts", {})
    if "area" in report:
        facts.append(
            ("Area, routed" if "routed_mhz" in report else "Area, estimated", _fit(report))
        )
    labels = {"import": "Import", "quantization": "Outputs"}
    remedy = report.get("remedy")
    facts += [
        (label, verdicts[key].removesuffix(f" {remedy}"))
        for key, label in labels.items()
        if key in verdicts
    ]
    return [*facts, ("Remedy", remedy)] if remedy else facts


_SCORES = {
    "accuracy": ("Accuracy", ".2%"),
    "rmse": ("RMSE", ".5g"),
    "iou": ("Mean IoU", ".2%"),
    "pixel_accuracy": ("Pixels right", ".2%"),
    "f1": ("F1", ".2%"),
    "label_accuracy": ("Labels right", ".2%"),
    "exact_match": ("All labels right", ".2%"),
}


def _source_facts(report: Report) -> list[tuple[str, str]]:
    """What gave the outputs: a simulator, or a board."""
    if sim := report["sim"]:
        simulated = f"{sim['cycles']:,} cycles in {sim['seconds']:.1f} s on {sim['simulator']}"
        return [("Simulated", simulated)]
    link, names = report["link"], {"link": "Link", "identity": "Identity", "sdram": "SDRAM"}
    passed = [f"{names[step]}: {found}" for step, found in report["self_test"].items()]
    moved = f"{link['bytes_sent']:,} bytes sent and {link['bytes_received']:,} received"
    return [
        ("Ran on", f"the board on {link['port']}, with no simulation"),
        ("Self-test", "\n".join(passed) or "no step passed"),
        (
            "Link",
            f"{link['seconds']:.3g} s, which the latency leaves out ({link['loading_seconds']:.3g} "
            f"s to load the program); {moved}, {link['retries']:,} retries",
        ),
    ]


def _run(report: Report) -> View:
    facts = _judged_facts(report)
    names = {"float": "float", "golden": "golden", "rtl": "RTL"}
    for key, (label, style) in _SCORES.items():
        if report["command"] == "run" and (found := report.get(key)):
            scores = [
                f"{name} {found[by]:{style}}"
                for by, name in names.items()
                if found.get(by) is not None
            ]
            facts.append((label, ", ".join(scores)))
    cycles = {name: count for name, count in report["cycles"].items() if count is not None}
    if cycles:
        facts.append(("Cycles", ", ".join(f"{name} {count:,}" for name, count in cycles.items())))
    if latency := cycles.get("latency"):
        use = report["macs"] / report["macs_per_cycle"] / latency
        multipliers = f"{use:.0%} of {report['macs_per_cycle']} multipliers busy"
        mhz = report.get("clock_mhz", _device(report).clock_mhz)
        clock = "at the bitstream's" if "clock_mhz" in report else "if clocked at"
        time = f"{latency / mhz / 1000:.3g} ms {clock} {mhz:.4g} MHz"
        facts.append(("Latency", f"{time}, {multipliers}"))
    facts += [*_source_facts(report), *failure_facts(report)]
    good = report["bit_exact"] and "blame" not in report
    parts = [*headlines(report), (report["verdicts"]["rtl"], good)]
    return View.of_parts(parts, facts, [_layer_table(report), *_kind_tables(report)])


def _forecast(report: Report) -> View:
    shown, errors = _run(report), report["rmse"]
    names = {"float": "model, float", "rtl": "model, RTL", "linear": "linear fit"}
    rows = [
        {"name": name, "rmse": errors[key], "share": errors[key] / (errors["persistence"] or 1)}
        for key, name in {**names, "persistence": "last value"}.items()
        if key in errors
    ]
    columns = [
        ("forecast", "name", ""),
        ("RMSE", "rmse", ".5g"),
        ("of last value's", "share", ".1%"),
    ]
    shown.tables.append(Table.of(rows, columns))
    split = f"{report['training_windows']:,} windows of {report['window']} to train"
    facts = [
        ("Series", f"{report['series']['values']:,} values: {split}, {report['samples']:,} to test")
    ]
    if features := report.get("features"):
        facts.append(("Features", ", ".join(features)))
    shown.facts.extend(("Wrote", name) for name in report.get("files", ()))
    if (difference := report.get("largest_difference_from_float")) is not None:
        facts.append(("RTL from float", f"at most {difference:.4%} of the series' range"))
    if values := report["next_values"]:
        more = " ..." * (len(values) > 12)
        facts.append(("Next values", ", ".join(f"{value:.6g}" for value in values[:12]) + more))
    shown.facts[1:1] = facts
    return shown


def _estimate(report: Report) -> View:
    facts = [*_model_facts(report), ("Area, estimated", _fit(report))]
    facts.append(("Time", _time(report, report["cycles"]["latency"])))
    columns: list[Column] = [("configuration", "name", ""), ("cycles", "latency", ",")]
    columns.append(("ms", "latency_ms", ".3g"))
    fits = [("fits", "verdict", "")]
    sweep = [_area_table(report, report["sweep"], columns, fits)] if "sweep" in report else []
    verdict = f"About {report['cycles']['latency']:,} cycles a sample, estimated and not simulated"
    return View(
        verdict, report["fits"], facts, [_layer_table(report), *_kind_tables(report), *sweep]
    )


def _sweep(report: Report) -> View:
    rows = [row | {"exact": "yes" if row["bit_exact"] else "NO"} for row in report["formats"]]
    columns = [("format", "format", ""), ("fraction bits", "fraction_bits", "d")]
    columns += [("RTL", "accuracy_rtl", ".2%"), ("float", "accuracy_float", ".2%")]
    columns += [("SNR dB", "output_snr_db", ".1f"), ("engine", "engine", "")]
    facts = [("Model", f"{report['model']}, {report['samples']:,} samples")]
    facts += [("Plot", report["plot"])] * bool(report["plot"])
    good = report["bit_exact"]
    verdict = "Bit-exact in every format" if good else "The RTL differs from the golden model"
    if _compiler_is_wrong(report):
        verdict, good = "The compiler is wrong, and not the RTL", False
        facts += _blame_facts(report)
    return View(verdict, good, facts, [Table.of(rows, [*columns, ("bit-exact", "exact", "")])])


def _training_score(report: Report) -> tuple[str, str]:
    name, style = ("RMSE", ".4g") if "rmse" in report else ("Accuracy", ".2%")
    figures = {
        "RTL": report[name.lower()]["rtl"],
        "float": report[name.lower()]["float"],
        "before fine-tuning": report.get("score_at_start"),
        "always the commonest class": report.get("majority_baseline"),
        "always the mean": report.get("mean_baseline"),
    }
    shown = (f"{what} {figure:{style}}" for what, figure in figures.items() if figure is not None)
    return name, ", ".join(shown)


def _train(report: Report) -> View:
    boards, samples, losses = report["boards"], report["samples"], report["loss"]
    split = f"{samples['training']:,} samples to train, {samples['held_out']:,} held out"
    recipe = f"batch {report['batch']:,}, rate {report['lr']:g}, seed {report['seed']}"
    if "momentum" in report:  # a report of 0.1.0 has none
        rule = f"{report['activation']}, {report['loss_function']}, momentum {report['momentum']:g}"
        recipe = f"{rule}, {recipe}"
    facts = [
        ("Data", f"{report['data']}: {split}"),
        ("Network", f"{'-'.join(map(str, report['layers']))}, {recipe}"),
    ]
    last = len(losses["rtl"]) - 1
    rows = [
        {"epoch": at + 1, "rtl": losses["rtl"][at], "float": losses["float"][at]}
        | {"curve": "#" * round(40 * losses["rtl"][at] / (max(losses["rtl"]) or 1))}
        for at in sorted({last * tenth // 10 for tenth in range(11) if last >= 0})
    ]
    columns = [("epoch", "epoch", ","), ("RTL loss", "rtl", ".5f"), ("float loss", "float", ".5f")]
    tables = [Table.of(rows, [*columns, ("", "curve", "")])] if rows else []
    if not report["bit_exact"]:
        verdict = "The RTL differs from the golden model" if "mismatch" in report else "It failed"
        return View(verdict, False, [*facts, *failure_facts(report)], tables)
    cycles, sim = report["cycles"], report["sim"]
    facts.append(_training_score(report))
    if recall := report.get("recall"):
        shares_right = [("RTL recall", "rtl", ".2%"), ("float recall", "float", ".2%")]
        counts_of = [("class", "class", ""), ("samples", "samples", ",")]
        tables.append(Table.of(recall, [*counts_of, *shares_right]))
    if step := cycles["step"]:
        alone = f", {report['speed_up']:.2f} times as fast as one ({cycles['step_on_one_board']:,})"
        shares = (f"{TRAINING_PHASES[name]} {n / step:.0%}" for name, n in cycles["phases"].items())
        facts += [
            ("Step", f"{step:,} cycles{alone * (boards > 1)}"),
            ("Spent on", ", ".join(shares)),
        ]
    counts = (f"{n:,} {name.replace('_', ' ')}" for name, n in report["link"].items())
    facts += [("Links", ", ".join(counts))] * (boards > 1)
    facts.append(("Simulated", f"{sim['cycles']:,} cycles in {sim['seconds']:.1f} s"))
    facts += [("Wrote", name) for name in report.get("files", ())]
    steps = f"{report['steps'] - report['first_step']:,} steps"
    verdict = f"{steps} on {boards} board{'s' * (boards > 1)} match the golden model bit for bit"
    return View(verdict, True, facts, tables)


def _compile(report: Report) -> View:
    facts, parts = _judged_facts(report), headlines(report)
    if "fits" in report:
        parts.append((_fit_headline(report), report["fits"]))
    if not report["files"]:
        kept = f", and {report['out']} is left with the earlier one"
        outcome = "No bundle was written" + kept * ("earlier_bundle_kept" in report)
        return View.of_parts([*parts, (outcome, False)], facts, [_layer_table(report)])
    entries = sorted({"".join(name.partition("/")[:2]) for name in report["files"]})
    facts.append(("Wrote", ", ".join(entries)))
    return View.of_parts([*parts, (f"Compiled into {report['out']}", True)], facts, [])


def _build(report: Report) -> View:
    if not report["files"]:
        return _compile(report)
    routed = f"the route meets {report['routed_mhz']:.1f} MHz, with seed {report['seed']}"
    cycles = f"{report['cycles']['latency']:,} cycles"
    facts = [
        *_judged_facts(report),
        ("Clock", f"{report['clock_mhz']:.4g} MHz: {routed}"),
        ("Critical path", "\n".join(report["critical_path"])),
        ("Time", f"{report['latency_ms']:.3g} ms a sample, from an estimate of {cycles}"),
        ("Load it", report["load_command"]),
        ("Then run", report["run_command"]),
    ]
    built = f"Built {report['bitstream']} at {report['clock_mhz']:.4g} MHz"
    return View.of_parts([*headlines(report), (built, True)], facts, [])


def _synth(report: Report) -> View:
    timing = "meets" if report["meets_timing"] else "misses"
    limit = _device(report).logic_delay_limit_ns
    delay = f"{report['logic_delay_ns']:.2f} ns unrouted: {timing} the {limit} ns limit"
    hardware = hardware_of(report) if "engine" in report else report["top"]
    facts = [("Hardware", hardware), ("Logic delay", delay)]
    facts.append(("Worst path", "\n".join(report["worst_path"])))
    loads = [f"{net['loads']:,} pins: {net['net']} ({net['driver']})" for net in report["fan_outs"]]
    facts.append(("Largest fan-out", "\n".join(loads)))
    blocks = _area_table(report, report["blocks"], [("block", "name", "")])
    return View(_fit(report), report["fits"] and report["meets_timing"], facts, [blocks])


def _init(report: Report) -> View:
    resets = [f"{name}, active {level}" for name, level in report["resets"].items()]
    inputs = [f"{name} = {value}" for name, value in report["other_inputs"].items()]
    facts = [
        ("Clocks", ", ".join(report["clocks"]) or "none"),
        ("Resets", "; ".join(resets) or "none"),
    ]
    facts += [("Other inputs", ", ".join(inputs))] if inputs else []
    facts += [("Wrote", report[key]) for key in ("bench", "workflow")]
    columns = [("port", "name", ""), *((key, key, "") for key in ("kind", "model", "clock"))]
    tables = [Table.of(report["ports"], columns)] if report["ports"] else []
    place = f"line {report['expected_values_line']}"
    verdict = f"Run pytest {shlex.quote(report['bench'])}, then add your expected values at {place}"
    return View(verdict, True, facts, tables)


def _mutate(report: Report) -> View:
    facts = [("Mutants", f"{report['drawn']:,} of {report['sites']:,}, with seed {report['seed']}")]
    for mutant in report["survivors"]:
        why = f" ({mutant['why']})" if mutant["why"] else ""
        facts.append(("Survived", f"{mutant['file']}:{mutant['line']}: {mutant['change']}{why}"))
    if located := report.get("located"):
        facts.append(("Located", f"{located:,} failures name the file or one that instantiates it"))
    facts += [("Not simulated", file) for file in report["not_simulated"]]
    facts += [("Test left out", f"{name}: {why}") for name, why in report["tests_left_out"].items()]
    counts = [(key, key, ",") for key in ("killed", "equivalent", "survived")]
    table = Table.of(report["files"], [("file", "file", ""), *counts, ("score", "score", ".1%")])
    different = report["killed"] + report["survived"]
    verdict = f"The benches killed {report['killed']:,} of {different:,} mutants"
    verdict += f", apart from {report['equivalent']:,} proved equivalent" * bool(
        report["equivalent"]
    )
    return View(verdict, not report["survivors"], facts, [table])


def _debug(report: Report) -> View:
    facts = [("Failure", report["summary"]), ("Cycles", "{:,} to {:,}".format(*report["window"]))]
    facts += [*standstill_facts(report), *(("Wrote", path) for path in report["files"])]
    facts.append(("Opened in", report["viewer"]) if report["viewer"] else ("Open", report["open"]))
    return View("Recorded the waves", True, facts)


def _doctor(report: Report) -> View:
    columns = [(key, key, "") for key in ("tool", "version", "path", "remedy")]
    ready = report["tools_ready"]
    verdict = "Ready to simulate" if ready else "Some tools are missing"
    return View(verdict, ready, [("Cache", report["cache"])], [Table.of(report["tools"], columns)])


VIEWS: dict[str, Callable[[Report], View]] = {
    "run": _run,
    "forecast": _forecast,
    "estimate": _estimate,
    "compile": _compile,
    "build": _build,
    "sweep": _sweep,
    "train": _train,
    "synth": _synth,
    "init": _init,
    "mutate": _mutate,
    "debug": _debug,
    "doctor": _doctor,
}
