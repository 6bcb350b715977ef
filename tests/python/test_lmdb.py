"""LMDB databases, as py-lmdb writes them."""

import struct

import lmdb
import numpy as np
from program import message_field, varint
from tables import assert_sample, assert_survives_damage

PAGE = 4096


def write_database(folder, records):
    with lmdb.open(str(folder), map_size=2**40, lock=False) as database, database.begin(write=True) as writing:
        for key, value in records.items():
            writing.put(key, value)
    return folder


def datum(label, width=2):
    shape = b"\x08\x01\x10\x01\x18" + varint(width)
    return shape + message_field(4, bytes([label % 256]) * width) + b"\x28" + varint(label)


def datums(count, width=2):
    return {b"%06d" % label: datum(label, width) for label in range(count)}


def test_records_come_in_key_order_and_nothing_is_written(program, tmp_path):
    folder = write_database(tmp_path / "db", {b"2": b"two", b"10": b"x" * 3 * PAGE, b"\xff": b""})
    assert_sample(program, folder, 0, {"__key__": "10", "value": b"x" * 3 * PAGE})
    assert_sample(program, folder, 1, {"__key__": "2", "value": b"two"})
    assert_sample(program, folder, 2, {"__key__": b"\xff", "value": b""})
    assert [file.name for file in folder.iterdir()] == ["data.mdb"]


def test_a_large_database_reads_alike_from_its_cached_index(program, tmp_path):
    folder = write_database(tmp_path / "db", datums(20_000, width=200))
    expected = {"__key__": "019999", "data": np.full((1, 1, 200), 19_999 % 256, np.uint8), "label": np.int32(19_999)}
    assert program.json("info", folder)["samples"] == 20_000
    assert list((tmp_path / "cache").rglob("*.lmdb"))
    assert_sample(program, folder, 19_999, expected)


def test_a_bad_message_among_good_ones_is_damage_but_a_note_is_not(program, tmp_path):
    folder = write_database(tmp_path / "db", datums(5) | {b"000002": datum(2)[:-4], b"count": b"5"})
    assert [problem["sample"] for problem in program.json("check", folder, status=1)["problems"]] == [2]


def test_records_before_a_page_that_crashes_the_library_are_kept(program, tmp_path):
    file = write_database(tmp_path / "db", datums(1000)) / "data.mdb"
    content = bytearray(file.read_bytes())
    page = content.index(b"000600" + datum(600)) // PAGE * PAGE
    first_lost = min(label for label in range(601) if b"%06d" % label + datum(label) in content[page : page + PAGE])
    content[page + 10 : page + 12] = struct.pack("<H", 0)  # Its flags say that it is no leaf, which fails an assertion.
    file.write_bytes(content)
    report = program.json("check", file, status=1)
    assert report["samples"] == first_lost
    assert len(report["problems"]) == 1


def test_keys_out_of_order_are_reported(program, tmp_path):
    file = write_database(tmp_path / "db", datums(9)) / "data.mdb"
    file.write_bytes(file.read_bytes().replace(b"000004", b"900004"))
    report = program.json("check", file, status=1)
    assert report["samples"] == 9
    assert "out of order" in report["problems"][0]["message"]


def test_named_databases_are_not_read_as_records(program, tmp_path):
    with lmdb.open(str(tmp_path / "db"), max_dbs=1) as database:
        database.open_db(b"images")
    assert "named databases, such as images" in program.refusal("info", tmp_path / "db")


def test_damage_is_survived(program, tmp_path):
    assert_survives_damage(program, write_database(tmp_path / "db", datums(300)) / "data.mdb", rounds=80)
