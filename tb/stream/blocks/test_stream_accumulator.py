"""Each group's sums or maxima over its parts and positions, with gaps and backpressure."""

import pytest
from cocotb.triggers import gather

from goldgate.verify import pack, receive, send
from tb.bench import count, rng, settings, start, within
from tb.ports import codes

VALUE_BITS, RESULT_BITS, LANES = 3, 8, 2


@within(100)
async def totals_each_group(dut):
    await start(dut)
    shape = [settings()[name] for name in ("POSITIONS", "GROUPS", "PARTS")]
    values = codes(rng(), VALUE_BITS, (count(30), *shape, LANES))
    totals = (values.max if settings()["MAXIMUM"] else values.sum)((1, 3)).reshape(-1, LANES)
    beats = [pack(beat, VALUE_BITS) for beat in values.reshape(-1, LANES)]
    _, received = await gather(send(dut, "s_", beats), receive(dut, "m_", len(totals), share=0.6))
    assert received == [pack(total, RESULT_BITS) for total in totals]


@pytest.mark.parametrize(("maximum", "groups"), [(0, 1), (1, 3)])
def test_stream_accumulator(bench, maximum, groups):
    sizes = {"VALUE_W": VALUE_BITS, "RESULT_W": RESULT_BITS, "LANES": LANES, "MAXIMUM": maximum}
    bench("gg_stream_accumulator", sizes | {"POSITIONS": 2, "GROUPS": groups, "PARTS": 2})
