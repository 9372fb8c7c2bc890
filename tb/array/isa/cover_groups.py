"""What the random programs must reach: kinds of instruction, crossed with modes and overlaps."""

from itertools import pairwise, permutations, product

from cocotb_coverage.coverage import CoverCross, CoverPoint, coverage_db, coverage_section

from goldgate.engines.array.assembly.assembler import WAITS
from goldgate.engines.array.geometry import CHAIN
from goldgate.engines.array.instructions import UNITS
from goldgate.engines.registers.array_isa import Opcode, Region, TableMode, TileSource, VectorKind

FLAG = [0, 1]
NARROW_KINDS = ["sums", "add", "subtract", "multiply", "rescale"]
WRITING_KINDS = [*NARROW_KINDS, "normalize", "softmax"]
TOTALLING_KINDS = ["row_maximum", "row_sum", "row_squares", "row_lookups"]
KINDS = {
    Opcode.MATRIX: ["skip", "passes"],
    Opcode.VECTOR: [*NARROW_KINDS, "fill_table"],
    Opcode.LOAD: ["load"],
    Opcode.STORE: ["store"],
}


def kind_of(instruction):
    if instruction.opcode == Opcode.MATRIX:
        return "skip" if instruction["skip"] else "passes"
    if instruction.opcode == Opcode.VECTOR:
        return VectorKind(instruction["kind"]).name.lower()
    return instruction.opcode.name.lower()


class Coverage:
    """Each cross has the bins of its points, by the names of the facts that they are about."""

    def __init__(self, name, geometry):
        self._name, self._crosses = name, []
        slides = FLAG if geometry.rows > CHAIN else [0]
        wide, modes = FLAG[: 1 + geometry.mixed], ["plain", "sliding"][: len(slides)]
        sources = [TileSource.PAYLOAD] + [TileSource.RESIDENT] * geometry.resident
        sources += [TileSource.ROWS, TileSource.COLUMNS] * geometry.matmul
        packings = [0, 1, 2] if geometry.data_bits == 8 else [0]
        every_kind = [(unit, kind) for unit, kinds in KINDS.items() for kind in kinds]
        has_rows = geometry.code_bits == 16
        tables = list(TableMode) if has_rows else [TableMode.NONE, TableMode.DIRECT]
        # A skip is over as it starts, and the trace shows only the end of a table's filling.
        seen = [pair for pair in every_kind if pair[1] not in ("skip", "fill_table")]
        apart = [(a, b) for (unit, a), (other, b) in permutations(seen, 2) if unit < other]
        self._matrix = [
            self._cross("sums", opens=FLAG, closes=FLAG, maximum=FLAG, single=FLAG),
            self._cross("tiles", sliding=slides, one_tile=FLAG, inner_is_row=FLAG, passes=FLAG),
            self._cross("steps", sliding=slides, lead=FLAG, outer_lead=FLAG, tail=FLAG),
            self._cross("windows", mode=modes, wide=wide, long_taps=FLAG),
            self._cross("sources", source=sources, wide=wide, centred=FLAG, one_tile=FLAG),
            self._cross("forms", packing=packings, wide=wide),
            self._cross("stacks", stacked=FLAG, maximum=FLAG),
            self._cross("borders", sum_start=FLAG, sum_skip=FLAG),
        ]
        self._vector = [
            self._cross("codes", kind=NARROW_KINDS, table_mode=FLAG, double_rounding=FLAG),
            self._cross("tables", mode=tables, wide_output=FLAG),
            self._cross("lanes", kind=NARROW_KINDS, twin=FLAG, payload=FLAG, all_lanes=FLAG),
            self._cross("widths", two_operands=[1], wide_left=FLAG, wide_right=FLAG),
            self._cross("left", two_operands=[1], wide_left=FLAG, repeats_left=FLAG),
            self._cross("right", two_operands=[1], wide_right=FLAG, repeats_right=FLAG),
        ]
        if geometry.quads:
            self._matrix.append(self._cross("quads", quads=FLAG, maximum=FLAG, passes=FLAG))
            staggers = self._cross("staggers", staggers_inner=FLAG, staggers_outer=FLAG)
            self._vector.append(staggers)
        if has_rows:
            row_kinds = WRITING_KINDS[len(NARROW_KINDS) :] + TOTALLING_KINDS
            self._vector += [
                self._cross("row_shapes", kind=row_kinds, outer_last=FLAG, inner_last=FLAG),
                self._cross("row_operands", kind=row_kinds, row_offsets=FLAG, all_lanes=FLAG),
                self._cross("row_totals", kind=TOTALLING_KINDS, continues_row=FLAG),
                self._cross("row_tables", kind=["softmax", "row_lookups"], mode=tables[1:3]),
            ]
        self._transfer = [
            self._cross(
                "rows", kind=["load", "store"], region=[*Region], aligned=FLAG, several_rows=FLAG
            ),
            self._cross("lasts", kind=["load", "store"], lasting=FLAG, several_rows=FLAG),
            self._cross("halves", kind=["load", "store"], splittable=FLAG, lasting=FLAG),
        ]
        self._transfer.append(self._cross("indices", kind=["load"], indexed=FLAG, in_loop=FLAG))
        self._turn = self._cross("later_turns", unit=UNITS, waits=FLAG)
        self._wait = self._cross("waits", unit=UNITS, awaited=UNITS)
        in_turn = [pair for kinds in KINDS.values() for pair in product(kinds, repeat=2)]
        self._succession = self._cross("in_turn", kinds=in_turn)
        self._overlap = self._cross("at_once", kinds=apart)
        self._geometry = geometry

    def _cross(self, title, **points):
        group = f"{self._name}.{title}"
        items = [
            CoverPoint(f"{group}.{name}", xf=lambda facts, name=name: facts[name], bins=list(bins))
            for name, bins in points.items()
        ]
        self._crosses.append(cross := f"{group}.cross")
        items.append(CoverCross(cross, [f"{group}.{name}" for name in points]))
        return coverage_section(*items)(lambda facts: None)

    def sample(self, cycles):
        """`cycles` are those in which the RTL worked on each instruction of one sample."""
        ran = [each for each in cycles if each.opcode in UNITS]
        for each in ran:
            self._sample_modes(each)
            if each.turn:
                self._turn({"unit": each.opcode, "waits": any(each[wait] for wait in WAITS)})
            for awaited, wait in zip(UNITS, WAITS, strict=True):
                if each[wait]:
                    self._wait({"unit": each.opcode, "awaited": awaited})
        for unit in UNITS:
            for pair in pairwise(kind_of(each) for each in ran if each.opcode == unit):
                self._succession({"kinds": pair})
        for a, b in permutations(ran, 2):
            if (
                a.opcode < b.opcode
                and cycles[a][0] <= cycles[b][-1]
                and cycles[b][0] <= cycles[a][-1]
            ):
                self._overlap({"kinds": (kind_of(a), kind_of(b))})

    def _sample_modes(self, instruction):
        facts = {name: int(bool(value)) for name, value in instruction.fields.items()}
        facts["kind"], crosses = kind_of(instruction), []
        if facts["kind"] == "passes":
            facts["single"] = instruction["results"] == 1
            facts["passes"] = facts["segment_last"] | facts["kernel_row_last"]
            facts["mode"] = "sliding" if facts["sliding"] else "plain"
            facts["packing"] = facts["nibbles"] + facts["high_nibbles"]
            facts["source"] = instruction["tile_source"]
            crosses = self._matrix
        elif facts["kind"] in WRITING_KINDS + TOTALLING_KINDS:
            facts["mode"] = instruction["table_mode"]
            facts["two_operands"] = facts["kind"] in ("add", "subtract", "multiply")
            facts["payload"] = bool(instruction.payload)
            facts["all_lanes"] = instruction["lanes"] == self._geometry.cols
            crosses = self._vector
        elif facts["kind"] in ("load", "store"):
            facts["region"] = instruction["region"]
            facts["aligned"] = instruction["offset"] % 8 == 0
            facts["in_loop"] = bool(instruction.turn)
            facts["several_rows"] = instruction["rows"] > 1
            crosses = self._transfer
        for cross in crosses:
            cross(facts)

    @property
    def bins(self):
        return sum(coverage_db[name].size for name in self._crosses)

    @property
    def holes(self):
        """The bins that nothing has reached."""
        return [
            f"{name}: {values}"
            for name in self._crosses
            for values, hits in coverage_db[name].detailed_coverage.items()
            if not hits
        ]
