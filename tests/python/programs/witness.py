"""A dataset and a model that show which batch the model has: its loss is the index of that batch's first sample."""

import torch


class Numbered(torch.utils.data.Dataset):
    def __init__(self, size=48):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):  # [getitem]
        return {"values": torch.full((8,), float(index))}


class _FirstValue(torch.autograd.Function):
    """It only copies, which a stand-in for a GPU can do."""

    @staticmethod
    def forward(context, values, weight):
        return values[0, 0].clone()

    @staticmethod
    def backward(context, gradient):
        return None, None


class Witness(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))

    def forward(self, values):
        return {"loss": _FirstValue.apply(values, self.weight)}
