"""The program in docs/images/lines.png and what-if.png. One worker cannot keep up with its slow store."""

import io
import time

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms.functional import to_tensor

stored = io.BytesIO()
Image.effect_mandelbrot((320, 240), (-2, -1, 1, 1), 50).convert("RGB").save(stored, "JPEG")


def download(index: int) -> bytes:
    time.sleep(0.01)  # Stands for a request to a server.
    return stored.getvalue()


class Photos(Dataset):
    def __len__(self) -> int:
        return 480

    def __getitem__(self, index: int) -> torch.Tensor:
        data = download(index)
        image = Image.open(io.BytesIO(data)).convert("RGB")
        image = image.resize((128, 128), Image.Resampling.LANCZOS)
        return to_tensor(image)


for _ in DataLoader(Photos(), batch_size=8, num_workers=1):
    time.sleep(0.025)
