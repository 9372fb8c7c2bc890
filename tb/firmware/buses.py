"""What a program finds on its bus, where a test needs more than the simulated board gives."""

from goldgate.engines.mlp.node import BASE
from goldgate.engines.registers import mlp_registers, reader_registers, uart_registers
from goldgate.engines.registers.reader_registers import ReaderSource
from goldgate.targets.boards import PYNQ_Z2
from tb.board.processor import Processor

UART = PYNQ_Z2.engine_base + 0x1000


class Console:
    """A bus with a UART that is never full, and keeps what it is sent."""

    def __init__(self, bus):
        self.bus, self._sent = bus, bytearray()

    @property
    def text(self):
        return self._sent.decode()

    def __getattr__(self, name):
        return getattr(self.bus, name)

    def read(self, address):
        if address == UART + uart_registers.STATUS.address:
            return uart_registers.STATUS.reset
        return self.bus.read(address)

    def write(self, address, value):
        if address == UART + uart_registers.TRANSMIT.address:
            self._sent.append(value)
        else:
            self.bus.write(address, value)


class Terminal(Console):
    """Also types. A NUL stands for an overrun."""

    def __init__(self, bus, typed):
        super().__init__(bus)
        self.typed = bytearray(typed.encode())

    def read(self, address):
        if address == UART + uart_registers.RECEIVE.address:
            return self.typed.pop(0)
        if address == UART + uart_registers.STATUS.address and self.typed:
            return uart_registers.STATUS.pack(rx_valid=1, overrun=int(self.typed[0] == 0))
        return super().read(address)


class Watching(Processor):
    """Shows the camera a frame whenever the firmware waits for one, and then presses a key."""

    def __init__(self, session, frames=()):
        super().__init__(session)
        self.frames, self.polls, self.watches = list(frames), 0, False

    def write(self, address, value):
        if address == PYNQ_Z2.engine_base + reader_registers.CONTROL.address:
            self.watches = value == ReaderSource.CAMERA
        super().write(address, value)

    def read(self, address):
        if self.watches and address == PYNQ_Z2.engine_base + reader_registers.FRAMES.address:
            self.polls += 1
            if self.polls % 6 == 0:
                if self.frames:
                    self.show(self.frames.pop(0))
                else:
                    self.press(b"q")
        return super().read(address)


class Altered(Processor):
    """Some bits of one register read inverted."""

    def __init__(self, session, register, bits):
        super().__init__(session)
        self.address, self.bits = PYNQ_Z2.engine_base + register.address, bits

    def read(self, address):
        word = self.session.read(address - PYNQ_Z2.engine_base)
        return word ^ self.bits if address == self.address else word


class Alone:
    """One node's registers, as far as a board with no peers reads them."""

    def read(self, address):
        identity = mlp_registers.IDENTITY
        return identity.reset if address == BASE + identity.address else 0

    def write(self, address, value):
        pass
