"""What the receiver makes of intact, damaged, stale and misplaced frames, to the cycle."""

import random
from collections import deque

import cocotb

from tb.link.line import BEAT_BYTES, DATA_FRAME, Frame
from tb.player import chance, follow

WINDOW = 256


class Receiver:
    def __init__(self):
        self.round, self.expects, self.fetched, self.connected = 0, 0, 0, chance(0.9)
        self.released, self.presented, self.frame_error = deque(), {}, False
        self.ending = None  # the frame whose last word came in the cycle before

    def cycle(self, inputs, ends=None):
        frame, intact = self.ending or (None, False)
        taken = chance(0.6)
        outputs = {"round": self.round, "expects": self.expects, "credit": self.fetched + WINDOW}
        outputs |= {
            "heard": intact,
            "frame_error": self.frame_error,
            "m_valid": bool(self.presented),
        }
        outputs |= {"trailer": int.from_bytes(frame.encode()[-7:-4])} if intact else {}
        yield inputs | {"connected": self.connected, "m_ready": taken}, outputs | self.presented
        if taken or not self.presented:
            self.presented = self.released.popleft() if self.released else {}
            self.fetched += bool(self.presented)
        if intact and self.connected and (frame.kind, frame.round) == (DATA_FRAME, self.round):
            self._accept(frame)
        self.frame_error, self.ending = bool(frame) and not intact, ends

    def _accept(self, frame):
        starts = range(0, len(frame.payload), BEAT_BYTES)
        if frame.position != self.expects + len(starts):
            self.round ^= 1
            return
        self.expects = frame.position
        for start in starts:
            beat = int.from_bytes(frame.payload[start:][:BEAT_BYTES], "little")
            last = frame.ends_message and start == starts[-1]
            self.released.append({"m_data": beat, "m_last": last})


def frames():
    receiver, position = Receiver(), 0
    while True:
        beats, kind = random.randrange(4), random.choice([DATA_FRAME] * 9 + [0, 1, 2])
        position = max(position, receiver.expects) if chance(0.3) else receiver.expects
        position += beats
        turn, payload = receiver.round ^ chance(0.15), random.randbytes(BEAT_BYTES * beats)
        frame = Frame(kind, position, random.randrange(1024), turn, chance(0.5), payload)
        words = frame.words()
        damage = random.choice(["bit", "short", "half a beat", *[None] * 9])
        words[random.randrange(len(words))] ^= (damage == "bit") << random.randrange(56)
        words = [1] * (damage == "half a beat") + words
        for left, word in zip(reversed(range(len(words))), words, strict=True):
            while chance(0.2):
                yield from receiver.cycle({"s_valid": 0})
            inputs = {"s_valid": 1, "s_data": word, "s_last": not left}
            inputs |= {} if left else {"s_octets": 6 if damage == "short" else 7}
            yield from receiver.cycle(inputs, None if left else (frame, not damage))


@cocotb.test()
async def releases_only_intact_frames_in_order(dut):
    await follow(dut, frames, "s_data s_last s_octets", cycles=2000, life=50)


def test_receiver(bench):
    bench("gg_link_receiver")
