"""What a flow returns, and the files in which it is kept."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.errors import CompilerError, ToolError
from goldgate.exit_status import NOT_FAITHFUL
from goldgate.runs.output import REPORT_FILE, published

from .verdicts import compiler_is_wrong

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Result:
    """`report` is what report.json holds. Its keys are attributes too, as in `result.bit_exact`.

    `outputs` is the RTL's first output for each sample, and `all_outputs` has each by name.
    """

    report: dict[str, Any]
    all_outputs: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        command: str,
        report: dict[str, Any],
        out: Path | None,
        outputs: dict[str, NDArray[Any]] | None = None,
    ) -> Result:
        """Make a command's result, and write its report and outputs into `out`, if given."""
        whole = {"command": command, "format_version": FORMAT_VERSION, **report}
        text = json.dumps(_plain(whole), indent=2, allow_nan=False)
        result = cls(json.loads(text), outputs or {})
        if out:
            if result.outputs is not None:
                np.save(out / "outputs.npy", result.outputs)
            if len(result.all_outputs) > 1:
                np.savez(out / "outputs.npz", *result.all_outputs.values())
            (out / REPORT_FILE).write_text(text + "\n")
        return result

    def __getattr__(self, key: str) -> Any:
        if key in self.__dict__.get("report", ()):
            return self.report[key]
        raise AttributeError(f"this result's report has no {key!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.report]

    @property
    def outputs(self) -> NDArray[Any] | None:
        return next(iter(self.all_outputs.values()), None)

    @property
    def exit_status(self) -> int:
        if self.report.get("tools_ready") is False:
            return ToolError.exit_status
        if compiler_is_wrong(self.report):
            return CompilerError.exit_status
        if self.report.get("bit_exact") is False:
            return 1
        return NOT_FAITHFUL if self.report.get("faithful") is False else 0

    def show(self) -> None:
        """Print it as the command does."""
        from .terminal import show

        show(self.report)


def _plain(value: Any) -> Any:
    """JSON has no arrays of numpy's, no paths, and no infinity."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return published(value) if isinstance(value, str | Path) else value
