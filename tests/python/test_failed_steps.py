"""An exception that ends a real PyTorch loop is put down to the batch that the model had, or to none."""

import sys

import pytest
from recorded import PROGRAMS, line_of, lines_by_role, record

SCRIPT = "failing_steps.py"


@pytest.mark.parametrize(("loop", "workers"), [("plain", 2), ("copied", 0), ("ahead", 2), ("gathered", 0)])
def test_the_models_own_batch_is_named(program, loop, workers):
    finding = record(program, sys.executable, PROGRAMS / SCRIPT, loop, workers).only("step-failed")
    assert (finding["title"], finding["samples"]) == ("The training step fails on batch 5", [20, 21, 22, 23])
    assert "ValueError: a value is out of range" in finding["message"]
    assert lines_by_role(finding)["Raised"] == line_of(SCRIPT, "raises")


def test_no_sample_is_blamed_where_a_wrapper_may_have_read_ahead(program):
    finding = record(program, sys.executable, PROGRAMS / SCRIPT, "ahead_and_copied", 0).only("step-failed")
    assert finding["samples"] == [] and "not known" in finding["message"]


def test_a_kernels_failure_is_put_down_to_the_models_newest_batch_with_a_doubt(program):
    finding = record(program, sys.executable, PROGRAMS / SCRIPT, "fails_late", 0).only("step-failed")
    assert finding["samples"] == [20, 21, 22, 23]
    assert "assert triggered. The loop" in finding["message"] and "can surface late" in finding["message"]


@pytest.mark.parametrize("loop", ["after_the_loop", "caught", "interrupted"])
def test_what_ends_no_step_is_no_finding(program, loop):
    run = record(program, sys.executable, PROGRAMS / SCRIPT, loop, 0)
    assert run.kinds == [] and "step-failed" not in run.report["not_measured"]


def test_a_spawned_ranks_failure_is_named(program):
    run = record(program, sys.executable, PROGRAMS / SCRIPT, "spawned", 0)
    assert run.only("step-failed")["samples"] == [20, 21, 22, 23]
    assert "loaderscope/hook" not in run.done.stderr
