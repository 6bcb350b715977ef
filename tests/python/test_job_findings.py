"""Faults of the whole job are named in real PyTorch programs, and go once their fixes are applied."""

import os
import sys
from pathlib import Path

import pytest
from program import Program
from recorded import OF_TIMING, PROGRAMS, figures_of, record

FAULTS = {
    "restarts_its_epoch": ("bad-resume", "6 batches into an epoch. From batch"),
    "skips_too_far": ("bad-resume", "runs out in 8 batches, where 12 were left. 32 of the epoch's samples do not come"),
    "splits_with_two_seeds": ("split-overlap", "equal values"),
    "splits_one_folder_twice": ("split-overlap", "scored on 16 samples, and is trained on 8 of them"),
    "keeps_classes_in_order": ("poor-shuffle", "one holds 1.0 of the 8 classes"),
    "augments_its_evaluation": ("random-evaluation", "Of 32 samples compared, 32 have other values"),
    "shares_an_archive": ("shared-file-offset", "texts.zip was opened before the 2 workers"),
    "appends_to_its_tokens": ("mutated-dataset", "What rows holds"),
    "scales_in_its_collator": ("mutated-dataset", "after the dataset has given it out"),
    "raises_its_level": ("stale-worker-state", "has changed dataset.level"),
    "caches_in_workers": ("lost-worker-cache", "dataset.make"),
    "spawns_with_an_array": ("dataset-copied-to-workers", "Its largest part is dataset.rows"),
    "hides_missing_files": ("bad-sample", "found/60.npy: No such file"),
    "hides_damaged_files": ("bad-sample", "kept/7.npy, but then gives another sample"),
    "drops_its_tail": ("missing-samples", "It left out samples 96, 97, 98 and 99"),
    "reuses_its_buffer": ("duplicate-samples", "Sample 1 is loaded into the memory that holds sample 0"),
    "ignores_its_index": ("duplicate-samples", "128 indices, which hold only 1 distinct"),
    "takes_the_first_batch": ("duplicate-samples", "times in a row, and each time takes only its first batch"),
    "uses_up_its_stream": ("missing-samples", "Epoch 1 ends with no batch"),
    "drops_the_same_samples": ("missing-samples", "So did the 2 epochs before it"),
    "makes_its_generator_again": ("repeated-randomness", "in epochs 0 and 3"),
    "seeds_only_high_bits": ("repeated-randomness", "PyTorch's global generator"),
}


def findings_of(folders, *arguments):
    program = Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), folders.mktemp("job"))
    run = record(program, sys.executable, PROGRAMS / "job_faults.py", *arguments)
    assert run.done.returncode == 0, run.done.stderr
    assert not [notice for notice in run.report["notices"] if "fault in Loaderscope" in notice]
    return [finding for finding in run.report["findings"] if finding["kind"] not in OF_TIMING]


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return findings_of(tmp_path_factory)


def finding_in(findings, job):
    (found,) = (one for one in findings if any(frame["function"] == job for frame in one["frames"]))
    return found


@pytest.mark.parametrize("job", FAULTS)
def test_the_fault_is_named_and_no_other(findings, job):
    kind, words = FAULTS[job]
    finding = finding_in(findings, job)
    assert finding["kind"] == kind and words in finding["message"]


def test_one_repeated_epoch_is_only_a_note(findings):
    assert finding_in(findings, "makes_its_generator_again")["severity"] == "note"


def test_the_samples_and_counts_are_exact(findings):
    assert finding_in(findings, "hides_missing_files")["samples"] == [60, 61, 62, 63]
    assert finding_in(findings, "splits_one_folder_twice")["samples"] == list(range(8))
    assert figures_of(finding_in(findings, "restarts_its_epoch"))["Trained on twice"] == "48"


def test_mended_jobs_and_look_alikes_have_no_finding(tmp_path_factory):
    assert [finding["message"] for finding in findings_of(tmp_path_factory, "mended")] == []


@pytest.mark.parametrize(
    ("job", "kind", "remedy"),
    [
        ("slow_sample", "straggler", "in_order=False"),
        pytest.param(
            "augmented",
            "repeated-randomness",
            "get_worker_info().dataset.steps.set_random_seed(",
            marks=pytest.mark.heavy,
        ),
        pytest.param("shuffled_shards", "same-order-every-epoch", "not with a constant", marks=pytest.mark.heavy),
    ],
)
def test_a_librarys_own_remedy_is_named_and_works(program, job, kind, remedy):
    assert remedy in record(program, sys.executable, PROGRAMS / "remedies.py", job).only(kind)["fix"]
    mended = record(program, sys.executable, PROGRAMS / "remedies.py", job, "mended")
    assert (mended.done.returncode, mended.all(kind)) == (0, [])
