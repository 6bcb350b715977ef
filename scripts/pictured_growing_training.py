"""The program in docs/images/owners.png. It keeps each step's hidden features by mistake."""

import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Table(Dataset):
    def __init__(self) -> None:
        self.features = torch.rand(20_480, 1024)

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return self.features[index], index % 10


torch.set_num_threads(1)
dataset = Table()
model = nn.Sequential(nn.Linear(1024, 2048), nn.ReLU(), nn.Linear(2048, 10))
optimizer = torch.optim.Adam(model.parameters())
history = []
for rows, labels in DataLoader(dataset, batch_size=256, shuffle=True, num_workers=2):
    hidden = model[:2](rows)
    nn.functional.cross_entropy(model[2](hidden), labels).backward()
    optimizer.step()
    optimizer.zero_grad()
    history.append(hidden.detach())
    time.sleep(0.02)
