"""Loaders of no particular library, under loaderscope.watch(). Tests find a line by its [label]."""

import copy
import pickle
import time
import traceback

import loaderscope
import numpy as np


class Shelf:
    batch_size = 4

    def __len__(self):
        return 3

    def __iter__(self):
        for index in range(3):
            yield {"image": np.full((4, 8, 8), index, np.float32), "meta": {"label": np.arange(4)}}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print("closed")


def rows(count, seconds=0.0, width=4):
    for index in range(count):
        time.sleep(seconds)
        yield np.full((2, width), index, np.int32)


def torn():
    yield np.zeros(2)
    raise ValueError("torn")


with loaderscope.watch(Shelf()) as shelf:
    shelf.colour = "red"
    print(len(shelf), shelf.batch_size, vars(shelf), isinstance(shelf, Shelf), hasattr(shelf, "__next__"))
    for _ in range(2):
        print([int(batch["image"].sum()) for batch in shelf])
    print(next(iter(shelf))["image"].shape, type(pickle.loads(pickle.dumps(shelf))), type(copy.deepcopy(shelf)))

for _ in range(3):
    generator = loaderscope.watch(rows(2))
    print(hasattr(generator, "__len__"), iter(generator) is generator, len(list(generator)))

for numbers in [loaderscope.watch([1, 2, 3], "numbers") for _ in range(2)]:
    print(numbers[1], 3 in numbers, numbers == [1, 2, 3], numbers, sum(numbers), bool(numbers))

print(list(loaderscope.watch(loaderscope.watch(range(2), "once"), "twice")), loaderscope.watch(5))
print(len(list(loaderscope.watch((2 * row for row in loaderscope.watch(rows(3), "inner")), "outer"))))

try:
    list(loaderscope.watch(torn()))
except ValueError as error:
    print([frame.name for frame in traceback.extract_tb(error.__traceback__) if frame.name != "call"])

slow = loaderscope.watch(rows(40, 0.02), "slow")  # [slow-made]
for _ in slow:  # [slow-loop]
    time.sleep(0.002)

kept = list(loaderscope.watch(rows(240, width=1 << 15), "kept"))
