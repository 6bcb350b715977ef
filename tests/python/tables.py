"""What the tests of Parquet, Arrow, HDF5 and LMDB share."""

import hashlib
import json
import random
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from program import Program


def described(value: Any) -> tuple[str, list[int], str]:
    """The dtype, shape and hash that `sample` gives for a NumPy value, a text or bytes, or a list of texts."""
    if isinstance(value, str):
        dtype, shape, data = "string", [], value.encode()
    elif isinstance(value, bytes):
        dtype, shape, data = "bytes", [], value
    elif isinstance(value, list):
        dtype, shape = "string", [len(value)]
        data = b"".join(struct.pack("<Q", len(text.encode())) + text.encode() for text in value)
    else:
        array = np.asarray(value)
        dtype, shape, data = array.dtype.name, list(array.shape), array.astype(array.dtype.newbyteorder("<")).tobytes()
    return dtype, shape, hashlib.sha256(data).hexdigest()


def assert_sample(program: Program, path: Path, index: int, expected: Mapping[str, Any]) -> None:
    fields = program.json("sample", path, index)["fields"]
    found = {name: (field["dtype"], field["shape"], field["sha256"]) for name, field in fields.items()}
    assert found == {name: described(value) for name, value in expected.items()}


def assert_shuffled_ids(program: Program, path: Path, count: int) -> None:
    """The dataset's field `id` must hold each sample's index."""
    options = ("--shuffle", "--seed", 1, "--workers", 3, "--batch-size", count)
    order = program.json("run", path, *options, "--list-batches")["order"][0]
    assert sorted(order) == list(range(count))
    assert program.batch(path, *options)["id"].tolist() == order


def damaged_copies(content: bytes, rounds: int) -> Iterator[bytes]:
    rng = random.Random(len(content))
    filled = [at for at, byte in enumerate(content) if byte]
    for _ in range(rounds):
        copy = bytearray(content)
        for _ in range(rng.choice((1, 1, 4))):
            copy[min(rng.choice(filled) + rng.randrange(2), len(copy) - 1)] = rng.choice((0, 255, rng.randrange(256)))
        yield bytes(copy)


def assert_survives_damage(program: Program, path: Path, rounds: int = 40) -> None:
    """Whatever is changed or cut off, `check` must end by itself, and say which file is at fault and why."""
    content = path.read_bytes()
    cuts = [content[: len(content) * part // 7 + 3] for part in range(7)]
    complaints = 0
    for copy in (*cuts, *damaged_copies(content, rounds)):
        path.write_bytes(copy)
        done = program.call("check", path, "--json")
        assert done.returncode in (0, 1, 2), done.stderr
        assert done.returncode != 0 or len(copy) == len(content), f"a cut to {len(copy)} bytes is not noticed"
        complaints += done.returncode != 0
        if done.returncode == 2:
            assert path.name in done.stderr
        else:
            assert all(found["file"] == str(path) and found["message"] for found in json.loads(done.stdout)["problems"])
    assert complaints > len(cuts)
