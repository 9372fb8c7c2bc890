"""The text of the bench and of the workflow."""

from __future__ import annotations

import json
import keyword
import shlex
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

import jinja2

from .layout import BlockLayout, python_name

MARK = "YOUR EXPECTED VALUES GO HERE"
SOURCE_VARIABLE = "GOLDGATE_SOURCE"


def bench_text(top: str, layout: BlockLayout, arguments: Mapping[str, object]) -> str:
    """A pytest file. `arguments` are those of its call of `bench`, after the top."""
    models, plain = layout.models, [model for model in layout.models if not model.model]
    listened = [model for model in plain if not model.drives]
    imports = {
        "HandshakeMonitor": listened,
        "axi_bus": len(plain) < len(models),
        "receive": any(model.field_bits for model in listened),
        "rng": any(model.drives and not model.address_bits for model in models),
        "send": len(listened) < len(plain),
        "stall": len(plain) < len(models),
        "start": layout.clocks,
    }
    return _render(
        "bench.py",
        top=top,
        name=python_name(top),
        layout=layout,
        classes=sorted({model.model for model in models} - {""}),
        imports=[name for name, needed in imports.items() if needed],
        guesses={m.interface.name: m.clock for m in models if m.clock_is_a_guess},
        arguments=arguments,
        mark=MARK,
    )


def workflow_text(top: str, bench_file: str) -> str:
    """A GitHub workflow that runs the bench from the repository's root."""
    command = shlex.join(["pytest", bench_file, "--rtl-coverage"]).replace("${{", "$''{{")
    fields = {"requirement": requirement(), "variable": SOURCE_VARIABLE}
    return _render("workflow.yml", name=python_name(top), command=command, **fields)


def requirement() -> str | None:
    """What pip can install this goldgate from on another machine. None if that is a local path."""
    installed = distribution("goldgate")
    if (recorded := installed.read_text("direct_url.json")) is None:
        return f"goldgate=={installed.version}" if installed.read_text("INSTALLER") else None
    origin = json.loads(recorded)
    address = urlsplit(origin["url"])
    if address.scheme != "https" or address.query:
        return None
    url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()  # with no password
    vcs = origin.get("vcs_info")
    return f"{vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else url


def _signal(name: str) -> str:
    """A signal of the top in Python."""
    is_plain = name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("_")
    return f"dut.{name}" if is_plain else f"dut[{_literal(name)}]"


def _literal(value: object) -> str:
    """Names, numbers, and lists and dictionaries of them, are the same in Python and in YAML."""
    return json.dumps(value, ensure_ascii=False)


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"signal": _signal, "literal": _literal}
    return environment.get_template(f"{template}.jinja").render(values)
