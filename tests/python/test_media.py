"""Pictures against Pillow and sounds against soundfile, in folders, archives and tables."""

import io
import json
import tarfile
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import soundfile
from everyday import damage_in, notes_of, rle_bmp, sha256_of, write, write_picture
from PIL import Image
from torchvision.datasets import ImageFolder

NOISE = np.random.default_rng(0).integers(0, 256, (13, 19, 4), np.uint8)
DEEP = np.random.default_rng(0).integers(0, 600, (13, 19)).astype(np.uint16)


def write_varied_pictures(folder):
    folder.mkdir(parents=True)
    source = Image.fromarray(NOISE)
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK"):
        for compression in ("raw", "tiff_lzw", "packbits", "tiff_adobe_deflate"):
            source.convert(mode).save(folder / f"{mode}-{compression}.tif", compression=compression)
    for mode, ending in (("1", "pbm"), ("L", "pgm"), ("RGB", "ppm"), ("P", "gif"), ("L", "gif")):
        source.convert(mode).save(folder / f"{mode}.{ending}")
    source.convert("P").save(folder / "frames.gif", save_all=True, append_images=[source.rotate(90).convert("P")])
    source.convert("RGB").save(folder / "pages.tiff", save_all=True, append_images=[source.convert("L")])
    source.resize((40, 37)).convert("P").save(folder / "interlaced.gif", interlace=True)
    for ending in ("png", "tif", "pgm"):
        Image.fromarray(DEEP).save(folder / f"deep.{ending}")
    Image.fromarray(DEEP.astype(np.float32)).save(folder / "deep-float.tif")
    write(folder / "plain.ppm", "P3 # by hand\n2 1\n9\n1 2 3 9 0 4\n")
    write(folder / "plain.pbm", "P1\n3 1\n010\n")
    for bits in (4, 8):
        write(folder / f"runs-{bits}.bmp", rle_bmp(bits))
    return sorted(folder.iterdir())


def test_pixels_equal_pillows(program, tmp_path):
    paths = write_varied_pictures(tmp_path / "data")
    batch = program.batch(tmp_path / "data", "--batch-size", len(paths), "--collate", "pad")
    for path, padded in zip(paths, batch["image"], strict=True):
        with Image.open(path) as picture:
            expected = np.asarray(picture.convert("RGB"))
        np.testing.assert_array_equal(padded[: expected.shape[0], : expected.shape[1]], expected, path.name)
    (note,) = [note for note in program.json("check", tmp_path / "data")["notes"] if note["kind"] == "deep-grey"]
    assert [paths[sample].stem for sample in note["samples"]] == ["deep-float", "deep", "deep", "deep"]


def test_a_cut_picture_is_damaged(program, tmp_path):
    paths = write_varied_pictures(tmp_path / "data")
    for path in paths:
        content = path.read_bytes()
        # Only the first frame of several is read.
        path.write_bytes(content[: len(content) // 4 if path.stem in ("frames", "pages") else len(content) * 2 // 3])
    damage = damage_in(program, tmp_path / "data")
    assert [path.name for index, path in enumerate(paths) if index not in damage] == []


def test_a_folder_and_its_zip_have_torchvisions_order_and_name_the_rest(program, tmp_path):
    root = tmp_path / "pets"
    for seed, name in enumerate(["dog/b.ppm", "cat/z.TIF", "cat/sub/a.png", "cat/a.pgm", "dog/a.jpg", "loose.png"]):
        write_picture(root / name, seed=seed)
    write(root / "cat/photo.heic", b"\0\0\0\x18ftypheic")
    with zipfile.ZipFile(tmp_path / "pets.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(root.rglob("*"), reverse=True):
            archive.write(path, path.relative_to(tmp_path))
        archive.writestr("__MACOSX/pets/cat/._a.pgm", "x")
    for dataset in (root, tmp_path / "pets.zip"):
        assert program.json("info", dataset)["classes"] == ["cat", "dog"]
        assert program.json("info", dataset)["samples"] == 5
        for index, (path, label) in enumerate(ImageFolder(root).samples):
            fields = program.json("sample", dataset, index)["fields"]
            assert fields["image"]["sha256"] == sha256_of((root / path).read_bytes())
            assert fields["label"]["preview"] == str(label)
        notes = notes_of(program, dataset)
        assert "cat/photo.heic" in notes and "loose.png" in notes and "MACOSX" not in notes


def test_a_zip_member_that_fails_its_checksum_is_one_damaged_sample(program, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in "abc":
            archive.writestr(f"{name}.pgm", f"P5 4 1 255 {name * 4}")
    write(tmp_path / "a.zip", (tmp_path / "a.zip").read_bytes().replace(b"bbbb", b"bbbx"))
    assert list(damage_in(program, tmp_path / "a.zip")) == [1]


def sound(kind, channels=1, rate=8000):
    file = io.BytesIO()
    wave = np.sin(np.arange(6000 * channels) / 9).reshape(-1, channels) / 2
    soundfile.write(file, wave, rate, format=kind)
    return file.getvalue()


def test_the_loader_gives_soundfiles_values(program, tmp_path):
    paths = [
        write(tmp_path / "data" / name, sound(kind, channels))
        for name, kind, channels in [("a/1.WAV", "WAV", 1), ("a/2.flac", "FLAC", 2), ("b/3.ogg", "OGG", 2)]
    ]
    assert program.json("info", tmp_path / "data")["format"] == "audiofolder"
    batch = program.batch(tmp_path / "data", "--batch-size", 3, "--collate", "pad")
    assert batch["label"].tolist() == [0, 0, 1]
    for path, padded in zip(paths, batch["audio"], strict=True):
        expected = soundfile.read(path, dtype="float32", always_2d=True)[0].T
        np.testing.assert_allclose(padded[: len(expected)], expected, atol=1e-5, strict=True)
    report = program.json("check", tmp_path / "data")
    assert report["sounds"] == 3
    assert [(note["kind"], note["samples"]) for note in report["notes"]] == [("odd-sound", [0])]


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "OGG"])
def test_a_sound_that_is_cut_or_is_none_is_damaged(program, tmp_path, kind):
    whole = sound(kind)
    noise = np.random.default_rng(0).bytes(3000)
    for index, content in enumerate([whole, whole[:-200], noise, whole[:4] + noise, b"<html><body>", b""]):
        write(tmp_path / "data" / f"{index}.{kind.lower()}", content)
    assert list(damage_in(program, tmp_path / "data")) == [1, 2, 3, 4, 5]


def test_a_schema_or_an_ending_declares_a_sound(program, tmp_path):
    features = {"audio": {"_type": "Audio"}, "shots": {"_type": "List", "feature": {"_type": "Image"}}}
    picture = write_picture(tmp_path / "a.png").read_bytes()
    rows = [
        {"audio": audio and {"bytes": audio}, "shots": [{"bytes": shot} for shot in shots], "blob": bytes(range(256))}
        for audio, shots in [(b"junk", []), (None, [picture]), (sound("WAV"), [b"junk", b"junk"]), (b"junk", [])]
    ]
    table = pa.Table.from_pylist(rows).replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    report = program.json("check", tmp_path / "a.parquet", status=1)
    assert [problem["sample"] for problem in report["problems"]] == [0, 2, 3]
    assert [note["field"] for note in report["notes"] if note["kind"] == "not-looked-into"] == ["blob"]

    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.add(write(tmp_path / "a.flac", bytes(range(200))), "a.flac")
    assert "should hold a sound" in damage_in(program, tmp_path / "a.tar")[0]


def test_a_manifest_reads_lists_of_paths_and_names_a_column_that_stays_text(program, tmp_path):
    second = write_picture(tmp_path / "images/b.tif", seed=1)
    write_picture(tmp_path / "images/a.png")
    write(tmp_path / "a.flac", sound("FLAC"))
    rows = [{"shots": shots, "speech": "a.flac", "source": "gone/x.jpg"} for shots in (["a.png", "b.tif"], ["c.png"])]
    table = write(tmp_path / "rows.jsonl", "\n".join(map(json.dumps, rows)))
    fields = program.json("sample", table, 0)["fields"]
    assert fields["shots.1.bytes"]["sha256"] == sha256_of(second.read_bytes())
    assert fields["speech.bytes"]["preview"] == "FLAC 0.75 s, 8,000 Hz, mono"
    assert "c.png" in damage_in(program, table)[1]
    assert "column source stays text" in notes_of(program, table)


@pytest.mark.parametrize("pictures", [3, 2100])
def test_hugging_faces_metadata_gives_the_samples(program, tmp_path, pictures):
    for index in range(pictures):
        write(tmp_path / f"data/train/{index}.pgm", "P5 1 1 255 a")
    rows = "".join(f"{index}.pgm,number {index}\n" for index in range(pictures - 1, 0, -1))
    write(tmp_path / "data/train/metadata.csv", "file_name,text\n" + rows)
    assert program.json("check", tmp_path / "data")["pictures"] == pictures - 1
    assert program.json("sample", tmp_path / "data", 0)["fields"]["text"]["preview"] == f'"number {pictures - 1}"'
    assert "no sample: 0.pgm" in notes_of(program, tmp_path / "data")


def test_a_control_character_leaves_text_as_text(program, tmp_path):
    table = write(tmp_path / "a.jsonl", json.dumps({"text": "a\x07b"}))
    assert program.json("sample", table, 0)["fields"]["text"]["preview"] == '"a\\x07b"'
