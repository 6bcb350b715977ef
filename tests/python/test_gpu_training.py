"""Training loops on PyTorch's real CUDA build: their batches' blocks, and the verdicts on them."""

import pytest
from recorded import OF_TIMING, figures_of, line_of, lines_by_role
from stand_in_gpu import MIB, on_both_releases, printed_by

SCRIPT = "gpu_training.py"
STEPS, BATCH_BYTES = 64, 2 * MIB


def faults_in(run):
    return sorted(set(run.kinds) - OF_TIMING)


def batches_with_blocks(gpu, run, space):
    return [block["number"] for block in gpu.blocks(run, space) if block["bytes"] == BATCH_BYTES]


@on_both_releases
def test_a_sound_loop_is_clean_and_its_blocks_have_their_batches_and_lines(gpu):
    run = gpu.record_script(SCRIPT, "workers", "pinned", "looks-ahead", "accumulates", "checkpoints")
    assert faults_in(run) == []
    assert not {"gpu-growth", "retained-batches", "pageable-transfer"} & set(run.report["not_measured"])
    blocks = gpu.blocks(run, "GPU 0")
    assert len(blocks) == printed_by(run)
    assert all(block["line"] for block in blocks)
    copies = [block["number"] for block in blocks if block["line"] == line_of(SCRIPT, "copies")]
    assert copies == batches_with_blocks(gpu, run, "Pinned") == list(range(STEPS))

    nodes = gpu.query(
        run,
        """SELECT DISTINCT line FROM frames WHERE is_user AND stack IN
            (SELECT stack FROM frames WHERE function LIKE '%AddmmBackward0::apply')""",
    )
    assert line_of(SCRIPT, "backward") in [node["line"] for node in nodes]
    pinned = {block["address"] for block in gpu.blocks(run, "Pinned")}
    assert not pinned & {block["address"] for block in gpu.blocks(run, "Shared memory") if not block["freed_ns"]}
    (peak,) = run.report["gpu_peaks"]
    assert peak["sites"][0]["file"].endswith(SCRIPT)


@on_both_releases
def test_growth_names_the_attribute_that_keeps_the_graphs(gpu):
    run = gpu.record_script(SCRIPT, "pinned", "keeps-graphs", "accumulates")
    assert faults_in(run) == ["gpu-growth"]
    finding = run.only("gpu-growth")
    assert finding["title"] == "GPU 0 memory grows by 8.1 MiB per batch, kept by meter.history['train']"
    assert lines_by_role(finding)["Allocated"] == line_of(SCRIPT, "grows")
    assert lines_by_role(finding)["Kept in"] == line_of(SCRIPT, "history")


def test_a_failure_in_an_early_batch_is_put_down_to_growth(gpu):
    run = gpu.record_script(SCRIPT, "pinned", "sums-graphs", status=1, STAND_IN_CAPACITY_MIB="160")
    assert run.report["batches"] < 20
    failure = run.only("gpu-out-of-memory")
    assert failure["cause"] == "gpu-growth"
    assert "kept by total." in failure["message"]
    assert "smaller batch" not in failure["fix"]


def test_the_pieces_that_growth_leaves_are_no_fault_of_their_own(gpu):
    run = gpu.record_script(SCRIPT, "pinned", "pins-segments", status=1, STAND_IN_CAPACITY_MIB="3000")
    assert faults_in(run) == ["gpu-growth", "gpu-out-of-memory"]
    assert run.only("gpu-fragmentation")["cause"] == "gpu-growth"


def test_a_harmless_list_is_not_blamed_for_a_leak_that_no_variable_holds(gpu):
    run = gpu.record_script(SCRIPT, "pinned", "leaks-natively")
    assert run.only("gpu-growth")["title"] == "GPU 0 memory grows by 4 MiB per batch"


def test_a_step_that_never_fits_is_not_put_down_to_growth(gpu):
    run = gpu.record_script(SCRIPT, "pinned", "accumulates", "looks-ahead", status=1, STAND_IN_CAPACITY_MIB="44")
    assert run.report["batches"] >= 8
    assert faults_in(run) == ["gpu-out-of-memory"]
    assert "smaller batch" in run.only("gpu-out-of-memory")["fix"]


@on_both_releases
@pytest.mark.parametrize("conf", ["", "pinned_use_cuda_host_register:True"])
def test_kept_pinned_batches_are_retained_batches(gpu, conf):
    run = gpu.record_script(SCRIPT, "workers", "pinned", "keeps-batches", PYTORCH_CUDA_ALLOC_CONF=conf)
    assert faults_in(run) == ["retained-batches"]
    finding = run.only("retained-batches")
    assert finding["title"].endswith("kept by kept")
    assert "Shared-memory segments" not in figures_of(finding)


def test_kept_copies_are_known_as_batches(gpu):
    run = gpu.record_script(SCRIPT, "pageable", "busy", "keeps-copies")
    finding = run.only("gpu-growth")
    assert finding["title"] == "GPU 0 memory grows by 2 MiB per batch, kept by kept"
    assert "copies of batches" in finding["message"]
    assert batches_with_blocks(gpu, run, "GPU 0") == list(range(STEPS))
    assert "pageable-transfer" not in run.report["not_measured"]
