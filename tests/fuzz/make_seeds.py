"""Writes small valid inputs for each fuzz program into FOLDER/NAME. Where a program reads several kinds of file, an
input's first byte is the position of its kind in the program's list."""

import gzip
import io
import json
import pickle
import struct
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

sys.path.append(str(Path(__file__).parent.parent / "python"))
from everyday import mds_shard, rle_bmp  # noqa: E402
from program import message_field, ofrecord_feature  # noqa: E402
from torch_allocator import random_run  # noqa: E402


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def feature_map(**features):
    return b"".join(message_field(1, message_field(1, k.encode()) + message_field(2, v)) for k, v in features.items())


def tar(dialect):
    def write(file):
        with tarfile.open(fileobj=file, mode="w", format=dialect) as archive:
            for name in ("a.txt", "a.json", "d" * 110 + "/b.txt"):
                member = tarfile.TarInfo(name)
                member.size = 2
                archive.addfile(member, io.BytesIO(b"{}"))

    return saved(write).rstrip(b"\0") + bytes(510 + 1024)


def seeds():
    ofrecord = feature_map(text=ofrecord_feature([b"a", b"b"]), ids=ofrecord_feature([1, 300]))
    steps = message_field(1, message_field(3, message_field(1, b"\1\2"))) * 2
    example = message_field(1, feature_map(x=message_field(2, message_field(1, bytes(8))))) + message_field(
        2, feature_map(steps=steps)
    )
    datum = b"\x08\1\x10\2\x18\2" + message_field(4, b"abcd") + b"\x28\7"
    tensors = message_field(1, b"\x08\2\x10\2" + message_field(4, b"\1\2"))
    yield "messages", [ofrecord, example, datum, tensors]

    length = struct.pack("<Q", len(example))
    tfrecord = (length + masked_crc(length) + example + masked_crc(example)) * 2
    pieces = struct.pack("<IIIfQQ", 0xCED7230A, 1 << 29 | 24, 1, 0, 7, 0) + struct.pack(
        "<II4s", 0xCED7230A, 3 << 29 | 3, b"abc"
    )
    yield (
        "records",
        [
            b"\0" + tfrecord,
            b"\0" + gzip.compress(tfrecord),
            b"\0" + zlib.compress(tfrecord),
            b"\1" + (struct.pack("<q", len(ofrecord)) + ofrecord) * 2,
            b"\2" + pieces * 2,
        ],
    )

    tars = [tar(dialect) for dialect in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT)]
    yield "webdataset", [b"\0" + file for file in (*tars, gzip.compress(tars[0]))]

    arrays = [
        np.ones((3, 2), ">f4"),
        np.ones((2, 3, 2), "u2", order="F"),
        np.ones(2, [("a", "U2"), ("b", [("c", "?")], 2)]),
    ]
    idx = b"\0\0\x0b\3" + struct.pack(">III", 2, 1, 2) + bytes(8)
    others = [
        b"\1" + idx,
        b"\1" + gzip.compress(idx),
        b"\2" + bytes(3073),
        b"\3" + bytes(3074),
        b"\4" + struct.pack("<I", 20240520) + bytes(1040),
        b"\5" + struct.pack("<Q", 56) + b'{"x":{"dtype":"I16","shape":[2,2],"data_offsets":[0,8]}}' + bytes(8),
    ]
    yield "arrays", [b"\0" + saved(lambda file, array=array: np.save(file, array)) for array in arrays] + others
    members = dict(zip(("x_train", "x_test", "y_test"), arrays, strict=True))
    yield (
        "npz",
        [b"\0" + saved(lambda file, save=save: save(file, **members)) for save in (np.savez, np.savez_compressed)],
    )

    batch = {b"data": np.zeros((1, 3072), np.uint8), b"labels": [3], b"filenames": [b"a"]}
    mixed = [{1.5, 2**70}, frozenset("é"), (None, True, -(2**40)), bytearray(1), range(2)]
    yield "pickle", [b"\0" + pickle.dumps(value, protocol) for value in (batch, mixed) for protocol in (2, 4, 5)]

    confs = ("", "expandable_segments:True", "max_split_size_mb:32")
    runs = [random_run(seed, steps=25, conf=conf, capacity=120 << 20).snapshot() for seed, conf in enumerate(confs)]
    yield "snapshot", [pickle.dumps(run, protocol) for run in runs for protocol in (2, 4)]

    picture = Image.fromarray(np.arange(192, dtype=np.uint8).reshape(8, 8, 3))
    kinds = [
        ("JPEG", "RGB"),
        ("JPEG", "CMYK"),
        ("PNG", "P"),
        ("PNG", "LA"),
        ("WEBP", "RGBA"),
        ("BMP", "P"),
        ("BMP", "RGB"),
        ("GIF", "P"),
        *(("TIFF", mode) for mode in ("RGB", "P", "I;16", "F")),
        *(("PPM", mode) for mode in ("RGB", "L", "1")),
    ]
    pictures = [saved(lambda file, kind=kind: picture.convert(kind[1]).save(file, kind[0])) for kind in kinds]
    yield "pictures", [*pictures, rle_bmp(8), rle_bmp(4), b"P2 # a\n2 1 999 5 600", b"P1 2 1 0 1", b"P3 1 1 9 1 2 3"]
    wave = np.sin(np.arange(400) / 9)
    yield (
        "sounds",
        [
            saved(lambda file, kind=kind: soundfile.write(file, wave, 8000, format=kind))
            for kind in ("WAV", "FLAC", "OGG", "AIFF", "MP3")
        ],
    )

    def write_zip(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in ("top/train/cat/a.pgm", "top/train/dog/b.pgm", "top/val/cat/c.pgm", "top/a.txt"):
                archive.writestr(name, b"P5 1 1 255 a")

    yield "zip", [b"\0" + saved(write_zip)]
    coco = {
        "images": [{"id": 1, "file_name": "a.pgm"}],
        "annotations": [{"image_id": 1, "category_id": 3, "bbox": [0, 0, 1, 1.5], "caption": "a"}],
        "categories": [{"id": 3, "name": "cat"}],
    }
    yield (
        "detection",
        [
            *(bytes([kind]) + json.dumps(coco).encode() for kind in (0, 1)),
            b"\2path: .\ntrain: [images]\nval: ../images\nnames: {0: cat, 1: dog}\nkpt_shape: [1, 2]\n",
            b"\0030 0.5 0.5 0.2 0.1\r\n\n1 0 0 1 0 1 1\n",
        ],
    )
    columns = {
        "a": ("int", 8, bytes(8)),
        "b": ("ndarray", None, b"\x10\x04\2abcd"),
        "c": ("pil", None, struct.pack("<3I", 1, 1, 3) + b"RGBabc"),
        "d": ("list[png]", None, struct.pack("<3I", 0, 1, 2) + b"ab"),
        "e": ("ndarray:uint8:1,2", 2, b"ab"),
        "f": ("json", None, b"{}"),
    }
    shard = mds_shard([columns] * 2)
    listed = {"format": "mds", "samples": 2, "raw_data": {"basename": "b.mds", "bytes": 16, "hashes": {"sha1": "0"}}}
    yield "mds", [b"\0" + shard, b"\1" + gzip.compress(shard), b"\2" + json.dumps({"shards": [listed]}).encode()]

    lines = b'\xef\xbb\xbf{"a": [[1, 2.5], [3]], "b": {"c": null, "d": "\\u00e9"}}\r\n\n{"a": [true]}\n'
    yield (
        "text",
        [
            b'\0Title\na;b\n1,5;"x\n""y"""\n;z\n',
            b"\1a\tb\r\n1\t2e3\r\n",
            b"\2" + lines,
            b"\2" + gzip.compress(lines),
            b'\3[{"a": "],"}, {"b": [1, 2]}]',
            b"\4one\r\n\ntwo",
            b"\5" + "a b\n1 2\n".encode("utf-16"),
        ],
    )
    index = b"MMIDIDX\0\0" + struct.pack("<QBQQ2i2q2q", 1, 8, 2, 2, 3, 5, 0, 6, 0, 2)
    yield "megatron", [b"\0" + index]
    yield "filter", [b'label in ["cat", 1] and not (0 <= x[-1] < 2 KiB)', b"x.shape != [2, 2] || `text` contains '7'"]
    yield "replies", [b"\1\1a\x0c\1\2\0\2\1\2"]
    yield "names", [b"x-{01..3}{a,b}/train-0-of-2.gz/test-1-of-2", b"part-/part-002/data_batch_3.bin/x_val"]


if __name__ == "__main__":
    for program, inputs in seeds():
        folder = Path(sys.argv[1], program)
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(content)
