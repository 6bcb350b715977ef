"""HDF5 files, as h5py writes them."""

import os
import struct

import h5py
import numpy as np
import pytest
from tables import assert_sample, assert_shuffled_ids, assert_survives_damage


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.h5"


def write_mixed(path, **options):
    with h5py.File(path, "w", **options) as file:
        images = np.arange(5 * 24, dtype=">i2").reshape(5, 4, 6)
        file.create_dataset("set/images", data=images, chunks=(2, 3, 4), compression="gzip", shuffle=True)
        file["half"] = np.full(5, 1.5, ">f2")
        file["flag"] = np.ones(5, bool)
        file["wave"] = np.full(5, 1 + 2j, np.complex64)
        file["fixed"] = np.array([[b"ab", b""]] * 5, "S4")
        file["text"] = ["é"] * 5
        file["struct"] = np.array([(7, [1, 2])] * 5, [("id", ">u4"), ("box", "<f8", (2,))])
        file.create_dataset("tokens", (5,), h5py.vlen_dtype(np.int32))[4] = [1, 2, 3]
        file["shorter"] = np.zeros(4)
        file["scalar"] = 3
        file["alias"] = h5py.SoftLink("/half")
    return path


@pytest.mark.parametrize("options", [{}, {"libver": ("v110", "v110"), "userblock_size": 512}])
def test_the_longest_datasets_are_fields(program, path, options):
    expected = {
        "set/images": np.arange(96, 120, dtype=np.int16).reshape(4, 6),
        "half": np.float16(1.5),
        "flag": np.True_,
        "wave": np.complex64(1 + 2j),
        "fixed": ["ab", ""],
        "text": "é",
        "struct.id": np.uint32(7),
        "struct.box": np.array([1.0, 2.0]),
        "tokens": np.array([1, 2, 3], np.int32),
    }
    assert_sample(program, write_mixed(path, **options), 4, expected)
    assert program.json("check", path)["samples"] == 5


@pytest.mark.parametrize("chunks", [None, (7, 2), (1500, 16)])
def test_shuffled_reading(program, path, chunks):
    with h5py.File(path, "w") as file:
        file["id"] = np.arange(4000)
        file.create_dataset("x", data=np.ones((4000, 16)), chunks=chunks, compression=chunks and "gzip")
    assert_shuffled_ids(program, path, 4000)


def test_splits_are_found_in_the_names_of_datasets(program, path):
    with h5py.File(path, "w") as file:
        file["train/x"] = np.arange(5)
        file["test/x"] = np.arange(10, 13)
        file["test/y"] = np.arange(3)
    info = program.json("info", path)
    assert (info["splits"], info["samples"]) == (["train", "test"], 5)
    fields = program.json("sample", path, 2, "--split", "test")["fields"]
    assert {name: field["preview"] for name, field in fields.items()} == {"test/x": "12", "test/y": "2"}


def test_a_flipped_chunk_spoils_only_its_rows(program, path):
    with h5py.File(path, "w") as file:
        chunk = file.create_dataset("x", data=np.arange(20), chunks=(4,), fletcher32=True).id.get_chunk_info(2)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset] ^= 1
    path.write_bytes(content)
    assert [problem["sample"] for problem in program.json("check", path, status=1)["problems"]] == [8, 9, 10, 11]


def test_other_files_are_never_opened(program, path, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with h5py.File(path, "w") as file:
        file["id"] = np.arange(3)
        file["link"] = h5py.ExternalLink(str(tmp_path / "pipe"), "/x")
        file.create_dataset("outside", (3,), np.int64, external=[(str(tmp_path / "pipe"), 0, 24)])
    messages = [problem["message"] for problem in program.json("check", path, status=1)["problems"]]
    assert len(messages) == 2
    assert all("is left out" in message for message in messages)


def test_shorter_datasets_are_named_and_the_index_of_pytables_is_no_data(program, path):
    with h5py.File(path, "w") as file:
        file["frame/table"], file["frame/mean"], file["frame/_i_table/index/indicesLR"] = (
            np.zeros(12),
            [1],
            np.zeros(999),
        )
    info = program.json("info", path)
    assert (info["samples"], list(info["fields"])) == (12, ["frame/table"])
    assert info["opening"][0]["message"].endswith("leaves out frame/mean (1 row)")


def test_a_missing_filter_is_named(program, path, tmp_path, monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(tmp_path))
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (100,), "u1", compression=32001, allow_unknown_filter=True)
    assert "filter 32001" in program.refusal("info", path)


def test_lzf_needs_no_plugin(program, path, tmp_path, monkeypatch):
    monkeypatch.setenv("HDF5_PLUGIN_PATH", str(tmp_path))
    # The chunks of noise do not shrink, and are stored as they are.
    values = np.concatenate(
        [np.zeros((4, 5000), "i4"), np.random.default_rng(0).integers(-(2**31), 2**31, (4, 5000), "i4")]
    )
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(2, 5000), compression="lzf", shuffle=True)
    np.testing.assert_array_equal(program.batch(path, "--batch-size", 8)["x"], values)


def test_a_shape_that_the_file_cannot_hold_is_refused(program, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (2**50,), np.uint8, chunks=(1024,))
    assert "far more than a file" in program.refusal("check", path)


def test_a_file_that_the_library_spins_on_is_reported(program, path):
    with h5py.File(path, "w") as file:
        file["text"] = ["a"]
    content = bytearray(path.read_bytes())
    # The library walks a heap of strings by their sizes, so a free block of no size keeps it in one place.
    free_block = content.index(b"GCOL") + 16 + 24
    content[free_block : free_block + 16] = struct.pack("<QQ", 0, 0)
    path.write_bytes(content)
    assert [problem["sample"] for problem in program.json("check", path, status=1)["problems"]] == [0]


def test_damage_is_survived(program, path):
    assert_survives_damage(program, write_mixed(path))
