"""Compares the hook's predictions with len(). It runs on any Python that the hook supports."""

import collections
import math
import types

from loaderscope.hook.inspection.static_evaluation import predicted_length

ROWS = 12
ran = []


class Noisy:
    def __getattr__(self, name):
        ran.append(name)
        return 1

    def __add__(self, other):
        ran.append("add")
        return 1

    def __bool__(self):
        ran.append("bool")
        return True


class Settings:
    __slots__ = ("size",)


class Rows:
    per_class = 7

    def __init__(self):
        self.items = list(range(50))
        self.size = 8
        self.limit = None
        self.split = "train"
        self.table = {"train": (1, 2, 3)}
        self.made = collections.defaultdict(list)
        self.options = types.SimpleNamespace(count=9)
        self.slotted = Settings()
        self.slotted.size = 5
        self.noisy = Noisy()

    @property
    def count(self):
        return len(self.items)

    def batches(self, size):
        whole = self.count // size
        if self.count % size != 0:
            whole += 1
        return whole

    def stores(self):
        self.size = 3
        return 3

    def yields(self):
        return 3
        yield

    def for_ever(self):
        return self.for_ever()


def closing_over(size):
    return lambda self: size


KNOWN = [
    lambda self: 960,
    lambda self: ROWS * self.per_class,
    lambda self: len(self.items) - self.size + 1,
    lambda self: -(-len(self.items) // self.size),
    lambda self: math.ceil(self.count / self.size),
    lambda self: int(self.count * 0.8),
    lambda self: min(self.count, self.size),
    lambda self: self.batches(self.size),
    lambda self: self.batches(10),
    lambda self: self.count if self.limit is None else self.limit,
    lambda self: 1 if self.limit is not None else 2,
    lambda self: 1 if self.split == "train" else 2,
    lambda self: 1 if self.limit else 2,
    lambda self: len(self.table[self.split]),
    lambda self: self.items[-1],
    lambda self: self.options.count,
    lambda self: self.slotted.size,
    closing_over(4),
]
UNKNOWN = [
    lambda self: self.noisy.size,
    lambda self: self.noisy + 1,
    lambda self: 1 if self.noisy else 2,
    lambda self: len(self.made["new"]),
    lambda self: self.items.pop(),
    lambda self: sum(1 for _ in self.items),
    lambda self: self.size // 0,
    Rows.stores,
    Rows.yields,
    Rows.for_ever,
]

for length in KNOWN + UNKNOWN:
    rows = type("Sized", (Rows,), {"__len__": length})()
    predicted = predicted_length(rows)
    assert (ran, rows.made, rows.size, len(rows.items)) == ([], {}, 8, 50)
    assert predicted == (len(rows) if length in KNOWN else None), (length.__code__.co_firstlineno, predicted)
print(len(KNOWN), "known,", len(UNKNOWN), "unknown")
