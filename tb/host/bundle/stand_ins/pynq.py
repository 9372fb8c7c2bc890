"""PYNQ's `Overlay`, `MMIO` and `allocate` over a simulation, as tb/board/processor.py describes.

A buffer is the processor's view of memory through a write-back cache, at its least helpful: a dirty
line reaches memory when it is flushed, or else at the worst time, over what the hardware wrote.
At exit, any library other than numpy that was imported fails the process.
"""

import atexit
import os
import struct
import sys
from pathlib import Path

import numpy as np

READ, WRITE, ALLOCATE, RELEASE, STORE, LOAD = range(6)
LINE = 32

_requests = os.fdopen(int(os.environ["REQUESTS"]), "wb")
_answers = os.fdopen(int(os.environ["ANSWERS"]), "rb")
_unfreed = set()


def _call(method, first, second=0, data=b""):
    _requests.write(struct.pack("<3I", method, first, second) + data)
    _requests.flush()
    return _answers.read(second) if method == LOAD else struct.unpack("<I", _answers.read(4))[0]


def _check_device():
    if "XILINX_XRT" not in os.environ:  # which a login shell sets, and plain sudo does not
        raise RuntimeError("No Devices Found")


class Overlay:
    def __init__(self, path):
        assert type(path) is str and Path(path).is_file()
        _check_device()
        if Path(path).with_suffix(".xsa").exists():
            raise Exception(f"UnknownInputFileExtension: {path} is not a valid input")
        if not Path(path).with_suffix(".hwh").exists():
            raise RuntimeError("Unable to find metadata for bitstream")
        print("loaded", Path(path).name)


class MMIO:
    def __init__(self, base_addr, length=4):
        _check_device()
        self.base_addr, self.length = base_addr, length

    def read(self, offset=0):
        return _call(READ, self._address(offset))

    def write(self, offset, data):
        if type(data) is not int:
            raise ValueError("Data type must be int or bytes.")
        _call(WRITE, self._address(offset), data)

    def _address(self, offset):
        assert offset % 4 == 0 and 0 <= offset < self.length
        return self.base_addr + offset


class PynqBuffer(np.ndarray):
    def flush(self):
        dirty = self._dirty | np.logical_or.reduceat(self != self._clean, range(0, self.size, LINE))
        edges = LINE * np.flatnonzero(np.diff(dirty, prepend=False, append=False))
        for start, end in edges.reshape(-1, 2).tolist():
            data = self[start:end].tobytes()
            _call(STORE, self.device_address + start, len(data), data)
        self._dirty, self._clean = False, np.array(self)

    def invalidate(self):
        PynqBuffer.flush(self)  # the late eviction
        self[:] = np.frombuffer(_call(LOAD, self.device_address, self.size), np.uint8)
        self._clean = np.array(self)

    def freebuffer(self):
        _unfreed.remove(self.device_address)
        _call(RELEASE, self.device_address)


def allocate(shape, dtype):
    """The kernel has just cleared it, so every line is dirty."""
    assert len(shape) == 1 and dtype == np.uint8
    buffer = np.zeros(shape, dtype).view(PynqBuffer)
    buffer._dirty, buffer._clean = True, np.zeros(shape, dtype)
    buffer.device_address = _call(ALLOCATE, buffer.size)
    _unfreed.add(buffer.device_address)
    return buffer


@atexit.register
def _check():
    names = {name.split(".")[0] for name in sys.modules if not name.startswith("_")}
    foreign = names - sys.stdlib_module_names - {"numpy", "goldgate", "pynq", "cython_runtime"}
    if foreign or _unfreed:
        print(f"imported {foreign}, and left {len(_unfreed)} buffers", flush=True)
        os._exit(99)
