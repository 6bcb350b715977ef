"""Write one seeded, ImageNet-like dataset in three layouts, plus a token TFRecord.

The three layouts hold the same JPEG bytes in the same order. Needs numpy and Pillow.
"""

import argparse
import io
import json
import struct
import tarfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from make_pictures import CLASSES, SCENES, make_jpeg, make_scene

SHARDS = 8
TOKEN_RECORDS_PER_SAMPLE = 50
VOCABULARY = 50_000
CRC_LANE = 512


class Sample(NamedTuple):
    key: str
    label: int
    jpeg: bytes


def crc_table() -> np.ndarray:
    """table[i, b] is the CRC32C state after a lane that is all zeros but for byte b at i."""
    table = np.empty((CRC_LANE, 256), np.uint32)
    state = np.arange(256, dtype=np.uint32)
    for position in reversed(range(CRC_LANE)):
        for _ in range(8):
            state = (state >> 1) ^ ((state & 1) * np.uint32(0x82F63B78))
        table[position] = state
    return table


CRC_TABLE = crc_table()
CRC_ROWS = np.arange(CRC_LANE) * 256
CRC_CARRY: list[list[int]] = CRC_TABLE[:4].tolist()


def masked_crc(data: bytes) -> bytes:
    """TFRecord's masked CRC32C of four or more bytes.

    The CRC is linear, so numpy sums each lane and Python only chains the lanes. Leading
    zeros leave a zero state alone, and inverting four bytes stands in for the initial state.
    """
    padding = -len(data) % CRC_LANE
    padded = np.frombuffer(bytearray(padding) + data, np.uint8)
    padded[padding : padding + 4] ^= 0xFF
    terms = CRC_TABLE.take(padded.reshape(-1, CRC_LANE) + CRC_ROWS)
    a, b, c, d = CRC_CARRY
    crc = 0
    for lane in np.bitwise_xor.reduce(terms, axis=1).tolist():
        crc = lane ^ a[crc & 255] ^ b[crc >> 8 & 255] ^ c[crc >> 16 & 255] ^ d[crc >> 24]
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value > 127:
        encoded.append(value & 127 | 128)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def field(number: int, payload: bytes) -> bytes:
    """A length-delimited protobuf field."""
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def bytes_feature(value: bytes) -> bytes:
    return field(1, field(1, value))


def int64_feature(packed_varints: bytes) -> bytes:
    return field(3, field(1, packed_varints))


def example(**features: bytes) -> bytes:
    """A serialised tf.train.Example."""
    entries = (field(1, field(1, k.encode()) + field(2, v)) for k, v in features.items())
    return field(1, b"".join(entries))


def image_example(sample: Sample) -> bytes:
    return example(image=bytes_feature(sample.jpeg), label=int64_feature(varint(sample.label)))


def token_examples(rng: np.random.Generator, count: int) -> Iterator[bytes]:
    """Records of 32 to 256 token ids, with small ids the most frequent."""
    encoded = [varint(token) for token in range(VOCABULARY)]
    for length in rng.integers(32, 257, count):
        tokens = (VOCABULARY ** rng.random(length)).astype(int).tolist()
        yield example(input_ids=int64_feature(b"".join([encoded[token] for token in tokens])))


def write_tfrecord(path: Path, records: Iterable[bytes]) -> None:
    """Write the records and, beside them, DALI's index of offsets and sizes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as out, path.with_suffix(".idx").open("w") as index:
        for record in records:
            length = struct.pack("<Q", len(record))
            index.write(f"{out.tell()} {len(record) + 16}\n")
            out.write(length + masked_crc(length) + record + masked_crc(record))


def write_webdataset(path: Path, samples: list[Sample]) -> None:
    """Write a tar shard and, beside it, DALI's index of its members."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"v1.2 {len(samples)}"]
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as tar:
        for sample in samples:
            members = []
            for extension, data in (("jpg", sample.jpeg), ("cls", b"%d" % sample.label)):
                info = tarfile.TarInfo(f"{sample.key}.{extension}")
                info.size = len(data)
                members.append(f"{extension} {tar.offset + 512} {info.size} {info.name}")
                tar.addfile(info, io.BytesIO(data))
            lines.append(" ".join(members))
    path.with_suffix(".idx").write_text("\n".join(lines) + "\n")


def write_imagefolder(root: Path, samples: list[Sample]) -> None:
    for sample in samples:
        folder = root / f"class{sample.label:02}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{sample.key}.jpg").write_bytes(sample.jpeg)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new or empty folder")
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.samples < CLASSES:
        parser.error(f"--samples must be at least {CLASSES}")
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        parser.error(f"{args.out} is not an empty folder")

    start = time.perf_counter()
    rng = np.random.default_rng(args.seed)
    scenes = [make_scene(rng) for _ in range(SCENES)]
    jpeg_bytes = 0
    for shard, indices in enumerate(np.array_split(np.arange(args.samples), SHARDS)):
        samples = [
            Sample(f"{index:08}", index * CLASSES // args.samples, make_jpeg(rng, scenes)) for index in indices.tolist()
        ]
        jpeg_bytes += sum(len(sample.jpeg) for sample in samples)
        name = f"shard-{shard:04}"
        write_imagefolder(args.out / "imagefolder", samples)
        write_webdataset(args.out / "webdataset" / f"{name}.tar", samples)
        write_tfrecord(args.out / "tfrecord" / f"{name}.tfrecord", map(image_example, samples))
    token_records = args.samples * TOKEN_RECORDS_PER_SAMPLE
    write_tfrecord(args.out / "tokens" / "shard-0000.tfrecord", token_examples(rng, token_records))
    summary = {
        "samples": args.samples,
        "mean_jpeg_bytes": round(jpeg_bytes / args.samples),
        "token_records": token_records,
        "seconds": round(time.perf_counter() - start, 1),
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
