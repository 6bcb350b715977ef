"""Every tensor that goes to the GPU lies at one address, as when an allocator hands out what was just freed."""

import numpy as np
import torch
from torch.utils.data import DataLoader
from witness import Numbered, Witness

BUFFER = np.zeros((4, 8), "f")


class WitnessWithNoise(Witness):
    def forward(self, values, noise=None):
        return super().forward(values)


model = WitnessWithNoise().cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.1)


def in_buffer(values):
    BUFFER[:] = values
    return torch.from_numpy(BUFFER)


def loader_of(name):
    dataset = type(name, (Numbered,), {})()
    return DataLoader(dataset, 4, collate_fn=lambda samples: in_buffer([one["values"].tolist() for one in samples]))


def on_gpu(name):
    return map(torch.Tensor.cuda, loader_of(name))


def train(name, steps, between=lambda step: None):
    batches = on_gpu(name)
    following = next(batches)
    for step in range(steps):
        current, following = following, next(batches)
        noise = in_buffer(-1).cuda()
        model(current, noise)["loss"].backward()
        optimizer.step()
        between(step)


@torch.no_grad()
def look_at_other_data(step):
    if step == 3:
        for values in on_gpu("evaluated"):
            model(values)


def abandon_before_copying():
    batches = iter(loader_of("uncopied"))
    current, _ = next(batches).cuda(), next(batches)
    model(current)["loss"].backward()


train("abandoned", 6)
abandon_before_copying()
train("interrupted", 8, look_at_other_data)
