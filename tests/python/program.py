"""Calls the program as a user's script would, and writes small datasets for it."""

import json
import struct
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Feature = bytes | list[bytes] | list[int]


@dataclass
class Program:
    path: Path
    scratch: Path

    def command(self, *words: object) -> list[str]:
        return [str(word) for word in (self.path, *words)]

    def call(self, *words: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(self.command(*words), capture_output=True, text=True, timeout=120, check=False)

    def json(self, *words: object, status: int = 0) -> Any:
        done = self.call(*words, "--json")
        assert done.returncode == status, done.stderr + done.stdout
        return json.loads(done.stdout)

    def refusal(self, *words: object) -> str:
        done = self.call(*words)
        assert done.returncode == 2, done.stderr + done.stdout
        return done.stderr

    def batch(self, dataset: Path, *options: object, number: int = 0) -> dict[str, NDArray[Any]]:
        saved = self.scratch / "saved.npz"
        done = self.call("run", dataset, *options, "--save-batch", number, saved)
        assert done.returncode in (0, 1), done.stderr
        with np.load(saved, allow_pickle=False) as arrays:
            return dict(arrays)


def write_rows(path: Path, count: int) -> Path:
    np.save(path, np.arange(count * 3, dtype=np.float32).reshape(count, 3))
    return path


def write_pictures(root: Path, sizes: Iterable[tuple[int, int]], suffix: str = "png") -> list[Path]:
    """Noise, which shows any difference in filtering. Sizes are (height, width)."""
    rng = np.random.default_rng(0)
    (root / "only").mkdir(parents=True)
    paths = []
    for index, size in enumerate(sizes):
        paths.append(root / "only" / f"{index:04}.{suffix}")
        Image.fromarray(rng.integers(0, 256, (*size, 3), np.uint8)).save(paths[-1])
    return paths


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message_field(number: int, payload: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def ofrecord_feature(value: Feature) -> bytes:
    items: Sequence[bytes | int] = [value] if isinstance(value, bytes) else value
    if strings := [item for item in items if isinstance(item, bytes)]:
        return message_field(1, b"".join(message_field(1, string) for string in strings))
    return message_field(5, message_field(1, b"".join(varint(int(item)) for item in items)))


def write_ofrecord(folder: Path, samples: Iterable[Mapping[str, Feature]]) -> Path:
    folder.mkdir()
    with (folder / "part-0").open("wb") as part:
        for sample in samples:
            entries = (message_field(1, k.encode()) + message_field(2, ofrecord_feature(v)) for k, v in sample.items())
            record = b"".join(message_field(1, entry) for entry in entries)
            part.write(struct.pack("<q", len(record)) + record)
    return folder
