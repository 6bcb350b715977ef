"""Reads what Python's and NumPy's own writers produce."""

import hashlib
import io
import pickle
import tarfile
import zipfile

import numpy as np
import pytest


def assert_sample(program, path, index, expected, *options):
    fields = program.json("sample", path, index, *options)["fields"]
    found = {name: (field["dtype"], field["shape"], field["sha256"]) for name, field in fields.items()}
    assert found == {name: described(value) for name, value in expected.items()}


def described(value):
    if isinstance(value, str):
        return "string", [], hashlib.sha256(value.encode()).hexdigest()
    if isinstance(value, bytes):
        return "bytes", [], hashlib.sha256(value).hexdigest()
    value = np.asarray(value)
    little = value.astype(value.dtype.newbyteorder("<"))
    return value.dtype.name, list(value.shape), hashlib.sha256(little.tobytes()).hexdigest()


@pytest.mark.parametrize("mode", ["w", "w:gz"])
@pytest.mark.parametrize("dialect", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_webdataset_names_come_out_as_stored(program, tmp_path, dialect, mode):
    stems = ["short", "d" * 120 + "/long", "cafe\N{COMBINING ACUTE ACCENT}/画像"]
    with tarfile.open(tmp_path / "shard", mode, format=dialect) as archive:
        for stem in stems:
            for extension, kind in (("txt", tarfile.REGTYPE), ("hard", tarfile.LNKTYPE), ("soft", tarfile.SYMTYPE)):
                member = tarfile.TarInfo(f"{stem}.{extension}")
                content = stem.encode() * 200 if kind == tarfile.REGTYPE else b""
                member.type, member.size, member.linkname = kind, len(content), "" if content else "short.txt"
                archive.addfile(member, io.BytesIO(content))
    assert program.json("check", tmp_path / "shard")["samples"] == len(stems)
    for index, stem in enumerate(stems):
        assert_sample(program, tmp_path / "shard", index, {"__key__": stem, "txt": stem.encode() * 200})


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_fields_are_the_longest_arrays(program, tmp_path, save):
    rng = np.random.default_rng(0)
    arrays = {
        "größe": rng.random((700, 1000)),
        "columns": np.asfortranarray(rng.integers(0, 9, (700, 2, 3))),
        "swapped": np.arange(700, dtype=">i2"),
    }
    save(tmp_path / "data.npz", short=np.ones(3), version=2, settings={"is": "pickled"}, **arrays)
    assert program.json("check", tmp_path / "data.npz")["samples"] == 700
    for index in (699, 0, 350):
        assert_sample(program, tmp_path / "data.npz", index, {name: array[index] for name, array in arrays.items()})


def test_npz_splits_are_in_the_arrays_names(program, tmp_path):
    path = tmp_path / "mnist.npz"
    np.savez(path, x_train=np.ones((5, 2)), y_train=np.arange(5), x_test=np.zeros((2, 2)), y_test=np.arange(2))
    info = program.json("info", path)
    assert (info["splits"], info["split"], info["samples"]) == (["train", "test"], "train", 5)
    assert_sample(program, path, 1, {"x_test": np.zeros(2), "y_test": np.int64(1)}, "--split", "test")
    assert "choose one of train, test" in program.refusal("info", path, "--split", "val")


def test_npz_that_cannot_be_read_says_why(program, tmp_path):
    np.savez(tmp_path / "objects.npz", ragged=np.array([[1], [2, 3]], dtype=object))
    assert "in ragged.npy, the array holds Python objects" in program.refusal("info", tmp_path / "objects.npz")
    with zipfile.ZipFile(tmp_path / "bzip.npz", "w", zipfile.ZIP_BZIP2) as archive, archive.open("x.npy", "w") as out:
        np.save(out, np.arange(2))
    assert "other than deflate" in program.refusal("info", tmp_path / "bzip.npz")


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("key", [str, str.encode])
def test_cifar_pickles_of_every_protocol(program, tmp_path, protocol, key):
    pictures = np.random.default_rng(0).integers(0, 256, (4, 3072), np.uint8)
    files = {
        "ten/data_batch_1": {"data": pictures[:2], "labels": [1, 2]},
        "ten/data_batch_2": {"data": pictures[2:], "labels": [3, 9], "filenames": [key("a.png"), key("b.png")]},
        "ten/test_batch": {"data": pictures[:1], "labels": [0]},
        "ten/batches.meta": {"label_names": [key("kite"), key("tram")]},
        "hundred/train": {"data": pictures, "fine_labels": [0, 1, 2, 99], "coarse_labels": [0, 0, 0, 19]},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(pickle.dumps({key(k): v for k, v in content.items()}, protocol))
    info = program.json("info", tmp_path / "ten")
    assert (info["samples"], info["classes"], info["splits"]) == (4, ["kite", "tram"], ["train", "test"])
    image = pictures[3].reshape(3, 32, 32)
    assert_sample(program, tmp_path / "ten", 3, {"image": image, "label": np.uint8(9)})
    assert program.json("sample", tmp_path / "ten", 3)["key"] == "b.png"
    labels = {"coarse_label": np.uint8(19), "fine_label": np.uint8(99)}
    assert_sample(program, tmp_path / "hundred", 3, {"image": image, **labels})


def test_token_batches_are_slices_of_the_file(program, tmp_path):
    tokens = np.random.default_rng(0).integers(0, 50257, 1000, np.uint16)
    tokens.tofile(tmp_path / "train.bin")
    options = ("--dtype", "uint16", "--sequence-length", 64, "--batch-size", 4, "--device", "cpu")
    batch = program.batch(tmp_path / "train.bin", *options, number=1)
    np.testing.assert_array_equal(batch["tokens"], tokens[256:512].reshape(4, 64))
