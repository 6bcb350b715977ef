"""PyTorch's memory snapshots in info, check, report and screenshot."""

import contextlib
import json
import os
import pickle
import pickletools

import pytest
from PIL import Image
from torch_allocator import MIB, Allocator, OutOfMemory, dump, fragmented_run, frames_at, random_run

CONFS = ["", "expandable_segments:True", "max_split_size_mb:32,roundup_power2_divisions:4"]


def expected_figures(snapshot):
    blocks = [block for segment in snapshot["segments"] for block in segment["blocks"]]
    (events,) = filter(None, snapshot["device_traces"])
    level = peak = requested = sum(b["requested_size"] for b in blocks if b["state"] != "inactive")
    for event in reversed(events):
        level += {"alloc": -1, "free_completed": 1}.get(event["action"], 0) * event["size"]
        peak = max(peak, level)
    return {
        "segments": len(snapshot["segments"]),
        "reserved_bytes": sum(segment["total_size"] for segment in snapshot["segments"]),
        "allocated_bytes": sum(b["size"] for b in blocks if b["state"] == "active_allocated"),
        "requested_bytes": requested,
        "peak_requested_bytes": peak,
        "trace_events": len(events),
        "oom_events": sum(event["action"] == "oom" for event in events),
        "problems": [],
    }


def findings_of(program, path, status=1):
    return {finding["kind"]: finding for finding in program.json("report", path, status=status)["findings"]}


@pytest.mark.parametrize("kept", [None, 300, 1])
@pytest.mark.parametrize("conf", CONFS)
def test_figures_hold_from_any_starting_point(program, tmp_path, conf, kept):
    for seed in range(3):
        snapshot = random_run(seed, conf=conf, capacity=400 * MIB, max_entries=kept, device=seed).snapshot()
        info = program.json("info", dump(snapshot, tmp_path / "run.pickle", protocol=2 + seed))
        assert {key: info[key] for key in expected_figures(snapshot)} == expected_figures(snapshot)
        assert [device["device"] for device in info["devices"]] == [seed]


def test_the_random_runs_hold_every_kind_of_event():
    runs = [random_run(0, conf=conf, capacity=400 * MIB) for conf in CONFS]
    actions = {"segment_alloc", "segment_free", "segment_map", "segment_unmap", "oom"}
    assert {event["action"] for run in runs for event in run.trace} > actions


def test_other_writers_of_the_same_values_are_read_alike(program, tmp_path):
    snapshot = random_run(1).snapshot()
    expected = program.json("info", dump(snapshot, tmp_path / "plain.pickle"))
    unshared = json.loads(json.dumps(snapshot))
    unshared["later_key"] = {"pi": 3.14, "none": None, "huge": 1 << 200, "text": "x" * 5000}
    for content in (pickle.dumps(unshared, 5), pickletools.optimize(pickle.dumps(snapshot, 3))):
        (tmp_path / "memory").write_bytes(content)
        assert program.json("info", tmp_path / "memory") == expected


def test_older_generations_open(program, tmp_path):
    history = [{"addr": 4096, "real_size": 100, "frames": frames_at(5)}]
    blocks = [{"size": 1024, "state": "inactive", "history": history * 3}, {"size": 512, "state": "active_allocated"}]
    blocks.append({"size": 512, "state": "active_awaiting_free", "history": history})
    segment = {"device": 1, "address": 0xFF00_0000_0000_0000, "total_size": 2 * MIB, "stream": 0, "blocks": blocks}
    for snapshot in ([segment], {"segments": [segment], "device_traces": [[], []]}):
        info = program.json("info", dump(snapshot, tmp_path / "old.bin"))
        assert (info["allocated_bytes"], info["requested_bytes"], info["allocations"]) == (512, 612, 2)
    assert program.json("info", dump([], tmp_path / "empty.pickle"))["segments"] == 0


def test_missing_events_are_reported_and_passed_over(program, tmp_path):
    snapshot = random_run(2).snapshot()
    (events,) = snapshot["device_traces"]
    events[:] = [event for event in events if event["action"] != "free_requested"]
    assert program.json("check", dump(snapshot, tmp_path / "a.pickle"))["problems"] == []
    events[:] = [event for event in events if event["action"] != "free_completed"]
    (problem,) = program.json("check", dump(snapshot, tmp_path / "a.pickle"), status=1)["problems"]
    assert "do not lead to its segments" in problem["message"]
    assert "gpu-out-of-memory" in program.json("report", tmp_path / "a.pickle")["not_measured"]


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_global_is_refused_by_its_offset_and_never_called(program, tmp_path, protocol):
    path = dump({"segments": [], "more": MakesFolder(tmp_path / "made")}, tmp_path / "odd.pkl", protocol)
    offset = next(at for op, _, at in pickletools.genops(path.read_bytes()) if "GLOBAL" in op.name)
    for words in (["info"], ["check"], ["report"], ["predict"], ["screenshot", "-o", tmp_path / "a.png"]):
        assert f"odd.pkl, byte {offset}: the pickle names or calls a Python global" in program.refusal(*words, path)
    assert not (tmp_path / "made").exists()


def test_what_is_no_snapshot_is_refused_with_the_reason(program, tmp_path):
    def reason(content):
        (tmp_path / "a.pickle").write_bytes(content if isinstance(content, bytes) else pickle.dumps(content))
        return program.refusal("info", tmp_path / "a.pickle")

    loop = []
    loop.append(loop)
    segment = {"address": 0, "total_size": 4096, "blocks": [{"size": 1, "state": "inactive"}] * 4096}
    assert "truncated" in reason(pickle.dumps(random_run(0).snapshot())[:5000])
    assert "no list of segments" in reason({"weights": [1, 2]})
    assert "holds itself" in reason({"segments": loop})
    assert "nests deeper" in reason(b"\x80\x04" + b"](" * 100_000)
    assert "repeat one another" in reason([segment] * 4096)
    assert "lie outside it" in reason([segment | {"total_size": 100}])
    assert 'segment 0 lacks a possible "total_size"' in reason([segment | {"total_size": -1}])
    assert "holds no samples" in program.refusal("sample", dump(random_run(0).snapshot(), tmp_path / "b.pickle"), 0)


def test_fragmentation_names_the_pinning_line_and_a_setting_that_does_help(program, tmp_path):
    found = findings_of(program, dump(fragmented_run().snapshot(), tmp_path / "a.pickle"))
    assert list(found) == ["gpu-fragmentation", "gpu-out-of-memory"]
    assert [found[kind]["frames"][0]["line"] for kind in found] == [31, 40]
    assert "850 MiB is free" in found["gpu-fragmentation"]["message"]
    conf = found["gpu-out-of-memory"]["fix"].removeprefix("set PYTORCH_ALLOC_CONF=").split()[0]
    assert fragmented_run(conf).failures == 0


def test_a_healthy_snapshots_report_gives_its_peak_and_top_lines(program, tmp_path):
    allocator = Allocator()
    allocator.alloc(30 * MIB, line=11)
    allocator.free(allocator.alloc(100 * MIB, line=12))
    allocator.alloc(20 * MIB, line=13)
    path = dump(allocator.snapshot(), tmp_path / "a.pickle")
    (peak,) = program.json("report", path)["gpu_peaks"]
    assert peak["peak_allocated_bytes"] == 130 * MIB
    assert [(site["line"], site["bytes"]) for site in peak["sites"]] == [(12, 100 * MIB), (11, 30 * MIB)]
    text = program.call("report", path).stdout
    assert "GPU 0 held 130 MiB at its peak" in text
    assert "100 MiB  /project/train.py:12" in text
    assert "double-free" not in text


def test_no_setting_is_offered_where_none_helps(program, tmp_path):
    allocator = Allocator(capacity=100 * MIB)
    with contextlib.suppress(OutOfMemory):
        while True:
            allocator.alloc(30 * MIB, line=12)
    found = findings_of(program, dump(allocator.snapshot(), tmp_path / "a.pickle"))
    assert list(found) == ["gpu-out-of-memory"]
    assert "ALLOC_CONF" not in found["gpu-out-of-memory"]["fix"]


def test_retries_count_and_a_programs_own_emptying_does_not(program, tmp_path):
    def run(capacity, tidy):
        allocator = Allocator(capacity=capacity)
        for block in [allocator.alloc(200 * MIB) for _ in range(4)]:
            allocator.free(block)
        fillers = [allocator.alloc(size * MIB, line=size) for _ in range(4) for size in (30, 170)][1::2]
        for block in fillers:
            allocator.free(block)
        for size in range(180, 260, 10):
            allocator.free(allocator.alloc(size * MIB))
            if tidy:
                allocator.empty_cache()
        return dump(allocator.snapshot(), tmp_path / "a.pickle")

    found = findings_of(program, run(1100 * MIB, tidy=False))
    assert list(found) == ["gpu-fragmentation"]
    assert "expandable_segments:True" in found["gpu-fragmentation"]["fix"]
    assert findings_of(program, run(1100 * MIB, tidy=True), status=0) == {}


@pytest.mark.parametrize(
    ("mark", "kept_steps", "severity"),
    [("Optimizer.step#SGD.step", 99, "warning"), ("enumerate(DataLoader)#x", 99, "warning"), ("", 99, "note")]
    + [("Optimizer.step#SGD.step", 20, None)],
)
def test_growth_is_judged_by_steps(program, tmp_path, mark, kept_steps, severity):
    allocator = Allocator()
    for step in range(70):
        activations = allocator.alloc(300 * MIB, line=11)
        if step < kept_steps:
            allocator.alloc(4 * MIB, line=12)
        allocator.free(activations)
        if mark:
            allocator.annotate(mark)
        allocator.now_us += 150_000
    found = findings_of(program, dump(allocator.snapshot(), tmp_path / "a.pickle"), int(severity == "warning"))
    assert [(finding["severity"], finding["frames"][0]["line"]) for finding in found.values()] == (
        [(severity, 12)] if severity else []
    )


@pytest.mark.parametrize("view", ["map", "flame", "what-if"])
def test_each_view_of_memory_is_drawn(program, tmp_path, view):
    path = dump(fragmented_run().snapshot(), tmp_path / "a.pickle")
    done = program.call("screenshot", path, "--memory-view", view, "-o", tmp_path / "a.png")
    assert done.returncode == 0, done.stderr
    assert Image.open(tmp_path / "a.png").size == (1600, 960)
