"""Which frame the sender begins in each slot, under changing credit, rounds and status."""

import random
from dataclasses import replace
from itertools import count

import cocotb

from tb.link.line import BEAT_BYTES, CONNECTED, DATA_FRAME, Frame
from tb.player import chance, follow

REPEAT_CYCLES, LONGEST, SHORT, AFTER_ERROR = 64, 32, 12, 2
# The credit that a peer gives at once, how often it acknowledges, and how often that is a loss.
PEERS = [([1, 3, 40], 0.1, 0.2), ([1], 0.05, 0.5), ([256], 0.1, 0), ([256], 0, 0)]


class Sender:
    def __init__(self):
        self.beats, self.position, self.round, self.limit = [], 0, 0, LONGEST
        self.backlogged = False
        self.credits, self.acknowledging, self.losing = random.choice(PEERS)
        self.peer = {"peer_round": 0, "peer_expects": 0, "peer_credit": 0}
        self.status, self.status_due, self.probe_due = (
            Frame(random.choice([1, 2, 2, 2])),
            True,
            False,
        )

    def beat_waits(self):
        sendable = min(len(self.beats), self.peer["peer_credit"])
        return self.position < sendable and self.round == self.peer["peer_round"]

    def is_full(self, beats):
        return beats == self.limit or (beats == SHORT and not self.backlogged)

    def slots(self):
        """Each slot's word, chosen as the slot begins, and whether it is between frames."""
        sent, datas_turn = None, False
        while True:
            has_data = self.beat_waits() or self.probe_due
            if (self.status_due or self.status != sent) and not (datas_turn and has_data):
                sent, self.status_due, datas_turn = self.status, False, True
                yield sent.words()[-1], True, True
            elif has_data:
                datas_turn = False
                yield from self._data_frame()
            else:
                yield None, False, True

    def _data_frame(self):
        payload, last = b"", False
        while self.beat_waits() and not last and not self.is_full(len(payload) // BEAT_BYTES):
            beat, last = self.beats[self.position]
            self.position += 1
            yield beat % 2**64, False, not payload
            yield beat >> 64, False, False
            payload += beat.to_bytes(BEAT_BYTES, "little")
        self.probe_due, self.limit = False, min(self.limit + bool(payload), LONGEST)
        frame = Frame(DATA_FRAME, self.position, 0, self.round, last, payload)
        yield frame.words()[-1], True, not payload

    def move_the_peer(self):
        peer = self.peer
        if chance(self.acknowledging) and peer["peer_round"] == self.round:
            peer["peer_expects"] = random.randint(peer["peer_expects"], self.position)
            peer["peer_round"] ^= chance(self.losing)
        credit = peer["peer_credit"] + chance(0.05) * random.choice(self.credits)
        peer["peer_credit"] = min(credit, peer["peer_expects"] + 256)
        if chance(0.04):
            self.status = replace(self.status, credit=random.randrange(1024))


def blocks():
    sender, checksummed, presented, ends = Sender(), {}, {}, random.choice([0.01, 0.3])
    slots, share = sender.slots(), random.choice([0.1, 0.4, 0.6, 0.9])
    for cycle in count():
        sender.move_the_peer()
        unsent = len(sender.beats) - sender.position
        beat = {"s_data": random.getrandbits(128), "s_last": chance(ends), "s_valid": chance(share)}
        taken, room = chance(0.8), len(sender.beats) - sender.peer["peer_expects"] < 256
        outputs = {"s_ready": room, "m_valid": bool(presented), "rewinding": 0} | presented
        if taken or not presented:
            word, last, begins = next(slots)
            presented = checksummed
            checksummed = {} if word is None else {"m_data": word, "m_last": last}
            outputs["rewinding"] = begins and sender.round != sender.peer["peer_round"]
        status = int.from_bytes(sender.status.encode()[:3])
        peer = {name: value % 1024 for name, value in sender.peer.items()}
        yield beat | peer | {"status": status, "m_ready": taken}, outputs
        sender.backlogged = unsent >= LONGEST
        if outputs["rewinding"]:
            sender.round, sender.position = peer["peer_round"], sender.peer["peer_expects"]
            sender.limit = AFTER_ERROR
        if beat["s_valid"] and room:
            sender.beats.append((beat["s_data"], beat["s_last"]))
        if cycle % REPEAT_CYCLES == 0:
            sender.status_due, sender.probe_due = True, sender.status.kind == CONNECTED


@cocotb.test()
async def shares_the_line_between_status_and_data(dut):
    await follow(dut, blocks, "", cycles=6000, life=300)


def test_sender(bench):
    bench("gg_link_sender")
