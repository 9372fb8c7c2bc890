"""Seeded programs that no compiler would emit: any legal instruction, after any other.

All of them work in one small arena of the activation memory, so that they depend on each other.
Each is drawn, tried in the interpreter, and drawn again if it breaks a rule. The waits come last:
the fewest that the hazard check accepts, and now and then a needless one.
"""

from copy import deepcopy

import numpy as np

from goldgate.engines.array.assembly.assembler import RECORDS, assemble
from goldgate.engines.array.assembly.loops import STEPPED, rolled
from goldgate.engines.array.geometry import CHAIN, HEADROOM_BITS, LINE_STEPS, STACK, WORD_BYTES
from goldgate.engines.array.instructions import UNITS, Instruction, whole_words
from goldgate.engines.array.isa import interpreter, vector
from goldgate.engines.array.isa.decode import ProgramError, decode, require
from goldgate.engines.array.isa.hazards import HazardCheck
from goldgate.engines.array.isa.machine import ON_CHIP, Machine, Observer
from goldgate.engines.array.kernel import Finish
from goldgate.engines.array.matrix.tiles import payload
from goldgate.engines.array.program import Place, Program
from goldgate.engines.registers import array_isa as isa
from goldgate.engines.registers.array_isa import Opcode, Region, TableMode, TileSource, VectorKind
from goldgate.golden.fixed_point import Rescale

ARENA = 768  # elements. Each region of external memory starts with as many
LOCAL_ADDRESSES = 1 << isa.TRANSFER.fields["local_address"].width
INDICES = 16  # small numbers at the start of the work region, for indexed loads
ROW_KINDS = [kind for kind in VectorKind if kind >= VectorKind.NORMALIZE]
SUM_LOOPS = ("inner_last", "outer_last", "lead", "tail", "outer_lead", "results", "centred")


class InArena(Observer):
    def __init__(self, start):
        self.start = start

    def reads(self, memory, addresses):
        if memory.name == ON_CHIP:
            require(((addresses - self.start) % len(memory.data) < ARENA).all(), "leaves the arena")

    writes = reads


class WaitSetter(HazardCheck):
    """Gives each instruction the waits that it lacks, where the check would refuse it."""

    def __init__(self, instructions):
        super().__init__()
        self.instructions = instructions

    def begins(self, instruction):
        super().begins(instruction)
        self.index = instruction.index

    def lacks_wait(self, unit, count, conflict):
        self.instructions[self.index].waits[unit] = count
        self.wait_for(unit, count)


class Generator:
    def __init__(self, geometry, seed):
        self.geometry, self.rng = geometry, np.random.default_rng(seed)
        self.size = size = ARENA * geometry.element_bytes
        # The arena often runs over the end of the memory, where addresses wrap.
        self.start = self.pick(self.between(0, geometry.activation_depth), -self.between(0, ARENA))
        self.instructions = []
        indices = self.rng.integers(0, 10, INDICES, np.uint32).tobytes()
        self.constants = indices + self.rng.bytes(size - len(indices))
        self.inputs = [self.codes(2, 1, 1, ARENA)]
        self.machine = Machine(self.program(), InArena(self.start))
        self.machine.regions[Region.INPUTS].data[:] = self.inputs[0][0].ravel().view(np.uint8)
        self.open_loops = {}

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def chance(self, share=0.5):
        return int(self.rng.random() < share)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def codes(self, *shape):
        """Any codes, with the two extremes more often."""
        limits = np.iinfo(self.geometry.dtype)
        wider = self.rng.integers(limits.min * 9 // 8, limits.max * 9 // 8, shape)
        return wider.clip(limits.min, limits.max).astype(self.geometry.dtype)

    def code(self):
        return int(self.codes(1)[0])

    def address(self, room=1):
        """In the arena with `room` after it, and with any bits above those that the memory has."""
        above = self.geometry.activation_depth * self.between(0, LOCAL_ADDRESSES)
        return (above + self.start + self.between(0, max(ARENA - room, 0))) % LOCAL_ADDRESSES

    def anything(self, record, *prefixes):
        """Values for fields that the instruction must ignore."""
        fields = {name: f for name, f in record.fields.items() if name.startswith(prefixes)}
        return {name: self.between(f.lowest, f.highest) for name, f in fields.items()}

    def program(self):
        """The outputs are a scratch area, then the work region and the arena as they end."""
        size, geometry = self.size, self.geometry
        return Program(
            geometry,
            code=assemble(self.instructions),
            constants=((0, self.constants),),
            work_bytes=size,
            inputs=(Place("inputs", (1, 1, ARENA), 0),),
            input_bytes=size,
            outputs=(Place("outputs", (1, 3, ARENA), 0),),
            output_bytes=3 * size,
            layers=("random",),
            cycles=1000 * len(self.instructions),
        )

    def generate(self, length):
        self.copy(Opcode.LOAD, Region.INPUTS)
        self.copy(Opcode.STORE, Region.OUTPUTS)
        kinds = [self.matrix, self.sums, self.elementwise, self.table, self.transfer, self.rows]
        rows = 8 if self.geometry.code_bits == 16 else 0
        shares = self.rng.dirichlet([5, 5, 7, 1.5, 4, rows])  # each has its own mixture
        while len(self.instructions) < length:
            first = len(self.instructions)
            for _ in range(self.pick(1, 2, 3)):
                self.attempt(*kinds[self.rng.choice(len(kinds), p=shares)]())
            if self.chance(0.2):
                self.repeat(self.instructions[first:])
        while self.machine.closed_sums:
            self.attempt(*self.sums())
        self.copy(Opcode.STORE, Region.OUTPUTS, 2 * self.size)
        self.copy(Opcode.LOAD, Region.WORK)
        self.copy(Opcode.STORE, Region.OUTPUTS, self.size)
        first = [codes[:1] for codes in self.inputs]
        interpreter.interpret(self.program(), first, WaitSetter(self.instructions))
        self.instructions = rolled(self.instructions, self.geometry)
        return self.program(), self.inputs

    def repeat(self, body):
        """More turns of these instructions, for as long as all are legal, to be rolled later."""
        steps = [
            {name: self.pick(0, self.between(-9, 9)) for name in STEPPED[each.opcode]}
            for each in body
        ]
        for each in body:
            each.turn = 0
        for turn in range(1, self.pick(2, 4, 5)):
            for each, own in zip(body, steps, strict=True):
                moved = {name: each.fields.get(name, 0) + turn * own[name] for name in own}
                fields = each.fields | moved
                if not all(0 <= address < LOCAL_ADDRESSES for address in moved.values()):
                    return
                if "offset" in fields and not self.in_region(fields):
                    return
                if not self.attempt(each.opcode, fields, each.payload):
                    return
                self.instructions[-1].turn, self.instructions[-1].mark = turn, False

    def in_region(self, fields):
        """The rest of the outputs is not set yet."""
        last_row = fields["offset"] + (fields["rows"] - 1) * fields["stride"]
        return last_row + fields["row_bytes"] <= self.size

    def attempt(self, opcode, fields, payload=b""):
        """Append the instruction if the interpreter takes it."""
        record = RECORDS.get(opcode, isa.TRANSFER).fields
        assert fields.keys() <= record.keys(), f"{record.keys() - fields.keys()} are gone"
        instruction = Instruction(opcode, "random", fields, payload, mark=self.chance(0.1))
        machine = deepcopy(self.machine)
        try:
            interpreter.execute(machine, next(decode(assemble([instruction]))))
        except ProgramError:
            return False
        for index, unit in enumerate(UNITS):
            if self.chance(0.05):
                issued = sum(each.opcode == unit for each in self.instructions)
                instruction.waits[index] = max(issued - self.between(0, 1), 0)
        if opcode == Opcode.MATRIX and fields.get("opens") and not fields.get("skip"):
            self.open_loops = {name: fields[name] for name in SUM_LOOPS}
        self.machine = machine
        self.instructions.append(instruction)
        return True

    def copy(self, opcode, region, offset=0):
        fields = {"region": region, "offset": offset, "row_bytes": self.size, "rows": 1}
        assert self.attempt(opcode, fields | {"local_address": self.start % LOCAL_ADDRESSES})

    def transfer(self):
        rows, size = self.pick(1, 1, 2, self.between(3, 9)), self.geometry.element_bytes
        elements = self.pick(
            self.between(1, 8), 8 * self.between(1, 4), self.between(1, 200 // rows)
        )
        stride = self.pick(0, elements * size, self.between(1, 48))  # rows may overlap
        last_offset = max(self.size - (rows - 1) * stride - elements * size, 0)
        fields = {
            "region": self.pick(*Region),
            "offset": self.between(0, last_offset) & self.pick(-1, -8),
            "row_bytes": elements * size,
            "rows": rows,
            "stride": stride,
            "local_address": self.address(rows * elements),
        }
        opcode = self.pick(Opcode.LOAD, Opcode.STORE)
        fields["lasting"] = self.chance(0.3)
        if rows == 1:
            fields |= self.anything(isa.TRANSFER, "stride")
        fields |= {"indexed": self.chance(0.25), "index_address": self.address(4)}
        if self.chance(0.3):
            halves = {"rows": rows + rows % 2, "stride": elements * size, "indexed": 0}
            fields |= halves | {"splittable": 1, "index_address": halves["rows"] // 2 * elements}
        if not self.in_region(fields):
            return self.transfer()
        if opcode == Opcode.LOAD and fields["indexed"] and self.chance(0.7):
            index = {"offset": 4 * self.between(0, INDICES - 1), "rows": 1, "row_bytes": 4}
            self.attempt(opcode, index | {"stride": 0, "local_address": fields["index_address"]})
        return opcode, fields

    def matrix(self):
        geometry = self.geometry
        if self.chance(0.05):
            return Opcode.MATRIX, {"skip": 1} | self.anything(
                isa.MATRIX, "opens", "closes", "results"
            )
        opens = self.machine.open_sums is None or self.chance(0.2)
        fields = self.sum_loops() if opens else dict(self.open_loops)
        fields |= {name: self.chance() for name in ("closes", "one_tile", "inner_is_row")}
        if not opens and self.chance():
            fields |= self.some_sums(fields["results"])
        fields |= {"opens": int(opens), "maximum": self.chance(0.3), "pad": self.code()}
        fields |= self.modes(fields["centred"])
        if fields["wide"]:
            fields["pad"] = self.between(-(1 << 15), (1 << 15) - 1)
        fields["row_limit"] = self.pick(self.between(0, 200), 200)
        fields["column_limit"] = self.pick(self.between(0, 100), 100)
        fields["base"] = self.address(fields["row_limit"] + fields["column_limit"])
        widest = max(geometry.rows, geometry.cols)
        fields["last_lanes"] = self.pick(geometry.rows, self.between(0, widest))
        passes = 1
        for loop in ("segment", "kernel_column", "kernel_row"):
            fields[f"{loop}_last"] = self.pick(0, 0, 1, 2)
            passes *= fields[f"{loop}_last"] + 1
        for name in ("kernel_column_step", "kernel_row_step", "twin_row", "twin_column"):
            fields[name] = self.between(0, 1 << 17 if self.chance(0.1) else 20)
        for loop in ("inner", "outer"):
            step, start = self.between(0, 12), self.between(-12, 30)
            if fields[f"{loop}_last"] < 8 and self.chance(0.1):  # one turn is inside the limits
                step = self.between(0, 1 << 17)
                start -= step * self.between(0, fields[f"{loop}_last"])
            fields |= {f"{loop}_step": step, f"{loop}_start": start}
        if fields["quads"]:
            passes //= fields["segment_last"] + 1
            fields |= self.whole_lines()
        count = 1 if fields["one_tile"] else passes
        if fields["tile_source"]:
            return Opcode.MATRIX, fields, self.tile_fetch(fields, count)
        form, data = payload(self.tiles(fields, count), geometry)
        return Opcode.MATRIX, fields | form, data

    def whole_lines(self):
        """Loops whose every step starts a line, and limits that cut some of its four pixels."""
        pixel, line = self.geometry.cols, self.geometry.line_elements
        fields = {"segment_last": 0, "base": self.address(ARENA - 2 * line) // line * line}
        for loop in ("inner", "outer", "kernel_column", "kernel_row"):
            fields[f"{loop}_step"] = line * self.chance(0.7)
        for loop, axis in (("inner", "row"), ("outer", "column")):
            fields[f"{loop}_start"] = line * self.between(-1, 0)
            fields[f"{axis}_limit"] = pixel * self.between(1, 18)
            fields[f"twin_{axis}"] = pixel * self.between(0, 5)
        return fields

    def modes(self, centred):
        geometry = self.geometry
        sources = [TileSource.PAYLOAD] * 3 + [TileSource.RESIDENT] * geometry.resident
        sources += [TileSource.ROWS, TileSource.COLUMNS] * geometry.matmul
        modes = {"wide": geometry.mixed and self.chance(0.4), "long_taps": self.chance()}
        mode = self.pick("plain", "plain", "sliding", "sliding", "stacked")
        modes["sliding"] = mode == "sliding" and geometry.rows > CHAIN and not centred
        modes["stacked"] = mode == "stacked" and not (modes["wide"] or centred)
        modes["quads"] = geometry.quads and modes["sliding"] and not modes["wide"] and self.chance()
        is_plain = not (modes["sliding"] or modes["stacked"])
        return modes | {
            "tile_source": self.pick(*sources[: None if is_plain else 4 - modes["quads"]])
        }

    def sum_loops(self):
        most = self.pick(1, 4, min(self.geometry.sum_depth, 24), min(self.geometry.sum_depth, 100))
        outer = self.between(1, min(most, 4))
        inner = self.between(1, most // outer)
        lead, tail, above = (self.chance() * self.between(1, top) for top in (7, 3, 3))
        loops = lead + inner + tail - 1, above + outer - 1, lead, tail, above, outer * inner
        return dict(zip(SUM_LOOPS, (*loops, self.chance(0.3)), strict=True))

    def some_sums(self, count):
        """Rows of the `count` open sums, as for a tap that leaves out a border."""
        outer, skip = self.between(1, min(count, 3)), self.between(0, 2)
        inner = max((count + skip) // outer - skip - self.between(0, 1), 1)
        spare = max(count - outer * (inner + skip) + skip, 0)
        loops = inner - 1, outer - 1, 0, 0, 0, outer * inner, self.chance()
        fields = {"sum_start": self.between(0, spare), "sum_skip": skip, "closes": 0}
        return dict(zip(SUM_LOOPS, loops, strict=True)) | fields

    def tiles(self, fields, count):
        geometry, rows = self.geometry, np.arange(self.geometry.rows)
        weights = self.codes(count, geometry.rows, geometry.cols)
        if geometry.data_bits == 8 and self.chance(0.3):
            weights = self.pick(weights >> 4, weights & -16)
        if fields["sliding"]:
            chains = rows % (geometry.rows // CHAIN)
            weights[:, chains >= 4] = 0
            if fields["inner_last"] >= LINE_STEPS:
                weights[:, :, 1::2] = weights[:, chains >= (4 if fields["long_taps"] else 2)] = 0
        if fields["quads"]:
            positions = rows // (geometry.rows // CHAIN)
            weights[:, (positions == CHAIN - 1) | (positions < fields["maximum"])] = 0
        if fields["stacked"] and not fields["outer_lead"]:
            third = geometry.rows // STACK
            weights[:, (fields["lead"] + 1) * third : STACK * third] = 0
        return weights[:, :: 1 + fields["wide"]]

    def tile_fetch(self, fields, count):
        geometry = self.geometry
        fetch = self.anything(isa.TILE_FETCH, "zero_point") if self.chance(0.8) else {}
        fetch["columns"] = self.pick(geometry.cols, self.between(0, geometry.cols))
        if fields["tile_source"] == TileSource.RESIDENT:
            line, reads = geometry.line_elements, count * geometry.tile_lines
            fetch["stride"] = line * self.between(0, (ARENA // line - 1) // reads)
            fetch["address"] = self.address(reads * fetch["stride"] + line) // line * line
        else:
            reads = max(count * geometry.rows, geometry.cols)
            fetch["stride"] = self.between(0, ARENA // 2 // reads)
            fetch["address"] = self.address(reads * (fetch["stride"] + 1) + geometry.cols)
        return isa.TILE_FETCH.pack(**fetch).to_bytes(WORD_BYTES, "little")

    def table(self):
        wide = self.geometry.code_bits == 16
        kind = VectorKind.FILL_ROW_TABLE if wide and self.chance(0.4) else VectorKind.FILL_TABLE
        fields = {"kind": kind} | self.anything(isa.VECTOR, "output", "lanes", "wide")
        is_words = self.geometry.data_bits == 16 or (wide and self.chance(0.8))
        if self.geometry.mixed:
            fields["wide_output"] = is_words
        entries = self.rng.integers(0, 1 << 32, self.pick(256, 512, 512, 512), np.uint32)
        if kind == VectorKind.FILL_ROW_TABLE:
            entries &= 0x7FFF7FFF if self.chance(0.8) else 0xFFFFFFFF
        return Opcode.VECTOR, fields, entries.tobytes() if is_words else self.rng.bytes(256)

    def sums(self):
        queue = self.machine.closed_sums
        if not queue:
            return self.matrix()
        count = self.pick(len(queue), self.between(1, len(queue)))
        largest = int(np.abs(queue[0]).max())
        fields = self.anything(isa.VECTOR, "left", "right") | {"kind": VectorKind.SUMS}
        return self.vector(fields, count, largest, ["output"])

    def operands(self, kind):
        """The fields of both operands, and the bits that each has with its headroom."""
        geometry, shift = self.geometry, self.between(29, 44)
        fields = self.anything(isa.VECTOR, "wide", "headroom", "row_offsets", "continues")
        fields["kind"] = kind
        for side in ("left", "right"):
            bits = 16 if geometry.mixed and fields[f"wide_{side}"] else geometry.data_bits
            fields[f"{side}_zero_point"] = self.between(-1 << bits - 1, (1 << bits - 1) - 1)
            fields[f"{side}_multiplier"] = self.between(1 << 29, (1 << 31) - 1)
            fields[f"{side}_shift"] = self.between(1, 63) if self.chance(0.1) else shift
            fields[f"repeats_{side}"] = self.chance(0.25)
            if side == "left":
                left_bits = min(bits + HEADROOM_BITS[fields["headroom"]], 32)
        return fields, left_bits

    def elementwise(self):
        kind = self.pick(
            VectorKind.ADD, VectorKind.SUBTRACT, VectorKind.MULTIPLY, VectorKind.RESCALE
        )
        fields, bits = self.operands(kind)
        largest = 1 << min(max(bits + 30 - fields["left_shift"], 1), 31)
        if kind == VectorKind.MULTIPLY:
            fields["right_shift"] = max(bits + self.geometry.code_bits - largest.bit_length(), 1)
        return self.vector(fields, self.between(1, 12), largest, ["output", "left", "right"])

    def rows(self):
        """Its shifts keep terms, offsets and gains near the sizes that a compiler gives them."""
        machine, kind = self.machine, self.pick(*ROW_KINDS)
        fields, bits = self.operands(kind)
        fields["continues_row"] &= self.chance(0.3)
        rows = self.pick(1, self.between(2, 5), self.between(6, 20))
        for held, used in (
            (machine.row_gains, kind in (VectorKind.NORMALIZE, VectorKind.SOFTMAX)),
            (machine.row_offsets, fields["row_offsets"]),
        ):
            rows = min(rows, len(held) or rows) if used else rows
        fields["left_shift"] = bits + 31 - self.pick(8, 16, 16, 26)
        if kind == VectorKind.ROW_SQUARES:
            fields["left_shift"] = max(2 * bits - self.between(20, 31), 1)
        fields["right_shift"] = self.pick(self.between(0, 6), self.between(0, 63))
        count = rows * self.pick(1, self.between(2, 4), 40 // rows)
        opcode, fields, payload = self.vector(fields, count, 1 << 16, ["output", "left"], rows)
        if kind in (VectorKind.SOFTMAX, VectorKind.ROW_LOOKUPS):
            fields["table_mode"] = self.pick(TableMode.DIRECT, TableMode.INTERPOLATED)
        if kind in (VectorKind.ROW_SQUARES, VectorKind.ROW_LOOKUPS):
            shift = 16 if kind == VectorKind.ROW_SQUARES else 14
            shift *= kind == VectorKind.ROW_SQUARES or fields["table_mode"] != TableMode.DIRECT
            multiplier = 1 << 30 if self.chance(0.8) else (1 << 30) + (1 << self.between(8, 16))
            rescale = Rescale(np.array([multiplier]), np.array([31 - shift]))
            finish = Finish((0, 0), rescale, self.between(1, 1 << self.pick(8, 24, 45)))
            payload = finish.vector(self.geometry, "", np.zeros(1, int), {}, []).payload
        return opcode, fields, payload

    def vector(self, fields, count, largest, walked, outer=None):
        """Its rescales bring totals of up to `largest` near to the range of the codes."""
        geometry = self.geometry
        outer = outer or self.pick(*(n for n in range(1, count + 1) if count % n == 0))
        fields |= {"outer_last": outer - 1, "inner_last": count // outer - 1}
        fields |= {name: self.chance() for name in ("twin", "double_rounding", "wide_output")}
        fields |= {f"staggers_{loop}": self.chance(0.3) for loop in ("inner", "outer")}
        mode = fields["table_mode"] = self.pick(TableMode.NONE, self.pick(*TableMode))
        fields["lanes"] = self.pick(geometry.cols, self.between(1, geometry.cols))
        bits = 16 if geometry.mixed and fields["wide_output"] else geometry.data_bits
        if mode and geometry.code_bits == 16:
            bits = 8 if mode == TableMode.DIRECT else 9 + vector.FRACTION_BITS[mode]
        clamp = -1 << bits - 1, (1 << bits - 1) - 1
        if self.chance(0.3):
            clamp = sorted([self.between(*clamp), self.between(*clamp)])
        zero_point = self.between(*clamp) >> 1 + (bits > 16)
        fields |= {"zero_point": zero_point, "lowest": clamp[0], "highest": clamp[1]}
        fields["output_twin"] = self.step(1)
        for name in walked:
            fields[f"{name}_start"] = self.address(geometry.cols)
            fields[f"{name}_inner"] = self.step(count // outer)
            fields[f"{name}_outer"] = self.step(outer)
        if "left" in walked and self.chance(0.2):  # in place
            for part in ("start", "inner", "outer"):
                fields[f"output_{part}"] = fields[f"left_{part}"]
        payload = self.lane_parameters(largest, bits, signed=not fields["double_rounding"])
        words = len(payload) // WORD_BYTES
        kept = self.pick(0, self.between(0, words), words, words, words)
        return Opcode.VECTOR, fields, payload[: kept * WORD_BYTES]

    def step(self, turns):
        """Backwards too, since addresses wrap."""
        most = min(2 * self.geometry.cols, 120 // turns)
        return self.between(-most, most) % LOCAL_ADDRESSES

    def lane_parameters(self, largest, bits=8, signed=False):
        geometry, biases, rescales = self.geometry, b"", b""
        for _ in range(geometry.cols):
            shift = 31 + largest.bit_length() - bits + self.between(0, 3)
            bias = self.between(-largest // 2, largest // 2)
            if self.chance(0.1):
                shift, bias = self.between(1, 63), self.between(0, 1 << geometry.sum_bits)
            multiplier = self.pick(1 << 30, self.between(0, (1 << 31) - 1))  # the first makes ties
            multiplier *= -1 if signed and self.chance(0.05) else 1
            rescale = isa.RESCALE.pack(multiplier=multiplier, shift=min(max(shift, 1), 63))
            biases += (bias % (1 << geometry.sum_bits)).to_bytes(geometry.sum_bits // 8, "little")
            rescales += rescale.to_bytes(vector.RESCALE_BYTES, "little")
        return whole_words(biases + rescales)


def random_program(geometry, seed, length=60):
    """A program and two samples for it."""
    return Generator(geometry, seed).generate(length)
