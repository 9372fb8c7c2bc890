"""Runs a bundle on a PYNQ board. Needs numpy and PYNQ alone."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate import data, golden
from goldgate.defaults import MIN_SNR_DB
from goldgate.engines.bus import HardwareError
from goldgate.errors import InputError, ToolError
from goldgate.exit_status import NOT_FAITHFUL, printable, report_failure, run_command, show_result
from goldgate.golden.graph import Integers
from goldgate.golden.noise import Clipping, count_clipping, spoilt_samples
from goldgate.runs.output import output_folder

from .contents import BITSTREAM_FILE, Contents
from .manifest import Manifest
from .pynq_bus import AS_ROOT, PynqBus, pynq_errors

_BATCH_ELEMENTS = 4 << 20  # contiguous memory is scarce
_MOST_IN_A_BATCH = 256


class Accelerator:
    """Opening one loads the bitstream, checks the hardware's identity, and runs the self-test.

        with Accelerator("bundle") as accelerator:
            scores = accelerator.run(images)

    With `loaded`, the hardware that is already in the FPGA is used.
    """

    def __init__(self, folder: str | os.PathLike[str], loaded: bool = False) -> None:
        folder = Path(folder)
        self.contents = contents = Contents.read(folder, Manifest.read(folder))
        if contents.board:
            raise InputError(
                f"the bundle is for the {contents.board}, which has no PYNQ: use goldgate run DIR "
                "--port PORT"
            )
        if contents.outdated:
            raise InputError(
                f"the bundle's {contents.outdated}: use the bundle's own python/run.py, or "
                "compile the model again"
            )
        self.cycles = 0
        """Of the last `run`, by the hardware's counters."""
        self.notes: Sequence[str] = ()
        """What the last `run` applied to its samples."""
        self.clipping: Sequence[Clipping] = ()
        """For each input, the values of the last `run` that were outside the bundle's range."""
        try:
            pynq = import_module("pynq")
        except ImportError:
            raise ToolError(
                f"PYNQ is missing: on a board, {AS_ROOT}; without one, use goldgate run DIR"
            ) from None
        if not loaded:
            bitstream = _checked_bitstream(folder)
            with pynq_errors(f"load {bitstream}"):
                self._overlay = pynq.Overlay(str(bitstream.absolute()))
        driver = import_module(f"goldgate.engines.{contents.engine}.driver").DRIVER
        try:
            self.driver = driver(PynqBus(pynq), contents.program)
        except HardwareError as error:
            raise InputError(str(error)) from None
        try:
            self.self_test()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Accelerator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the memory that the driver holds."""
        self.driver.close()

    def reset_state(self) -> None:
        """Start a new stream, if the model keeps a state from one frame to the next."""
        if self.contents.graph.states:
            self.driver.reset_state()

    def self_test(self) -> None:
        """Raise `HardwareError` unless the known samples give the golden model's answers."""
        found = self.run_codes(self.contents.samples)
        self.reset_state()
        for name, expected in self.contents.answers.items():
            for place in np.argwhere(found[name] != expected)[:1].tolist():
                index = tuple(place)
                raise HardwareError(
                    f"the self-test failed: sample {index[0]} of {name!r} at {index[1:]} is "
                    f"{found[name][index]}, not {expected[index]}"
                )

    def run(self, inputs: data.Source, **reading: Any) -> NDArray[Any]:
        """The model's first output for each sample, in its own type and layout."""
        return self.run_all(inputs, **reading)[0]

    def run_all(self, inputs: data.Source, **reading: Any) -> list[NDArray[Any]]:
        """Every output of the model, each with one row for each sample.

        `reading` may have `label`, `header`, `decimal` and `pixel_max`, as `goldgate.run` has.
        """
        pixel_max = reading.pop("pixel_max", None)
        samples = data.read_samples(inputs, trained=self.contents.trained, **reading)
        fitted = self.contents.fit(samples, pixel_max=pixel_max)
        codes = self.contents.encode(fitted)
        if limits := getattr(self.contents.program, "input_limits", None):  # the hardware clamps
            codes[0] = codes[0].clip(*limits)
        self.clipping = count_clipping(
            self.contents.graph.frame_inputs, [*fitted.inputs.values()], codes
        )
        self.notes = [*fitted.notes, *map(str, self.clipping)]
        outputs = self._outputs_of(codes)
        if frame := self.contents.forecast:
            windows = frame.windows_of(samples.inputs, samples.origin)
            return [*frame.outputs(windows, outputs[0]).values()]
        return outputs

    def forecast(self, inputs: data.Source) -> NDArray[Any]:
        """For a model from `goldgate forecast`: each window's next values, with feedback."""
        if not (frame := self.contents.forecast):
            raise InputError("this bundle's model is not from goldgate forecast: call run")
        samples, port = data.read_samples(inputs), self.contents.graph.inputs[0]
        windows = frame.windows_of(samples.inputs, samples.origin)
        return frame.roll(lambda x: self._outputs_of([golden.encode(port, x)])[0], windows)

    def _outputs_of(self, codes: Sequence[Integers]) -> list[NDArray[Any]]:
        found, ports = self.run_codes(codes), self.contents.graph.outputs
        return [golden.decode(port, found[port.tensor.name]) for port in ports]

    def spoilt_samples(self, min_snr: float = MIN_SNR_DB) -> Integers:
        """The numbers of the last `run`'s samples that clipping took below this many decibels."""
        return spoilt_samples(self.clipping, min_snr)

    def run_codes(self, codes: Sequence[Integers]) -> dict[str, Integers]:
        """From each input's codes to the engine's and the host layers', by tensor name."""
        elements = sum(values[0].size for values in (*codes, *self.contents.answers.values()))
        size = max(min(_BATCH_ELEMENTS // elements, _MOST_IN_A_BATCH), 1)
        batches = [
            self.driver.run([values[start : start + size] for values in codes])
            for start in range(0, len(codes[0]), size)
        ]
        self.cycles = sum(batch.cycles for batch in batches)
        names = batches[0].outputs
        found = {name: np.concatenate([b.outputs[name] for b in batches]) for name in names}
        return golden.finish_on_host(self.contents.graph, found)


def _checked_bitstream(folder: Path) -> Path:
    """PYNQ needs the .hwh of the same name beside it, and refuses it beside an .xsa."""
    bitstream = folder / BITSTREAM_FILE
    for path in (bitstream, bitstream.with_suffix(".hwh")):
        if not path.is_file():
            raise InputError(
                f"{path} is missing: build it with hardware/build.tcl, or give --loaded if the "
                "FPGA holds it already"
            )
    if (platform := bitstream.with_suffix(".xsa")).exists():
        raise InputError(
            f"PYNQ cannot load {BITSTREAM_FILE} beside {platform}: move that elsewhere"
        )
    return bitstream


def main(folder: Path) -> int:
    """The command line of the bundle in `folder`. Gives its exit status."""
    parser = argparse.ArgumentParser(description="Run the self-test, and then any samples.")
    parser.add_argument("inputs", nargs="?", help="samples, as goldgate run --inputs takes them")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", default="outputs.npy", help="for the first output"
    )
    parser.add_argument("--loaded", action="store_true", help="use what is in the FPGA already")
    floor = "exit 4 if clipping takes a sample below this SNR (default: %(default)g)"
    parser.add_argument("--min-snr", type=float, metavar="DB", default=MIN_SNR_DB, help=floor)
    parser.add_argument("--label", metavar="NAME", help="a CSV column of labels, to leave out")
    parser.add_argument("--header", choices=("yes", "no"), help="whether a row names the columns")
    parser.add_argument("--decimal", choices=(".", ","), help="the decimal mark of a CSV file")
    parser.add_argument("--pixel-max", type=int, choices=(1, 255), help="for a white pixel")
    options = vars(parser.parse_args())
    options["header"] = options["header"] and options["header"] == "yes"
    return run_command(lambda: _run(folder, **options))


def _run(
    folder: Path, inputs: str | None, out: Path, loaded: bool, min_snr: float, **reading: Any
) -> int:
    output = output_folder(out.parent if inputs else None, [out.name], [inputs], product=out.name)
    try:
        with output as staging, Accelerator(folder, loaded) as accelerator:
            lines = [f"The self-test passed on {len(accelerator.contents.samples[0])} samples."]
            if staging and inputs:
                outputs = accelerator.run(inputs, **reading)
                with (staging / out.name).open("wb") as file:
                    np.save(file, outputs)
                lines += [f"Inputs: {note}." for note in accelerator.notes]
                lines.append(f"{len(outputs):,} samples in {accelerator.cycles:,} cycles: {out}")
    except HardwareError as error:
        return report_failure(str(error), 1)
    if spoilt := len(accelerator.spoilt_samples(min_snr)):
        lines.append(
            f"NOT FAITHFUL: clipping takes {spoilt:,} of them below {min_snr:g} dB. Scale the "
            "inputs as the calibration samples were, or compile again with samples like these."
        )
    show_result(lambda: print(*map(printable, lines), sep="\n"))
    return NOT_FAITHFUL if spoilt else 0
