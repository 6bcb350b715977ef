"""`show` prints a recorded batch as the model got it."""

import json
import os
import pty
import subprocess
import sys

import pytest
from recorded import PROGRAMS, record


def recorded(program, name, *arguments, keeps=True):
    run = record(program, sys.executable, PROGRAMS / name, *arguments, options=["--keep-contents"] * keeps)
    assert run.done.returncode == 0, run.done.stderr
    assert not [notice for notice in run.report["notices"] if "fault in Loaderscope" in notice]
    return run.done.stdout


def show(program, *options):
    return ["show", program.scratch / "run.lstrace", *options]


def shown(program, batch):
    return program.json(*show(program, "--batch", batch))


@pytest.mark.parametrize("kind", ["bytes", "wordpiece", "unigram", "bare", "tiktoken", "sentencepiece"])
def test_text_is_decoded_as_its_own_library_does(program, kind):
    truth = json.loads(recorded(program, "read_tokens.py", kind))
    samples = shown(program, 1)["samples"]
    assert [sample["index"] for sample in samples] == [4, 5, 6, 7]
    assert [{key: sample[key] for key in ("text", "trained_text")} for sample in samples] == truth


def test_a_preference_pair_has_both_rows(program):
    truth = json.loads(recorded(program, "read_tokens.py", "pairs"))
    samples = shown(program, 1)["samples"]
    assert [{side: row["text"] for side, row in sample["rows"].items()} for sample in samples] == truth


def test_a_terminal_gets_colours_but_none_of_the_datas_control_codes(program):
    recorded(program, "read_tokens.py", "bytes")
    plain = program.call(*show(program)).stdout
    assert "⟦" in plain and "\x1b" not in plain and "\\x1b[2J" in plain
    ours, theirs = pty.openpty()
    subprocess.run(program.command(*show(program)), stdout=theirs, check=True, env={})
    coloured = os.read(ours, 1 << 16).decode(errors="replace")
    os.close(ours)
    os.close(theirs)
    assert "\x1b[32m" in coloured and "\x1b[2J" not in coloured and "⟦" not in coloured


def test_without_contents_it_gives_indices_and_shapes(program):
    recorded(program, "read_tokens.py", "bytes", keeps=False)
    batch = shown(program, 1)
    assert [sample["index"] for sample in batch["samples"]] == [4, 5, 6, 7]
    assert not any("text" in sample for sample in batch["samples"]) and "--keep-contents" in batch["note"]
    assert {field["name"] for field in batch["fields"]} == {"input_ids", "attention_mask", "labels"}
    assert "--keep-contents" in program.call(*show(program)).stdout
    assert "no batch 9; its highest is 1" in program.refusal(*show(program, "--batch", 9))


@pytest.mark.parametrize(("collation", "size"), [("zipped", 3), ("dicts", 1)])
def test_a_collation_gives_each_sample_its_own_fields(program, collation, size):
    recorded(program, "detection.py", collation, size)
    samples = shown(program, 1)["samples"]
    given = (program.scratch / "given").read_text().splitlines()[size : 2 * size]
    assert [sample["index"] for sample in samples] == [int(line.split(";")[0]) for line in given]
    for sample in samples:
        assert sorted(sample["shapes"].values()) == [[2], [2, 4], [3, 96, 128]]
        assert [value for name, value in sample["values"].items() if name.endswith("index")] == [str(sample["index"])]
