"""DALI on the CPU, by each of its three ways to take a batch. Each has a batch size of its own to be known by."""

import pathlib
import time

import numpy as np
from nvidia.dali import fn, pipeline_def
from nvidia.dali.plugin.pytorch import DALIClassificationIterator, DALIRaggedIterator, LastBatchPolicy
from PIL import Image

ON_CPU = {"num_threads": 2, "device_id": None, "seed": 1}

for index in range(20):
    path = pathlib.Path(f"pictures/{index // 10}/{index:02}.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full((40 + index, 48, 3), index, np.uint8)).save(path)


@pipeline_def(**ON_CPU)
def pictures(is_ragged=False):
    files, labels = fn.readers.file(file_root="pictures", name="reader", pad_last_batch=True)
    decoded = fn.decoders.image(files)
    return decoded if is_ragged else fn.crop_mirror_normalize(decoded, crop=(32, 32), output_layout="CHW"), labels


@pipeline_def(**ON_CPU)
def fed(count, size, seconds=0.0):
    def source():
        for index in range(count):
            time.sleep(seconds)
            yield np.full((size, 5), index, np.int16)

    return fn.external_source(source, cycle="raise", layout="X")


ragged = pictures(True, batch_size=2)
for _ in range(3):
    print(ragged.run()[0].shape())

finite = fed(4, 3, batch_size=3)
for _ in range(2):
    try:
        while True:
            print(finite.run()[0].as_array().sum())
    except StopIteration:
        finite.reset()

scheduled = fed(45, 4, 0.02, batch_size=4)  # [slow-made]
scheduled.build()
scheduled.schedule_run()
for _ in range(40):
    (values,) = scheduled.share_outputs()  # [slow-loop]
    print(values.as_array().sum())
    scheduled.release_outputs()
    scheduled.schedule_run()
    time.sleep(0.002)

partial = DALIClassificationIterator(
    pictures(batch_size=6), reader_name="reader", auto_reset=True, last_batch_policy=LastBatchPolicy.PARTIAL
)
for _ in range(2):
    print([batch["label"].flatten().tolist() for (batch,) in partial])

counted = DALIRaggedIterator(
    pictures(True, batch_size=5),
    ["image", "label"],
    reader_name="reader",
    output_types=[DALIRaggedIterator.SPARSE_LIST_TAG, DALIRaggedIterator.DENSE_TAG],
)
for _ in range(2):
    print([len(next(counted)[0]["image"]) for _ in range(len(counted))])
    counted.reset()
