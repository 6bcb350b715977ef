"""Sample 22 makes the model raise. The argument says how the loop takes its batches."""

import sys

import torch
from torch.utils.data import DataLoader, TensorDataset

loader = DataLoader(TensorDataset(torch.arange(40.0)), batch_size=4, num_workers=int(sys.argv[2]))


def model(values):
    if (values == 22).any():
        raise ValueError("a value is out of range")  # [raises]


def one_ahead(batches):
    iterator = iter(batches)
    current = next(iterator)
    for following in iterator:
        yield current
        current = following
    yield current


def plain():
    for (values,) in loader:
        model(values)


def copied():
    for (values,) in loader:
        values = values.double()
        model(values)


def ahead():
    for (values,) in one_ahead(loader):
        model(values)


def ahead_and_copied():
    for (values,) in one_ahead(loader):
        model(values.double())


def gathered():
    iterator = iter(loader)
    while True:
        for (values,) in [next(iterator) for _ in range(4)]:
            model(values)


def fails_late():
    """As a kernel's assertion does, once the host looks at a result."""
    layer = torch.nn.Linear(4, 1)
    optimizer = torch.optim.SGD(layer.parameters())
    for (values,) in one_ahead(loader):
        layer(values).backward()
        optimizer.step()
        if (values == 22).any():
            raise RuntimeError("CUDA error: device-side assert triggered\nFor debugging consider passing a flag")


def after_the_loop():
    for (values,) in loader:
        if values[0] == 20:
            break
    model(values)


def caught():
    for (values,) in loader:
        try:
            model(values)
        except ValueError as error:
            sys.last_value = error  # As a test runner does.


def interrupted():
    for _ in loader:
        raise KeyboardInterrupt


def spawned():
    torch.multiprocessing.start_processes(lambda rank: plain(), start_method="fork")


globals()[sys.argv[1]]()
