"""Compiles a bundle's firmware for the host."""

import subprocess
from pathlib import Path

from tb.bench import NIGHTLY

FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
FLAGS += ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
FLAGS += ["-O2", "-fsanitize=address"] * NIGHTLY


def for_host(bundle, name="host", *defines):
    """The program, as a command. Undefined behaviour stops it."""
    firmware = bundle / "firmware"
    sources = [*firmware.glob("*.c"), *firmware.glob("programs/*.c"), *firmware.glob("drivers/*.c")]
    command = ["gcc", *FLAGS, *defines, "-Iinclude", "-Idrivers", "-o", name]
    subprocess.run(
        [*command, *sources, Path(__file__).with_name("host.c")], cwd=firmware, check=True
    )
    return [firmware / name]
