"""Holds containers of small objects, and prints what Python has allocated for each. It needs no other package."""

import dataclasses
import json
import tracemalloc

import loaderscope


@dataclasses.dataclass
class Entry:
    name: str
    weight: float


def traced(make):
    """What it makes, with the bytes that Python has allocated for that."""
    tracemalloc.start()
    made = make()
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return made, size


def main():
    sizes = {}
    entries, sizes["entries"] = traced(lambda: [Entry(f"entry {i:020}", i / 2) for i in range(100_000)])
    records, sizes["records"] = traced(
        lambda: [{"id": i + 999, "tags": (f"t{i}", "é" * (i % 700))} for i in range(50_000)]
    )
    words, sizes["words"] = traced(lambda: {f"word {i:020}" for i in range(200_000)})
    for _ in loaderscope.watch([[1, 2]] * 4):
        assert entries and records and words
    print(json.dumps(sizes))


if __name__ == "__main__":
    main()
