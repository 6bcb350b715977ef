"""Both passes of Pillow's resize allocate through the same innermost calls. With an argument, samples are resized."""

import sys

from PIL import Image
from torch.utils.data import DataLoader

PICTURE = Image.new("RGB", (64, 64))


class Pictures:
    def __len__(self):
        return 2000

    def __getitem__(self, index):
        if len(sys.argv) > 1:
            PICTURE.resize((48, 48))
        return index


for _ in DataLoader(Pictures(), batch_size=16):
    pass
