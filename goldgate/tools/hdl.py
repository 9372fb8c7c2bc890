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

from goldgate.errors import InputError, ToolError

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
class ModulePort:
    """`direction` is input, output or inout. An interface port has "interface" and no bits."""

    name: str
    direction: str
    bits: int
    signed: bool = False


@dataclass(frozen=True)
class ModuleSignals:
    """An elaborated module's ports, and the names of its nets, variables and parameters."""

    ports: list[ModulePort]
    nets: list[str]
    parameters: list[str]


@dataclass(frozen=True)
class Span:
    """A piece of the file with this label: its first and last lines, and its bytes."""

    label: str
    line: int
    last_line: int
    start: int
    end: int


@functools.lru_cache(maxsize=512)
def outline(text: str) -> Outline:
    """The names that a file defines and uses. It need not be free of errors."""
    return Outline(**cached_value([_READER, "outline", text], lambda: asdict(_outline(text))))


def signals(files: FileSet, top: str, parameters: Mapping[str, str]) -> ModuleSignals:
    """The signals of `top` at these parameter values, with includes and macros expanded."""

    def read() -> dict[str, Any]:
        try:
            design = Elaboration(files, top, parameters)
        except InputError as error:  # as for a simulator, only a user's own design is an input
            raise (error if files.origin else ToolError(str(error))) from None
        body = design.top.body
        nets = [member.name for member in body if member.kind.name in ("Net", "Variable")]
        settable = [each.name for each in body.parameters if not each.isLocalParam]
        return asdict(ModuleSignals([_port(port) for port in body.portList], nets, settable))

    key = [_READER, "signals", files.texts, files.arguments(), top, parameters]
    found = cached_value(key, read)
    return ModuleSignals(**found | {"ports": [ModulePort(**port) for port in found["ports"]]})


class Elaboration:
    """A design as pyslang elaborates it. Its symbols and nodes are valid while it is referenced.

    A simulator accepts some code that slang does not. So a syntax error raises `InputError`, with
    its file and line, only if `strict` or if it hides the top.
    """

    def __init__(
        self, files: FileSet, top: str, parameters: Mapping[str, str], strict: bool = False
    ) -> None:
        import pyslang

        macros, options = pyslang.parsing.PreprocessorOptions(), pyslang.ast.CompilationOptions()
        macros.predefines = [f"{name}={value}" for name, value in files.defines.items()]
        options.topModules, options.errorLimit = {top}, 0
        options.paramOverrides = [f"{name}={value}" for name, value in parameters.items()]
        options.flags = pyslang.ast.CompilationFlags.AllowUseBeforeDeclare
        options.defaultTimeScale = pyslang.TimeScale.fromString("1ns/1ps")
        self._manager = pyslang.SourceManager()
        self._manager.setDisableProximatePaths(True)
        self._files = files
        self._labels: dict[int, str] = {}
        with tempfile.TemporaryDirectory(prefix="goldgate-") as name:
            self._folder = Path(name).resolve()
            replace(files, images={}).stage(self._folder)
            macros.additionalIncludePaths = [self._folder / at for at in files.include_folders]
            bag = pyslang.Bag([macros, options])
            paths = [str(self._folder / label) for label in files.units]
            tree = pyslang.syntax.SyntaxTree.fromFiles(paths, self._manager, bag)
        self._compilation = pyslang.ast.Compilation(bag)
        self._compilation.addSyntaxTree(tree)
        self.syntax = tree.root
        self.top: Any = next(iter(self._compilation.getRoot().topInstances), None)
        errors = [diagnostic for diagnostic in tree.diagnostics if diagnostic.isError()]
        if errors and (strict or self.top is None):
            self._refuse(f"{top} has a syntax error:", errors)
        if self.top is None:
            raise InputError(f"there is no module {top}, or one of its parameters has no value")

    def instances(self) -> Iterator[Any]:
        """Every instance, the top first."""
        pending = [self.top]
        while pending:
            instance = pending.pop()
            yield instance
            pending += [each for each in members(instance.body) if each.kind.name == "Instance"]

    def require_modules(self) -> None:
        """Raise `InputError` if a module or a package that the design uses is missing."""
        import pyslang

        codes = (pyslang.Diags.UnknownModule, pyslang.Diags.UnknownPackage)
        if errors := [each for each in self._compilation.getAllDiagnostics() if each.code in codes]:
            self._refuse("the sources lack a file: add it to them", errors)

    def error_lines(self) -> set[tuple[str, int]]:
        """The label and the line of every error, semantic ones too."""
        found = self._compilation.getAllDiagnostics()
        return {self._place(diagnostic.location) for diagnostic in found if diagnostic.isError()}

    def is_from_macro(self, token: Any) -> bool:
        """Whether a token is in a macro's text or among its arguments."""
        return bool(self._manager.isMacroLoc(token.location))

    def span(self, node: Any) -> Span | None:
        """Where a syntax node is written. None if it is all from one macro, or in two files."""
        first, last = node.getFirstToken().range, node.getLastToken().range
        while self._manager.isMacroLoc(first.start):
            first = self._manager.getExpansionRange(first.start)
        while self._manager.isMacroLoc(last.start):
            last = self._manager.getExpansionRange(last.start)
        in_one_macro = first.start == last.start and self.is_from_macro(node.getFirstToken())
        (label, line), (last_label, last_line) = self._place(first.start), self._place(last.start)
        if in_one_macro or label != last_label:
            return None
        return Span(label, line, last_line, first.start.offset, last.end.offset)

    def _refuse(self, heading: str, errors: list[Any]) -> None:
        import pyslang

        engine, lines = pyslang.DiagnosticEngine(self._manager), [heading]
        for error in errors[:_MOST_ERRORS_SHOWN]:
            label, line = self._place(error.location)
            lines.append(f"{self._files.path_of(label)}:{line}: {engine.formatMessage(error)}")
        raise InputError("\n".join(lines))

    def _place(self, location: Any) -> tuple[str, int]:
        location = self._manager.getFullyExpandedLoc(location)
        if (buffer := location.buffer).id not in self._labels:
            path = self._folder / self._manager.getFullPath(buffer)
            self._labels[buffer.id] = os.path.relpath(path, self._folder)
        return self._labels[buffer.id], self._manager.getLineNumber(location)


def members(scope: Any) -> Iterator[Any]:
    """The symbols of a module's body, with those in its generate blocks and instance arrays."""
    for member in scope:
        yield member
        kind = member.kind.name
        if kind in ("GenerateBlockArray", "InstanceArray") or (
            kind == "GenerateBlock" and not member.isUninstantiated
        ):
            yield from members(member)


def instance_parameters(instance: Any) -> tuple[tuple[str, str], ...]:
    """The name and the value, as a Verilog constant, of each parameter that can be set."""
    import pyslang

    def literal(parameter: Any) -> str:
        if parameter.kind.name == "TypeParameter":
            return str(parameter.targetType.type)
        if not isinstance(value := parameter.value.value, pyslang.SVInt) or value.hasUnknown:
            return str(value)
        return f"{value.bitWidth}'{'s' * value.isSigned}h{int(value) % 2**value.bitWidth:x}"

    return tuple((p.name, literal(p)) for p in instance.body.parameters if not p.isLocalParam)


def children(node: Any) -> list[Any]:
    """The syntax nodes directly under a node, without its tokens."""
    return [child for child in node if hasattr(child, "sourceRange")]


def descendants(node: Any, kind: str) -> list[Any]:
    """The syntax nodes of one kind at or under a node."""
    import pyslang

    found: list[Any] = []
    node.visit(lookup_table={getattr(pyslang.syntax.SyntaxKind, kind): found.append})
    return found


def code_of(node: Any) -> str:
    """A syntax node on one line, with its macros expanded and no comments."""
    import pyslang

    words = pyslang.syntax.SyntaxPrinter().setIncludeComments(False).print(node).str().split()
    return " ".join(words) + " " * ("\\" in words[-1])  # a space ends an escaped name


def parse(text: str) -> Any:
    """The syntax tree of one file by itself."""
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


def _tokens(text: str, version: str = "v1800_2017") -> Iterator[tuple[str, str, int]]:
    """The kind, text and offset of each token, before preprocessing."""
    import pyslang

    manager, memory = pyslang.SourceManager(), pyslang.BumpAllocator()
    diagnostics, options = pyslang.Diagnostics(), pyslang.parsing.LexerOptions()
    options.languageVersion, options.maxErrors = getattr(pyslang.LanguageVersion, version), 2**31
    buffer = manager.assignText(_parsable(text))
    lexer = pyslang.parsing.Lexer(buffer, memory, diagnostics, manager, options)
    while (kind := (token := lexer.lex()).kind.name) != "EndOfFile":
        yield kind, token.rawText, token.location.offset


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


def _port(port: Any) -> ModulePort:
    if port.kind.name == "InterfacePort":
        return ModulePort(port.name, "interface", 0)
    direction = _DIRECTIONS.get(port.direction.name, "inout")
    return ModulePort(port.name, direction, port.type.bitstreamWidth, port.type.isSigned)
