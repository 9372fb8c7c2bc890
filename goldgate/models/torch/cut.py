"""A module that ends at some of its submodules."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from torch import Tensor, nn


class EndedModule(nn.Module):
    """Gives what each named submodule returns, at its last call."""

    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module, self.names, self.training = module, names, module.training

    def forward(self, *inputs: Tensor) -> list[Any]:
        results: dict[str, Any] = {}

        def keep(name: str, part: nn.Module, arguments: object, result: Any) -> None:
            # A later layer may work in place.
            results[name] = result.clone() if isinstance(result, Tensor) else result

        with ExitStack() as hooks:
            for name in self.names:
                part = self.module.get_submodule(name)
                hooks.enter_context(part.register_forward_hook(partial(keep, name)))
            self.module(*inputs)
        if unused := [name for name in self.names if name not in results]:
            raise ValueError(f"it never calls {unused[0]}, which --outputs names")
        return [results[name] for name in self.names]
