"""Loops that read ahead of their model in the usual ways. Each has a loader named after it."""

import itertools
import queue
import sys
import threading
import time

import torch
from torch.utils.data import DataLoader
from witness import Numbered, Witness

DEVICE = sys.argv[1]


def moved(batches):
    return (batch["values"].to(DEVICE) for batch in batches)


def one_ahead(batches):
    batches = iter(batches)
    current = next(batches)
    for following in batches:
        yield current
        current = following
    yield current


def gathered(batches):
    while group := list(itertools.islice(batches, 3)):
        yield from group


def in_thread(batches):
    ready = queue.SimpleQueue()

    def fill():
        for batch in batches:
            ready.put(batch)
        ready.put(None)

    threading.Thread(target=fill).start()
    while (batch := ready.get()) is not None:
        yield batch


def plain(loader):
    return moved(loader)


def ahead(loader):
    return one_ahead(moved(loader))


def accumulated(loader):
    return gathered(one_ahead(moved(loader)))


def threaded(loader):
    return in_thread(moved(loader))


def endless(loader):
    return itertools.islice(one_ahead(moved(itertools.chain.from_iterable(itertools.repeat(loader)))), 30)


def skipping(loader):
    return itertools.islice(one_ahead(moved(loader)), 5, None)


def untraceable(loader):
    return (values.clone() for values in gathered(one_ahead(moved(loader))))


def train(loop, batches_per_step=1):
    model = Witness().to(DEVICE)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    loader = DataLoader(type(loop.__name__, (Numbered,), {})(), 4, shuffle=True)
    for count, values in enumerate(loop(loader), 1):
        model(values)["loss"].backward()
        time.sleep(0.002)
        if count % batches_per_step == 0:
            optimizer.step()


def by_hand():
    model = Witness().to(DEVICE)
    batches = iter(DataLoader(type("by_hand", (Numbered,), {})(), 4, shuffle=True))
    following = next(batches)
    while following is not None:
        current, following = following["values"].to(DEVICE), next(batches, None)
        model(current)["loss"].backward()


def two_models():
    """As in a GAN, one of them is called with no batch, and each has a backward pass and a step of its own."""
    critic, maker = Witness().to(DEVICE), Witness().to(DEVICE)
    optimizer = torch.optim.SGD([*critic.parameters(), *maker.parameters()], 0.1)
    for values in ahead(DataLoader(type("two_models", (Numbered,), {})(), 4, shuffle=True)):
        for model, inputs in ((critic, values), (maker, torch.full((1, 1), -1.0).to(DEVICE))):
            model(inputs)["loss"].backward()
            optimizer.step()


for simple in (plain, ahead, threaded, endless, skipping):
    train(simple)
for gathering in (accumulated, untraceable):
    train(gathering, 3)
by_hand()
two_models()
