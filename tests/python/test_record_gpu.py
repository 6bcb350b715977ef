"""`record` on real PyTorch, with stand-ins for CUDA's allocator and for NVML."""

import json
import sys
import textwrap
from collections import namedtuple
from pathlib import Path

import pytest
from torch_allocator import MIB

Recorded = namedtuple("Recorded", "trace output not_measured findings memory")
PRELUDE = """\
import os, signal, threading, time, torch
from cuda_stand_in import Gpu
from torch.utils.data import DataLoader
MIB = 1 << 20
loader = DataLoader(torch.zeros(1, MIB // 4).expand(120, -1), batch_size=2)
"""


@pytest.fixture
def record(program, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("LOADERSCOPE_NVML_LIBRARY", str(program.path.parents[1] / "lib/libfake_nvml.so"))
    monkeypatch.setenv("FAKE_NVML_GPUS", "2")

    def run(source, status=0, prelude=PRELUDE):
        script, trace = tmp_path / "train.py", tmp_path / "run.lstrace"
        script.write_text(prelude + textwrap.dedent(source))
        done = program.call("record", "-o", trace, "--", sys.executable, script)
        assert done.returncode == status, done.stderr
        lines = script.read_text().splitlines()
        report = json.loads(program.call("report", trace, "--json").stdout)
        findings = {f["kind"]: f for f in report["findings"] if f["kind"].startswith(("gpu-", "pageable-"))}
        for finding in findings.values():
            finding["code"] = lines[finding["frames"][0]["line"] - 1].strip()
        memory = {space["name"]: space for space in program.json("info", trace)["memory"]}
        return Recorded(trace, done.stderr, report["not_measured"], findings, memory)

    return run


def test_kept_batches_and_pageable_copies_are_found_and_figures_are_matched_by_uuid(program, record):
    run = record("""
        gpu = Gpu(conf="expandable_segments:True").start()
        kept = []
        for batch in loader:
            activations = gpu.empty(50 * MIB)
            kept.append(batch.to("cuda"))
            del activations
            time.sleep(0.02)
    """)
    assert {kind: finding["code"] for kind, finding in run.findings.items()} == {
        "gpu-growth": 'kept.append(batch.to("cuda"))',
        "pageable-transfer": 'kept.append(batch.to("cuda"))',
    }
    assert run.findings["gpu-growth"]["title"] == "GPU 0 memory grows by 2 MiB per batch"
    assert "copies of batches" in run.findings["gpu-growth"]["message"]
    assert "pin_memory=False" in run.findings["pageable-transfer"]["message"]
    assert run.memory["GPU 0"]["uuid"].endswith("-000000000001")
    assert (run.memory["GPU 0"]["allocated_bytes"], run.memory["GPU 0"]["device_used_bytes"]) == (120 * MIB, 10 << 30)
    assert (run.memory["Pinned"]["allocated_bytes"], run.memory["Pinned"]["reserved_bytes"]) == (MIB, 4 * MIB)
    assert "GPU 1" not in run.memory
    (device,) = program.json("predict", run.trace)["devices"]
    assert device["placed_as_recorded"] == device["allocations"] == 120


def test_a_sound_loop_is_clean_across_a_gap_and_the_programs_own_snapshots(record):
    run = record("""
        gpu = Gpu(batches_are_pinned=True).start()
        weights = gpu.empty(300 * MIB)
        for step, batch in enumerate(loader):
            on_gpu = batch.cuda(non_blocking=True)
            torch.cuda.memory._snapshot()
            time.sleep(0.02)
            if step == 58:
                with gpu.lock:
                    for _ in range(7000):
                        gpu.free(gpu.alloc(512))
    """)
    assert run.findings == {}
    assert not {"gpu-growth", "gpu-out-of-memory", "pageable-transfer"} & set(run.not_measured)
    assert run.memory["GPU 0"]["allocated_bytes"] == 302 * MIB
    assert "not every GPU allocation was recorded" in run.output


def test_a_failure_outlives_a_kill_that_follows_at_once(record):
    source = """
        gpu = Gpu(capacity=100 * MIB).start()
        weights = gpu.empty(80 * MIB)
        try:
            gpu.empty(40 * MIB)
        finally:
            os.kill(os.getpid(), signal.SIGKILL)
    """
    assert record(source, status=137).findings["gpu-out-of-memory"]["code"] == "gpu.empty(40 * MIB)"


def test_pytorch_behaves_as_ever_and_cuda_is_not_started(record):
    run = record("""
        from torchvision import tv_tensors
        for batch in DataLoader(range(4), num_workers=1):
            assert type(tv_tensors.Image(torch.zeros(3, 2, 2)).to(torch.float64)) is tv_tensors.Image
        torch.nn.LazyLinear(2).to(torch.float64)
        assert not torch.cuda.is_initialized()
        assert "loaderscope-gpu" not in [thread.name for thread in threading.enumerate()]

        def refuse(*arguments, **options):
            raise RuntimeError("cudaMallocAsync does not yet support recordHistory")
        gpu = Gpu()
        gpu.record_history = refuse
        gpu.start()
        for batch in loader:
            batch.cuda()
    """)
    assert "gpu-out-of-memory" in run.not_measured
    assert "cudaMallocAsync" in run.output


def test_another_cuda_program_gets_the_monitors_figures(record, monkeypatch, tmp_path):
    monkeypatch.setenv("FAKE_NVML_GPUS", "1")
    assert "GPU 0" not in record("import time; time.sleep(0.2)", prelude="").memory
    monkeypatch.setenv("FAKE_NVML_PID_FILE", str(tmp_path / "pid"))
    source = """
        import os, pathlib, time
        pathlib.Path(os.environ["FAKE_NVML_PID_FILE"]).write_text(str(os.getpid()))
        time.sleep(2)
    """
    run = record(source, prelude="")
    assert run.memory["GPU 0"]["device_used_bytes"] == 10 << 30
    assert "gpu-out-of-memory" in run.not_measured
