"""What the recorder finds in plain C++ programs, and that it leaves them as they are."""

import os
import shutil
import signal
import sys
from functools import partial

import pytest
from recorded import compile_program, figures_of, line_of, lines_by_role, needs_oneflow, record, record_unchanged

line = partial(line_of, "native.cpp")


@pytest.fixture
def run(program, native):
    return lambda scenario, **how: record(program, native, scenario, cwd=native.parent, **how)


def test_a_copied_owner_is_named_with_its_allocation_and_both_frees(run):
    result = run("copied-owner")
    assert result.kinds == ["double-free"]
    finding = result.only("double-free")
    lines = lines_by_role(finding)
    assert (lines["Allocated"], lines["First freed"]) == (line("table-new"), line("table-delete"))
    assert lines["Freed again"] == line("table-delete")
    assert "destructor of Table" in finding["message"]
    assert result.done.returncode == 128 + signal.SIGABRT
    assert f"native.cpp:{line('table-delete')}" in result.done.stderr


def test_a_small_block_gets_the_second_free_and_with_all_allocations_the_first(run):
    finding = run("small-double-free").only("double-free")
    assert lines_by_role(finding)["Freed again"] == line("small-second")
    assert "--all-allocations" in finding["message"]
    finding = run("small-double-free", options=["--all-allocations"]).only("double-free")
    assert lines_by_role(finding)["First freed"] == line("small-first")


def test_a_double_free_is_found_though_the_allocator_lets_it_pass(run):
    result = run("across-threads")
    assert result.done.returncode == 0
    assert lines_by_role(result.only("double-free"))["Freed again"] == line("other-thread")


@pytest.fixture(scope="module")
def plugin_host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    compile_program("plugin", folder, "-fPIC", libraries=["-shared"])
    return compile_program("plugin_host", folder, libraries=["-Wl,-rpath,$ORIGIN"])


@pytest.mark.parametrize(("source", "first_bytes"), [("deep", 24), ("libc", 24), ("libc", 5000), ("libc", 64 << 20)])
def test_a_block_that_was_allocated_unseen_is_not_taken_for_a_freed_one(program, plugin_host, source, first_bytes):
    environment = {**os.environ, "FIRST_BYTES": str(first_bytes)}
    result = record_unchanged(program, plugin_host, source, env=environment, cwd=plugin_host.parent)
    assert (result.done.stdout, result.report["findings"]) == ("many reused\n", [])
    (notice,) = result.report["notices"]
    assert "RTLD_DEEPBIND" in notice and "double-free" in result.partly_measured

    faulty = record(program, plugin_host, source, "twice", env=environment, cwd=plugin_host.parent)
    assert lines_by_role(faulty.only("double-free"))["Freed again"] == line_of("plugin_host.cpp", "again")


def test_a_stale_free_is_a_double_free_though_its_address_was_reused(run):
    result = run("stale-free")
    assert result.kinds == ["double-free"]
    assert lines_by_role(result.only("double-free"))["Allocated"] == line("table-new")


def test_mismatches_are_found_at_any_size_and_survive_a_kill(run):
    result = run("killed")
    assert result.done.returncode == 128 + signal.SIGKILL and result.report["complete"]
    found = {lines_by_role(finding)["Released"]: finding for finding in result.all("mismatched-free")}
    assert {number: finding["title"] for number, finding in found.items()} == {
        line("array-delete"): "Memory from new[] is released with delete",
        line("new-free"): "Memory from new is released with free",
        line("malloc-delete"): "Memory from malloc is released with delete",
    }
    assert figures_of(found[line("array-delete")])["Such releases"].startswith("3 ")


def test_a_free_from_the_middle_explains_its_crash(run):
    result = run("interior-free")
    assert result.kinds == ["mismatched-free"]
    assert "64 bytes into it" in result.only("mismatched-free")["message"]


def test_a_leak_is_found_and_a_cache_that_fills_is_not(run):
    assert lines_by_role(run("leak").only("leak"))["Allocated"] == line("leak")
    healthy = run("bounded-cache")
    assert healthy.kinds == [] and "leak" not in healthy.report["not_measured"]


def test_running_out_of_descriptors_names_the_line(run):
    finding = run("descriptors", under=["prlimit", "--nofile=128"]).only("descriptor-growth")
    assert finding["severity"] == "error" and lines_by_role(finding)["Refused"] == line("open")


def test_an_abort_names_the_missing_file_and_its_neighbours(program, native):
    (program.scratch / "data").mkdir()
    (program.scratch / "data/part-0").touch()
    finding = record(program, native, "missing-part").only("crash")
    assert finding["file"].endswith("data/part-00000") and "holds part-0" in finding["fix"]


def test_faults_name_their_line_even_behind_a_shell_or_with_no_stack_left(program, native, run):
    assert lines_by_role(run("null-write").only("crash"))["Crashed"] == line("null")
    assert run("overflow").only("crash")["frames"][0]["function"] == "recurse"
    assert record(program, "sh", "-c", '"$0" null-write; exit $?', native).kinds == ["crash"]
    assert record(program, "sh", "-c", '"$0" null-write; true', native).kinds == []


@pytest.mark.parametrize("options", [[], ["--all-allocations"]])
def test_sound_threads_and_forks_raise_no_alarm(run, options):
    result = run("sound-heap", options=options)
    assert (result.done.returncode, result.report["findings"], result.report["notices"]) == (0, [], [])
    assert not {"double-free", "mismatched-free"} & set(result.report["not_measured"])


def test_the_program_cannot_tell_from_its_allocator_or_signals(program, native):
    result = record_unchanged(program, native, "behaviour")
    assert "bad_alloc after 2 handlers" in result.done.stdout
    assert result.kinds == []


def test_the_question_to_a_silent_thread_ends_none_of_its_waits(program):
    lines = record_unchanged(program, compile_program("probed_waits", program.scratch)).done.stdout.splitlines()
    assert len(lines) > 10 and all(line.endswith("whole") for line in lines[:-1]) and lines[-1].endswith("early")


def test_signals_past_the_limit_are_owned_up_to(run):
    assert "crash" in run("handled-signals").partly_measured


@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_another_allocator_is_measured_as_far_as_it_can_be(run, allocator):
    environment = {**os.environ, "LD_PRELOAD": allocator}
    result = run("leak", env=environment)
    assert lines_by_role(result.only("leak"))["Allocated"] == line("leak")
    assert allocator in result.report["not_measured_reasons"]["double-free"]
    sound = run("sound-heap", env=environment)
    assert (sound.done.returncode, sound.kinds) == (0, [])


def test_a_programs_own_operators_still_get_every_call(program):
    result = record(program, compile_program("own_operators", program.scratch))
    assert (result.done.stdout, result.kinds) == ("4 calls\n", [])
    assert "operator new" in result.report["not_measured_reasons"]["mismatched-free"]


def test_an_installed_tools_allocator_is_no_gap_but_that_of_a_program_behind_it_is(program, native):
    own = compile_program("own_operators", program.scratch)
    (program.scratch / "bin").mkdir()
    compiler = shutil.copy(own, program.scratch / "bin/compiler")
    helped = record(program, "sh", "-c", '"$0"; "$1" mismatches; exec "$0"', compiler, native)
    assert helped.report["notices"] == [] and "mismatched-free" not in helped.partly_measured

    environment = {**os.environ, "LD_PRELOAD": "libjemalloc.so.2"}
    wrapped = record(program, "sh", "-c", 'ls; "$0" mismatches; date', native, env=environment)
    (notice,) = wrapped.report["notices"]
    assert notice.startswith("native allocates through") and "double-free" in wrapped.partly_measured


def test_a_static_program_is_not_called_clean(program):
    result = record(program, compile_program("own_operators", program.scratch, libraries=["-static"]))
    assert "dynamically linked" in result.report["not_measured_reasons"]["double-free"]


PYTHON_DOUBLE_FREE = """\
import ctypes
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
def größe():
    yield libc.malloc(100000)
(address,) = größe()
libc.malloc(100000)
libc.free(ctypes.c_void_p(address))
libc.free(ctypes.c_void_p(address))
"""


@pytest.mark.parametrize("python", [sys.executable, *os.environ.get("LOADERSCOPE_TEST_PYTHONS", "").split()])
def test_native_calls_get_their_python_lines_while_the_gil_is_released(program, python):
    script = program.scratch / "数据.py"
    script.write_text(PYTHON_DOUBLE_FREE)
    result = record(program, python, "-I", script)
    finding = result.only("double-free")
    lines = lines_by_role(finding)
    assert (lines["Allocated"], lines["First freed"], lines["Freed again"]) == (5, 8, 9)
    assert {(frame["file"], frame["function"]) for frame in finding["frames"]} == {
        (str(script), "größe"),
        (str(script), "<module>"),
    }
    assert "started with -I" in result.report["notices"][0]


ONEFLOW_READER = """\
import oneflow
reader = oneflow.nn.OFRecordReader("data", batch_size=4, data_part_num=1, part_name_suffix_length=5)
reader()
"""


@needs_oneflow
def test_oneflows_abort_names_the_missing_part(program):
    (program.scratch / "data").mkdir()
    result = record(program, os.environ["LOADERSCOPE_ONEFLOW_PYTHON"], "-c", ONEFLOW_READER)
    assert result.only("crash")["file"].endswith("data/part-00000")
