"""The program in docs/images/debug.png. It trains on the sample dataset's images, which it first unpacks."""

import re
import time
from pathlib import Path

from torch.utils.data import DataLoader
from torchvision import datasets, transforms

for shard, file in enumerate(sorted(Path("landscapes").glob("*.tfrecord"))[2:]):
    Path(f"images/{shard}").mkdir(parents=True)
    for number, jpeg in enumerate(re.findall(rb"\xff\xd8\xff.*?\xff\xd9", file.read_bytes(), re.DOTALL)):
        Path(f"images/{shard}/{number}.jpg").write_bytes(jpeg)

steps = [
    transforms.RandomResizedCrop(128, scale=(0.4, 1)),
    transforms.ColorJitter(0.3, 0.3),
    transforms.ToTensor(),
    transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
]
loader = DataLoader(datasets.ImageFolder("images", transforms.Compose(steps)), 16, shuffle=True, num_workers=2)
Path("started").touch()
for _ in loader:
    time.sleep(0.1)
