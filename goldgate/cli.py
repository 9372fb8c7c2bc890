"""The command line. It parses and prints; each verb is the function of its name in `goldgate`."""

from __future__ import annotations

import argparse
import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence

import goldgate
from goldgate import defaults
from goldgate.exit_status import run_command, show_result
from goldgate.targets.boards import BOARDS
from goldgate.targets.devices import DEVICES
from goldgate.targets.names import option_value

_STATUSES = """exit status: 0 all matched, 1 the RTL and the golden model differ,
2 bad or unsupported input, 3 a tool is missing or failed,
4 the RTL is exact but the result is not faithful to the model"""
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    if "params" in options:
        options["params"] = dict(options["params"])

    def command() -> int:
        if arguments is None:
            _own_the_process()
        result = getattr(goldgate, options.pop("verb"))(**options)
        show_result(result.show)
        return int(result.exit_status)

    return run_command(command)


def parser() -> argparse.ArgumentParser:
    """An option that is not given is not passed on, so the flows apply the defaults."""
    top = argparse.ArgumentParser(prog="goldgate", description=_summary(), epilog=_STATUSES)
    verbs = top.add_subparsers(dest="verb", required=True, metavar="COMMAND")

    def verb(
        name: str, summary: str, out: str | None = "out", usual_out: str = ""
    ) -> argparse.ArgumentParser:
        command = verbs.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        where = _usual("folder for report.json and the rest", out or usual_out)
        command.add_argument("--out", metavar="DIR", default=out, help=where)
        return command

    run = verb("run", "run a model, or a bundle's folder, on the RTL and compare every bit")
    _model_options(run)
    _min_snr_option(run)
    _hardware_options(run)
    _simulation_options(run)
    run.add_argument("--port", help="run on the board at this serial port, such as /dev/ttyUSB0")

    estimate = verb("estimate", "cycles for each layer and fit, with no simulator")
    _model_options(estimate)
    _hardware_options(estimate)
    estimate.add_argument("--sweep", action="store_true", help="tabulate and plot other sizes too")

    compile = verb("compile", "write a bundle: all that a board needs")
    _model_options(compile)
    _min_snr_option(compile)
    _hardware_options(compile)
    compile.add_argument("--tflite", action="store_true", help="also write model.tflite")

    build = verb("build", "write a bundle with a routed bitstream for an ECP5 board")
    _model_options(build)
    _min_snr_option(build)
    _hardware_options(build)
    _route_options(build)

    sweep = verb("sweep", "accuracy on the RTL against fraction bits, as a table and a plot")
    _model_options(sweep, with_format=False)
    _hardware_options(sweep)
    _sweep_options(sweep)

    forecast = verb("forecast", "train a forecaster on a series and run it on the RTL")
    _series_options(forecast)
    _min_snr_option(forecast)
    _lstm_options(forecast)
    _simulation_options(forecast)

    _training_options(verb("train", "train a perceptron on linked simulated boards"))

    synth = verb("synth", "area and logic delay on the FPGA, from Yosys")
    _model_options(synth, optional=True)
    _hardware_options(synth)
    _rtl_option(synth)
    _verilog_options(synth, "synthesize this module of your own files, given in place of MODEL")

    init = verb("init", "write a first bench and a CI workflow for your own Verilog", out=".")
    _sources_argument(init)
    _verilog_options(init, "the module to test", required=True)
    _param_option(init.add_argument)

    _mutation_options(verb("mutate", "make small mistakes in your Verilog, to test its benches"))

    debug = verb("debug", "replay a failure with waves", None, "debug, in the run's folder")
    debug.add_argument("run", metavar="DIR", help="the --out folder of the run that failed")
    debug.add_argument(
        "--window", type=int, metavar="CYCLES", help="how many to record before the failure"
    )
    debug.add_argument("--no-view", dest="view", action="store_false", help="open no viewer")
    debug.set_defaults(view=True)

    doctor = verb("doctor", "say which tools were found", None, "none")
    doctor.add_argument("--install", action="store_true", help="fetch those that are missing")
    return top


def _own_the_process() -> None:
    from goldgate.tools.cache import cache_root

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the simulators as on Ctrl-C
    os.environ.setdefault("MPLCONFIGDIR", str(cache_root() / "matplotlib"))  # and not in ~/.config
    # Imports make many objects that all live on. Searching them again and again for garbage would
    # take a sixth of a short command's time.
    gc.set_threshold(50_000)
    if sys.platform == "linux":  # reuse freed arrays: fresh pages cost a large model a fifth more
        for setting in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 128 << 20)


def _usual(meaning: str, default: object) -> str:
    return f"{meaning} (default: {default})"


def _summary() -> str:
    return (goldgate.__doc__ or "").splitlines()[0]


def _model_options(
    command: argparse.ArgumentParser, optional: bool = False, with_format: bool = True
) -> None:
    add = command.add_argument_group("model and data").add_argument
    add("model", metavar="MODEL", nargs="*" if optional else None, help="an .onnx or .tflite file")
    add("--inputs", metavar="FILE", help=".npy, .npz, IDX, a table or a folder of images")
    add("--labels", metavar="FILE", help="each sample's class, quantities or mask")
    _table_options(add, labelled=True)
    add("--calibrate", metavar="FILE", help="samples that set the scales (default: the inputs)")
    add("--outputs", metavar="NAME[,NAME..]", help="end the model at these tensors or layers")
    add("--limit", type=int, metavar="N", help="use only the first N samples")
    add("--state", metavar="IN[=OUT],..", help="inputs that the hardware keeps from frame to frame")
    add("--resize", nargs="?", const=True, metavar="HxW", help="fit pictures to the model's input")
    add("--pixel-max", type=int, choices=(1, 255), help="what the model takes for a white pixel")
    add("--mean", type=_numbers, metavar="M[,M..]", help="subtract this, after scaling to 0..1")
    add("--std", type=_numbers, metavar="S[,S..]", help="then divide by this")
    if with_format:
        add("--format", metavar="int8|16x8|int16|qM.N", help=_usual("for all layers", "as needed"))


def _table_options(add: Callable[..., object], labelled: bool) -> None:
    if labelled:
        add("--label", metavar="NAME", help="the CSV column of labels, if several could be")
    add("--header", type=_yes_or_no, metavar="yes|no", help="whether a CSV row names the columns")
    add(
        "--decimal",
        choices=(".", ","),
        metavar="MARK",
        help="the decimal mark in CSV: . or ,",
    )


def _min_snr_option(command: argparse.ArgumentParser) -> None:
    meaning = _usual(
        "exit 4 if an output's signal-to-noise ratio is lower", f"{defaults.MIN_SNR_DB:g}"
    )
    command.add_argument("--min-snr", type=float, metavar="DB", help=meaning)


def _route_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("place and route").add_argument
    add("--seed", type=int, metavar="N", help=_usual("for the placer", defaults.ROUTE_SEED))
    add("--max-mhz", type=float, metavar="F", help="keep the clock below what the route meets")


def _sweep_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("sweep").add_argument
    span = defaults.SWEEP_FRACTIONS
    add(
        "--fractions",
        type=_span,
        metavar="FIRST:LAST",
        help=_usual("fraction bits", f"{span[0]}:{span[-1]}"),
    )
    add(
        "--bits",
        type=int,
        metavar="N",
        help=_usual("bits in a word, with the sign", defaults.SWEEP_BITS),
    )
    _simulator_options(add)


def _series_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("series and model").add_argument
    add("series", metavar="SERIES.csv", help="a table with one row for each point in time")
    add("--column", metavar="NAME", help="the series, if several columns could be")
    add("--features", metavar="NAME[,NAME..]", help="other columns that the model also sees")
    add("--time", metavar="NAME[,NAME..]", help="the time, if several columns or none could be")
    _table_options(add, labelled=False)
    add(
        "--window",
        type=int,
        metavar="N",
        help=_usual("values that each prediction sees", defaults.FORECAST_WINDOW),
    )
    add(
        "--horizon",
        type=int,
        metavar="N",
        help=_usual("steps to predict ahead", defaults.FORECAST_HORIZON),
    )
    add(
        "--hidden", type=int, metavar="N", help=_usual("the LSTM's units", defaults.FORECAST_HIDDEN)
    )
    add("--seed", type=int, metavar="N", help=_usual("for the training", defaults.SEED))
    add("--ignore-time", action="store_true", help="take the rows as they are, gaps and all")


def _training_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("data and training").add_argument
    add("data", metavar="DATA", help="xor, digits, a table, arrays, or a folder of pictures")
    add("--labels", metavar="FILE", help="the labels, if DATA has none")
    _table_options(add, labelled=True)
    add("--resize", metavar="HxW", help="stretch pictures to this size")
    add("--task", choices=defaults.TRAIN_TASKS, help="if the labels could be classes or a quantity")
    add("--hold-out", type=int, metavar="N", help=_usual("score on the last N", "a shuffled fifth"))
    add(
        "--activation",
        choices=defaults.TRAIN_ACTIVATIONS,
        help=_usual("of the hidden units", defaults.TRAIN_ACTIVATION),
    )
    add(
        "--loss",
        choices=defaults.TRAIN_LOSSES,
        help=_usual("for classes", defaults.TRAIN_LOSSES[0]),
    )
    add(
        "--hidden",
        type=_sizes,
        metavar="N[,N..]",
        help=_usual("units in each hidden layer", defaults.TRAIN_HIDDEN),
    )
    add(
        "--epochs",
        type=int,
        metavar="E",
        help=_usual(
            "passes over the data, with any resumed ones",
            f"enough for {defaults.TRAIN_STEPS} steps",
        ),
    )
    add(
        "--batch",
        type=int,
        metavar="B",
        help=_usual("samples in a step, over all boards", defaults.TRAIN_BATCH),
    )
    add(
        "--lr",
        type=float,
        metavar="R",
        help=_usual("learning rate", "suits the loss, momentum and batch"),
    )
    add("--momentum", type=float, metavar="M", help=_usual("0 to 0.999", defaults.TRAIN_MOMENTUM))
    add(
        "--seed",
        type=int,
        metavar="S",
        help=_usual("for the split, weights and order", defaults.SEED),
    )
    add("--start", metavar="MODEL", help="fine-tune the perceptron in this model file")
    add("--resume", metavar="DIR", help="go on from the checkpoint in this folder or file")
    add = command.add_argument_group("boards").add_argument
    add("--boards", type=int, metavar="N", help=_usual("1 to 8", defaults.TRAIN_BOARDS))
    add("--bit-error-rate", type=float, metavar="P", help="on every cable, up to 1e-3 (default: 0)")
    add("--clock-ppm", type=float, metavar="PPM", help="between neighbours' word clocks")
    _param_option(add)
    _simulator_options(add, several=False)
    _rtl_option(command)


def _lstm_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("hardware").add_argument
    add("--engine", metavar="NAME", help="lstm, the only one that runs a forecaster")
    add("--config", metavar="NAME", help="one of its named configurations")
    _param_option(add)


def _hardware_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("hardware").add_argument
    devices, boards = (", ".join(map(option_value, x.values())) for x in (DEVICES, BOARDS))
    add("--engine", metavar="NAME", help=_usual("array, lstm or stream", "the first that can"))
    add("--config", metavar="NAME", help="a named configuration, or auto: the fastest that fits")
    add("--device", metavar="NAME", help=_usual(f"the FPGA to fit: {devices}", "the first"))
    add("--board", metavar="NAME", help=f"an FPGA with its memory: {boards}")
    add(
        "--target-ms", type=float, metavar="T", help="the smallest hardware that takes T ms or less"
    )
    _param_option(add)
    add(
        "--dsp",
        dest="params",
        type=lambda budget: ("DSP", budget),
        action="append",
        metavar="N",
        help="DSPs that the streaming engine may use: short for --param DSP=N",
    )


def _param_option(add: Callable[..., object]) -> None:
    add(
        "--param",
        dest="params",
        type=_assignment,
        action="append",
        metavar="NAME=VALUE",
        help="set one parameter of the hardware; may be repeated",
    )


def _simulator_options(add: Callable[..., object], several: bool = True) -> None:
    add("--sim", choices=defaults.SIMULATORS, help=_usual("the simulator", defaults.SIMULATOR))
    if several:
        add("--jobs", type=int, metavar="N", help=_usual("simulators at once", "one for each core"))


def _simulation_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("simulation").add_argument
    _simulator_options(add)
    add("--cluster", metavar="ADDRESS", help="run them on this Dask scheduler's workers")
    add("--waves", action="store_true", help="record the first sample as an FST")
    _rtl_option(command)


def _sources_argument(command: argparse.ArgumentParser) -> None:
    kinds = ".v and .sv files, globs, folders or .f lists"
    command.add_argument("sources", metavar="FILES", nargs="+", help=kinds)


def _mutation_options(command: argparse.ArgumentParser) -> None:
    _sources_argument(command)
    add = command.add_argument
    add("--tests", action="append", metavar="PATH", help="benches (default: all that pytest finds)")
    add("--pytest-args", metavar="TEXT", help="more for pytest, as in --pytest-args='-k fifo'")
    add("--count", type=int, metavar="N", help=_usual("the most mutants to try", defaults.MUTANTS))
    add("--seed", type=int, metavar="N", help=_usual("chooses the mutants", defaults.MUTANT_SEED))
    add("--sim", choices=defaults.SIMULATORS, help="default: that of the benches")
    add("--jobs", type=int, metavar="N", help="mutants at once (default: one for each core)")


def _verilog_options(command: argparse.ArgumentParser, top: str, required: bool = False) -> None:
    add = command.add_argument_group("your own Verilog").add_argument
    add("--top", metavar="NAME", required=required, help=top)
    add(
        "-I", "--include", dest="includes", action="append", metavar="DIR", help="find headers here"
    )
    add("-D", "--define", dest="defines", action="append", metavar="NAME[=VALUE]", help="a macro")
    add("--image", dest="images", action="append", metavar="FILE", help="a file for $readmemh")


def _rtl_option(command: argparse.ArgumentParser) -> None:
    command.add_argument("--rtl", metavar="DIR", help="build from this changed copy of the RTL")


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _yes_or_no(text: str) -> bool:
    if text not in ("yes", "no"):
        raise argparse.ArgumentTypeError(f"{text!r} is not yes or no")
    return text == "yes"


def _span(text: str) -> range:
    try:
        first, last = map(int, text.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not FIRST:LAST, such as 4:12") from None
    return range(first, last + 1)


def _sizes(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not whole numbers, such as 32,16") from None


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers with commas between") from None
