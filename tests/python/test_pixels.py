"""The picture transforms, against torchvision on Pillow."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from program import Program, write_pictures, write_rows
from torchvision import transforms  # type: ignore[import-untyped]

SIZES = [(1, 1), (1, 9), (24, 24), (37, 50), (50, 37), (48, 96), (33, 34), (31, 30), (211, 157), (23, 400)]
# Pillow may filter these down the columns first, which rounds differently.
TALL_SIZES = [(7, 2), (400, 23), (600, 5)]


def expect_pictures(
    program: Program,
    paths: list[Path],
    options: tuple[object, ...],
    transform: Callable[[Image.Image], object],
    tolerance: float = 0,
) -> None:
    batch = program.batch(paths[0].parent.parent, "--batch-size", len(paths), "--collate", "pad", *options)
    for path, padded in zip(paths, batch["image"], strict=True):
        with Image.open(path) as picture:
            expected = np.asarray(transform(picture.convert("RGB")))
        padding = [(0, full - used) for full, used in zip(padded.shape, expected.shape, strict=True)]
        np.testing.assert_allclose(padded, np.pad(expected, padding), 0, tolerance, err_msg=path.name, strict=True)


@pytest.mark.parametrize("side", [1, 5, 24, 32, 61])
def test_resize_equals_pillows(program: Program, tmp_path: Path, side: int) -> None:
    expect_pictures(program, write_pictures(tmp_path / "data", SIZES), ("--resize", side), transforms.Resize(side))
    tall = write_pictures(tmp_path / "tall", TALL_SIZES)
    expect_pictures(program, tall, ("--resize", side), transforms.Resize(side), tolerance=1)


@pytest.mark.parametrize("side", [1, 8, 31, 40])
def test_crop_rounds_and_pads_as_torchvision_does(program: Program, tmp_path: Path, side: int) -> None:
    expect_pictures(program, write_pictures(tmp_path / "data", SIZES), ("--crop", side), transforms.CenterCrop(side))


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp"])
def test_the_image_job(program: Program, tmp_path: Path, suffix: str) -> None:
    normalize = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    job = transforms.Compose([transforms.Resize(32), transforms.CenterCrop(28), transforms.ToTensor(), normalize])
    options = ("--resize", 32, "--crop", 28, "--normalize", "--workers", 2, "--pin-memory")
    expect_pictures(program, write_pictures(tmp_path / "data", SIZES, suffix), options, job)


@pytest.mark.parametrize("options", [("--crop", 33), ("--resize", 50, "--crop", 21), ("--resize", 300, "--crop", 9)])
def test_decoding_only_what_is_cropped_changes_no_pixel(program: Program, tmp_path: Path, options) -> None:
    rng = np.random.default_rng(1)
    (tmp_path / "data/only").mkdir(parents=True)
    paths = []
    for index in range(90):
        noise = rng.integers(0, 256, (int(rng.integers(20, 120)), int(rng.integers(120, 260)), 3), np.uint8)
        paths.append(tmp_path / f"data/only/{index:02}.jpg")
        Image.fromarray(noise).convert(rng.choice(["RGB", "RGB", "RGB", "L", "CMYK"])).save(
            paths[-1],
            quality=int(rng.integers(5, 101)),
            subsampling=index % 3,
            optimize=index % 4 == 0,
            progressive=index % 11 == 0,
            restart_marker_blocks=int(rng.choice([0, 0, 1, 7])),
        )
    steps = [transforms.Resize(options[1])] if "--resize" in options else []
    expect_pictures(program, paths, options, transforms.Compose([*steps, transforms.CenterCrop(options[-1])]))


def test_damage_beyond_the_crop_is_still_named(program: Program, tmp_path: Path) -> None:
    cut, shortened, _ = write_pictures(tmp_path / "data", [(300, 40)] * 3, "jpg")
    cut.write_bytes(cut.read_bytes()[:-200])
    shortened.write_bytes(shortened.read_bytes()[:-200] + b"\xff\xd9")
    problems = program.json("run", tmp_path / "data", "--crop", 8, status=1)["problems"]
    assert [problem["sample"] for problem in problems] == [0, 1]


def test_arrays_of_rgb_bytes_are_pictures(program: Program, tmp_path: Path) -> None:
    pictures = np.random.default_rng(0).integers(0, 256, (2, 20, 20, 3), np.uint8)
    np.save(tmp_path / "pictures.npy", pictures)
    expected = [Image.fromarray(picture).resize((9, 9), Image.Resampling.BILINEAR) for picture in pictures]
    batch = program.batch(tmp_path / "pictures.npy", "--batch-size", 2, "--resize", 9)
    np.testing.assert_array_equal(batch["data"], np.array(expected))


@pytest.mark.parametrize("option", [("--resize", 8), ("--crop", 8), ("--normalize",)])
def test_a_dataset_without_pictures_says_so(program: Program, tmp_path: Path, option: tuple[object, ...]) -> None:
    assert "no image" in program.refusal("run", write_rows(tmp_path / "rows.npy", 4), *option)
