"""What `example`, `report` and `info` make of traces."""

from pathlib import Path

import pytest
from program import Program, write_rows


@pytest.fixture
def faulty(program: Program, tmp_path: Path) -> Path:
    trace = tmp_path / "faulty.lstrace"
    assert program.call("example", "missing-part", "-o", trace).returncode == 0
    return trace


def test_with_no_name_the_examples_are_listed(program: Program) -> None:
    names = [example["name"] for example in program.json("example")["examples"]]
    assert names == ["copied-dataset", "leaked-handle", "batch-layouts", "missing-part", "shared-tensor"]
    assert all(name in program.call("example").stdout for name in names)


def test_a_finding_names_the_path_and_the_line(program: Program, faulty: Path) -> None:
    report = program.json("report", faulty, status=1)
    finding = report["findings"][0]
    assert (finding["kind"], finding["severity"]) == ("missing-samples", "error")
    assert "part-00000" in finding["message"]
    assert finding["frames"][0]["file"] == "missing_part.cpp"
    assert "gpu-out-of-memory" in report["not_measured"]
    assert f"missing_part.cpp:{finding['frames'][0]['line']}" in program.call("report", faulty).stdout


def test_a_fixed_example_reports_with_status_0(program: Program, faulty: Path) -> None:
    assert program.json("example", "missing-part", "--fixed", "-o", faulty)["fixed"]
    assert "missing-samples" not in program.json("report", faulty)["not_measured"]


def test_info_describes_a_trace_under_any_name(program: Program, faulty: Path) -> None:
    info = program.json("info", faulty.rename(faulty.with_name("renamed.bin")))
    assert (info["format"], info["batches"], info["complete"]) == ("lstrace", 60, True)


def test_a_cut_trace_is_read_as_far_as_it_goes(program: Program, faulty: Path) -> None:
    faulty.write_bytes(faulty.read_bytes()[:-10])
    assert not program.json("info", faulty)["complete"]
    report = program.json("report", faulty, status=1)
    assert report["findings"][0]["kind"] == "missing-samples"
    assert "double-free" in report["not_measured"]


def test_a_damaged_trace_is_a_problem(program: Program, tmp_path: Path) -> None:
    trace = tmp_path / "run.lstrace"
    program.json("run", write_rows(tmp_path / "rows.npy", 9), "-o", trace)
    damaged = bytearray(trace.read_bytes())
    damaged[60] ^= 1
    trace.write_bytes(damaged)
    done = program.call("report", trace)
    assert done.returncode == 1
    assert "run.lstrace, byte 16" in done.stderr


def test_what_is_no_trace_is_refused_by_name(program: Program, tmp_path: Path) -> None:
    (tmp_path / "empty.lstrace").touch()
    for path in tmp_path / "absent.lstrace", tmp_path / "empty.lstrace", write_rows(tmp_path / "rows.npy", 2), tmp_path:
        assert str(path) in program.refusal("report", path)


def test_a_mistyped_name_leaves_the_output_alone(program: Program, faulty: Path) -> None:
    before = faulty.read_bytes()
    assert "missing-part" in program.refusal("example", "missing-parts", "-o", faulty)
    assert faulty.read_bytes() == before


def test_an_example_leaves_no_files(program: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (scratch := tmp_path / "a folder").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    assert str(scratch) in program.call("example", "missing-part").stdout.replace("\n  ", " ")
    assert not list(scratch.iterdir())
