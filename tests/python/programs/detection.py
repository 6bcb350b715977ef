"""Loads pictures with boxes, collated as the first argument says, in batches of the second.

For each sample that the loop gets, the file `given` has a line: its index, and each box's label and corners.
"""

import sys

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch.utils.data import DataLoader, Dataset
from torchvision import tv_tensors
from torchvision.transforms import v2


class Harbours(Dataset):
    def __init__(self):
        self.classes = ["water", "buoy", "boat"]
        flips = v2.RandomHorizontalFlip(1), v2.RandomVerticalFlip(0.3)
        sizes = v2.Resize((120, 160)), v2.Resize((96, 128))
        scaling = v2.ToDtype(torch.float32, scale=True), v2.Normalize([0.5] * 3, [0.25] * 3)
        self.transform = v2.Compose([v2.ToImage(), sizes[0], *flips, sizes[1], *scaling])

    def __len__(self):
        return 24

    def __getitem__(self, index):
        picture = Image.new("RGB", (320, 240), (20 + 8 * index, 90, 140))
        corners = np.random.default_rng(index).integers(0, 30, (2, 2)) * 5
        boxes = [[x, y, x + 100, y + 60] for x, y in corners.tolist()]
        for box, colour in zip(boxes, ("orange", "white"), strict=True):
            ImageDraw.Draw(picture).ellipse(box, colour)
        boxes = tv_tensors.BoundingBoxes(boxes, format="XYXY", canvas_size=(240, 320), dtype=torch.float32)
        picture, boxes = self.transform(picture, boxes)
        return picture, {"boxes": boxes, "labels": torch.tensor([1, 2]), "index": index}


COLLATIONS = {
    "zipped": (lambda samples: tuple(zip(*samples, strict=True)), lambda batch: batch[1]),
    "dicts": (lambda samples: [{"image": picture, **target} for picture, target in samples], lambda batch: batch),
    "pairs": (lambda samples: samples, lambda batch: [target for _, target in batch]),
    "stacked": (
        lambda samples: (torch.stack([picture for picture, _ in samples]), [target for _, target in samples]),
        lambda batch: batch[1],
    ),
}
collate, targets_of = COLLATIONS[sys.argv[1]]
torch.manual_seed(0)
dataset = Harbours()
for batch in DataLoader(dataset, int(sys.argv[2]), shuffle=True, num_workers=1, collate_fn=collate):
    with open("given", "a") as given:
        for target in targets_of(batch):
            boxes = zip(target["labels"].tolist(), target["boxes"].tolist(), strict=True)
            listed = (
                "Box {} from {:.0f}, {:.0f} to {:.0f}, {:.0f}".format(dataset.classes[label], *box)
                for label, box in boxes
            )
            print(target["index"], *listed, sep=";", file=given)
