"""Parquet and Arrow files, as pyarrow writes them."""

import datetime
import decimal
import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import Program
from tables import assert_sample, assert_shuffled_ids, assert_survives_damage


def write_ipc(opener, compression):
    def write(table, path, rows):
        with opener(str(path), table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
            writer.write_table(table, max_chunksize=rows)

    return write


def write_parquet(table, path, rows):
    pq.write_table(table, path, row_group_size=rows, write_page_checksum=True)


WRITERS = {
    "a.parquet": write_parquet,
    "stream.arrow": write_ipc(pa.ipc.new_stream, None),
    "zstd-stream.arrow": write_ipc(pa.ipc.new_stream, "zstd"),
    "lz4-file.arrow": write_ipc(pa.ipc.new_file, "lz4"),
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path):
    def written(table, rows=2):
        WRITERS[request.param](table, tmp_path / request.param, rows)
        return tmp_path / request.param

    return written


def mixed_table():
    return pa.table(
        {
            "small": pa.array([1, 2, None, 250], pa.uint8()),
            "half": pa.array(np.array([0, 0, 0, 1.5], np.float16)),
            "flags": [[True], [], None, [False, True]],
            "text": pa.array(["a", "b", None, "é"], pa.large_string()),
            "blob": pa.array([b"ab", b"cd", None, b"\0\xff"], pa.binary(2)),
            "kind": pa.array(["x", "y", None, "x"]).dictionary_encode(),
            "words": [["a"], ["b"], [], ["c", ""]],
            "box": [[[1.0]], [], None, [[1.0, 2.0], [3.0, 4.0]]],
            "ragged": pa.array([[], [], [], [[1], None, [2, 3]]], pa.list_(pa.list_(pa.int32()))),
            "turns": [[], [], None, [{"role": "user", "score": None}, {"role": "bot", "score": 3}]],
            "pairs": pa.array([[], [], None, [("k", 5)]], pa.map_(pa.string(), pa.int16())),
            "when": pa.array([None, None, None, datetime.datetime(1970, 1, 1, 0, 0, 2)], pa.timestamp("ms")),
            "price": pa.array([None, None, None, decimal.Decimal("-12.50")], pa.decimal128(6, 2)),
            "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(24, dtype=np.int8).reshape(4, 2, 3)),
        }
    )


def test_columns_keep_their_types(program, write):
    path = write(mixed_table())
    expected = {
        "small": np.uint8(250),
        "half": np.float16(1.5),
        "flags": np.array([False, True]),
        "text": "é",
        "blob": b"\0\xff",
        "kind": "x",
        "words": ["c", ""],
        "box": np.array([[1.0, 2.0], [3.0, 4.0]]),
        "ragged.0": np.array([1], np.int32),
        "ragged.2": np.array([2, 3], np.int32),
        "turns.0.role": "user",
        "turns.1.role": "bot",
        "turns.1.score": np.int64(3),
        "pairs.0.key": "k",
        "pairs.0.value": np.int16(5),
        "when": np.int64(2000),
        "price": "-12.50",
        "tensor": np.arange(18, 24, dtype=np.int8).reshape(2, 3),
    }
    assert_sample(program, path, 3, expected)
    tensor = np.arange(12, 18, dtype=np.int8).reshape(2, 3)
    assert_sample(program, path, 2, {"half": np.float16(0), "words": [], "tensor": tensor})


def test_layouts_that_only_arrow_has(program, tmp_path):
    long = "a text too long to lie in its view"
    table = pa.table(
        {
            "view": pa.array(["short", long], pa.string_view()),
            "list": pa.array([[1], [2, 3]], pa.list_view(pa.int64())),
            "run": pa.RunEndEncodedArray.from_arrays(pa.array([2], pa.int32()), ["same"]),
            "union": pa.UnionArray.from_dense(
                pa.array([0, 1], pa.int8()), pa.array([0, 0], pa.int32()), [pa.array([7]), pa.array(["x"])]
            ),
            "nothing": pa.nulls(2),
        }
    )
    path = tmp_path / "a.arrow"
    WRITERS["stream.arrow"](table, path, 2)
    assert_sample(program, path, 0, {"view": "short", "list": np.array([1]), "run": "same", "union": np.int64(7)})
    assert_sample(program, path, 1, {"view": long, "list": np.array([2, 3]), "run": "same", "union": "x"})


def test_each_batch_of_a_stream_has_its_own_dictionary(program, tmp_path):
    path = tmp_path / "a.arrow"
    batches = [pa.record_batch({"id": pa.array([2 * at + 1, 2 * at]).dictionary_encode()[::-1]}) for at in range(20)]
    with pa.ipc.new_stream(str(path), batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    assert_shuffled_ids(program, path, 40)


def test_shuffled_reading_of_large_groups(program, write):
    assert_shuffled_ids(program, write(pa.table({"id": np.arange(5000)}), rows=2100), 5000)


def test_hugging_face_classes(program, write):
    features = {"id": {"_type": "Value"}, "label": {"_type": "ClassLabel", "names": ["ant", "bée"]}}
    table = pa.table({"id": [0], "label": [1]}, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    assert program.json("info", write(table))["classes"] == ["ant", "bée"]


def test_hugging_face_cache_files_are_not_shards(program, tmp_path):
    for name in ("data-00000-of-00001.arrow", "cache-9f2c.arrow"):
        WRITERS["stream.arrow"](pa.table({"id": [0, 1]}), tmp_path / name, 2)
    assert program.json("info", tmp_path)["samples"] == 2


def test_a_folder_that_was_saved_twice_gives_the_save_that_its_state_lists(program, tmp_path):
    for name in ("data-00000-of-00001.arrow", "data-00000-of-00002.arrow", "data-00001-of-00002.arrow"):
        WRITERS["stream.arrow"](pa.table({"id": [0, 1]}), tmp_path / name, 2)
    (tmp_path / "state.json").write_text(json.dumps({"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}))
    info = program.json("info", tmp_path)
    (note,) = info["opening"]
    assert (info["samples"], note["kind"]) == (2, "left-out")
    assert "data-00001-of-00002.arrow" in note["message"]


def test_a_column_that_is_declared_as_pictures_must_hold_them(program, write):
    features = {"photo": {"_type": "Image"}}
    rows = {"photo": [{"bytes": b"<html>Not found</html>"}, {"bytes": None}], "image": [b"text", b"text"]}
    table = pa.table(rows, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    (problem,) = program.json("check", write(table), status=1)["problems"]
    assert (problem["sample"], "web page" in problem["message"]) == (0, True)


def test_hive_partitions_give_their_fields(program, tmp_path):
    table = pa.table({"id": [0, 1, 2], "label": ["a/b c", "fox", None], "year": [2024, 9, 9]})
    pq.write_to_dataset(table, tmp_path / "set", partition_cols=["label", "year"])
    assert_sample(program, tmp_path / "set", 0, {"id": np.int64(2), "year": np.int64(9)})
    assert_sample(program, tmp_path / "set", 1, {"id": np.int64(0), "label": "a/b c", "year": np.int64(2024)})


def test_a_flipped_page_spoils_only_its_row_group(program, tmp_path):
    path = tmp_path / "a.parquet"
    write_parquet(pa.table({"id": np.arange(30)}), path, 10)
    chunk = pq.read_metadata(path).row_group(1).column(0)
    content = bytearray(path.read_bytes())
    content[chunk.data_page_offset - 2] ^= 1
    path.write_bytes(content)
    problems = program.json("check", path, status=1)["problems"]
    assert [problem["sample"] for problem in problems] == list(range(10, 20))
    assert "checksum" in problems[0]["message"]


def test_bad_text_spoils_only_its_row(program, tmp_path):
    path = tmp_path / "a.arrow"
    WRITERS["stream.arrow"](pa.table({"text": ["one", "two", "six"]}), path, 3)
    path.write_bytes(path.read_bytes().replace(b"two", b"t\xffo"))
    assert [problem["sample"] for problem in program.json("check", path, status=1)["problems"]] == [1]


def test_streams_joined_end_to_end_are_reported(program, tmp_path):
    path = tmp_path / "a.arrow"
    WRITERS["stream.arrow"](pa.table({"id": [0, 1]}), path, 2)
    path.write_bytes(path.read_bytes() * 2)
    assert "seems to end there" in program.json("check", path, status=1)["problems"][0]["message"]


def test_a_cut_first_shard_leaves_the_others(program, tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for number in range(2):
        write_parquet(pa.table({"id": [number]}), folder / f"{number}.parquet", 1)
    (folder / "0.parquet").write_bytes((folder / "0.parquet").read_bytes()[:-9])
    assert_sample(program, folder, 0, {"id": np.int64(1)})
    assert "truncated" in program.refusal("info", folder / "0.parquet")


def test_damage_is_survived(program, write):
    assert_survives_damage(program, write(mixed_table()), rounds=30)


def test_a_missing_reader_says_what_to_install(program, write, tmp_path):
    (tmp_path / "bin").mkdir()
    alone = Program(shutil.copy(program.path, tmp_path / "bin"), tmp_path)
    assert "scripts/fetch-arrow" in alone.refusal("info", write(pa.table({"id": [0]})))
