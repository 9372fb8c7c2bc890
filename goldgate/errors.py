"""Failures that a user can act on. Each carries the exit status of the command."""

import shlex


class GoldgateError(Exception):
    """The message names the cause and the remedy."""

    exit_status = 2


class InputError(GoldgateError):
    """A model, a data file or an option is bad."""


class UnsupportedError(InputError):
    """A valid model that goldgate cannot run. Lists every obstacle at once."""

    def __init__(self, reasons: list[str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons
        self.cut: list[str] = []  # tensors at which the model could end instead

    def __str__(self) -> str:
        lines = ["this model cannot run:", *(f"  - {reason}" for reason in self.reasons)]
        if self.cut:
            names = shlex.quote(",".join(self.cut))
            lines.append(f"To run the layers before that, give --outputs {names}")
        return "\n".join(lines)


class ToolError(GoldgateError):
    """A simulator, a compiler or Yosys is missing or failed."""

    exit_status = 3


class CompilerError(GoldgateError):
    """goldgate's own compiler made a wrong program. Neither the input nor the RTL is at fault."""

    exit_status = 3
