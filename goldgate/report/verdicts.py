"""The three verdicts as a report holds them: import, outputs, and RTL."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from goldgate.defaults import MIN_SNR_DB


@dataclass(frozen=True)
class Judgement:
    """The verdict on the import or on the outputs. `passed` is None if nothing was compared."""

    headline: str  # a few words, for the last line and the banner
    sentence: str
    passed: bool | None
    cause: str | None = None
    remedy: str | None = None


def snr_floor(min_snr: float | None) -> float:
    """The value of --min-snr, or its default."""
    return MIN_SNR_DB if min_snr is None else float(min_snr)


def add_judgements(report: dict[str, Any], imported: Judgement, outputs: Judgement) -> None:
    """Sets `faithful`, and the cause and remedy of the first judgement that failed."""
    judgements = {"import": imported, "quantization": outputs}
    failed = [judgement for judgement in judgements.values() if judgement.passed is False]
    texts = {
        name: " ".join(filter(None, (judgement.sentence, judgement.cause, judgement.remedy)))
        for name, judgement in judgements.items()
    }
    report["verdicts"] = texts | report.get("verdicts", {})
    report["checks"] = {
        name: {"passed": judgement.passed, "headline": judgement.headline}
        for name, judgement in judgements.items()
    }
    report["faithful"] = not failed
    if failed:
        report |= {"cause": failed[0].cause, "remedy": failed[0].remedy}


def headlines(report: Mapping[str, Any]) -> list[tuple[str, bool | None]]:
    """The first two verdicts in a few words, each with whether it passed."""
    return [
        ("NOT FAITHFUL: " * (check["passed"] is False) + check["headline"], check["passed"])
        for check in report.get("checks", {}).values()
    ]


def compiler_is_wrong(report: Mapping[str, Any]) -> bool:
    """Whether a run's failure is in its program, and not in the RTL."""
    return bool(report.get("blame", {}).get("culprit") == "compiler")
