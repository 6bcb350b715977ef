"""Write a seeded image folder of JPEGs with ImageNet's sizes and detail. Needs NumPy and Pillow."""

import argparse
import io
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

CLASSES = 10
SCENES = 4
SCENE_SIDE = 1600


def pink_noise(rng: np.random.Generator, slope: float) -> NDArray[np.float32]:
    """A unit-variance field whose amplitude falls as 1 / frequency ** slope."""
    radius = np.hypot(np.fft.fftfreq(SCENE_SIDE)[:, None], np.fft.rfftfreq(SCENE_SIDE))
    white = np.fft.rfft2(rng.standard_normal((SCENE_SIDE, SCENE_SIDE), np.float32))
    field = np.fft.irfft2(white / np.maximum(radius, 1 / 400) ** slope)
    return np.asarray(field / field.std(), np.float32)


def make_scene(rng: np.random.Generator) -> Image.Image:
    """Overlapping discs give edges; each has its own colour and strength of 1/f texture."""
    owner = np.zeros((SCENE_SIDE, SCENE_SIDE), np.int32)
    radii = np.sort(np.minimum(7 * (1 + rng.pareto(1.6, 4000)), 300).astype(int))[::-1]
    for disc, radius in enumerate(radii):
        cy, cx = rng.integers(SCENE_SIDE, size=2)
        rows = slice(max(cy - radius, 0), min(cy + radius, SCENE_SIDE))
        columns = slice(max(cx - radius, 0), min(cx + radius, SCENE_SIDE))
        y, x = np.ogrid[rows, columns]
        owner[rows, columns][(y - cy) ** 2 + (x - cx) ** 2 < radius**2] = disc
    colour = rng.normal([128, 128, 128], [36, 12, 12], (len(radii), 3)).astype(np.float32)
    texture = rng.uniform(3, 22, len(radii)).astype(np.float32)
    ycc = colour[owner]
    ycc[..., 0] += texture[owner] * pink_noise(rng, 1.0)
    ycc[..., 1] += 6 * pink_noise(rng, 1.15)
    ycc[..., 2] += 6 * pink_noise(rng, 1.15)
    pixels = ycc.clip(0, 255).astype(np.uint8).tobytes()
    return Image.frombytes("YCbCr", (SCENE_SIDE, SCENE_SIDE), pixels).convert("RGB")


def pick_size(rng: np.random.Generator) -> tuple[int, int]:
    """Mostly 500 pixels on the long side; 2% are far larger and 5% need upscaling."""
    draw = rng.random()
    if draw < 0.02:
        long = int(rng.integers(800, SCENE_SIDE))
    elif draw < 0.07:
        long = int(rng.integers(160, 256))
    elif draw < 0.25:
        long = int(rng.integers(400, 641))
    else:
        long = 500
    short = round(long * rng.choice([3 / 4, 2 / 3, rng.uniform(0.55, 1)], p=[0.5, 0.25, 0.25]))
    return (short, long) if rng.random() < 0.22 else (long, short)


def make_jpeg(rng: np.random.Generator, scenes: list[Image.Image]) -> bytes:
    width, height = pick_size(rng)
    left, top = int(rng.integers(SCENE_SIDE - width)), int(rng.integers(SCENE_SIDE - height))
    image = scenes[rng.integers(len(scenes))].crop((left, top, left + width, top + height))
    if rng.random() < 0.5:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    encoded = io.BytesIO()
    image.save(
        encoded,
        "JPEG",
        quality=int(rng.integers(90, 98)),
        subsampling="4:4:4" if rng.random() < 0.25 else "4:2:0",
    )
    return encoded.getvalue()


def make_pictures(root: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    scenes = [make_scene(rng) for _ in range(SCENES)]
    for index in range(count):
        folder = root / f"class{index * CLASSES // count:02}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{index:08}.jpg").write_bytes(make_jpeg(rng, scenes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write; it must not exist yet")
    parser.add_argument("--samples", type=int, default=2000)
    args = parser.parse_args()
    if args.folder.exists():
        parser.error(f"{args.folder} exists already")
    make_pictures(args.folder, args.samples)


if __name__ == "__main__":
    main()
