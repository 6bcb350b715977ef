"""COCO, YOLO and masks: how they are found, what is damage, and how the loader moves them with their pictures."""

import json

import numpy as np
import pytest
import torch
from everyday import damage_in, notes_of, write, write_picture
from PIL import Image
from torchvision import tv_tensors
from torchvision.transforms import v2

BOXES = [[2, 3, 30, 21], [0, 0, 4, 5], [20, 10, 47, 29]]


def write_coco(path, names, **more):
    annotations = [
        {"image_id": index + 5, "category_id": 10 if left else 9, "bbox": [left, top, right - left, bottom - top]}
        for left, top, right, bottom in BOXES
        for index in range(len(names))
    ]
    content = {
        "annotations": annotations,
        "categories": [{"id": 10, "name": "ant"}, {"id": 9, "name": "bee"}],
        "images": [{"id": index + 5, "file_name": name} for index, name in enumerate(names)],
    }
    return write(path, json.dumps(content | more, indent=1))


def test_cocos_own_layout(program, tmp_path):
    for split in ("train2017", "val2017"):
        names = [write_picture(tmp_path / "coco" / split / f"{split}-{index}.jpg").name for index in range(2)]
        write_coco(tmp_path / f"coco/annotations/instances_{split}.json", names)
        captions = [{"image_id": 5, "id": 1, "caption": "an ant"}]
        write_coco(tmp_path / f"coco/annotations/captions_{split}.json", names, annotations=captions)
    write_picture(tmp_path / "coco/train2017/unlisted.jpg")
    info = program.json("info", tmp_path / "coco")
    assert (info["format"], info["classes"], info["splits"]) == ("coco", ["bee", "ant"], ["train", "val"])
    batch = program.batch(tmp_path / "coco", "--split", "val", "--batch-size", 2)
    assert batch["boxes"].tolist() == [BOXES] * 2 and batch["labels"].tolist() == [[1, 0, 1]] * 2
    notes = notes_of(program, tmp_path / "coco")
    assert "unlisted.jpg" in notes and "captions_train2017.json" in notes
    fields = program.json("sample", tmp_path / "coco/annotations/captions_val2017.json", 0)["fields"]
    assert fields["captions"]["preview"] == '["an ant"]'


def test_a_damaged_coco_entry_is_one_sample(program, tmp_path):
    for name in "abcd":
        write_picture(tmp_path / f"{name}.png")
    annotations = [
        {"image_id": 6, "category_id": 77, "bbox": [0, 0, 1, 1]},
        {"image_id": 7, "category_id": 9, "bbox": [0, 0, 1]},
        {"image_id": 99, "category_id": 9, "bbox": [0, 0, 1, 1]},
    ]
    path = write_coco(tmp_path / "x.json", ["a.png", "b.png", "c.png", "gone.png", "d.png"], annotations=annotations)
    assert list(damage_in(program, path)) == [1, 2, 3]
    assert "1 annotation is left out" in notes_of(program, path)
    assert program.json("sample", path, 0)["fields"]["boxes"]["shape"] == [0, 4]
    assert "cut short" in program.refusal("info", write(path, path.read_bytes()[:-20]))


@pytest.mark.parametrize("split_folder", ["images/{}", "{}/images"])
def test_yolos_two_layouts(program, tmp_path, split_folder):
    labels = ["1 0.5 0.5 0.5 0.25\r\n\r\n0 0 0 1 0 1 0.5", "", "2 0.5 0.5 0.1 0.1", "0 0.5 0.5 0.1", "0 8 6 4 4", None]
    root = tmp_path / "data"
    for split in ("train", "valid"):
        for index, text in enumerate(labels if split == "train" else labels[:1]):
            write_picture(root / split_folder.format(split) / f"{index}.jpg")
            if text is not None:
                write(root / split_folder.format(split).replace("images", "labels") / f"{index}.txt", text)
    write(root / split_folder.format("train").replace("images", "labels") / "stray.txt", "")
    places = {split: split_folder.format(split) for split in ("train", "valid")}
    config = f"train: ../{places['train']}\nval: /far/away/{places['valid']}\nnames: [ant, bee]\ndownload: touch ran\n"
    for path in (write(root / "data.yaml", config), root):
        info = program.json("info", path)
        assert (info["format"], info["samples"], info["classes"]) == ("yolo", 6, ["ant", "bee"])
        assert list(damage_in(program, path)) == [2, 3, 4]
        assert "stray.txt" in notes_of(program, path)
        batch = program.batch(path, "--split", "val")
        assert batch["boxes"].tolist() == [[[4, 4.5, 12, 7.5], [0, 0, 16, 6]]] and batch["labels"].tolist() == [[1, 0]]


def write_masked(root, count, mode):
    masks = np.random.default_rng(0).integers(0, 4, (count, 30, 47), np.uint8)
    (root / "masks").mkdir(parents=True)
    for index, values in enumerate(masks):
        write_picture(root / f"images/{index}.png", 30, 47, index)
        mask = Image.fromarray(values.astype(np.uint16) if mode == "I;16" else values)
        if mode == "P":
            mask.putpalette([9, 9, 9, 200, 0, 0, 0, 200, 0, 0, 0, 200])
        mask.save(root / f"masks/{index}.png")
    return masks


@pytest.mark.parametrize("mode", ["L", "P", "I;16"])
def test_a_mask_keeps_its_classes(program, tmp_path, mode):
    masks = write_masked(tmp_path / "data", 2, mode)
    np.testing.assert_array_equal(program.batch(tmp_path / "data", "--batch-size", 2)["mask"], masks, strict=True)
    (tmp_path / "data/masks/1.png").rename(tmp_path / "data/masks/other.png")
    assert "no mask" in damage_in(program, tmp_path / "data")[1]
    assert "masks/other.png" in notes_of(program, tmp_path / "data")


# Where a crop pads by an odd number of pixels, torchvision puts boxes a pixel off its own picture.
@pytest.mark.parametrize(("side", "crop"), [(20, 16), (41, 41), (17, 23), (None, 21), (23, None)])
def test_targets_move_as_torchvision_moves_them(program, tmp_path, side, crop):
    count = 6
    masks = write_masked(tmp_path / "data", count, "L")
    coco = write_coco(tmp_path / "data/images/x.json", [f"{index}.png" for index in range(count)])
    options = ["--batch-size", count, *["--resize", side] * bool(side), *["--crop", crop] * bool(crop)]
    move = v2.Compose([v2.Resize(side) if side else v2.Identity(), v2.CenterCrop(crop) if crop else v2.Identity()])
    unflipped = program.batch(coco, *options)["image"]
    boxed, masked = (program.batch(path, *options, "--flip") for path in (coco, tmp_path / "data"))
    flips = [not np.array_equal(*pair) for pair in zip(unflipped, boxed["image"], strict=True)]
    assert set(flips) == {True, False}
    for index, flip in enumerate(flips):
        boxes = tv_tensors.BoundingBoxes(torch.tensor(BOXES).float(), format="XYXY", canvas_size=(30, 47))
        boxes, mask = v2.RandomHorizontalFlip(float(flip))(move(boxes, tv_tensors.Mask(masks[index])))
        np.testing.assert_allclose(boxed["boxes"][index], boxes.numpy(), atol=1e-4)
        np.testing.assert_array_equal(masked["mask"][index], mask.numpy())
