"""Failures that a user can act on. Each carries the exit status of the command."""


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

    def __str__(self) -> str:
        return "this model cannot run:\n" + "\n".join(f"  - {reason}" for reason in self.reasons)


class ToolError(GoldgateError):
    """A simulator, a compiler or Yosys is missing or failed."""

    exit_status = 3


class CompilerError(GoldgateError):
    """goldgate's own compiler made a wrong program. Neither the input nor the RTL is at fault."""

    exit_status = 3
