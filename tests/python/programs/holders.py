"""Keeps its batches in the ways that its arguments name, each in a process of its own."""

import collections
import gc
import itertools
import os
import sys
import time
import weakref

import numpy
import torch
from torch.utils.data import DataLoader, Dataset

BATCHES = 64


def batches(workers=0, **options):
    return DataLoader(torch.ones(BATCHES * 4, 256), batch_size=4, num_workers=workers, **options)


def losses():
    model = torch.nn.Sequential(torch.nn.Linear(256, 4), torch.nn.Tanh(), torch.nn.Linear(4, 1))
    losses = []  # [losses]
    for x in batches():
        losses.append(model(x).sum())


def running_total():
    model = torch.nn.Linear(256, 1)
    total = 0
    for x in batches():
        total = total + model(x).sum()


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight):
        context.save_for_backward(x)
        return x * weight


def own_function():
    weight = torch.ones(1, requires_grad=True)
    outputs = []
    for x in batches():
        outputs.append(Square.apply(x, weight))


class Trainer:
    def __init__(self):
        self.history = []  # [attribute]

    def fit(self, loader):
        for x in loader:  # [received]
            self.history.append({"x": x, "step": len(self.history)})


def attribute():
    trainer = Trainer()
    trainer.fit(batches(workers=1))


CACHE = {}


def cache():
    for step, x in enumerate(batches()):
        CACHE["train", step] = x


def closure():
    def make_logger():
        kept = []
        return lambda x: kept.append(x)

    log = make_logger()
    for x in batches():
        log(x)


def queue():
    recent = collections.deque()
    for x in batches():
        recent.append(x)


def view():
    firsts = []
    for x in batches():
        firsts.append(x[0, :2])


def numpy_view():
    rows = []
    for x in batches():
        rows.append(x.numpy()[1])


def cycle():
    for _ in zip(range(BATCHES), itertools.cycle(batches()), strict=False):
        pass


def generator():
    def remembering():
        seen = []
        while True:
            seen.append((yield))

    sink = remembering()
    next(sink)
    for x in batches():
        sink.send(x)


def numpy_batches():
    arrays = []
    for x in batches(collate_fn=numpy.stack):
        arrays.append(x[1:])


def in_a_library():
    for x in batches():
        vars(weakref).setdefault("stash", []).append(x)


def paused():
    """As the hook does when the program is paused, long before batches would count as kept."""
    for step, held in enumerate(batches()):
        if step == 0:
            first = {"batch": held}
        if step == 3:
            sys.modules["loaderscope.hook.retention.retained_batches"].explain_now()
    return first


class Slotted:
    __slots__ = ("items",)


def slots():
    box = Slotted()
    box.items = collections.defaultdict(list)
    for x in batches():
        box.items["a"].append(x)


calls = []


def noted(name):
    return lambda *arguments, **options: calls.append(name)


class Touchy:
    __getattr__ = __getattribute__ = __len__ = __iter__ = __repr__ = __bool__ = __sizeof__ = noted("object")
    __dict__ = property(noted("__dict__"))


class TouchyList(list):
    __len__ = __iter__ = __reversed__ = __getitem__ = noted("list")


class TouchyTensor(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, arguments=(), options=None):
        calls.append("tensor")
        return super().__torch_function__(function, types, arguments, options)


def with_locals(loader):
    settings = locals()
    kept = list(loader)
    return sorted(settings), len(kept)


def traced_later(loader):
    """A debugger that attaches after a search writes the frame's snapshot back."""
    kept = []
    for x in loader:
        kept.append(x)
    sys._getframe().f_trace = tracer = lambda *_: None
    sys.settrace(tracer)
    count = len(kept)
    sys.settrace(None)
    return count, len(kept)


def harmless():
    """Prints what a search would change if it were careless."""
    gc.disable()
    touchy = {Touchy(): TouchyList([Touchy(), torch.ones(1).as_subclass(TouchyTensor)])}
    weight = torch.ones(1, requires_grad=True)
    temporary = torch.ones(1)
    watched = [weakref.ref(temporary)]
    kept = []
    calls.clear()
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x, noted("unpack")):
        for x in batches():
            watched.append(weakref.ref(x))
            kept.append(x * weight)
            if len(kept) == 1:
                weakref.stash = kept.pop()  # Out of sight, so that every round of the search runs.
                kept.append(None)
    del temporary, x, kept, weakref.stash
    print("calls", calls, "alive", sum(each() is not None for each in watched), "gc", gc.isenabled(), len(touchy))


def snapshots():
    print(with_locals(batches()), flush=True)


def traced():
    print(traced_later(batches()), flush=True)


class Paths(Dataset):
    def __init__(self):
        self.classes = [f"class {number}" for number in range(1000)]
        self.index = {"paths": [f"{'folder/' * 12}{number:09}.jpeg" for number in range(600_000)]}  # [paths]

    def __len__(self):
        return 300

    def __getitem__(self, index):
        time.sleep(0.01)
        return sum(map(len, self.index["paths"][index * 2000 : (index + 1) * 2000]))


def paths():
    for _ in DataLoader(Paths(), batch_size=4, num_workers=1, multiprocessing_context="fork"):
        pass


if __name__ == "__main__":
    torch.set_num_threads(1)
    for style in sys.argv[1:-1]:
        if os.fork() == 0:
            globals()[style]()
            os._exit(0)
        assert os.wait()[1] == 0
    globals()[sys.argv[-1]]()
