"""Transforms of every sort, of which one sleeps."""

import time

import torch
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.transforms import v2


class Größe:
    def __call__(self, picture):
        return picture


def doze(picture):
    time.sleep(0.002)
    return picture


class Pictures:
    steps = transforms.Compose([Größe(), doze, v2.Compose([v2.Identity()]), transforms.Normalize([0], [2])])

    def __len__(self):
        return 100

    def __getitem__(self, index):
        return self.steps(torch.zeros(1, 2, 2))


for _ in DataLoader(Pictures(), batch_size=10, num_workers=1):
    pass
