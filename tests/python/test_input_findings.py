"""Faults in the tokens, pictures and sound that real programs feed their models are named, and go once mended."""

import functools
import os
import sys
from pathlib import Path

import pytest
from program import Program
from recorded import PROGRAMS, record

KINDS = [
    "no-loss-rows",
    "untrained-eos",
    "doubled-bos",
    "misaligned-labels",
    "index-out-of-range",
    "wrong-value-range",
    "unmoved-targets",
    "blended-mask",
    "mixed-sample-rates",
]
TOKEN_FAULTS = {
    "cuts_its_answers": ("no-loss-rows", "In 16 of 64 rows no token carries loss. 16 of them end at 48 tokens"),
    "pads_with_its_stop_token": ("untrained-eos", "64 of 64 rows that were not cut end in the tokenizer's stop token"),
    "appends_no_stop_token": ("untrained-eos", "train no stop token"),
    "starts_twice": ("doubled-bos", "In 64 of 64 rows"),
    "shifts_its_labels": ("misaligned-labels", "In 48 of 48 rows each label is already the next token"),
    "makes_labels_of_its_padding": ("misaligned-labels", "the padding has labels"),
    "trains_its_targets_padding": ("misaligned-labels", "the padding has labels"),
}
MEDIA_FAULTS = {
    "scales_twice": ("wrong-value-range", "Lambda turns values from 0 to 0.98 into 0 to 0.00384"),
    "scales_again_in_its_dataset": ("wrong-value-range", "The dataset's own code turns values"),
    "normalises_twice": ("wrong-value-range", "Normalize 2 is given values from -2.12"),
    "normalises_bytes": ("wrong-value-range", "Normalize expects values around 0.45. It is given 0 to 250"),
    "normalises_again_in_its_step": ("wrong-value-range", "which seem to be normalised already"),
    "flips_by_itself": ("unmoved-targets", "It seems that the dataset flips the image"),
    "evaluates_on_another_scale": ("wrong-value-range", "Only one of the two is normalised"),
    "leaves_its_boxes": ("unmoved-targets", "RandomHorizontalFlip flips the image, but sample[1] stays as it was"),
    "reads_its_boxes_afterwards": ("unmoved-targets", "sample[1].boxes fits the image only as it was before"),
    "flips_its_mask_apart": ("unmoved-targets", "RandomHorizontalFlip flips the image"),
    "crops_only_its_picture": ("unmoved-targets", "RandomResizedCrop crops or pads the image"),
    "resizes_its_picture_alone": ("unmoved-targets", "Resize resizes the image, but sample[1].boxes stays"),
    "blends_its_mask": ("blended-mask", "Resize 2 puts"),
    "resizes_its_mask_by_itself": ("blended-mask", "The dataset seems to interpolate"),
    "mixes_rates": ("mixed-sample-rates", "8 of 32 clips were read at 22,050 Hz, and most at 8,000 Hz"),
    "mixes_rates_in_spectrograms": ("mixed-sample-rates", "8 of 32 clips"),
}
MEDIA_LOOK_ALIKES = [
    "passes_its_rates_along",
    "has_dark_pictures",
    "has_boxes_in_fractions",
    "has_a_soft_mask",
    "turns_its_mask_along",
    "tosses_its_own_coin",
    "has_a_matte_and_a_density",
]
HEAVY_FAULTS = {
    "scales_for_albumentations": ("wrong-value-range", "Normalize expects values up to about 240"),
    "drops_the_boxes_of_albumentations": ("unmoved-targets", "HorizontalFlip flips the image"),
    "normalises_after_timm": ("wrong-value-range", "Normalize 2 is given"),
}


def own_findings(run):
    assert not [notice for notice in run.report["notices"] if "fault in Loaderscope" in notice]
    return [finding for finding in run.report["findings"] if finding["kind"] in KINDS]


@pytest.fixture(scope="module")
def findings_of(tmp_path_factory):
    @functools.cache
    def run(name, *arguments):
        program = Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), tmp_path_factory.mktemp("fed"))
        return record(program, sys.executable, PROGRAMS / name, *arguments)

    def findings(*command):
        assert run(*command).done.returncode == 0, run(*command).done.stderr
        return own_findings(run(*command))

    return findings


def finding_in(findings, job):
    (found,) = (one for one in findings if any(frame["function"] == job for frame in one["frames"]))
    return found


def check_fault(findings, job, kind, words):
    finding = finding_in(findings, job)
    assert (finding["kind"], words in finding["message"]) == (kind, True), finding["message"]
    assert finding["severity"] != "note" and (finding["samples"] or "step" in job)


@pytest.mark.parametrize("job", TOKEN_FAULTS)
def test_a_fault_of_tokens_is_named_and_no_other(findings_of, job):
    check_fault(findings_of("token_faults.py"), job, *TOKEN_FAULTS[job])


@pytest.mark.parametrize("job", MEDIA_FAULTS)
def test_a_fault_of_pictures_or_sound_is_named_and_no_other(findings_of, job):
    check_fault(findings_of("media_faults.py", *MEDIA_FAULTS), job, *MEDIA_FAULTS[job])


@pytest.mark.heavy
@pytest.mark.parametrize("job", HEAVY_FAULTS)
def test_albumentations_and_timm_are_followed(findings_of, job):
    check_fault(findings_of("media_faults.py", *HEAVY_FAULTS), job, *HEAVY_FAULTS[job])
    assert findings_of("media_faults.py", "mended", *HEAVY_FAULTS) == []


def test_mended_programs_and_look_alikes_have_no_finding(findings_of):
    assert findings_of("token_faults.py", "mended") == []
    assert findings_of("media_faults.py", "mended", *MEDIA_FAULTS, *MEDIA_LOOK_ALIKES) == []


def test_the_samples_and_the_line_are_exact(findings_of):
    assert finding_in(findings_of("token_faults.py"), "cuts_its_answers")["samples"] == list(range(1, 64, 4))
    findings = findings_of("media_faults.py", *MEDIA_FAULTS)
    assert finding_in(findings, "mixes_rates")["samples"] == list(range(1, 32, 4))
    blamed = finding_in(findings, "normalises_bytes")["frames"][0]
    assert "[compose]" in (PROGRAMS / "media_faults.py").read_text().splitlines()[blamed["line"] - 1]


def test_a_dataset_that_is_normalised_in_place_has_one_fault(findings_of):
    (finding,) = findings_of("media_faults.py", "normalises_in_place")
    assert (finding["severity"], finding["cause"]) == ("note", "mutated-dataset")


INDEX_FAULTS = [("has_an_id_too_many", 42, "input_ids holds"), ("has_a_class_too_many", 21, "label holds 3")]


@pytest.mark.parametrize(("job", "sample", "words"), INDEX_FAULTS)
def test_an_index_out_of_range_names_its_sample(program, job, sample, words):
    run = record(program, sys.executable, PROGRAMS / "token_faults.py", job)
    (finding,) = run.report["findings"]
    assert (finding["kind"], finding["samples"]) == ("index-out-of-range", [sample]) and words in finding["message"]


@pytest.mark.parametrize(("job", "sample", "words"), INDEX_FAULTS)
def test_it_is_named_on_the_way_into_a_gpu(gpu, job, sample, words):
    (finding,) = own_findings(gpu.record_script("token_faults.py", job, "gpu"))
    assert (finding["kind"], finding["samples"]) == ("index-out-of-range", [sample]) and words in finding["message"]


def test_labels_are_traced_to_a_gpu(gpu):
    findings = own_findings(
        gpu.record_script("token_faults.py", "shifts_its_labels", "mends_its_labels_in_the_step", "gpu")
    )
    assert [finding["title"] for finding in findings] == ["Labels are shifted twice"]


def test_a_position_out_of_range_is_not_blamed_on_an_id(program):
    run = record(program, sys.executable, PROGRAMS / "token_faults.py", "runs_past_its_positions")
    assert [finding["kind"] for finding in run.report["findings"]] == ["step-failed"]
