"""loaderscope.watch(), NVIDIA DALI and tf.data under the recorder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import Program
from recorded import PROGRAMS, line_of, lines_by_role, needs_oneflow, record
from trace_events import Trace

PACKAGE = Path(__file__).parents[2] / "python"


def other_notices(run):
    return [notice for notice in run.report["notices"] if "only finished batches are seen" not in notice]


class Recorded:
    def __init__(self, folders, name, python=sys.executable):
        self.name, self.python, self.folder = name, python, folders.mktemp("recorded")
        program = Program(Path(os.environ["LOADERSCOPE_PROGRAM"]).absolute(), self.folder)
        self.run = record(program, python, PROGRAMS / name)
        assert self.run.done.returncode == 0, self.run.done.stderr
        self.trace = Trace(self.run.trace)

    def with_batch_size(self, size):
        (found,) = (loader for loader in self.trace.loaders if loader.batch_size == size)
        return found

    def check_that_it_runs_alike_unrecorded(self):
        environment = {**os.environ, "PYTHONPATH": str(PACKAGE)}
        bare = subprocess.check_output([self.python, PROGRAMS / self.name], cwd=self.folder, env=environment, text=True)
        assert self.run.done.stdout == bare

    def stall(self):
        made, loop = (line_of(self.name, label) for label in ("slow-made", "slow-loop"))
        (finding,) = (found for found in self.run.all("input-stall") if lines_by_role(found)["Waiting"] == loop)
        assert made in [frame["line"] for frame in finding["frames"] if frame["role"] == "Loader made"]
        return finding


class TestWatch:
    @pytest.fixture(scope="class")
    @classmethod
    def recorded(cls, tmp_path_factory):
        return Recorded(tmp_path_factory, "watched.py")

    def test_the_stand_in_behaves_as_the_iterable_does(self, recorded):
        recorded.check_that_it_runs_alike_unrecorded()
        assert other_notices(recorded.run) == [] and not recorded.trace.unconsumed

    def test_each_pass_is_an_epoch_and_nested_fields_are_described(self, recorded):
        shelf = recorded.trace.loader("Shelf")
        assert (shelf.batch_size, shelf.batches_by_epoch, shelf.epochs) == (4, [3, 3, 1], [True, True, False])
        assert [batch.number for batch in shelf.batches] == list(range(7))
        fields = shelf.batches[0].fields
        assert {name: (tensor.dtype, tensor.shape) for name, tensor in fields.items()} == {
            "image": ("float32", [4, 8, 8]),
            "meta.label": ("int64", [4]),
        }

    def test_a_loader_that_is_made_again_continues_and_two_at_once_are_apart(self, recorded):
        assert recorded.trace.loader("rows").batches_by_epoch == [2, 2, 2]
        assert [len(loader.batches) for loader in recorded.trace.loaders if loader.name == "numbers"] == [3, 3]

    def test_nested_loaders_each_have_their_own_batches(self, recorded):
        counts = {loader.name: len(loader.batches) for loader in recorded.trace.loaders}
        assert (counts["once"], counts["inner"], counts["outer"], counts["torn"]) == (2, 3, 3, 1)
        assert "twice" not in counts

    def test_waits_and_kept_batches_are_found(self, recorded):
        assert all(batch.wait_ns >= 20e6 for batch in recorded.trace.loader("slow").batches)
        assert "num_workers" not in recorded.stall()["fix"]
        assert recorded.run.kinds == ["input-stall", "retained-batches"]

    def test_a_dataloader_is_not_counted_twice(self, program):
        code = "import loaderscope, torch; l = torch.utils.data.DataLoader(range(6), 2); w = loaderscope.watch"
        assert record(program, sys.executable, "-c", f"{code}; list(w(l)); list(w(iter(l)))").report["batches"] == 6

    @pytest.mark.parametrize("is_copied", [False, True])
    def test_a_copy_or_a_folder_of_the_packages_name_does_not_hide_the_hook(self, program, tmp_path, is_copied):
        (tmp_path / "loaderscope").mkdir()
        if is_copied:
            shutil.copy(PACKAGE / "loaderscope/__init__.py", tmp_path / "loaderscope")
        run = record(program, sys.executable, "-c", "import loaderscope; print(sum(loaderscope.watch(range(3))))")
        assert (run.done.stdout.split()[0], run.report["batches"]) == ("3", 3)


ONEFLOW_LOADER = """\
import loaderscope, oneflow
data = oneflow.utils.data
for batch in loaderscope.watch(data.DataLoader(data.TensorDataset(oneflow.ones(10, 3)), batch_size=4)):
    print(batch[0].sum().item())
"""


@needs_oneflow
def test_oneflows_loader_can_be_watched(program):
    run = record(program, os.environ["LOADERSCOPE_ONEFLOW_PYTHON"], "-c", ONEFLOW_LOADER)
    assert (run.done.stdout.split()[-3:], run.kinds, other_notices(run)) == (["12.0", "12.0", "6.0"], [], [])
    tensors = [batch.fields["batch[0]"] for batch in Trace(run.trace).loader("DataLoader").batches]
    assert [(tensor.dtype, tensor.shape, tensor.device) for tensor in tensors] == [
        ("float32", [count, 3], "cpu") for count in (4, 4, 2)
    ]


@pytest.mark.heavy
class TestDali:
    @pytest.fixture(scope="class")
    @classmethod
    def recorded(cls, tmp_path_factory):
        return Recorded(tmp_path_factory, "dali_pipelines.py")

    def test_it_is_unchanged_and_no_batch_is_counted_twice(self, recorded):
        recorded.check_that_it_runs_alike_unrecorded()
        assert [len(loader.batches) for loader in recorded.trace.loaders] == [3, 8, 40, 8, 8]
        assert (recorded.run.kinds, other_notices(recorded.run)) == (["input-stall"], [])

    def test_ragged_outputs_keep_their_shapes_and_their_files(self, recorded):
        batch = recorded.with_batch_size(2).batches[1]
        images, labels = batch.fields["output[0]"], batch.fields["output[1]"]
        assert (images.dtype, images.layout, images.device) == ("uint8", "HWC", "cpu")
        assert images.extents == [[42, 48, 3], [43, 48, 3]]
        assert (labels.dtype, labels.shape, labels.is_contiguous) == ("int32", [2, 1], True)
        assert batch.files == [str(recorded.folder / f"pictures/0/0{index}.png") for index in (2, 3)]

    def test_a_source_that_runs_out_ends_an_epoch(self, recorded):
        loader = recorded.with_batch_size(3)
        assert (loader.batches_by_epoch, loader.epochs) == ([4, 4], [True, True])

    def test_a_slow_source_is_a_wait_although_schedule_run_calls_it(self, recorded):
        assert "num_threads" in recorded.stall()["fix"]

    def test_the_plug_ins_iterators_give_what_the_loop_gets(self, recorded):
        loader = recorded.trace.loader("DALIClassificationIterator")
        data = [batch.fields["data"] for batch in loader.batches]
        assert [tensor.shape for tensor in data] == 2 * [[count, 3, 32, 32] for count in (6, 6, 6, 2)]
        assert (data[0].layout, loader.epochs) == ("CHW", [True, True])
        assert loader.batches[3].files == [str(recorded.folder / f"pictures/1/{index}.png") for index in (18, 19)]
        ragged = recorded.trace.loader("DALIRaggedIterator")
        assert (ragged.batches_by_epoch, ragged.epochs) == ([4, 4], [True, True])
        assert ragged.batches[0].fields["image"].extents == [[40 + index, 48, 3] for index in range(5)]


@pytest.mark.heavy
class TestTfData:
    @pytest.fixture(scope="class")
    @classmethod
    def recorded(cls, tmp_path_factory):
        return Recorded(tmp_path_factory, "tf_datasets.py", os.environ["LOADERSCOPE_TENSORFLOW_PYTHON"])

    def test_it_is_unchanged_and_only_the_slow_dataset_is_blamed(self, recorded):
        recorded.check_that_it_runs_alike_unrecorded()
        assert recorded.run.kinds == ["input-stall"] and "AUTOTUNE" in recorded.stall()["fix"]

    def test_epochs_and_shapes(self, recorded):
        loader = recorded.with_batch_size(4)
        assert (loader.name, loader.batches_by_epoch, loader.epochs) == ("TensorSliceDataset", [3, 3], [True, True])
        image, name = loader.batches[2].fields.values()
        assert (image.dtype, image.shape, image.device, image.is_in_block) == ("float32", [2, 32, 32], "cpu", True)
        assert (name.dtype, name.shape) == ("string", [2])

    def test_each_way_of_taking_a_batch_counts_once(self, recorded):
        assert recorded.with_batch_size(2).batches_by_epoch == [2, 2, 2]
        assert (recorded.with_batch_size(3).batches_by_epoch, recorded.with_batch_size(3).epochs) == ([3], [True])

    def test_graphs_are_owned_up_to_and_keras_is_seen_outside_them(self, recorded):
        (notice,) = other_notices(recorded.run)
        assert "inside a TensorFlow graph" in notice
        assert not {6, 7} & {loader.batch_size for loader in recorded.trace.loaders}
        assert [len(recorded.with_batch_size(size).batches) for size in (8, 14)] == [14, 8]
