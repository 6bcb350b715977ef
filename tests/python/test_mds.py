"""MosaicML's MDS, as its own writer saves it."""

import os
import subprocess

import numpy as np
import pytest
from everyday import damage_in, notes_of, sha256_of

WRITER = """
import sys
import numpy as np
from PIL import Image
from streaming import MDSWriter
from streaming.base.util import merge_index

columns = dict(
    id="int", text="str", meta="json", half="float16", free="ndarray", typed="ndarray:int16", fixed="ndarray:uint8:2,3",
    photo="jpeg", raw="pil", shots="list[png]", price="str_decimal", thing="pkl",
)
for part in range(2):
    options = dict(columns=columns, compression=sys.argv[2] or None, hashes=sys.argv[3:], size_limit=4000)
    with MDSWriter(out=f"{sys.argv[1]}/{part}", **options) as writer:
        for n in range(5 * part, 5 * part + 5):
            picture = Image.new("RGB", (4, 3), (n, 2, 3))
            writer.write(dict(
                id=n, text=f"é{n}", meta={"a": n}, half=np.float16(n), free=np.full((2, 300), n, np.float32)[:, :n + 1],
                typed=np.full(300, -n, np.int16), fixed=np.full((2, 3), n, np.uint8), photo=picture, raw=picture,
                shots=[picture] * 2, price=__import__("decimal").Decimal("1.5"), thing={n},
            ))
merge_index(sys.argv[1], keep_local=True)
"""


@pytest.mark.heavy
@pytest.mark.parametrize(("compression", "algorithm"), [("", "sha1"), ("zstd", "xxh64"), ("gz", "md5")])
def test_every_encoding_reads_and_a_changed_byte_is_found(program, tmp_path, compression, algorithm):
    root = tmp_path / "data"
    subprocess.run([os.environ["LOADERSCOPE_MOSAIC_PYTHON"], "-c", WRITER, root, compression, algorithm], check=True)
    report = program.json("check", root)
    assert (report["format"], report["samples"], report["pictures"]) == ("mds", 10, 30)
    assert notes_of(program, root) == notes_of(program, root / "index.json") == ""
    fields = program.json("sample", root, 7)["fields"]
    previews = {name: fields[name]["preview"] for name in ("id", "text", "half", "price", "photo", "shots.1")}
    assert previews == {
        "id": "7",
        "text": '"é7"',
        "half": "7",
        "price": '"1.5"',
        "photo": "JPEG 3×4×3",
        "shots.1": "PNG 3×4×3",
    }
    for name, array in {
        "free": np.full((2, 8), 7, np.float32),
        "typed": np.full(300, -7, np.int16),
        "fixed": np.full((2, 3), 7, np.uint8),
        "raw": np.full((3, 4, 3), (7, 2, 3), np.uint8),
    }.items():
        found = fields[name]
        assert (found["dtype"], found["shape"], found["sha256"]) == (
            array.dtype.name,
            list(array.shape),
            sha256_of(array),
        )

    shard = sorted(root.glob("1/shard.*"))[0]
    content = bytearray(shard.read_bytes())
    content[-3] ^= 1
    shard.write_bytes(content)
    # Depending on the byte, the decompressor may notice first.
    assert any(cause in damage_in(program, root)[None] for cause in (f"its {algorithm} hash", "stream is damaged"))
    shard.unlink()
    assert "not found" in damage_in(program, root)[None]
