"""What `record` sees of GPU memory, held against PyTorch's own history and counters."""

import subprocess
import sys
from pathlib import Path

import pytest
from recorded import PROGRAMS, compile_program, compile_with_libtorch, line_of, lines_by_role, record
from stand_in_gpu import MIB, on_both_releases, printed_by
from trace_events import Cursor, records

PACKAGES = Path(pytest.__file__).parents[1]
ALLOCATED, FREE_DEFERRED = 35, 42


def requests_in(trace):
    """The address, requested size and stream of each block that lies in a segment."""
    blocks = [Cursor(payload).numbers(7) for kind, payload in records(trace) if kind == ALLOCATED]
    return [[address, requested, stream] for _, _, segment, address, _, requested, stream in blocks if segment]


def assert_replay_is_exact(program, run):
    truth = printed_by(run)
    (device,) = program.json("predict", run.trace)["devices"]
    assert device["placed_as_recorded"] == device["allocations"] == len(truth["allocations"])
    assert device["recorded"]["peak_reserved_bytes"] == truth["peak_reserved"]
    return device


@on_both_releases
@pytest.mark.parametrize("conf", ["", "expandable_segments:True", "max_split_size_mb:32,roundup_power2_divisions:4"])
def test_every_request_is_as_in_pytorchs_own_history(program, gpu, conf):
    run = gpu.record_script(
        "gpu_requests.py", "at_random", len(conf), PYTORCH_CUDA_ALLOC_CONF=conf, STAND_IN_CAPACITY_MIB="500"
    )
    truth = printed_by(run)
    assert truth["failures"] > 0
    assert requests_in(run.trace) == truth["allocations"]
    assert any(kind == FREE_DEFERRED for kind, _ in records(run.trace))
    assert {block["line"] for block in gpu.blocks(run, "GPU 0")} == {line_of("gpu_requests.py", "take")}
    assert gpu.memory(run)["GPU 0"]["reserved_bytes"] == truth["reserved"]
    device = assert_replay_is_exact(program, run)
    assert device["replays"][0]["alloc_conf"] == conf
    assert run.only("gpu-out-of-memory")["severity"] == "note"


@on_both_releases
@pytest.mark.parametrize("requests", ["equal_gaps", "emptied_twice"])
def test_a_replay_reaches_the_runs_own_peak(program, gpu, requests):
    run = gpu.record_script("gpu_requests.py", requests)
    assert assert_replay_is_exact(program, run)["peak_reserved_bytes"] == printed_by(run)["peak_reserved"]


@pytest.mark.parametrize("conf", ["throw_on_cudamalloc_oom:False", "expandable_segments:True"])
def test_a_private_pool_is_released_with_its_owner(program, gpu, conf):
    run = gpu.record_script("gpu_requests.py", "private_pool", PYTORCH_ALLOC_CONF=conf)
    assert assert_replay_is_exact(program, run)["peak_reserved_bytes"] == printed_by(run)["peak_reserved"]


@on_both_releases
def test_the_program_is_left_as_it_was(gpu):
    command = [*gpu.under, gpu.python, PROGRAMS / "gpu_requests.py", "unchanged"]
    bare = subprocess.run(command, capture_output=True, text=True, env=gpu.environment(), check=True)
    run = gpu.record_script("gpu_requests.py", "unchanged")
    assert run.done.stdout == bare.stdout
    assert printed_by(run)["profiled_bytes"] == 4096
    assert printed_by(run)["copied"]


def test_a_failure_outlives_a_kill_and_no_capacity_is_said_to_fit(program, gpu):
    run = gpu.record_script("gpu_requests.py", "killed_after_failure", status=137, STAND_IN_CAPACITY_MIB="100")
    assert lines_by_role(run.only("gpu-out-of-memory"))["Requested"] == line_of("gpu_requests.py", "fails")
    table = program.call("predict", run.trace, "--capacity", "1GiB").stdout
    assert "needs at least 120 MiB" in table
    assert "fits" not in table
    assert program.json("predict", run.trace, "--capacity", "1GiB")["is_lower_bound"]


def test_the_gpu_that_holds_more_than_its_peers_is_named(gpu):
    run = gpu.record_script("gpu_requests.py", "uneven", status=1, STAND_IN_GPUS="3", STAND_IN_CAPACITY_MIB="100")
    finding = run.only("gpu-out-of-memory")
    assert finding["title"] == "GPU 1 runs out of memory"
    assert "unevenly: the other 2 never held more than 30 MiB" in finding["message"]
    assert "smaller batch" not in finding["fix"]
    assert gpu.memory(run)["GPU 2"]["uuid"].endswith("5a5c")


def test_what_a_stripped_pytorch_does_not_tell_is_unknown(program, gpu, tmp_path):
    stripped = tmp_path / "libc10_cuda.so"
    subprocess.run(["strip", "-o", stripped, PACKAGES / "torch/lib/libc10_cuda.so"], check=True)
    start = "import ctypes, runpy, sys; ctypes.CDLL(sys.argv.pop(1)); runpy.run_path(sys.argv.pop(1))"
    libraries = f"{PACKAGES}/torch/lib:{PACKAGES}/nvidia/cu13/lib"
    words = (gpu.python, "-c", start, stripped, PROGRAMS / "gpu_requests.py", "at_random", 1)
    run = gpu.record(*words, LD_LIBRARY_PATH=libraries, STAND_IN_CAPACITY_MIB="500")
    truth = printed_by(run)
    assert [block["address"] for block in gpu.blocks(run, "GPU 0")] == [one[0] for one in truth["allocations"]]
    assert gpu.memory(run)["GPU 0"]["reserved_bytes"] == truth["reserved"]
    (device,) = program.json("predict", run.trace)["devices"]
    assert any("neither streams nor the sizes" in caveat for caveat in device["caveats"])


@pytest.mark.parametrize(
    "variables", [{"PYTORCH_ALLOC_CONF": "backend:cudaMallocAsync"}, {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}]
)
def test_without_the_caching_allocator_blocks_come_from_the_runtimes_calls(gpu, variables):
    source = "import torch; kept = torch.empty(1000, device='cuda'); torch.empty(9, device='cuda')"
    blocks = gpu.blocks(gpu.record(gpu.python, "-c", source + "; import os; os._exit(0)", **variables), "GPU 0")
    assert [(block["bytes"], block["freed_ns"] is None) for block in blocks] == [(4000, True), (36, False)]


def test_blocks_are_seen_after_the_program_turns_the_cache_off(gpu):
    run = gpu.record_script("gpu_requests.py", "cache_turned_off")
    assert [block["bytes"] for block in gpu.blocks(run, "GPU 0 outside PyTorch")] == [300 * MIB]


def test_collecting_garbage_is_no_retry(program, gpu):
    run = gpu.record_script(
        "gpu_requests.py", "collects_garbage", PYTORCH_ALLOC_CONF="garbage_collection_threshold:0.05"
    )
    truth = printed_by(run)
    assert gpu.memory(run)["GPU 0"]["reserved_bytes"] == truth["reserved"] < 2000 * MIB
    assert program.json("predict", run.trace)["devices"][0]["recorded"]["retries"] == truth["retries"] == 0


def test_it_can_be_turned_off(gpu):
    run = gpu.record(gpu.python, "-c", "import torch; torch.empty(9, device='cuda')", LOADERSCOPE_GPU="0")
    assert gpu.blocks(run, "GPU 0") == []
    assert "gpu-out-of-memory" in run.report["not_measured"]


def test_a_program_that_calls_the_runtime_itself_gets_blocks_with_lines(gpu, tmp_path):
    runtime = PACKAGES / "nvidia/cu13/lib/libcudart.so.13"
    binary = compile_program("cuda_calls", tmp_path, libraries=[runtime, f"-Wl,-rpath,{runtime.parent}"])
    run = gpu.record(binary, status=2, STAND_IN_GPUS="2")

    def lives(space):
        return [(block["line"], block["bytes"] // MIB, block["freed_ns"] is None) for block in gpu.blocks(run, space)]

    def line(label):
        return line_of("cuda_calls.cpp", label)

    assert lives("GPU 1") == [(line("kept"), 6, True), (line("brief"), 2, False)]
    assert lives("Pinned") == [(line("pinned"), 3, False), (line("registered"), 5, False)]
    assert lives("Shared memory") == []
    (registered,) = (block for block in gpu.blocks(run, "Pinned") if block["bytes"] == 5 * MIB)
    before, after = (block for block in gpu.blocks(run, "Host") if block["bytes"] == 5 * MIB)
    assert before["freed_ns"] <= registered["allocated_ns"] < registered["freed_ns"] <= after["allocated_ns"]
    assert lines_by_role(run.only("gpu-out-of-memory"))["Requested"] == line("refused")
    assert gpu.memory(run)["GPU 1"]["device_used_bytes"] == 6 * MIB
    assert "GPU 0" not in gpu.memory(run)


def test_a_libtorch_program_takes_the_same_path(gpu, tmp_path):
    binary = compile_with_libtorch("libtorch_gpu", tmp_path, "wheel", more=["-Wl,--no-as-needed", "-ltorch_cuda"])
    run = gpu.record(binary)
    blocks = gpu.blocks(run, "GPU 0")
    assert (blocks[0]["line"], blocks[0]["bytes"]) == (line_of("libtorch_gpu.cpp", "weights"), 4096)
    assert blocks[-1]["line"] == line_of("libtorch_gpu.cpp", "backward")


def test_another_users_gpu_is_not_claimed(gpu):
    """The recorded program has loaded the driver, and meanwhile an unrecorded one fills the GPU."""
    fill = (
        "import ctypes, time; ctypes.CDLL(None).cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1 << 30); time.sleep(1.5)"
    )
    start = (
        "import os, subprocess, sys, time; time.sleep(0.6); del os.environ['LOADERSCOPE_LOG_FOLDER']; "
        "subprocess.run([sys.executable, '-c', sys.argv[1]], check=True)"
    )
    assert "GPU 0" not in gpu.memory(gpu.record(gpu.python, "-c", start, fill))


def test_a_program_whose_calls_cannot_be_seen_gets_the_monitors_figures(gpu):
    """As with a runtime that is linked statically."""
    source = "import ctypes, time; ctypes.CDLL('libcuda.so.1').cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1 << 30)"
    run = gpu.record(gpu.python, "-c", source + "; time.sleep(1.5)")
    assert gpu.memory(run)["GPU 0"]["device_used_bytes"] == 1 << 30
    assert "gpu-out-of-memory" in run.report["not_measured"]


def test_a_program_that_looks_for_cuda_where_there_is_none_is_told_so(program):
    source = "import ctypes; print(ctypes.CDLL(None).cudaMalloc(ctypes.byref(ctypes.c_void_p()), 8))"
    assert record(program, sys.executable, "-c", source).done.stdout == "35\n"


def test_each_library_gets_the_runtime_that_it_was_linked_against(program, tmp_path):
    for version in (12, 13):
        (tmp_path / "runtime.c").write_text(f"int cudaMalloc(void** at, long bytes) {{ return {version}; }}")
        (tmp_path / "user.c").write_text("int cudaMalloc(void**, long); int ask(void) { return cudaMalloc(0, 0); }")
        name = f"libcudart.so.{version}"
        (tmp_path / "versions").write_text(f"{name} {{ global: *; }};")
        for words in (
            ["runtime.c", "-o", name, f"-Wl,-soname,{name},--version-script=versions"],
            ["user.c", "-o", f"user{version}.so", name, f"-Wl,-rpath,{tmp_path}"],
        ):
            subprocess.run(["gcc", "-shared", "-fPIC", *words], cwd=tmp_path, check=True)
    source = "from ctypes import *; print(CDLL('./user13.so', RTLD_GLOBAL).ask(), CDLL('./user12.so').ask())"
    assert record(program, sys.executable, "-c", source).done.stdout == "13 12\n"
