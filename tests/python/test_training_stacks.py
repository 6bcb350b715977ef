"""The loaders and trainers that people use are followed with no change to the program."""

import os
import sys

import pytest
from recorded import OF_TIMING, PROGRAMS, TORCHRUN, record
from trace_events import Trace

SAMPLES, BATCH = 48, 4
TWO_RANKS = [*TORCHRUN, "--standalone", "--nproc-per-node=2"]
heavy = pytest.mark.heavy


def loaders_of(program, stack, *launcher):
    run = record(program, *(launcher or [sys.executable]), PROGRAMS / "stacks.py", stack)
    assert run.done.returncode == 0, run.done.stderr
    assert [finding["message"] for finding in run.report["findings"] if finding["kind"] not in OF_TIMING] == []
    assert [notice for notice in run.report["notices"] if "not recorded" in notice or "a fault in" in notice] == []
    return [loader for loader in Trace(run.trace).loaders if loader.batches]


def check_every_sample_comes_twice(*loaders):
    batches = [batch for loader in loaders for batch in loader.batches]
    assert sorted(sample for batch in batches for sample in batch.samples) == sorted([*range(SAMPLES)] * 2)


def check_losses(batches):
    assert [batch.loss for batch in batches] == [batch.samples[0] for batch in batches]


@pytest.mark.parametrize(
    "stack",
    ["stateful", *(pytest.param(name, marks=heavy) for name in ("lightning", "transformed", "grain", "ultralytics"))],
)
def test_each_batch_has_its_samples_and_its_loss(program, stack):
    loaders = loaders_of(program, stack)
    assert len(loaders) == (2 if stack in ("lightning", "grain") else 1)
    for loader in loaders:
        check_every_sample_comes_twice(loader)
        check_losses(loader.batches)
        assert all(batch.is_used_at_once and batch.ends_step for batch in loader.batches)
        assert loader.epochs == [True, True]


def test_accelerate_shards_over_ranks(program):
    loaders = loaders_of(program, "sharded", *TWO_RANKS)
    check_every_sample_comes_twice(*loaders)
    for loader in loaders:
        check_losses(loader.batches)
        assert all(batch.is_used_at_once for batch in loader.batches)


def test_data_that_is_split_over_ranks_twice_loses_half(program):
    findings = record(program, *TWO_RANKS, PROGRAMS / "stacks.py", "split_twice").all("missing-samples")
    assert [finding["title"] for finding in findings] == ["The data is split over the ranks twice"] * 2
    assert all("24 of its 48 samples never" in finding["message"] for finding in findings)


def test_accelerate_dispatches_from_the_first_rank(program):
    (loader,) = loaders_of(program, "dispatched", *TWO_RANKS)
    check_every_sample_comes_twice(loader)
    check_losses(loader.batches[::2])


@heavy
@pytest.mark.parametrize("stack", ["litdata", "mosaic"])
def test_a_streaming_format_is_a_stream(program, stack):
    (loader,) = loaders_of(
        program, stack, os.environ["LOADERSCOPE_MOSAIC_PYTHON"] if stack == "mosaic" else sys.executable
    )
    check_every_sample_comes_twice(loader)
    assert all(batch.loss is not None and batch.ends_step for batch in loader.batches)


@heavy
def test_trl_accumulates(program):
    (loader,) = loaders_of(program, "trl")
    check_every_sample_comes_twice(loader)
    assert [batch.ends_step for batch in loader.batches] == [False, False, True] * 8
    assert all(batch.is_used_at_once and not batch.is_guess and batch.loss > 0 for batch in loader.batches)


def test_a_loader_that_is_not_followed_is_named_and_its_steps_are_seen(program):
    run = record(program, sys.executable, PROGRAMS / "stacks.py", "nodes")
    assert any("a Loader has an iterator of its own" in notice for notice in run.report["notices"])
    check_losses(Trace(run.trace).loader("the model's inputs").batches[: SAMPLES // BATCH])
    assert run.report["batches"] == 2 * SAMPLES // BATCH


def test_an_installed_package_that_is_run_is_the_users_own(program):
    package = program.scratch / "site-packages/recipe"
    package.mkdir(parents=True)
    (package / "train.py").write_text(
        "import torch\nfor batch in torch.utils.data.DataLoader(torch.ones(4, 2)):\n    torch.nn.Linear(3, 1)(batch)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    for own, file in (({}, "recipe/train.py"), ({"LOADERSCOPE_OWN_PACKAGES": "other"}, "torch/nn/modules/linear.py")):
        run = record(program, sys.executable, "-m", "recipe.train", env=environment | own)
        assert run.only("step-failed")["frames"][0]["file"].endswith(file)
