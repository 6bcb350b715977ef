"""Small files that claim or inflate to a great deal are refused with the cause, within 2 GiB of address space."""

import json
import resource
import struct
import subprocess
import zipfile

import pytest

IMAGE = b"P5 1 1 255 a"


def tiff(width, height):
    tags = {256: width, 257: height, 258: 8, 259: 32773, 262: 1, 273: 8, 278: height, 279: 4}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<I", 12) + b"\x81a\x81a" + struct.pack("<H", len(tags)) + entries + bytes(4)


def gif(side):
    sides = struct.pack("<HH", side, side)
    return b"GIF89a" + sides + b"\x80\0\0" + bytes(6) + b"," + bytes(4) + sides + b"\0\2\2\x44\1\0;"


def rle_bmp(side):
    info = struct.pack("<IiiHHIIiiII", 40, side, side, 1, 8, 1, 2, 0, 0, 1, 0)
    return b"BM" + struct.pack("<IHHI", 60, 0, 0, 58) + info + bytes(4) + b"\0\1"


def zstd_of_one_letter(blocks, window_log=17):
    """Each block stands for 128 KiB."""
    repeat = [((1 << 20 | 2 | last).to_bytes(3, "little") + b"a") for last in (0, 1)]
    return b"\x28\xb5\x2f\xfd\0" + bytes([window_log - 10 << 3]) + repeat[0] * (blocks - 1) + repeat[1]


def zip_that_claims(path, size):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("ant/a.pgm", IMAGE)
        archive.filelist[0].file_size = size
    return {}


def yolo(settings="train: images\nnames: [ant]\n", labels=""):
    return {"data.yaml": settings.encode(), "images/a.pgm": IMAGE, "labels/a.txt": labels.encode()}


def aliases(depth):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'ant'] * 9)}]\n" for n in range(depth)]
    return "".join(lines) + f"train: images\nnames: *a{depth - 1}\n"


def mds(samples, padding=0):
    shard = {"format": "mds", "samples": samples, "raw_data": {"basename": "a.mds", "bytes": 12, "hashes": {}}}
    index = json.dumps({"shards": [shard]}) + " " * padding
    return {"index.json": index.encode(), "a.mds": struct.pack("<I", samples) + bytes(8)}


CASES = {
    "tiff": (lambda _: {"a.tiff": tiff(60_000, 60_000)}, "over the limit"),
    "gif": (lambda _: {"a.gif": gif(65_535)}, "over the limit"),
    "pnm": (lambda _: {"a.pgm": b"P5 60000 60000 255 a"}, "over the limit"),
    "rle-bmp": (lambda _: {"a.bmp": rle_bmp(60_000)}, "over the limit"),
    "zstd-window": (lambda _: {"a.jsonl.zst": zstd_of_one_letter(2, window_log=31)}, "window"),
    "zstd-line": (lambda _: {"a.txt.zst": zstd_of_one_letter(200_000)}, "limit"),
    "json-nesting": (lambda _: {"a.json": b'[{"a": ' + b"[" * 500_000 + b"]" * 500_000 + b"}]"}, "nest"),
    "zip-member": (lambda folder: zip_that_claims(folder / "a.zip", 3 << 30), "limit"),
    "yaml-size": (lambda _: yolo("train: images\nnames: [ant]\n" + "#" * (2 << 20)), "limit"),
    "yaml-nesting": (lambda _: yolo("train: images\nnames: " + "[" * 100_000), "data.yaml"),
    "yaml-aliases": (lambda _: yolo(aliases(12)), "data.yaml"),
    "yolo-labels": (lambda _: yolo(labels="0 0.5 0.5 0.1 0.1\n" * 1_000_000), "limit"),
    "mds-samples": (lambda _: mds(4_000_000_000), "does not start like"),
    "mds-index": (lambda _: mds(1, padding=65 << 20), "limit"),
    "safetensors": (lambda _: {"a.safetensors": struct.pack("<Q", 1 << 40) + b'{"a":'}, "ends inside its header"),
    "megatron": (
        lambda _: {"a.idx": b"MMIDIDX\0\0" + struct.pack("<QBQQ", 1, 8, 1 << 40, 1 << 40), "a.bin": b"ab"},
        "a.idx",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused_with_the_cause(program, tmp_path, case):
    make, words = CASES[case]
    (folder := tmp_path / "data").mkdir()
    for name, content in make(folder).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    done = subprocess.run(
        program.command("check", folder),
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
    )
    said = (done.stdout + done.stderr).replace(str(tmp_path), "")
    assert done.returncode in (1, 2) and words in said and "not enough memory" not in said, said
