"""The program in docs/images/stages.png. Its boxes are plain tensors, so the flip leaves them behind."""

import random
import time
from typing import Any

import torch
from PIL import Image, ImageDraw
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

steps = [v2.ColorJitter(0.3, 0.3), v2.RandomHorizontalFlip(), v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]
transform = v2.Compose(steps)


class Suns(Dataset):
    def __len__(self) -> int:
        return 240

    def __getitem__(self, index: int) -> Any:
        chance = random.Random(index)
        left, top = chance.choice([8, 108]) + chance.randint(0, 16), chance.randint(6, 30)
        box = [left, top, left + 28, top + 28]
        image = Image.new("RGB", (160, 120), (chance.randint(60, 140), 140, 210))
        pen = ImageDraw.Draw(image)
        pen.ellipse(box, fill=(255, 235, 150))
        ridge = [(x, chance.randint(66, 96)) for x in range(0, 161, 32)]
        pen.polygon([(0, 120), *ridge, (160, 120)], fill=(40, 100, 60))
        return transform(image, {"boxes": torch.tensor([box], dtype=torch.float32), "labels": torch.tensor([1])})


torch.manual_seed(0)
for _ in DataLoader(Suns(), 8, shuffle=True, num_workers=1, collate_fn=lambda batch: tuple(zip(*batch, strict=True))):
    time.sleep(0.05)
