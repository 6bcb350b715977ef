"""What a sample makes and drops again is left out of a recording, and is still known if something comes of it."""

import functools
import sys

import pytest
from recorded import PROGRAMS, compile_program, line_of, lines_by_role, record
from trace_events import Trace


def test_scratch_blocks_are_left_out_until_something_comes_of_them(program):
    run = record(program, sys.executable, PROGRAMS / "scratch_blocks.py")
    assert run.kinds == ["dangling-alias", "double-free", "leak"]
    line = functools.partial(line_of, "scratch_blocks.py")
    assert lines_by_role(run.only("leak"))["Allocated"] == line("pixels")
    assert lines_by_role(run.only("dangling-alias"))["Allocated"] == line("values")
    lines = lines_by_role(run.only("double-free"))
    assert [lines[role] for role in ("Allocated", "First freed", "Freed again")] == [
        *map(line, ("header", "freed", "again"))
    ]
    assert run.report["events"] < 2400 * 2 * 33


def test_scratch_blocks_from_nearly_equal_stacks_are_left_out_too(program):
    def events(*arguments):
        return record(program, sys.executable, PROGRAMS / "resized_pictures.py", *arguments).report["events"]

    # Two blocks for each of its 2,000 samples would be 8,000 events.
    assert events("resize") - events() < 4000


def callers_of_allocation(program, difference):
    library = compile_program("twin_sites", program.scratch, "-fPIC", "-O0", libraries=["-shared"])
    run = record(program, sys.executable, PROGRAMS / "twin_sites.py", library, difference)
    return [frame for frame in run.only("double-free")["frames"] if frame["role"] == "Allocated, caller"]


def test_a_site_is_not_taken_for_one_that_differs_in_a_native_call(program):
    assert line_of("twin_sites.cpp", "rare") in [frame["line"] for frame in callers_of_allocation(program, "native")]


def test_a_site_is_not_taken_for_one_that_differs_outside_the_sample(program):
    functions = {frame["function"] for frame in callers_of_allocation(program, "outer")}
    assert functions & {"train", "validate"} == {"validate"}


# A site earns its trust anew while Python is still specialising the code, so how many are recorded at first varies.
@pytest.mark.parametrize(("use", "least", "most"), [("copied", 32, 200), ("returned", 640, 640)])
def test_a_view_is_recorded_if_it_outlives_its_sample(program, use, least, most):
    trace = Trace(record(program, sys.executable, PROGRAMS / "brief_views.py", use).trace)
    assert least <= trace.objects.count(("from_numpy tensor", "new")) <= most


def test_a_brief_view_that_overruns_its_block_is_found(program):
    run = record(program, sys.executable, PROGRAMS / "brief_views.py", "overlong")
    assert line_of("brief_views.py", "overlong") in lines_by_role(run.only("dangling-alias")).values()
