"""What keeps batches alive, on real PyTorch. tests/ui/holders_test.cpp has more ways of keeping them."""

import subprocess
import sys

from recorded import PROGRAMS, figures_of, line_of, lines_by_role, record

SCRIPT = PROGRAMS / "holders.py"


def test_a_list_of_losses_is_named_with_the_saved_tensor(program):
    finding = record(program, sys.executable, SCRIPT, "losses").only("retained-batches")
    assert finding["title"].endswith("kept by losses")
    assert figures_of(finding)["Kept by"] == "losses[0].grad_fn → AddmmBackward0._saved_mat1"
    assert "loss.detach()" in finding["fix"] and "clone" not in finding["fix"]
    assert "losses is a variable of losses()" in finding["message"]
    assert lines_by_role(finding)["Kept in"] == line_of("holders.py", "losses")


def test_the_search_runs_no_code_of_the_programs_and_keeps_nothing_alive(program):
    words = [sys.executable, SCRIPT, "snapshots", "traced", "harmless"]
    run = record(program, *words)
    assert run.done.returncode == 0 and not run.report["notices"], run.done.stderr
    assert "calls [] alive 0 gc False" in run.done.stdout
    assert run.done.stdout == subprocess.run(words, capture_output=True, text=True, check=True).stdout
