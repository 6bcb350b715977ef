"""What the hook writes, and how it keeps its own faults and imports from the program."""

import random
import sys
import time

import numpy as np
import pytest
from loaderscope import watch
from loaderscope.hook import events, imports, native
from loaderscope.hook.census.schedule import Schedule
from loaderscope.hook.faults import FaultBoundary

LOOP = (events.epoch_began, events.wait_began, events.batch_delivered, events.batch_consumed, events.epoch_ended)


def test_numbers_are_varints():
    generator = random.Random(1)
    for value in [0, 127, 128, 2**64 - 1, *(generator.getrandbits(generator.randrange(1, 65)) for _ in range(200))]:
        _, coded = events.batch_consumed(batch=value)
        assert sum((byte & 127) << 7 * place for place, byte in enumerate(coded)) == value
        assert [byte >= 128 for byte in coded] == [True] * (len(coded) - 1) + [False]


def test_each_type_of_field_is_encoded():
    fields = (np.int64(5), np.True_, None, 0, "é\0\ud800", (3, -1), range(2), ["a"], iter([b"xy", b""]))
    coded = b"\5\1\0\1" + b"\4\xc3\xa9\0?" + b"\2\6\1" + b"\2\0\1" + b"\1\1a" + b"\2\2xy\0"
    assert native.library.encode(b"nfootsNTG", *fields) == coded
    assert native.library.encode(b"t", "a" * 1000) == b"\xe8\7" + b"a" * 1000


@pytest.mark.parametrize("arguments", [(b"n", 1.5), (b"t", 1), (b"N", [1, None]), (b"G", ["a"]), (b"nn", 1), (b"?", 1)])
def test_a_field_of_the_wrong_type_is_refused(arguments):
    with pytest.raises(TypeError):
        native.library.encode(*arguments)


def test_fields_are_written_by_name_only():
    assert events.process_ended(signal=9, exit_code=None) == (4, bytes([0, 10]))
    with pytest.raises(TypeError):
        events.process_ended(None, 9)


def test_a_loop_waits_gets_and_uses_each_batch(sink):
    assert [len(batch) for batch in watch([np.zeros(2), np.zeros(3)])] == [2, 3]
    step = ["wait_began", "batch_delivered", "batch_consumed"]
    # The last wait begins a batch that never comes.
    assert sink.order_of(*LOOP) == ["epoch_began", *step, *step, "wait_began", "batch_consumed", "epoch_ended"]
    (gap,) = sink.gaps
    assert "only finished batches are seen" in gap


def test_a_loop_that_is_left_early_ends_its_epoch_as_incomplete(sink):
    loader = watch(range(5))
    list(loader)
    next(iter(loader))
    whole, left = sink.of_kind(events.epoch_ended)
    loader_id = 1 << 32
    assert whole == events.epoch_ended(loader=loader_id, epoch=0, complete=True, batches=5)
    assert left == events.epoch_ended(loader=loader_id, epoch=1, complete=False, batches=1)


def test_a_fault_stops_one_part_for_one_loader_and_quotes_no_data(sink):
    def divide(by):
        if by == 0:
            raise ValueError("a secret row")
        return 6 // by

    part = FaultBoundary("the dividing", events.Evidence.VALUES)
    results = [part.run(loader, divide, by) for loader, by in [(1, 2), (1, 0), (1, 2), (2, 2)]]
    assert results == [3, None, None, 3]
    (gap,) = sink.gaps
    assert "the dividing stopped" in gap and "ValueError" in gap and "secret" not in gap


def test_an_adapter_gets_its_library_once_the_program_imports_it(sink, tmp_path, monkeypatch):
    (tmp_path / "some_library.py").write_text("value = 1")
    (tmp_path / "good_adapter.py").write_text("def patch(module): module.value += 1")
    (tmp_path / "bad_adapter.py").write_text("def patch(module): module.gone")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    imports.after_import("some_library", "bad_adapter")
    imports.after_import("some_library", "good_adapter")
    assert "some_library" not in sys.modules and "good_adapter" not in sys.modules

    import some_library

    assert (some_library.value, type(some_library.__loader__).__name__) == (2, "SourceFileLoader")
    assert len(sink.gaps) == 1 and "the patching of some_library" in sink.gaps[0]


@pytest.mark.parametrize(("census_ms", "affordable"), [(50, 6), (400, 4), (900, 2), (3000, 0)])
def test_a_slow_machine_may_take_censuses_in_advance_too(monkeypatch, census_ms, affordable):
    monkeypatch.setattr(imports, "STARTED_NS", time.monotonic_ns())
    schedule, taken = Schedule(), 0
    schedule.note_census(census_ms * 10**6, False, False)
    while schedule.can_afford():
        schedule.note_census(census_ms * 10**6, False, False)
        taken += 1
    assert taken == affordable


def test_the_censuses_in_advance_are_spread_over_the_workers_growth(monkeypatch, sink):
    monkeypatch.setattr(imports, "STARTED_NS", time.monotonic_ns())
    monkeypatch.setattr("loaderscope.hook.census.schedule._LOOK_INTERVAL_NS", 0)
    schedule, counted_at = Schedule(), []
    for batch in range(100):
        sink.workers_growth_bytes = lambda grown=batch * 4 << 20: grown
        if schedule.is_due_at_delivery():
            schedule.note_census(200 * 10**6, False, True)
            counted_at.append(batch)
    assert len(counted_at) == 6
    assert counted_at[-1] > 50
