"""The Python hook sees all that it can, and says what it cannot."""

import os
import re
import sys
from pathlib import Path

import pytest
from program import Program
from recorded import PROGRAMS, figures_of, record
from trace_events import Trace

SOURCE = PROGRAMS / "seen_and_unseen.py"
SCENARIOS = re.findall(r"@scenario\ndef (\w+)", SOURCE.read_text())


def record_those(folders, *prefixes):
    """A report lists only ten findings of a kind, so the scenarios take several runs."""
    program = Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), folders.mktemp("recorded"))
    run = record(program, sys.executable, SOURCE, *prefixes)
    assert run.done.returncode == 0, run.done.stderr
    return run


@pytest.fixture(scope="module")
def hidden_nans(tmp_path_factory):
    return record_those(tmp_path_factory, "nan_")


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    return record_those(tmp_path_factory, *(name for name in SCENARIOS if not name.startswith(("nan_", "types_"))))


def findings_by_loader(run):
    found = {}
    for finding in run.report["findings"]:
        if finding["kind"] in ("bad-sample", "missing-samples", "duplicate-samples"):
            name = figures_of(finding)["Loader"].split(",")[0]
            found.setdefault(name, []).append((finding["kind"], finding["samples"]))
    return found


def test_nan_is_found_wherever_it_is_and_put_down_to_its_sample(hidden_nans):
    expected = {name: [("bad-sample", [13])] for name in SCENARIOS if name.startswith("nan_")}
    assert findings_by_loader(hidden_nans) == expected | {"nan_made_by_collation": [("bad-sample", [])]}
    assert hidden_nans.report["notices"] == []


def test_every_floating_type_has_a_name_and_is_searched(tmp_path_factory):
    run = record_those(tmp_path_factory, "types_")
    fields = Trace(run.trace).loaders[0].batches[0].fields
    assert len(fields) == 10 and all(tensor.dtype == name for name, tensor in fields.items())
    assert {re.search('"(.*)" has NaN in sample 13', found["message"])[1] for found in run.all("bad-sample")} == {
        *fields
    }


def test_faults_are_found_with_no_length_asked_for_and_no_file_read(others):
    found = findings_by_loader(others)
    assert {name: [kind for kind, _ in findings] for name, findings in found.items()} == {
        "short_by_the_length_that_the_sampler_was_told": ["missing-samples"],
        "short_by_the_length_that_the_program_was_told": ["missing-samples"],
        "repeats_in_views_and_mapped_files": ["duplicate-samples"],
        "unseen_after_a_fault": ["missing-samples"],
        "found_after_another_loaders_fault": ["bad-sample"],
        "failure_that_quotes_secrets": ["bad-sample"],
    }
    assert found["short_by_the_length_that_the_sampler_was_told"] == [("missing-samples", [13])]


def test_each_gap_names_its_loader_and_no_other_has_one(others):
    kinds = {}
    for gap in others.report["partly_measured"]:
        if gap["kind"] == "worker-restart-cost":  # Most have only one epoch.
            continue
        if named := re.match(r"in the loader of (\w+)|a (\w+) has an iterator of its own", gap["why"]):
            kinds.setdefault(named[1] or named[2], set()).add(gap["kind"])
    expected = {
        "unseen_length": "missing-samples",
        "unseen_mapped_values": "bad-sample",
        "unseen_opaque_values": "bad-sample",
        "unseen_contents": "duplicate-samples",
        "unseen_keys": "duplicate-samples",
        "unseen_small_tensors": "retained-batches",
        "unseen_generators": "repeated-randomness",
        "unseen_after_a_fault": "bad-sample",
        "OwnIterator": "duplicate-samples",
        "OwnLoop": "duplicate-samples",
        "Watched": "duplicate-samples",
    }
    assert kinds.keys() == expected.keys()
    assert [name for name, kind in expected.items() if kind not in kinds[name]] == []
    assert kinds["unseen_after_a_fault"] == {"bad-sample"} and "input-stall" not in kinds["Watched"]


def test_persistent_workers_number_their_batches_with_no_length(others):
    loader = Trace(others.trace).loader("healthy_persistent_workers_with_no_length")
    assert [batch.number for batch in loader.batches] == list(range(30))


def test_credentials_and_records_stay_out_of_keys_and_exceptions(others, program):
    (failure,) = (found for found in others.all("bad-sample") if "ConnectionError" in found["message"])
    assert (
        "403 for https://…@example.invalid/a.jpg?… with Authorization: Bearer … and api_key='…'" in failure["message"]
    )
    assert program.call("export", others.trace, "--to", "sqlite", "-o", program.scratch / "run.db").returncode == 0
    tables = (program.scratch / "run.db").read_bytes()
    assert b"<Record>" in tables and b"CANARY" not in tables
