"""What `run` prints, writes and refuses."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from program import Feature, Program, write_ofrecord, write_pictures, write_rows
from torch.nn.utils.rnn import pad_sequence

TOKENS = [[1, 2, 3], [4], [5, 6, 7, 8, 300]]
TEXTS = ["café".encode(), b"", b"ends in zero\0"]


@pytest.fixture
def ragged(tmp_path: Path) -> Path:
    samples: list[dict[str, Feature]] = [
        {"tokens": tokens, "text": text, "words": [b"a", b"bc"]} for tokens, text in zip(TOKENS, TEXTS, strict=True)
    ]
    return write_ofrecord(tmp_path / "ragged", samples)


@pytest.mark.parametrize("contiguity", ["contiguous", "noncontiguous"])
def test_ragged_fields_are_padded_and_text_is_listed(program: Program, ragged: Path, contiguity: str) -> None:
    batch = program.batch(ragged, "--batch-size", 3, "--contiguity", contiguity)
    np.testing.assert_array_equal(batch["tokens"], pad_sequence(list(map(torch.tensor, TOKENS)), batch_first=True))
    assert batch["tokens.shapes"].tolist() == [[len(tokens)] for tokens in TOKENS]
    assert batch["text"].tobytes() == b"".join(TEXTS)
    assert batch["text.shapes"].tolist() == [[len(text)] for text in TEXTS]
    assert batch["words.ends"].tolist() == [[1, 3]] * 3


def test_a_listed_field_is_saved_flat(program: Program, ragged: Path) -> None:
    batch = program.batch(ragged, "--batch-size", 3, "--collate", "list")
    pieces = np.split(batch["tokens"], batch["tokens.shapes"].prod(axis=1).cumsum()[:-1])
    assert [piece.tolist() for piece in pieces] == TOKENS


def test_stacking_ragged_samples_names_two_of_them(program: Program, ragged: Path) -> None:
    message = program.refusal("run", ragged, "--batch-size", 3, "--collate", "stack")
    assert "sample 0" in message
    assert "sample 1" in message


def test_a_damaged_picture_is_named_and_left_out(program: Program, tmp_path: Path) -> None:
    paths = write_pictures(tmp_path / "data", [(40, 40)] * 5, "jpg")
    paths[2].write_bytes(paths[2].read_bytes()[:800])
    result = program.json("run", tmp_path / "data", "--batch-size", 2, "--workers", 2, "--list-batches", status=1)
    assert result["order"] == [[0, 1], [3], [4]]
    assert [(problem["sample"], problem["file"]) for problem in result["problems"]] == [(2, str(paths[2]))]
    assert "bad-sample" in [finding["kind"] for finding in result["findings"]]
    assert paths[2].name in program.call("run", tmp_path / "data").stdout


def test_a_full_gpu_is_a_finding(program: Program, tmp_path: Path) -> None:
    np.save(tmp_path / "wide.npy", np.zeros((4, 1 << 20), np.float32))
    options = ("--batch-size", 4, "--device", "simulated", "--gpu-capacity", "8MiB")
    findings = program.json("run", tmp_path / "wide.npy", *options, status=1)["findings"]
    assert "gpu-out-of-memory" in [finding["kind"] for finding in findings]


def test_a_batch_that_never_comes_is_an_error(program: Program, tmp_path: Path) -> None:
    rows = write_rows(tmp_path / "rows.npy", 4)
    assert "4 batches" in program.refusal("run", rows, "--save-batch", 4, tmp_path / "batch.npz")
    assert not (tmp_path / "batch.npz").exists()


def test_outputs_never_replace_the_dataset(program: Program, tmp_path: Path) -> None:
    rows = write_rows(tmp_path / "rows.npy", 4)
    picture = write_pictures(tmp_path / "data", [(4, 4)])[0]
    (tmp_path / "link").symlink_to(picture.parent)
    before = rows.read_bytes(), picture.read_bytes()
    assert "dataset" in program.refusal("run", rows, "-o", rows)
    assert "dataset" in program.refusal("run", rows, "--save-batch", 0, rows)
    assert "dataset" in program.refusal("run", tmp_path / "data", "-o", tmp_path / "link" / picture.name)
    assert (rows.read_bytes(), picture.read_bytes()) == before


def test_an_interrupted_run_leaves_a_readable_trace(program: Program, tmp_path: Path) -> None:
    trace, saved = tmp_path / "run.lstrace", tmp_path / "first.npz"
    options = ("--step-ms", 600_000, "--workers", 2, "-o", trace, "--save-batch", 0, saved)
    with subprocess.Popen(program.command("run", write_rows(tmp_path / "rows.npy", 9), *options)) as child:
        while not saved.exists() and child.poll() is None:
            time.sleep(0.01)
        child.send_signal(signal.SIGINT)
        assert child.wait(60) == 128 + signal.SIGINT
    assert program.json("info", trace)["complete"]
