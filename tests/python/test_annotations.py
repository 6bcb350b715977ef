"""The public annotation API as users get it: installed, from C, from libtorch programs and from a binding."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from program import Program
from recorded import LIBTORCHES, PROGRAMS, compile_with_libtorch, figures_of, line_of, lines_by_role, record
from trace_events import Trace

HEADERS = Path(__file__).parents[2] / "include"
BUILD = Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute().parents[1]
CONSUMER = """\
cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(loaderscope REQUIRED)
add_executable(consumer {source})
target_link_libraries(consumer PRIVATE loaderscope::annotate)
"""


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_an_installation_records_a_program_that_found_its_package(tmp_path):
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER.format(source=PROGRAMS / "consumer.c"))
    settings = f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix", "-DCMAKE_BUILD_TYPE=Debug"
    output_of("cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build", *settings)
    output_of("cmake", "--build", tmp_path / "build")
    consumer = tmp_path / "build/consumer"
    assert output_of(consumer) == "7 0\n" and "libloaderscope" not in output_of("ldd", consumer)

    installed = Program(tmp_path / "prefix/bin/loaderscope", tmp_path)
    run = record(installed, consumer)
    assert run.done.stdout == "7 1\n"
    assert run.only("double-free")["frames"][0]["line"] == line_of("consumer.c", "again")
    assert installed.call("example", "leaked-handle", "--fixed").returncode == 0


@pytest.mark.parametrize("flags", ["-std=c99", "-std=c17 -O2 -no-pie", "-std=c11 -DLOADERSCOPE_DISABLE"])
def test_the_c_header_needs_no_library_and_raises_no_warning(program, tmp_path, flags):
    strict = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -Wno-use-after-free"
    output_of("gcc", *flags.split(), *strict.split(), f"-I{HEADERS}", PROGRAMS / "consumer.c", "-o", tmp_path / "c")
    assert output_of(tmp_path / "c") == "7 0\n"
    assert record(program, tmp_path / "c").kinds == ([] if "DISABLE" in flags else ["double-free"])


class TestHandles:
    command = sys.executable, PROGRAMS / "handles.py", BUILD / "lib/libloaderscope-annotate.so"
    line = staticmethod(partial(line_of, "handles.py"))

    def test_the_library_does_nothing_unless_recorded(self):
        assert output_of(*self.command, "twice") == "False False\n"

    def test_reuse_references_and_forks_raise_no_alarm(self, program):
        run = record(program, *self.command, "healthy")
        assert (run.done.stdout, run.kinds) == ("True True\n", [])
        assert run.only("leak")["severity"] == "note"

    def test_handles_that_are_never_disposed_are_a_leak(self, program):
        run = record(program, *self.command, "leaked")
        leak = run.only("leak")
        assert run.kinds == ["leak"] and leak["title"] == "Session handles are never disposed"
        assert figures_of(leak)["Never disposed"] == "25" and lines_by_role(leak)["Acquired"] == self.line("acquired")

    def test_a_second_disposal_is_a_double_free(self, program):
        finding = record(program, *self.command, "twice").only("double-free")
        assert figures_of(finding)["Such disposals"].startswith("5 ") and '"decoder"' in finding["message"]
        lines = [lines_by_role(finding)[role] for role in ("Acquired", "First disposed", "Disposed again")]
        assert lines == [self.line(label) for label in ("acquired", "disposed", "finalized")]


class TestLibtorch:
    line = staticmethod(partial(line_of, "watched_libtorch.cpp"))

    @pytest.fixture(scope="class", params=LIBTORCHES)
    @classmethod
    def binary(cls, request, tmp_path_factory):
        return compile_with_libtorch("watched_libtorch", tmp_path_factory.mktemp("watched"), request.param, HEADERS)

    @pytest.fixture
    def run(self, program, binary):
        return lambda scenario: record(program, binary, scenario, cwd=binary.parent)

    def test_the_trace_has_the_samples_that_the_loop_gets(self, run):
        result = run("shuffled")
        trace = Trace(result.trace)
        loader = trace.loader("Rows")
        printed = [[int(word) for word in line.split()] for line in result.done.stdout.splitlines()]
        assert [batch.samples for batch in loader.batches] == printed and len(printed) == 8
        assert [(batch.epoch, batch.number) for batch in loader.batches] == [(n // 4, n) for n in range(8)]
        assert loader.epochs == [True, True] and {batch.worker for batch in loader.batches} <= {0, 1}
        data, target = loader.batches[3].fields.values()
        assert (data.dtype, data.shape, data.device, data.is_in_block) == ("float32", [6, 2000], "cpu", True)
        assert (target.dtype, target.shape) == ("int64", [6])
        assert result.kinds == [] and not trace.unconsumed
        assert not {"missing-samples", "duplicate-samples"} & set(result.report["not_measured"])

    @pytest.mark.parametrize("scenario", ["failing", "unstacked", "streams"])
    def test_it_runs_alike_unrecorded(self, run, binary, scenario):
        assert run(scenario).done.stdout == output_of(binary, scenario) != ""

    def test_unstacked_samples_keep_their_shapes_and_a_break_ends_the_epoch(self, run):
        result = run("unstacked")
        loader = Trace(result.trace).loader("Rows")
        assert loader.batches[1].fields["data"].extents == [[2000 + index] for index in range(8, 16)]
        assert [batch.number for batch in loader.batches] == [0, 1, 2, 3]
        assert (loader.batches_by_epoch, loader.epochs, result.kinds) == ([3, 1], [True, False], [])

    def test_streams_and_stateful_datasets_and_batches_of_the_programs_own_type(self, run):
        result = run("streams")
        trace = Trace(result.trace)
        left = trace.loader("Pairs").batches[2].fields["left"]
        assert (left.shape, left.strides, left.is_contiguous) == ([4, 5], [1, 4], False)
        countdown = trace.loader("Countdown")
        assert [(batch.epoch, batch.number) for batch in countdown.batches] == [(n // 3, n) for n in range(6)]
        assert countdown.batches[0].fields["batch"].dtype == "uint8" and result.kinds == []

    def test_an_exception_in_a_worker_is_a_bad_sample(self, run):
        result = run("failing")
        finding = result.only("bad-sample")
        assert "row 13 is torn" in finding["message"] and 13 in finding["samples"]
        assert not Trace(result.trace).unconsumed

    def test_waits_and_kept_batches_are_blamed_on_the_loop(self, run):
        assert lines_by_role(run("slow").only("input-stall"))["Waiting"] == self.line("loop")
        assert lines_by_role(run("kept").only("retained-batches"))["Received"] == self.line("loop")

    def test_the_base_class_shows_each_copy_and_the_line_of_the_first(self, run):
        trace = Trace(run("shuffled").trace)
        origins = [origin for name, origin in trace.objects if name == "Rows"]
        assert origins[0] == "new" and set(origins[1:]) == {"copy"} and trace.destroyed >= len(origins)
        assert lines_by_role(run("copied").only("double-free"))["First copied"] == self.line("made")
