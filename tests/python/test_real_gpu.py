"""Training whose kernels really run. These tests are skipped where there is no GPU."""

import json
import subprocess
import sys

import pytest
import torch
from recorded import OF_TIMING, PROGRAMS, TORCHRUN, line_of, lines_by_role, record
from stand_in_gpu import printed_by
from trace_events import Trace

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

LOOPS, STACKS = PROGRAMS / "real_gpu_loops.py", PROGRAMS / "real_gpu_stacks.py"
ODD_SAMPLE = 325


def assert_unchanged_and_clean(program, *command):
    # The compiler times its kernels, which allocates, unless its cache has them from a run before.
    for _ in range(2 if "compiled" in command else 1):
        bare = subprocess.run([*map(str, command)], cwd=program.scratch, capture_output=True, text=True, check=True)
    run = record(program, *command)
    assert run.done.returncode == 0, run.done.stderr
    facts, bare_facts = printed_by(run), json.loads(bare.stdout.splitlines()[-1])
    assert facts.pop("losses") == pytest.approx(bare_facts.pop("losses"), rel=1e-3)
    assert facts == bare_facts
    assert set(run.kinds) <= OF_TIMING
    return run


@pytest.mark.parametrize(
    "loop",
    [
        "side_stream",
        "resident",
        "workers_on_gpu",
        "whole_step_graph",
        "graphed_model",
        "profiled",
        "compiled",
        "compiled reduce-overhead",
    ],
)
def test_a_sound_loop_is_unchanged_and_clean(program, loop):
    assert_unchanged_and_clean(program, sys.executable, LOOPS, *loop.split())


@pytest.mark.parametrize("kind", ["ddp", "fsdp"])
def test_so_is_one_over_nccl(program, kind):
    assert_unchanged_and_clean(program, *TORCHRUN, "--standalone", LOOPS, "over_nccl", kind)


@pytest.mark.heavy
@pytest.mark.parametrize("stack", ["trainer", "trainer workers", "lightning"])
def test_so_is_one_under_a_trainer(program, stack):
    run = assert_unchanged_and_clean(program, sys.executable, STACKS, *stack.split())
    memory = program.json("show", run.trace, "--batch", 20)["memory"]
    for place in (memory, *memory["gpus"]):
        assert sum(one["bytes"] for one in place["owners"] if one["role"] == "unknown") < 0.1 * place["total_bytes"]


@pytest.mark.parametrize("loop", ["plain", "mixed_precision"])
def test_each_batch_has_its_loss(program, loop):
    run = assert_unchanged_and_clean(program, sys.executable, LOOPS, loop)
    seen = [batch.loss for batch in Trace(run.trace).loaders[0].batches]
    assert seen == pytest.approx(printed_by(run)["losses"], rel=1e-3)


def test_nothing_waits_for_the_gpu(program):
    assert printed_by(record(program, sys.executable, LOOPS, "runs_ahead"))["waited"] is False


@pytest.mark.parametrize("loss", ["module", "function"])
def test_a_kernels_assertion_is_traced_to_its_sample(program, loss):
    run = record(program, sys.executable, LOOPS, "bad_label", loss)
    assert [ODD_SAMPLE] in [finding.get("samples") for finding in run.report["findings"]]


def test_large_pageable_copies_are_found(program):
    assert record(program, sys.executable, LOOPS, "pageable").all("pageable-transfer")


def test_a_replay_meets_the_drivers_refusals_as_the_run_did(program):
    run = record(program, sys.executable, PROGRAMS / "gpu_requests.py", "at_random_on_a_full_gpu", 1)
    truth, (device,) = printed_by(run), program.json("predict", run.trace)["devices"]
    assert device["placed_as_recorded"] == device["allocations"] > len(truth["allocations"])
    assert (device["retries"], device["peak_reserved_bytes"]) == (truth["retries"], truth["peak_reserved"])
    assert truth["failures"] > 0


def test_the_drivers_refusal_is_put_down_to_the_variable_that_filled_the_gpu(program):
    run = record(program, sys.executable, LOOPS, "fills_the_gpu")
    failure = run.only("gpu-out-of-memory")
    assert "kept by outputs" in failure["message"]
    assert lines_by_role(failure)["Requested"] == line_of(LOOPS, "fills")
