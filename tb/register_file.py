"""The block's side of `gg_axil_register_port`, for scripts: random accesses, and what is stored."""

import random

from tb.player import chance


def write(register, **fields):
    word = {"write_address": register.address, "write_data": register.pack(**fields)}
    return word | {"write_enable": 1, "write_strobes": 15}


def near_miss(access):
    """The same write with no enable, or without the strobe of its low byte."""
    return access | random.choice([{"write_enable": 0}, {"write_strobes": 14}])


def any_write(addresses):
    return {
        "write_enable": chance(0.5),
        "write_address": random.choice(addresses),
        "write_data": random.getrandbits(32),
        "write_strobes": random.getrandbits(4),
    }


def written(access, register):
    """The fields of a write that reaches the register's low byte, and zeros for any other."""
    hits = access["write_enable"] and access["write_strobes"] & 1
    hits = hits and access["write_address"] == register.address
    return register.unpack(access["write_data"] if hits else 0)


def merged(word, access):
    """`word` with the bytes that a write's strobes select."""
    lanes = sum(255 << 8 * lane for lane in range(4) if access["write_strobes"] >> lane & 1)
    return word & ~lanes | access["write_data"] & lanes


class RegisterFile:
    """The words that software can write, and the reads that answer a cycle later and then hold."""

    def __init__(self, resets, readable):
        self.words, self._readable, self.answer = dict(resets), readable, {}

    def __getitem__(self, register):
        return self.words[register.address]

    def fields(self, register):
        return register.unpack(self[register])

    def store(self, access):
        if access["write_enable"] and access["write_address"] in self.words:
            address = access["write_address"]
            self.words[address] = merged(self.words[address], access)

    def any_read(self):
        return {"read_enable": chance(0.8), "read_address": random.choice(self._readable)}

    def read(self, access, others):
        """`others` has the read-only words by address, with None for one that is not specified."""
        if access["read_enable"]:
            word = (self.words | others).get(access["read_address"], 0)
            self.answer = {} if word is None else {"read_data": word}
