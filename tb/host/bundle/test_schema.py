"""Stored names are declared, so that a file does not depend on any name in Python."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from goldgate.bundle import codec
from goldgate.engines import registry
from goldgate.golden import schema
from goldgate.golden.graph import Format, Layer, Tensor
from goldgate.golden.schema import stored
from tb.networks import Network


def round_trip(data):
    return codec.build(codec.parse(*codec.encode(data)))


@pytest.fixture
def forget(monkeypatch):
    """Drops the declarations that the test has made so far."""
    kinds, types = schema.BY_KIND, schema.BY_TYPE

    def restore():
        monkeypatch.setattr(schema, "BY_KIND", dict(kinds))
        monkeypatch.setattr(schema, "BY_TYPE", dict(types))

    restore()
    return restore


def test_renaming_a_class_and_its_fields_changes_no_file(forget):
    @stored("pair", "left right")
    @dataclass
    class Before:
        left: int
        right: int

    written = codec.encode(Before(1, 2))
    forget()

    @stored("pair", "right", left="first")
    @dataclass
    class After:
        right: int
        first: int

    assert codec.encode(After(2, 1)) == written
    assert codec.build(codec.parse(*written)) == After(2, 1)


def test_a_declaration_must_cover_the_fields_and_take_a_free_name(forget):
    @dataclass
    class Point:
        x: int

    with pytest.raises(TypeError, match="has no stored name"):
        codec.encode(Point(1))
    with pytest.raises(TypeError, match=r"differ: \['x', 'y'\]"):
        stored("point", "y")(Point)
    with pytest.raises(TypeError, match="already stored as 'tensor'"):
        stored("tensor", "x")(Point)


def test_every_operator_has_a_stored_name():
    def leaves(kind):
        return [leaf for child in kind.__subclasses__() for leaf in leaves(child)] or [kind]

    operators = [kind for kind in leaves(Layer) if kind.__module__.startswith("goldgate.golden")]
    assert operators and [kind for kind in operators if kind not in schema.BY_TYPE] == []


def test_no_stored_name_changes_or_goes():
    """Users' files hold the kinds and keys in stored_names.txt. Add to it, and change nothing."""
    list(registry.engines())  # which declare their programs
    import_module("goldgate.diagnose.bench_replay")
    for line in Path(__file__).with_name("stored_names.txt").read_text().splitlines():
        kind, keys = line.split(":")
        assert schema.BY_KIND[kind].attributes.keys() >= set(keys.split()), kind


def test_types_and_identities_survive():
    tensor = replace(Network().input((1, 1, 1)), scale=np.float32(0.1))
    data = {"big": -(7**9000), "same": (tensor, tensor), "array": np.arange(6, dtype=">i2")[::2]}
    back = round_trip(data)
    assert back["big"] == data["big"] and back["array"].tolist() == [0, 2, 4]
    assert back["same"][0] is back["same"][1] and type(back["same"][0]) is Tensor
    assert type(back["same"][0].scale) is np.float32


def test_only_declared_kinds_and_suitable_values_are_built():
    for text, cause in {
        b'{"$kind": "os.system"}': "does not know",
        b'{"$kind": "format", "bits": 8, "colour": 1}': "has no 'colour'",
        b'{"array": "O", "shape": [1], "at": 0}': "not numbers",
        b'{"bytes": 9, "at": 0}': "outside its file",
    }.items():
        with pytest.raises(ValueError, match=cause):
            codec.build(codec.parse(text, bytes(8)))
    with pytest.raises(ValueError, match="shape of a tensor"):
        round_trip(replace(Network().input((1, 1, 1)), shape=(1, "$system", 1)))
    with pytest.raises(ValueError, match="fraction_bits of a format"):
        round_trip(Format(8, "x"))
