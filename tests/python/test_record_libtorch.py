"""Real libtorch programs under the recorder, built against PyTorch's wheel and against Debian's libtorch 1.13."""

import sys
from functools import partial

import pytest
from recorded import (
    LIBTORCHES,
    PROGRAMS,
    compile_with_libtorch,
    figures_of,
    line_of,
    lines_by_role,
    record,
    record_unchanged,
)

line = partial(line_of, "libtorch.cpp")


@pytest.fixture(scope="module", params=LIBTORCHES)
def loader(request, tmp_path_factory):
    return compile_with_libtorch("libtorch", tmp_path_factory.mktemp("libtorch"), request.param)


@pytest.fixture
def run(program, loader):
    return lambda scenario, **how: record(program, loader, scenario, cwd=loader.parent, **how)


def test_clones_and_deleters_raise_no_alarm(run):
    result = run("healthy")
    assert (result.done.stdout, result.kinds) == ("0 wrong\n", [])
    assert "dangling-alias" not in result.report["not_measured"]


def test_a_copied_dataset_frees_its_table_twice(run):
    result = run("copied")
    assert result.kinds == ["double-free"]
    lines = lines_by_role(result.only("double-free"))
    assert (lines["Allocated"], lines["Freed again"]) == (line("table-new"), line("table-delete"))


def test_a_view_of_a_freed_vector_is_blamed_where_it_is_made_and_the_guard_is_owned_up_to(run):
    result = run("dangling")
    finding = result.only("dangling-alias")
    assert finding["frames"][0]["line"] == line("view") and lines_by_role(finding)["Allocated"] == line("values")
    assert result.done.stdout == "0 wrong\n" and "--no-guard" in result.report["notices"][0]

    unguarded = run("dangling", options=["--no-guard"])
    assert unguarded.done.stdout != "0 wrong\n" and "dangling-alias" in unguarded.report["not_measured"]


def test_a_slice_of_a_small_buffer_and_an_overrun_are_found(run):
    assert run("small").only("dangling-alias")["frames"][0]["line"] == line("small-view")
    finding = run("overrun").only("dangling-alias")
    assert finding["frames"][0]["line"] == line("overrun") and "past its end" in finding["title"]


def test_a_guarded_tensor_serves_system_calls(program):
    result = record_unchanged(program, sys.executable, PROGRAMS / "guarded_calls.py", "system_calls")
    assert result.done.returncode == 0 and len(result.done.stdout.splitlines()) == 13, result.done.stderr
    read_at = [lines_by_role(finding).get("Read") for finding in result.all("dangling-alias")]
    assert line_of("guarded_calls.py", "write") in read_at


def test_a_guarded_tensor_serves_threads_that_block_signals_and_the_guards_limits_are_named(program):
    result = record_unchanged(program, sys.executable, PROGRAMS / "guarded_calls.py", "blocked_signals", "too_many")
    assert result.done.stdout == "reads 1000 True\nreads 1000 True\nreads 1000 False\nreads 1000\n"
    assert figures_of(result.only("dangling-alias"))["Such uses"].startswith("3 ")
    notices = " ".join(result.report["notices"])
    assert "only 4,096" in notices and "ignores or blocks SIGSEGV" in notices
    assert "dangling-alias" in result.partly_measured
