"""The lines of a report that several commands share, each a label and its text."""

from __future__ import annotations

import shlex

from .tables import Report, device_of
from .verdicts import compiler_is_wrong

_MOST_UNCHANGED = 5  # of --rtl's files that are named; report.json has them all
_SCORED = {"float": "float", "golden": "golden", "rtl": "RTL"}
_SCORES = {
    "accuracy": ("Accuracy", ".2%"),
    "rmse": ("RMSE", ".5g"),
    "iou": ("Mean IoU", ".2%"),
    "pixel_accuracy": ("Pixels right", ".2%"),
    "f1": ("F1", ".2%"),
    "label_accuracy": ("Labels right", ".2%"),
    "exact_match": ("All labels right", ".2%"),
}


def rtl_copy_facts(files: Report | None) -> list[tuple[str, str]]:
    """Which files of --rtl were used, and which of those differ from goldgate's own."""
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
    """The engine, its configuration and format, and any board, in one phrase."""
    values = [f"{name}={report['parameters'][name]}" for name in report["changed_parameters"]]
    changes = f" ({', '.join(values)})" if values else ""
    board = f", on the {report['board']}" if "board" in report else ""
    return f"{report['engine']} engine, {report['config']}{changes}, {report['format']}{board}"


def model_facts(report: Report) -> list[tuple[str, str]]:
    """The lines that begin the report of every command that takes a model."""
    return [
        ("Model", f"{report['model']}, {report['macs']:,} MACs"),
        ("Hardware", hardware_of(report)),
    ]


def fit_text(report: Report) -> str:
    """The area, whether the device holds it, and the resource that is nearest its limit."""
    area, resource = report.get("area", report), report["limiting_resource"]
    device = device_of(report)
    used = ", ".join(device.describe(key, area[key]) for key in device.cells.names)
    limit = getattr(device.limits, resource)
    share = f"{area[resource] / limit:.0%} of its limit of {device.cells.count(resource, limit):,}"
    verdict = "fits" if report["fits"] else "does not fit"
    return f"{used}: {verdict} the {device.name}, {device.cells.names[resource]} at {share}"


def fit_headline(report: Report) -> str:
    """A few words on the fit, for the last line."""
    device, resource = device_of(report), report["limiting_resource"]
    if report["fits"]:
        return f"Fits the {device.name}"
    used = device.describe(resource, report["area"][resource])
    limit = device.cells.count(resource, getattr(device.limits, resource))
    return f"It does not fit the {device.name}: {used} of at most {limit:,}"


def time_text(report: Report, cycles: int) -> str:
    """At the report's clock, which is a bitstream's own if it has one."""
    device = device_of(report)
    mhz = report.get("clock_mhz", device.clock_mhz)
    source = report.get("clock_source", device.clock_source)
    return f"{cycles / mhz / 1000:.3g} ms at {mhz:.4g} MHz, {source}"


def failure_facts(report: Report) -> list[tuple[str, str]]:
    """The labelled lines that describe a failure."""
    facts = []
    failure = report.get("mismatch") or report.get("fault") or {}
    if failure:
        facts.append(("First difference" if "mismatch" in report else "Fault", failure["message"]))
    facts += blame_facts(report)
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


def blame_facts(report: Report) -> list[tuple[str, str]]:
    """Whether the compiler or the RTL is at fault, and in which instruction."""
    if not (blame := report.get("blame")):
        return []
    if compiler_is_wrong(report):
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


def judged_facts(report: Report) -> list[tuple[str, str]]:
    """The model, its area, the verdicts on its import and outputs, and any remedy."""
    facts, verdicts = model_facts(report), report.get("verdicts", {})
    if "area" in report:
        facts.append(
            ("Area, routed" if "routed_mhz" in report else "Area, estimated", fit_text(report))
        )
    labels = {"import": "Import", "quantization": "Outputs"}
    remedy = report.get("remedy")
    facts += [
        (label, verdicts[key].removesuffix(f" {remedy}"))
        for key, label in labels.items()
        if key in verdicts
    ]
    return [*facts, ("Remedy", remedy)] if remedy else facts


def score_facts(report: Report) -> list[tuple[str, str]]:
    """A line for each score that a run's labels gave."""
    facts = []
    for key, (label, style) in _SCORES.items():
        if found := report.get(key):
            known = {name: found[by] for by, name in _SCORED.items() if found.get(by) is not None}
            facts.append((label, ", ".join(f"{name} {x:{style}}" for name, x in known.items())))
    return facts


def source_facts(report: Report) -> list[tuple[str, str]]:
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
