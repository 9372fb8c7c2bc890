"""Opens mutated states of a bundle under the caps on time and memory, and counts the refusals.

    python -m tb.host.bundle.fuzz BUNDLE SAMPLES.npz SEED COUNT

Most have their checksums made true, so that they reach the reader behind those.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np

from goldgate.bundle.manifest import FILE, Manifest, checksum
from goldgate.errors import InputError
from goldgate.flows.open_bundle import open_bundle
from tb.host.models.fuzz import cap_memory, cap_time

ODD_VALUES = [None, True, -1, 0, 1, 3, 2**31, 10**30, 1e308, 0.5, "", "x", [], [1], {}, {"$ref": 0}]


def seal(folder, **changes):
    """Make the checksums true again, as a faulty writer would have them."""
    body = json.loads((folder / FILE).read_text()) | changes
    names = body.pop("files")
    files = {n: checksum((folder / n).read_bytes()) if n[0] != "." else "" for n in names}
    del body["checksum"]
    (folder / FILE).write_bytes(Manifest(body, files).as_json())


def mutated(content, name, choose):
    if name.endswith(".json") and choose.random() < 0.8:
        document = node = [json.loads(content)]
        key = 0
        while isinstance(node[key], list | dict) and node[key] and choose.random() < 0.93:
            node = node[key]
            key = choose.choice(list(node) if isinstance(node, dict) else range(len(node)))
        node[key] = choose.choice(ODD_VALUES)
        return json.dumps(document[0], separators=(",", ":")).encode()
    at = choose.randrange(len(content) or 1)
    rest = choose.choice([b"", content[at + 1 :], content[at + 1 :], content[at:]])
    return content[:at] + choose.randbytes(1) + rest


def main(folder, samples, seed, trials):
    cap_memory()
    choose, samples = random.Random(seed), tuple(np.load(samples).values())
    names = [name for name in Manifest.read(folder).files if name.startswith("data/")]
    seal(folder, files=names)
    whole, refused = {name: (folder / name).read_bytes() for name in [*names, FILE]}, 0
    for _ in range(trials):
        name = choose.choice([*whole, "data/graph.json", "data/graph.json"])
        (folder / name).write_bytes(mutated(whole[name], name, choose))
        try:
            seal(folder)
        except (ValueError, TypeError, KeyError, OSError, IndexError):
            assert name == FILE
        cap_time()
        try:
            target = open_bundle(folder, samples).target
            json.dumps([target.describe(), target.layer_rows({})])
        except InputError:
            refused += 1
        for restored in (name, FILE):
            (folder / restored).write_bytes(whole[restored])
    print(refused)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]), *map(int, sys.argv[3:]))
