"""Whatever reads ahead, the batch that is delivered is the one that the model gets."""

import sys

import numpy as np
from recorded import OF_TIMING, PROGRAMS, line_of, lines_by_role, record, record_unchanged
from trace_events import Trace

LOOPS = ["plain", "ahead", "threaded", "endless", "skipping", "accumulated", "untraceable", "by_hand", "two_models"]


def faults_in(run):
    return [finding["message"] for finding in run.report["findings"] if finding["kind"] not in OF_TIMING]


def check_loops(run):
    trace = Trace(run.trace)
    assert faults_in(run) == [] and not trace.unconsumed
    for name in LOOPS:
        batches = trace.loader(name).batches
        skipped = 5 if name == "skipping" else 0
        assert len(batches) == (30 if name == "endless" else 12), name
        assert [batch.loss for batch in batches] == [None] * skipped + [one.samples[0] for one in batches[skipped:]], (
            name
        )
        # A loop of the program's own is seen to read ahead only once it has.
        assert all(batch.is_used_at_once for batch in batches[2 if name == "by_hand" else skipped :]), name
        assert any(batch.is_guess for batch in batches) == (name == "untraceable"), name
    for name in ("accumulated", "untraceable"):
        assert [batch.number for batch in trace.loader(name).batches if batch.ends_step] == [2, 5, 8, 11]


def test_each_loss_belongs_to_its_batch(program):
    check_loops(record_unchanged(program, sys.executable, PROGRAMS / "reading_ahead.py", "cpu"))


def test_batches_are_traced_through_their_copies_to_a_gpu(gpu):
    check_loops(gpu.record_script("reading_ahead.py", "cuda"))


def test_a_copy_from_where_a_waiting_batch_once_lay_is_not_that_batch(gpu):
    trace = Trace(gpu.record_script("reused_addresses.py").trace)
    for name, steps in (("abandoned", 6), ("interrupted", 8)):
        assert [batch.loss for batch in trace.loader(name).batches] == [4 * step for step in range(steps)], name
    assert [batch.loss for batch in trace.loader("uncopied").batches] == [0, None]
    assert [batch.is_used_at_once for batch in trace.loader("evaluated").batches] == [True] * 12


def test_a_loop_with_no_loader_has_steps_inputs_and_unscaled_losses(program):
    run = record(program, sys.executable, PROGRAMS / "no_loader.py")
    batches = Trace(run.trace).loader("the model's inputs").batches
    assert [batch.loss for batch in batches] == [100 * step + part for step in range(6) for part in (0, 10)]
    assert [batch.ends_step for batch in batches] == [False, True] * 6
    assert batches[0].fields["input 0"].shape == [4, 8]
    assert any("loaderscope.watch" in notice for notice in run.report["notices"])


class TestTrainer:
    def given(self, program):
        """The samples of each batch, as the model itself has logged them."""
        return np.fromfile(program.scratch / "given", "f").reshape(-1, 4, 8)[:, :, 0].astype(int).tolist()

    def test_a_stall_names_the_users_own_code_and_a_failure_the_models_batch(self, program):
        run = record(program, sys.executable, PROGRAMS / "trainer.py", "slow", "fails")
        given = self.given(program)
        assert [batch.samples for batch in Trace(run.trace).loaders[0].batches] == given
        assert run.only("step-failed")["samples"] == given[-1]

        lines = lines_by_role(record(program, sys.executable, PROGRAMS / "trainer.py", "slow").only("input-stall"))
        assert (lines["Read"], lines["Collate"]) == (
            line_of("trainer.py", "slow-getitem"),
            line_of("trainer.py", "collate"),
        )

    def test_a_resume_is_judged_against_the_recording_that_saved_it(self, program):
        first = record(program, sys.executable, PROGRAMS / "trainer.py", "stops").trace.rename(
            program.scratch / "first.lstrace"
        )
        for arguments, is_sound in ((["resumes"], True), (["resumes", "starts-over"], False)):
            second = record(program, sys.executable, PROGRAMS / "trainer.py", *arguments)
            assert faults_in(second) == [] and "bad-resume" in second.report["not_measured"]
            text = " ".join(program.call("compare", first, second.trace).stdout.split())
            assert (
                "no sample is repeated or skipped" if is_sound else "96 samples that it had been trained on"
            ) in text
            assert ("bad-resume" in text) != is_sound
