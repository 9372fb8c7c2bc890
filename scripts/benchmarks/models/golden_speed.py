"""The golden model beside TFLite Micro, on a batch of each MLPerf Tiny model and on one core."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from goldgate.models import quantize, read_model
from scripts.benchmarks import table
from tb.array.public import MODELS
from tb.host.models.oracle import Micro

NEEDS_DATA = True
BATCH = 1000


def _timed(function: Callable[..., Any], *arguments: object) -> tuple[Any, float]:
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def _by_micro(micro: Micro, samples: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([micro.invoke(sample) or micro.output() for sample in samples])


def main(data: Path) -> str:
    rows = []
    with threadpool_limits(1):
        for public in MODELS:
            model = quantize(read_model(public.path(data)))
            (samples,) = model.source.random_samples(BATCH)
            micro = Micro(public.path(data).read_bytes(), preserve=False)
            (found,), ours = _timed(model.run_golden, [samples])
            wanted, theirs = _timed(_by_micro, micro, samples)
            np.testing.assert_array_equal(found, wanted)
            rows.append([public.name, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}"])
    return table(["Model", "Golden model, CPU s", "TFLite Micro, CPU s", "Times as fast"], rows)
