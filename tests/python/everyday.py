"""Writes the files for which the tests' environment has no writer, and reads what the program says of a dataset."""

import hashlib
import json
import struct

import numpy as np
from PIL import Image


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_picture(path, height=12, width=16, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)).save(path)
    return path


def notes_of(program, *words):
    """Both commands must give the same account."""
    notes = program.json("info", *words)["opening"]
    assert notes == json.loads(program.call("check", *words, "--json").stdout)["opening"]
    return "\n".join(f"{note['message']}; {note['fix']}" for note in notes)


def damage_in(program, *words):
    """Each problem's message, by its sample."""
    return {one.get("sample"): one["message"] for one in program.json("check", *words, status=1)["problems"]}


def sha256_of(content):
    return hashlib.sha256(content).hexdigest()


def rle_bmp(bits):
    """4 x 2 pixels: a run, and then literal values."""
    rows = b"\4\1\0\0\0\4\0\1\2\3\0\0\0\1" if bits == 8 else b"\4\x12\0\0\0\4\x01\x23\0\0\0\1"
    palette = bytes([0, 0, 0, 0, 10, 20, 30, 0, 90, 60, 200, 0, 250, 1, 128, 0])
    info = struct.pack("<IiiHHIIiiII", 40, 4, 2, 1, bits, 1 if bits == 8 else 2, len(rows), 0, 0, 4, 0)
    return struct.pack("<2sI4xI", b"BM", 70 + len(rows), 70) + info + palette + rows


def mds_shard(samples):
    """Each sample has its columns' encoding, fixed size and value, by name."""
    encodings, sizes, _ = zip(*samples[0].values(), strict=True)
    header = json.dumps({"column_names": list(samples[0]), "column_encodings": encodings, "column_sizes": sizes})
    rows = [
        b"".join(struct.pack("<I", len(value)) for _, size, value in sample.values() if size is None)
        + b"".join(value for *_, value in sample.values())
        for sample in samples
    ]
    offsets = np.cumsum([8 + 4 * len(rows) + len(header), *map(len, rows)]).astype("<u4")
    return struct.pack("<I", len(rows)) + offsets.tobytes() + header.encode() + b"".join(rows)
