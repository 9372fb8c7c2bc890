"""A report as facts and tables of text, which the terminal and the page both show.

A command with a report of its own adds one function to `VIEWS`.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

from .facts import (
    blame_facts,
    failure_facts,
    fit_headline,
    fit_text,
    hardware_of,
    judged_facts,
    model_facts,
    rtl_copy_facts,
    score_facts,
    source_facts,
    standstill_facts,
    time_text,
)
from .tables import (
    Column,
    Report,
    Table,
    area_table,
    device_of,
    kind_tables,
    layer_table,
)
from .verdicts import compiler_is_wrong, headlines
from .wording import counted

TRAINING_PHASES = {
    "forward": "forward",
    "backward": "backward",
    "gradient": "gradients",
    "all_reduce": "waiting for sums",
}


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
    shown.facts.extend(rtl_copy_facts(report.get("rtl_files")))
    shown.facts.extend(("Note", note) for note in report.get("notes", ()))
    return shown


def _run(report: Report) -> View:
    return _simulation(report, score_facts(report))


def _simulation(report: Report, scores: list[tuple[str, str]]) -> View:
    facts = [*judged_facts(report), *scores]
    cycles = {name: count for name, count in report["cycles"].items() if count is not None}
    if cycles:
        facts.append(("Cycles", ", ".join(f"{name} {count:,}" for name, count in cycles.items())))
    if latency := cycles.get("latency"):
        mhz = report.get("clock_mhz", device_of(report).clock_mhz)
        clock = "at the bitstream's" if "clock_mhz" in report else "if clocked at"
        text = f"{latency / mhz / 1000:.3g} ms {clock} {mhz:.4g} MHz"
        if multipliers := report["macs_per_cycle"]:  # a pipeline of pools has none
            use = report["macs"] / multipliers / latency
            text += f", {use:.0%} of {multipliers} multipliers busy"
        facts.append(("Latency", text))
    facts += [*source_facts(report), *failure_facts(report)]
    good = report["bit_exact"] and "blame" not in report
    parts = [*headlines(report), (report["verdicts"]["rtl"], good)]
    return View.of_parts(parts, facts, [layer_table(report), *kind_tables(report)])


def _forecast(report: Report) -> View:
    shown, errors = _simulation(report, []), report["rmse"]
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
    facts = [*model_facts(report), ("Area, estimated", fit_text(report))]
    facts.append(("Time", time_text(report, report["cycles"]["latency"])))
    columns: list[Column] = [("configuration", "name", ""), ("cycles", "latency", ",")]
    columns.append(("ms", "latency_ms", ".3g"))
    fits = [("fits", "verdict", "")]
    sweep = [area_table(report, report["sweep"], columns, fits)] if "sweep" in report else []
    verdict = f"About {report['cycles']['latency']:,} cycles a sample, estimated and not simulated"
    return View(verdict, report["fits"], facts, [layer_table(report), *kind_tables(report), *sweep])


def _sweep(report: Report) -> View:
    rows = [row | {"exact": "yes" if row["bit_exact"] else "NO"} for row in report["formats"]]
    columns = [("format", "format", ""), ("fraction bits", "fraction_bits", "d")]
    columns += [("RTL", "accuracy_rtl", ".2%"), ("float", "accuracy_float", ".2%")]
    columns += [("SNR dB", "output_snr_db", ".1f"), ("engine", "engine", "")]
    facts = [("Model", f"{report['model']}, {report['samples']:,} samples")]
    facts += [("Plot", report["plot"])] * bool(report["plot"])
    good = report["bit_exact"]
    verdict = "Bit-exact in every format" if good else "The RTL differs from the golden model"
    if compiler_is_wrong(report):
        verdict, good = "The compiler is wrong, and not the RTL", False
        facts += blame_facts(report)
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
    verdict = f"{steps} on {counted(boards, 'board')} match the golden model bit for bit"
    return View(verdict, True, facts, tables)


def _compile(report: Report) -> View:
    facts, parts = judged_facts(report), headlines(report)
    if "fits" in report:
        parts.append((fit_headline(report), report["fits"]))
    if not report["files"]:
        kept = f", and {report['out']} is left with the earlier one"
        outcome = "No bundle was written" + kept * ("earlier_bundle_kept" in report)
        return View.of_parts([*parts, (outcome, False)], facts, [layer_table(report)])
    entries = sorted({"".join(name.partition("/")[:2]) for name in report["files"]})
    facts.append(("Wrote", ", ".join(entries)))
    return View.of_parts([*parts, (f"Compiled into {report['out']}", True)], facts, [])


def _build(report: Report) -> View:
    if not report["files"]:
        return _compile(report)
    routed = f"the route meets {report['routed_mhz']:.1f} MHz, with seed {report['seed']}"
    cycles = f"{report['cycles']['latency']:,} cycles"
    facts = [
        *judged_facts(report),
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
    limit = device_of(report).logic_delay_limit_ns
    delay = f"{report['logic_delay_ns']:.2f} ns unrouted: {timing} the {limit} ns limit"
    hardware = hardware_of(report) if "engine" in report else report["top"]
    facts = [("Hardware", hardware), ("Logic delay", delay)]
    facts.append(("Worst path", "\n".join(report["worst_path"])))
    loads = [f"{net['loads']:,} pins: {net['net']} ({net['driver']})" for net in report["fan_outs"]]
    facts.append(("Largest fan-out", "\n".join(loads)))
    blocks = area_table(report, report["blocks"], [("block", "name", "")])
    return View(fit_text(report), report["fits"] and report["meets_timing"], facts, [blocks])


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
