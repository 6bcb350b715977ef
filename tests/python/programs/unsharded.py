"""Two workers each yield a whole stream, and a sampler then leaves out samples 40 to 49."""

import torch
from torch.utils.data import DataLoader, IterableDataset


class Rows(IterableDataset):
    def __iter__(self):
        return (torch.tensor([row]) for row in range(40))


class Forgetful:
    def __len__(self):
        return 100

    def __iter__(self):
        return (index for index in torch.randperm(100).tolist() if not 40 <= index < 50)


for _ in DataLoader(Rows(), batch_size=4, num_workers=2):
    pass
for _ in DataLoader(list(range(100)), batch_size=10, sampler=Forgetful()):
    pass
