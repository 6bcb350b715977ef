"""The one walker that describes a batch, and what is worked out from its fields."""

import collections
import dataclasses
import random

import numpy as np
import pytest
import torch
from loaderscope.hook import events
from loaderscope.hook.batches.fields import MAX_DEPTH, Fields
from loaderscope.hook.batches.non_finite import check_values
from loaderscope.hook.batches.padding import extents_of, find_padding
from loaderscope.hook.inspection.hashes import hash_content


def shapes_in(fields):
    return {name: array.shape for name, array in fields.arrays.items()}


def test_paths_follow_the_containers():
    @dataclasses.dataclass
    class Meta:
        boxes: np.ndarray

    pair = collections.namedtuple("Pair", "ids mask")(torch.zeros(4, 9), torch.ones(4, 9))
    batch = {"image": torch.zeros(4, 3, 8, 8), "meta": Meta(np.zeros((4, 2))), "text": pair, "names": list("abcd")}
    expected = {"image": (4, 3, 8, 8), "meta.boxes": (4, 2), "text.ids": (4, 9), "text.mask": (4, 9)}
    assert shapes_in(Fields(batch, 4)) == expected


@pytest.mark.parametrize("samples", [1, 2, 3])
def test_two_stacked_fields_are_never_taken_for_two_samples(samples):
    fields = Fields([torch.zeros(samples, 5), torch.zeros(samples, 7)], samples)
    assert (shapes_in(fields), fields.lists) == ({"batch[0]": (samples, 5), "batch[1]": (samples, 7)}, {})


def test_a_list_is_of_samples_when_the_loader_asked_for_that_many():
    rows = [torch.zeros(5), torch.zeros(7), torch.zeros(5)]
    assert [array.shape for array in Fields({"ids": rows}, 3).lists["ids"]] == [(5,), (7,), (5,)]
    assert list(Fields({"ids": rows}, 8).arrays) == ["ids[0]", "ids[1]", "ids[2]"]
    assert len(Fields({"ids": rows[:1]}, 3, sample_lists={"ids"}).lists["ids"]) == 1


def test_a_cycle_is_walked_once_and_great_depth_is_owned_up_to(sink):
    batch = {"x": np.zeros(3)}
    batch["again"] = batch
    assert (shapes_in(Fields(batch, 3)), Fields(batch, 3).unseen) == ({"x": (3,)}, "")
    for _ in range(MAX_DEPTH + 1):
        batch = {"inner": batch}
    Fields(batch, 3).say_what_is_unseen(loader=1)
    assert len(sink.gaps) == 1 and "deeper" in sink.gaps[0]


def test_none_of_the_batchs_own_code_runs():
    ran = []

    class Lazy(dict):
        def __getitem__(self, key):
            ran.append(key)

        def __iter__(self):
            ran.append("iter")

        def items(self):
            ran.append("items")

    class Holder:
        def __init__(self):
            self.inner = Lazy(x=np.zeros(2))

        def __getattr__(self, name):
            ran.append(name)

        def __len__(self):
            ran.append("len")

    assert shapes_in(Fields(Holder(), 2)) == {"inner.x": (2,)}
    hash_content(Holder())
    assert ran == []


@pytest.mark.parametrize("seed", range(20))
def test_padding_is_found_from_the_samples_that_went_in(seed):
    lengths = [*random.Random(seed).choices(range(1, 30), k=5), 30]
    samples = [{"ids": torch.arange(1, length + 1)} for length in lengths]
    ids = torch.nn.utils.rnn.pad_sequence([sample["ids"] for sample in samples], batch_first=True)
    padded = find_padding(Fields({"ids": ids}, 6).arrays, extents_of(samples), 6)
    assert padded == {"ids": [(length,) for length in lengths]}


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_one_nan_is_found_anywhere_in_a_view_and_not_outside_it(sink, dtype):
    generator = random.Random(1)
    for _ in range(30):
        whole = torch.zeros(4, 6, 10, dtype=dtype)
        whole[generator.randrange(4), generator.randrange(6), generator.randrange(10)] = torch.nan
        view = whole[:, ::2, 3:].transpose(1, 2)
        sink.events.clear()
        check_values(1, 2, Fields({"x": view}, 4), range(4), [])
        assert bool(sink.events) == bool(view.isnan().any())
        assert not sink.of_kind(events.evidence_missed)


def test_equal_contents_hash_alike_and_others_do_not():
    values = np.arange(24.0).reshape(4, 6)
    assert hash_content({"x": values, "y": 3}) == hash_content({"x": values.copy(), "y": 3})
    assert len({hash_content(one) for one in ((values, 3), (values, 4), (values + 1, 3))}) == 3


@pytest.mark.parametrize("seed", range(5))
def test_every_token_of_a_long_list_counts_towards_its_hash(seed):
    chance = random.Random(seed)
    ids = [-100, 1 << 70, *chance.choices(range(50_000), k=8000)]
    changed = [[*ids[:at], ids[at] + 1, *ids[at + 1 :]] for at in chance.sample(range(len(ids)), 50)]
    assert hash_content({"ids": ids}) == hash_content({"ids": [int(str(one)) for one in ids]})
    assert len({hash_content({"ids": one}) for one in (ids, ids[::-1], [*ids, 0], *changed)}) == 53


def test_a_list_of_what_only_stands_for_integers_is_not_asked_for_them():
    ran = []

    class Token:
        def __index__(self):
            ran.append("index")
            return 1

    assert (hash_content([1, 2, Token()]), ran) == ("Token", [])


DETECTION_COLLATIONS = {
    "zipped": (lambda samples: tuple(zip(*samples, strict=True)), "batch[0]", "batch[1].boxes"),
    "dicts": (lambda samples: [{"image": picture, **target} for picture, target in samples], "image", "boxes"),
    "pairs": (lambda samples: samples, "batch[0]", "batch[1].boxes"),
    "stacked": (lambda some: (torch.stack([one[0] for one in some]), [one[1] for one in some]), None, "batch[1].boxes"),
}


@pytest.mark.parametrize("boxes", [1, 2, 3, 4])
@pytest.mark.parametrize("size", [1, 2, 3, 4])
@pytest.mark.parametrize("collation", DETECTION_COLLATIONS)
def test_each_sample_of_a_detection_batch_has_its_own_arrays(collation, size, boxes):
    collate, pictures_name, boxes_name = DETECTION_COLLATIONS[collation]
    samples = [
        (torch.rand(3, 32, 32), {"boxes": torch.rand(boxes, 4), "labels": torch.arange(boxes)}) for _ in range(size)
    ]
    lists = Fields(collate(samples), size).lists
    assert [array.address for array in lists[boxes_name]] == [target["boxes"].data_ptr() for _, target in samples]
    if pictures_name:
        assert [array.address for array in lists[pictures_name]] == [picture.data_ptr() for picture, _ in samples]
