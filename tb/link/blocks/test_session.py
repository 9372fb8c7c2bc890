"""The greeting of two ends, a peer's restart, and its silence."""

import random
from functools import partial

import cocotb

from tb.link.line import CONNECTED, DATA_FRAME, GREETED, HELLO
from tb.player import chance, follow

PATIENCE = 1023
# By our state and the kind of frame that is heard.
MOVES = {(HELLO, HELLO): GREETED, (HELLO, GREETED): GREETED}
MOVES |= {(GREETED, GREETED): CONNECTED, (GREETED, CONNECTED): CONNECTED}


def frames(pause):
    state, silence, alive, restarted = HELLO, PATIENCE, False, False
    said = {"peer_round": 0, "peer_expects": 0, "peer_credit": 0}
    while True:
        for heard in [chance(0.5) for _ in range(30)] + [False] * pause:
            kinds = [GREETED, CONNECTED, DATA_FRAME] + [HELLO] * (not pause)
            kind, rest = random.choice(kinds), random.getrandbits(22)
            outputs = {"state": state, "alive": alive, "peer_restarted": restarted}
            yield {"heard": heard, "trailer": kind << 22 | rest}, outputs | said
            alive = state == CONNECTED and silence < PATIENCE and not restarted
            silence = 0 if heard else silence + 1
            if heard:
                restarted |= (state, kind) == (CONNECTED, HELLO)
                if kind == CONNECTED and state != HELLO:
                    said = {
                        "peer_round": rest >> 20,
                        "peer_expects": rest >> 10,
                        "peer_credit": rest,
                    }
                state = MOVES.get((state, kind), state)


@cocotb.test()
async def connects_and_sees_a_restart(dut):
    await follow(dut, partial(frames, 0), "", cycles=1500, life=15)


@cocotb.test()
async def gives_up_on_a_silent_peer(dut):
    await follow(dut, partial(frames, PATIENCE + 5), "", cycles=2500, life=1500)


def test_session(bench):
    bench("gg_link_session")
