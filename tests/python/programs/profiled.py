"""Trains under each of the profilers and tracers that look into Python's frames."""

import cProfile
import pstats
import sys
import tracemalloc

import torch
from torch.utils.data import DataLoader, TensorDataset


def train():
    model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.ReLU())
    optimizer = torch.optim.SGD(model.parameters())
    for (values,) in DataLoader(TensorDataset(torch.randn(6, 4)), 2):
        model(values).sum().backward()
        optimizer.step()


def optimizers_in(events):
    return sum(bool(getattr(one.extra_fields, "optimizer", None)) + optimizers_in(one.children) for one in events)


def read_variables(frame, event, _):
    len(frame.f_locals)
    return read_variables


# PyTorch's profiler keeps a pointer to the name of a module's code, which is freed once the module is imported. So what
# PyTorch imports on first use must be there already, or reading the events fails now and then, recorded or not.
with torch.profiler.profile(), torch.profiler.record_function("first use"):
    pass

with torch.profiler.profile(with_stack=True, profile_memory=True, record_shapes=True) as profile:
    train()
print(sorted(event.name for event in profile.events() if event.name.startswith("nn.Module")))
print("optimizers:", optimizers_in(profile.profiler.kineto_results.experimental_event_tree()))

with cProfile.Profile() as profile:
    train()
print([calls for (_, _, name), (calls, *_) in pstats.Stats(profile).stats.items() if name == "forward"].count(3))

tracemalloc.start()
train()
tracemalloc.stop()

sys.settrace(read_variables)
train()
sys.settrace(None)
