"""Reads Verilog and SystemVerilog with pyslang.

What a run needs is cached by content, so a run whose RTL has not changed does not load pyslang.
"""

from __future__ import annotations

import functools
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from goldgate.errors import InputError

from .cache import cached_value
from .file_set import FileSet

_READER = Path(__file__).read_text()  # a part of each cache key
_DEFINITIONS = ("module", "macromodule", "interface", "program", "primitive", "package")
_OPEN_FOR_WRITING = ("$dumpfile", "$fopen", "$writememh", "$writememb")
_DIRECTIONS = {"In": "input", "Out": "output"}
_MOST_ERRORS_SHOWN = 5


@dataclass(frozen=True)
class Outline:
    """The names in one file, in every branch of its `ifdef`s. A macro's name has its backtick.

    `definitions` gives the kind of each module, interface, package or macro that it defines.
    `uses` has every other name. `strings` has the literals that may name a file to read.
    """

    definitions: dict[str, str]
    uses: list[str]
    includes: list[str]
    strings: list[str]

    @property
    def modules(self) -> list[str]:
        return [name for name, kind in self.definitions.items() if kind.endswith("module")]


@dataclass(frozen=True)
class Port:
    """`direction` is input, output or inout. An interface port has "interface" and no bits."""

    name: str
    direction: str
    bits: int
    signed: bool = False


@dataclass(frozen=True)
class ModuleSignals:
    """An elaborated module's ports, and the names of its nets, variables and parameters."""

    ports: list[Port]
    nets: list[str]
    parameters: list[str]


@functools.lru_cache(maxsize=512)
def outline(text: str) -> Outline:
    """The names that a file defines and uses. It need not be free of errors."""
    return Outline(**cached_value([_READER, "outline", text], lambda: asdict(_outline(text))))


def signals(files: FileSet, top: str, parameters: Mapping[str, str]) -> ModuleSignals:
    """The signals of `top` at these parameter values, with includes and macros expanded."""

    def read() -> dict[str, Any]:
        compilation = elaborate(files, top, parameters)
        body = compilation.getRoot().topInstances[0].body
        nets = [member.name for member in body if member.kind.name in ("Net", "Variable")]
        settable = [each.name for each in body.parameters if not each.isLocalParam]
        return asdict(ModuleSignals([_port(port) for port in body.portList], nets, settable))

    key = [_READER, "signals", files.texts, files.arguments(), top, parameters]
    found = cached_value(key, read)
    return ModuleSignals(**found | {"ports": [Port(**port) for port in found["ports"]]})


def elaborate(files: FileSet, top: str, parameters: Mapping[str, str], strict: bool = False) -> Any:
    """pyslang's compilation of `top`. Keep a reference to it while its symbols are in use.

    A simulator accepts some code that slang does not. So a syntax error raises `InputError`, with
    its file and line, only if `strict` or if it hides the top.
    """
    import pyslang

    preprocessor, options = pyslang.parsing.PreprocessorOptions(), pyslang.ast.CompilationOptions()
    preprocessor.predefines = [f"{name}={value}" for name, value in files.defines.items()]
    options.topModules = {top}
    options.paramOverrides = [f"{name}={value}" for name, value in parameters.items()]
    options.flags = pyslang.ast.CompilationFlags.AllowUseBeforeDeclare
    manager = pyslang.SourceManager()
    manager.setDisableProximatePaths(True)
    with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
        scratch = Path(name).resolve()
        replace(files, images={}).stage(scratch)
        preprocessor.additionalIncludePaths = [scratch / at for at in files.include_folders]
        bag = pyslang.Bag([preprocessor, options])
        paths = [str(scratch / label) for label in files.units]
        tree = pyslang.syntax.SyntaxTree.fromFiles(paths, manager, bag)
    engine, errors = pyslang.DiagnosticEngine(manager), []
    for diagnostic in tree.diagnostics:
        if diagnostic.isError():
            location = manager.getFullyExpandedLoc(diagnostic.location)
            label = os.path.relpath(manager.getFullPath(location.buffer), scratch)
            place = f"{files.path_of(label)}:{manager.getLineNumber(location)}"
            errors.append(f"{place}: {engine.formatMessage(diagnostic)}")
    compilation = pyslang.ast.Compilation(bag)
    compilation.addSyntaxTree(tree)
    has_top = bool(compilation.getRoot().topInstances)
    if errors and (strict or not has_top):
        raise InputError("\n".join([f"{top} has a syntax error:", *errors[:_MOST_ERRORS_SHOWN]]))
    if not has_top:
        raise InputError(f"there is no module {top}, or one of its parameters has no value")
    return compilation


def members(scope: Any) -> Iterator[Any]:
    """The symbols of a module's body, with those in its generate blocks and instance arrays."""
    for member in scope:
        yield member
        kind = member.kind.name
        if kind in ("GenerateBlockArray", "InstanceArray") or (
            kind == "GenerateBlock" and not member.isUninstantiated
        ):
            yield from members(member)


def instances(compilation: Any) -> Iterator[Any]:
    """Every instance in an elaborated design, the top first."""
    pending = list(compilation.getRoot().topInstances)
    while pending:
        instance = pending.pop()
        yield instance
        pending += [member for member in members(instance.body) if member.kind.name == "Instance"]


def parse(text: str) -> Any:
    """The syntax tree of one file. Its offsets count the bytes of the text as UTF-8."""
    import pyslang

    return pyslang.syntax.SyntaxTree.fromText(_parsable(text), pyslang.SourceManager())


def as_systemverilog(text: str) -> str:
    """Verilog that uses SystemVerilog's keywords as names, such as `bit`, with those escaped.

    Other text is returned as it is. Every line keeps its number.
    """

    def errors(version: str) -> int:
        tree = parse(f'`begin_keywords "{version}"\n{text}\n`end_keywords\n')
        return sum(diagnostic.isError() for diagnostic in tree.diagnostics)

    def escaped() -> str | None:
        if not (found := errors("1800-2017")) or errors("1364-2005") >= found:
            return None
        names = {at for kind, _, at in _tokens(text, "v1364_2005") if kind == "Identifier"}
        keywords = [
            (w, at) for kind, w, at in _tokens(text) if at in names and kind != "Identifier"
        ]
        return splice(text, [(at, at + len(word), f"\\{word} ") for word, at in keywords])

    return cached_value([_READER, "escaped", text], escaped) or text


def rename_definitions(text: str, names: Mapping[str, str]) -> str:
    """Rename modules and packages, but not the signals or instances that share their names."""
    tokens = [("", "", 0), *_tokens(text), ("", "", 0)]
    edits = [
        (at, at + len(word), names[word])
        for (_, last, _), (_, word, at), (following, _, _) in zip(
            tokens, tokens[1:], tokens[2:], strict=False
        )
        if word in names
        and (last in _DEFINITIONS or following in ("DoubleColon", "Hash", "Identifier"))
    ]
    return splice(text, edits)


def splice(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Replace each span of bytes, given in order as its start, its end and the new text."""
    encoded, pieces, done = text.encode("utf-8", "surrogateescape"), [], 0
    for start, end, new in edits:
        pieces += [encoded[done:start].decode("utf-8", "surrogateescape"), new]
        done = end
    return "".join(pieces) + encoded[done:].decode("utf-8", "surrogateescape")


def _parsable(text: str) -> str:
    """Each byte that was not UTF-8 becomes a question mark."""
    return text.encode("utf-8", "replace").decode()


def _tokens(text: str, version: str = "v1800_2017") -> list[tuple[str, str, int]]:
    """The kind, text and offset of each token, before preprocessing."""
    import pyslang

    manager, memory = pyslang.SourceManager(), pyslang.BumpAllocator()
    diagnostics, options = pyslang.Diagnostics(), pyslang.parsing.LexerOptions()
    options.languageVersion, options.maxErrors = getattr(pyslang.LanguageVersion, version), 2**31
    buffer = manager.assignText(_parsable(text))
    lexer = pyslang.parsing.Lexer(buffer, memory, diagnostics, manager, options)
    found = []
    while (kind := (token := lexer.lex()).kind.name) != "EndOfFile":
        found.append((kind, token.rawText, token.location.offset))
    return found


def _outline(text: str) -> Outline:
    definitions, uses, includes, strings = {}, list[str](), list[str](), list[str]()
    before = last = ""
    for kind, word, _ in _tokens(text):
        if kind == "StringLiteral" and before not in _OPEN_FOR_WRITING:
            (includes if last == "`include" else strings).append(word[1:-1])
        elif last == "`define":
            definitions[f"`{word}"] = "macro"
        elif kind == "Identifier" and last in _DEFINITIONS and before not in ("virtual", "(", ","):
            definitions[word.removeprefix("\\")] = last
        elif kind in ("Identifier", "Directive"):
            uses.append(word.removeprefix("\\"))
        if word not in ("automatic", "static"):
            before, last = last, word
    uses = [name for name in uses if name not in definitions]
    return Outline(definitions, *(list(dict.fromkeys(each)) for each in (uses, includes, strings)))


def _port(port: Any) -> Port:
    if port.kind.name == "InterfacePort":
        return Port(port.name, "interface", 0)
    direction = _DIRECTIONS.get(port.direction.name, "inout")
    return Port(port.name, direction, port.type.bitstreamWidth, port.type.isSigned)
