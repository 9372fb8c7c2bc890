"""The simulator's half of `make bench BENCH=link`. Each test leaves its figures in a JSON file."""

import json
from pathlib import Path

import cocotb

from tb.link.pair import Pair
from tb.link.reducers import Reducers

ERROR_RATES = (0, 1e-6, 1e-5, 1e-4, 1e-3)


def leave(name, figures):
    Path(f"{name}.json").write_text(json.dumps(figures))


@cocotb.test()
async def latency(dut):
    leave("latency", await Reducers(dut).slowest_exchange(13, trials=1000))


@cocotb.test()
async def payload(dut):
    pair = Pair(dut)
    leave("payload", [(rate, await pair.payload_share(200_000, rate)) for rate in ERROR_RATES])


@cocotb.test()
async def soak(dut):
    leave("soak", await Pair(dut, ppm=200).soak(1_000_000, seed=1))
