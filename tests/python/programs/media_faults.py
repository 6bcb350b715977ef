"""Pictures and sound that are fed wrongly, each in a function of its own. With "mended", fixes and look-alikes."""

import os
import sys
import wave

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import numpy as np
import soundfile
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import v2

MENDED = "mended" in sys.argv
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NEAREST = v1.InterpolationMode.NEAREST


def scene(index):
    """A picture with a bright patch, the patch's mask, and its box."""
    chance = np.random.default_rng(index)
    pixels = chance.integers(0, 120, (40, 48, 3), dtype=np.uint8)
    left, top = int(chance.integers(1, 10)), int(chance.integers(1, 20))
    mask = np.zeros((40, 48), np.uint8)
    mask[top : top + 14, left : left + 12] = 9
    pixels[mask > 0] = 250
    return pixels, mask, [left, top, left + 12, top + 14]


class Made(Dataset):
    def __init__(self, make, first=0):
        self.make, self.first = make, first

    def __len__(self):
        return 32

    def __getitem__(self, index):
        return self.make(self.first + index)


def photos(*steps, first=0):
    compose = v1.Compose(list(steps))  # [compose]
    return Made(lambda index: (compose(Image.fromarray(scene(index)[0])), index % 2), first)


def use(loader, model=None, trains=True):
    model = model or torch.nn.Linear(1, 1)
    for batch in loader:
        with torch.set_grad_enabled(trains):
            loss = model(batch[0].float().reshape(-1, 1)).sum()
        if trains:
            loss.backward()


def scales_twice():
    use(DataLoader(photos(v1.ToTensor(), *[v1.Lambda(lambda x: x / 255)] * (not MENDED)), 4))


def scales_again_in_its_dataset():
    compose = v1.Compose([v1.ToTensor()])
    use(DataLoader(Made(lambda index: (compose(scene(index)[0]) / (1 if MENDED else 255), 0)), 4))


def normalises_twice():
    use(DataLoader(photos(v1.ToTensor(), *(v1.Normalize(MEAN, DEVIATION) for _ in range(2 - MENDED))), 4))


def normalises_in_place():
    class Resident(Made):
        def __init__(self):
            self.pictures = torch.rand(32, 3, 16, 16)
            self.transform = v1.Compose([v1.Normalize(MEAN, DEVIATION, inplace=True)])

        def __getitem__(self, index):
            return self.transform(self.pictures[index]), 0

    loader = DataLoader(Resident(), 4)
    for _ in range(3):
        use(loader)


def normalises_bytes():
    steps = v2.ToImage(), v2.ToDtype(torch.float32, scale=MENDED), v2.Normalize(MEAN, DEVIATION)
    use(DataLoader(photos(*steps), 4))


def normalises_again_in_its_step():
    normalise = v1.Normalize(MEAN, DEVIATION)
    for pictures, _ in DataLoader(photos(v1.ToTensor(), *[normalise] * (not MENDED)), 4):
        normalise(pictures)


def evaluates_on_another_scale():
    model, normalise = torch.nn.Linear(1, 1), v1.Normalize(MEAN, DEVIATION)
    use(DataLoader(photos(v1.ToTensor(), normalise, first=100), 4), model)
    use(DataLoader(photos(v1.ToTensor(), *[normalise] * MENDED, first=200), 4), model, trains=False)


def leaves_its_boxes():
    compose = v2.Compose([v2.ToImage(), v2.RandomHorizontalFlip()])

    def make(index):
        pixels, _, box = scene(index)
        boxes = torch.tensor([box])
        return compose(
            Image.fromarray(pixels),
            tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=(40, 48)) if MENDED else boxes,
        )

    use(DataLoader(Made(make), 4))


def reads_its_boxes_afterwards():
    compose = v1.Compose([v1.ToTensor(), v1.RandomHorizontalFlip(0 if MENDED else 0.5)])
    use(DataLoader(Made(lambda index: (compose(scene(index)[0]), {"boxes": torch.tensor([scene(index)[2]])})), 4))


def flips_by_itself():
    def make(index):
        pixels, mask, _ = scene(index)
        if index % 2:
            pixels, mask = pixels[:, ::-1], mask[:, ::-1] if MENDED else mask
        return pixels.copy(), mask.copy()

    use(DataLoader(Made(make), 4))


def flips_its_mask_apart():
    compose = v1.Compose([v1.RandomHorizontalFlip(), v1.PILToTensor()])

    def make(index):
        state = torch.get_rng_state()
        picture = compose(Image.fromarray(scene(index)[0]))
        if MENDED:
            torch.set_rng_state(state)
        return picture, compose(Image.fromarray(scene(index)[1]))[0].long()

    use(DataLoader(Made(make), 4))


def crops_only_its_picture():
    compose = v2.Compose([v2.ToImage(), v2.RandomResizedCrop((40, 48), (0.5, 0.8))])

    def make(index):
        pixels, mask, _ = scene(index)
        return (
            compose(Image.fromarray(pixels), tv_tensors.Mask(mask)) if MENDED else (compose(pixels), torch.tensor(mask))
        )

    use(DataLoader(Made(make), 4))


def blends_its_mask():
    pictures = v1.Compose([v1.Resize(24), v1.ToTensor()])
    masks = v1.Compose([v1.Resize(24, NEAREST) if MENDED else v1.Resize(24), v1.PILToTensor()])

    def make(index):
        pixels, mask, _ = scene(index)
        return pictures(Image.fromarray(pixels)), masks(Image.fromarray(mask))[0].long()

    use(DataLoader(Made(make), 4))


def resizes_its_mask_by_itself():
    def make(index):
        pixels, mask, _ = scene(index)
        mask = Image.fromarray(mask).resize((33, 29), Image.NEAREST if MENDED else Image.BILINEAR)
        return np.array(Image.fromarray(pixels).resize((33, 29))), np.array(mask, np.int64)

    use(DataLoader(Made(make), 4))


def resizes_its_picture_alone():
    resize = v1.Resize((16, 20))

    def make(index):
        pixels, _, box = scene(index)
        boxes = torch.tensor([box]) * (torch.tensor([20 / 48, 16 / 40] * 2) if MENDED else 1)
        return v1.functional.to_tensor(resize(Image.fromarray(pixels))), {"boxes": boxes}

    use(DataLoader(Made(make), 4, num_workers=1))


def tosses_its_own_coin():
    flip = v1.RandomHorizontalFlip(1)

    def make(index):
        pixels, mask, _ = scene(index)
        picture, mask = torch.tensor(pixels).permute(2, 0, 1), torch.tensor(mask)
        if index % 2:
            mask = mask.flip(1)
            picture = flip(picture)
        return picture, mask

    use(DataLoader(Made(make), 4))


def has_a_matte_and_a_density():
    compose = v1.Compose([v1.Resize(24), v1.PILToTensor()])

    def make(index):
        pixels, mask, _ = scene(index)
        matte = compose(Image.fromarray(mask // 9 * 255))
        density = compose(Image.fromarray(pixels[:, :, 0]))
        return compose(Image.fromarray(pixels)), matte, density / density.sum()

    use(DataLoader(Made(make), 4))


def write_clips():
    for index in range(32):
        rate = 22050 if index % 4 == 1 else 8000
        times = np.arange(int(rate * (0.5 + index / 100))) / rate
        noise = np.random.default_rng(index).normal(0, 0.01, len(times))
        soundfile.write(f"{index}.wav", 0.3 * np.sin(2 * np.pi * (200 + 30 * index) * times) + noise, rate)


def at_one_rate(clip, rate):
    return np.interp(np.arange(0, len(clip), rate / 8000), np.arange(len(clip)), clip) if MENDED else clip


def mixes_rates():
    def make(index):
        with wave.open(f"{index}.wav") as file:
            clip = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
            clip = at_one_rate(clip, file.getframerate())[500:3500]
        return clip / abs(clip).max(), 0

    write_clips()
    use(DataLoader(Made(make), 4))


def mixes_rates_in_spectrograms():
    def make(index):
        clip = torch.tensor(at_one_rate(*soundfile.read(f"{index}.wav")))
        return torch.stft(clip, 64, window=torch.hann_window(64), return_complex=True).abs(), 0

    write_clips()
    use(DataLoader(Made(make), 1))


def passes_its_rates_along():
    def make(index):
        clip, rate = soundfile.read(f"{index}.wav")
        return clip[:3000], rate

    write_clips()
    use(DataLoader(Made(make), 4))


def has_dark_pictures():
    compose = v1.Compose([v1.ToTensor(), v1.Normalize(MEAN, DEVIATION)])
    use(DataLoader(Made(lambda index: (compose(scene(index)[0] // 200), 0)), 4))


def has_boxes_in_fractions():
    compose = v1.Compose([v1.ToTensor(), v1.Resize((20, 20))])

    def make(index):
        pixels, _, box = scene(index)
        boxes = torch.tensor([box]) / torch.tensor([48, 40, 48, 40])
        return compose(pixels), boxes

    use(DataLoader(Made(make), 4))


def has_a_soft_mask():
    compose = v1.Compose([v1.Resize(24), v1.ToTensor()])
    use(DataLoader(Made(lambda index: [compose(Image.fromarray(one)) for one in scene(index)[:2]]), 4))


def turns_its_mask_along():
    compose = v2.Compose(
        [v2.ToImage(), v2.RandomRotation(30, fill={tv_tensors.Mask: 5, "others": 0}), v2.RandomCrop(32)]
    )
    use(DataLoader(Made(lambda index: compose(scene(index)[0], tv_tensors.Mask(scene(index)[1]))), 4))


def scales_for_albumentations():
    import albumentations

    compose = albumentations.Compose([albumentations.Normalize(max_pixel_value=1 if MENDED else 255)])
    use(DataLoader(Made(lambda index: (compose(image=np.float32(scene(index)[0] / 255))["image"], 0)), 4))


def drops_the_boxes_of_albumentations():
    import albumentations

    parameters = albumentations.BboxParams("pascal_voc", label_fields=["labels"])
    compose = albumentations.Compose([albumentations.HorizontalFlip()], parameters, seed=0)

    def make(index):
        pixels, _, box = scene(index)
        boxes = [box]
        moved = compose(image=pixels, bboxes=boxes, labels=[1])
        return moved["image"], {"boxes": torch.tensor(moved["bboxes"] if MENDED else boxes)}

    use(DataLoader(Made(make), 4))


def normalises_after_timm():
    import timm

    steps = timm.data.create_transform(32, is_training=True, auto_augment="rand-m9")
    use(DataLoader(photos(steps, *[v1.Normalize(MEAN, DEVIATION)] * (not MENDED)), 4))


torch.manual_seed(0)
torch.set_num_threads(1)
for name in sys.argv[1:]:
    if name != "mended":
        globals()[name]()
