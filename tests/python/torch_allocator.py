"""PyTorch's CUDA caching allocator in the plainest code: each segment is a list of blocks, searched from end to end.

It writes the events and snapshots that PyTorch would, including those that public snapshots lack.
"""

import contextlib
import pickle
import random
from collections import deque
from dataclasses import dataclass, field

MIB = 1 << 20
START_US = 1_700_000_000_000_000


class OutOfMemory(Exception):
    pass


def round_up(size, step):
    return -(-size // step) * step


def frames_at(line, function="step"):
    return [
        {"filename": "??", "line": 0, "name": "torch::unwind::unwind()"},
        {"filename": "/venv/lib/python3.11/site-packages/torch/nn/functional.py", "line": 7, "name": "linear"},
        {"filename": "/project/train.py", "line": line, "name": function},
        {"filename": "/project/train.py", "line": 99, "name": "<module>"},
    ]


@dataclass(eq=False)
class Block:
    address: int
    size: int
    state: str = "inactive"  # Or "unmapped", or one of the active ones.
    requested: int = 0
    frames: list = field(default_factory=list)


@dataclass(eq=False)
class Segment:
    stream: int
    small: bool
    pool: tuple
    expandable: bool
    blocks: list

    def tidy(self):
        merged = []
        for block in self.blocks:
            if merged and merged[-1].state == block.state and not block.state.startswith("active"):
                merged[-1].size += block.size
            elif block.size:
                merged.append(block)
        self.blocks = merged

    def carve(self, block, address, size, state):
        before = Block(block.address, address - block.address, block.state)
        after = Block(address + size, block.address + block.size - address - size, block.state)
        middle = Block(address, size, state)
        index = self.blocks.index(block)
        self.blocks[index : index + 1] = [before, middle, after]
        self.tidy()
        return middle

    def at(self, address):
        return next((b for b in self.blocks if b.address <= address < b.address + b.size), None)


class Allocator:
    def __init__(self, conf="", capacity=1 << 40, device=0, max_entries=None):
        options = dict(option.split(":") for option in conf.split(",") if option)
        self.conf, self.capacity, self.device = conf, capacity, device
        self.expandable = options.get("expandable_segments") == "True"
        self.max_split = int(options.get("max_split_size_mb", 1 << 40)) * MIB
        self.divisions = int(options.get("roundup_power2_divisions", 0))
        self.segments = []
        self.trace = deque(maxlen=max_entries)
        self.annotations = []
        self.now_us = START_US
        self.next_address = 0x7F00_0000_0000
        self.reserved = self.peak_reserved = self.maps = self.retries = self.failures = self.allocations = 0

    def clock_us(self):
        self.now_us += 10
        return self.now_us

    def record(self, action, address, size, stream, frames):
        place = {"device_free" if action == "oom" else "addr": address}
        event = {
            "action": action,
            **place,
            "size": size,
            "stream": stream,
            "time_us": self.clock_us(),
            "frames": frames,
        }
        self.trace.append(event)

    def annotate(self, name):
        for stage in ("START", "END"):
            self.annotations.append({"name": name, "stage": stage, "device": self.device, "time_us": self.clock_us()})

    def rounded(self, size):
        if self.divisions > 1 and size > 512 * self.divisions:
            return round_up(size, (1 << size.bit_length() - 1) // self.divisions)
        return round_up(size, 512)

    def reserve(self, action, address, size, stream, frames):
        if self.reserved + size > self.capacity:
            return False
        self.reserved += size
        self.peak_reserved = max(self.peak_reserved, self.reserved)
        self.maps += 1
        self.record(action, address, size, stream, frames)
        return True

    def free_blocks(self, segments):
        found = [(block, segment) for segment in segments for block in segment.blocks if block.state == "inactive"]
        return sorted(found, key=lambda pair: (pair[0].size, pair[0].address))

    def best_fit(self, size, segments):
        def reach(pair):
            after = pair[1].at(pair[0].address + pair[0].size)
            return pair[0].size + (after.size if after and after.state == "unmapped" else 0)

        fitting = [pair for pair in self.free_blocks(segments) if pair[0].size >= size]
        while len(fitting) > 1 and fitting[0][1].expandable and reach(fitting[1]) < reach(fitting[0]):
            del fitting[0]
        too_large = self.max_split if size < self.max_split else size + 20 * MIB
        return fitting[0] if fitting and fitting[0][0].size < too_large else None

    def grow(self, size, stream, pool, frames):
        small = size <= MIB
        page = 2 * MIB if small else 20 * MIB
        if not self.expandable or pool != (0, 0):
            total = page if size < 10 * MIB else round_up(size, 2 * MIB)
            if not self.reserve("segment_alloc", self.next_address, total, stream, frames):
                return None
            self.segments.append(Segment(stream, small, pool, False, [Block(self.next_address, total)]))
            self.next_address += total
            return self.segments[-1].blocks[0], self.segments[-1]
        if not self.segments_of(stream, small, pool):
            self.next_address = round_up(self.next_address, page)
            self.segments.append(Segment(stream, small, pool, True, [Block(self.next_address, page << 16, "unmapped")]))
            self.next_address += page << 17
        (segment,) = self.segments_of(stream, small, pool)
        for index, hole in enumerate(segment.blocks):
            first = index - 1 if index and segment.blocks[index - 1].state == "inactive" else index
            busy = [b.address for b in segment.blocks[first:] if b.state.startswith("active")]
            start = segment.blocks[first].address
            if hole.state == "unmapped" and (not busy or busy[0] - start >= size):
                break
        while (ready := segment.at(start).size if segment.at(start).state == "inactive" else 0) < size:
            hole = segment.at(start + ready)
            amount = min(hole.size, round_up(size - ready, page))
            if not self.reserve("segment_map", hole.address, amount, stream, frames):
                return None
            segment.carve(hole, hole.address, amount, "inactive")
        return segment.at(start), segment

    def segments_of(self, stream, small, pool):
        return [s for s in self.segments if (s.stream, s.small, s.pool) == (stream, small, pool)]

    def release(self, block, segment, frames):
        if segment.expandable:
            page = 2 * MIB if segment.small else 20 * MIB
            start = round_up(block.address, page)
            size = (block.address + block.size) // page * page - start
            if size > 0:
                segment.carve(block, start, size, "unmapped")
                self.reserved -= size
                self.record("segment_unmap", start, size, segment.stream, frames)
        elif len(segment.blocks) == 1 and segment.pool == (0, 0):
            self.segments.remove(segment)
            self.reserved -= block.size
            self.record("segment_free", block.address, block.size, segment.stream, frames)

    def release_oversize(self, size, segments, frames):
        wanted = max(size, self.max_split)
        whole = [s for s in segments if len(s.blocks) == 1 and not s.expandable and s.pool == (0, 0)]
        oversize = [pair for pair in self.free_blocks(whole) if pair[0].size >= self.max_split]
        for block, segment in [pair for pair in oversize if pair[0].size >= wanted][:1] or reversed(oversize):
            if wanted > 0:
                self.release(block, segment, frames)
                wanted -= block.size
        return wanted <= 0

    def empty_cache(self, frames=None):
        for block, segment in self.free_blocks(self.segments):
            self.release(block, segment, frames or frames_at(1, "tidy_up"))

    def alloc(self, requested, stream=0, line=10, pool=(0, 0), frames=None):
        size, frames = self.rounded(requested), frames or frames_at(line)
        own = self.segments_of(stream, size <= MIB, pool)
        found = self.best_fit(size, own) or self.grow(size, stream, pool, frames)
        if not found and self.release_oversize(size, own, frames):
            found = self.grow(size, stream, pool, frames)
        if not found:
            self.retries += 1
            self.empty_cache(frames)
            found = self.grow(size, stream, pool, frames)
        if not found:
            self.failures += 1
            self.record("oom", self.capacity - self.reserved, size, stream, frames)
            raise OutOfMemory
        gap, segment = found
        rest = gap.size - size
        splits = rest >= 512 if segment.small or self.expandable else rest > MIB and size < self.max_split
        block = segment.carve(gap, gap.address, size if splits else gap.size, "active_allocated")
        block.requested, block.frames = requested, frames
        self.allocations += 1
        self.record("alloc", block.address, requested, stream, frames)
        return block

    def free(self, block, pending=False):
        segment = next(s for s in self.segments if block in s.blocks)
        if block.state == "active_allocated":
            self.record("free_requested", block.address, block.requested, segment.stream, block.frames)
        block.state = "active_pending_free" if pending else "inactive"
        if not pending:
            self.record("free_completed", block.address, block.requested, segment.stream, block.frames)
            segment.tidy()

    def listed_segments(self):
        for segment in self.segments:
            runs = [[]]
            for block in segment.blocks:
                if block.state == "unmapped":
                    runs.append([])
                else:
                    runs[-1].append(block)
            for run in filter(None, runs):
                yield {
                    "device": self.device,
                    "address": run[0].address,
                    "total_size": sum(block.size for block in run),
                    "stream": segment.stream,
                    "segment_type": "small" if segment.small else "large",
                    "segment_pool_id": segment.pool,
                    "is_expandable": segment.expandable,
                    "blocks": [
                        {"address": b.address, "size": b.size, "requested_size": b.requested, "state": b.state}
                        | {"frames": b.frames}
                        for b in run
                    ],
                }

    def snapshot(self):
        return {
            "segments": list(self.listed_segments()),
            "device_traces": [[] for _ in range(self.device)] + [list(self.trace)],
            "allocator_settings": {"PYTORCH_CUDA_ALLOC_CONF": self.conf, "expandable_segments": self.expandable},
            "external_annotations": self.annotations,
        }


def dump(snapshot, path, protocol=4):
    path.write_bytes(pickle.dumps(snapshot, protocol))
    return path


def random_run(seed, steps=400, empties=True, **options):
    """Three streams, pending frees and emptied caches. It goes on after a failure."""
    rng = random.Random(seed)
    allocator = Allocator(**options)
    live = []
    for _ in range(steps):
        choice = rng.random()
        if choice < 0.02 and empties:
            allocator.empty_cache()
        elif choice < 0.5 and live:
            pending = rng.random() < 0.1
            index = rng.randrange(len(live))
            allocator.free(live[index] if pending else live.pop(index), pending)
        else:
            try:
                size = rng.randint(1, rng.choice([4096, 2 * MIB, 30 * MIB, 90 * MIB]))
                live.append(allocator.alloc(size, rng.choice([0, 0, 0, 7, 0x55D0C8A41E20]), rng.randint(10, 14)))
            except OutOfMemory:
                pass
    return allocator


def fragmented_run(conf=""):
    """Small blocks pin every large segment, and then a request fails with most of the device free."""
    allocator = Allocator(conf, capacity=1100 * MIB)
    for block in [allocator.alloc(200 * MIB, line=20) for _ in range(5)]:
        allocator.free(block)
    fillers = []
    for _ in range(5):
        allocator.alloc(30 * MIB, line=31)
        fillers.append(allocator.alloc(170 * MIB, line=32))
    for block in fillers:
        allocator.free(block)
    with contextlib.suppress(OutOfMemory):
        allocator.alloc(300 * MIB, line=40)
    return allocator
