"""What the blocks expect around them: the constants of gg_array_pkg.sv, words, and a memory."""

import random
from collections import deque

import numpy as np

from goldgate.engines.array.assembly.assembler import encode
from goldgate.engines.array.geometry import WORD_BYTES, Geometry
from goldgate.engines.registers import array_isa as isa
from goldgate.golden.graph import INT8, INT16
from goldgate.verify import pack
from tb.bench import settings

MEMORY_LATENCY = 4
READER_LATENCY = 8
GRID_LATENCY = 9
COUNT_BITS = isa.HEADER.fields["after_matrix"].width
LOCAL_BITS = isa.MATRIX.fields["base"].width
COORDINATE_BITS = isa.MATRIX.fields["inner_start"].width


def geometry():
    """An array with the running bench's parameters."""
    given = {"ROWS": 4, "COLS": 4, "DATA_W": 8, "PIXELS": 1, "MIXED": 0} | settings()
    sizes = map(given.get, ("ROWS", "COLS", "DATA_W", "PIXELS"))
    return Geometry(*sizes, 1024, 16, 64, given["MIXED"])


def number_format():
    return INT8 if geometry().data_bits == 8 else INT16


def random_fields(record):
    return {name: random.randint(f.lowest, f.highest) for name, f in record.fields.items()}


def words(instructions):
    """Each word as the sequencer hands it to a unit."""
    return [
        {
            "word": int.from_bytes(data[at : at + WORD_BYTES], "little"),
            "last": at + WORD_BYTES == len(data),
        }
        for data in map(encode, instructions)
        for at in range(0, len(data), WORD_BYTES)
    ]


def random_rows(generator):
    """The rows of a load or a store, with lengths on both sides of a beat and of a vector."""
    shape = random.choice([1, 1, 2, 5]), random.randint(1, random.choice([8, 33, 150]))
    limits = np.iinfo(dtype := geometry().dtype)
    return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)


class SharedPort:
    """The activation memory as its shared port shows it, full of noise to begin with."""

    def __init__(self, generator, lanes):
        array = geometry()
        noise = generator.bytes(array.element_bytes << LOCAL_BITS)
        self.elements = np.frombuffer(noise, array.dtype).copy()
        self._lanes, self._bits = lanes, array.data_bits
        self._arriving = deque([0] * (MEMORY_LATENCY - 1))

    def cycle(self, address=None):
        """Take this cycle's read, if there is one, and give the next cycle's read data."""
        if address is None:
            self._arriving.append(random.getrandbits(self._lanes * self._bits))
        else:
            self._arriving.append(pack(self.elements[address : address + self._lanes], self._bits))
        return self._arriving.popleft()
