"""Exports, the HTML report and comparisons, each read back by the tool that it is for."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from collections import Counter
from html.parser import HTMLParser

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent
from program import write_ofrecord

HOSTILE = "<img src=x onerror=\"document.title='run'\">&amp; '); DROP TABLE run; -- \\N"


@pytest.fixture
def padded(program, tmp_path):
    """A run that is mostly padding, whose dataset and field have a name that means something in every language."""
    samples = ({HOSTILE: [1] * (400 if index % 8 == 0 else 4)} for index in range(480))
    dataset = write_ofrecord(tmp_path / HOSTILE, samples)
    program.call(
        "run", dataset, "--batch-size", 8, "--workers", 2, "--device", "simulated", "-o", tmp_path / "run.lstrace"
    )
    return tmp_path / "run.lstrace"


def export(program, trace, form, *options):
    done = program.call("export", trace, "--to", form, "-o", trace.with_suffix(f".{form}"), *options)
    assert done.returncode == 0, done.stderr
    return trace.with_suffix(f".{form}")


def example(program, name, *options):
    trace = program.scratch / f"{name}{len(options)}.lstrace"
    program.json("example", name, *options, "-o", trace)
    return trace


def graph_in(path):
    graph = json.loads(subprocess.check_output(["dot", "-Tjson", path]))
    drawn = (item for part in (graph, *graph["objects"], *graph["edges"]) for item in part["_ldraw_"])
    return [item["text"] for item in drawn if "text" in item]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.pictures, self.text = Counter(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        assert not {"src", "href", "onerror"} & dict(attributes).keys()
        if tag == "svg":
            self.pictures.append(dict(attributes)["aria-label"])

    def handle_data(self, data):
        self.text += data


def test_sqlite_holds_every_batch_sample_and_block(program, padded):
    tables = sqlite3.connect(export(program, padded, "sqlite"))

    def answer(query):
        return tables.execute(query).fetchall()

    assert answer("PRAGMA integrity_check") == [("ok",)]
    assert answer("SELECT title, batches, complete FROM run") == [(HOSTILE, 60, 1)]
    assert answer("SELECT count(*) FROM batches WHERE began_ns < delivered_ns AND delivered_ns <= consumed_ns") == [
        (60,)
    ]
    of_batch_2 = "SELECT sample FROM samples JOIN batches ON batch = id WHERE number = 2 ORDER BY slot"
    assert answer(of_batch_2) == [(sample,) for sample in range(16, 24)]
    assert answer("SELECT DISTINCT field, shape FROM tensors") == [(HOSTILE, "[8, 400]")]
    assert answer("SELECT count(*) >= 120, count(*) - count(freed_ns) FROM blocks") == [(1, 0)]
    assert ("padding-waste",) in answer("SELECT kind FROM findings")


def test_perfetto_has_balanced_slices_counters_and_findings(program, padded):
    packets = Trace.FromString(export(program, padded, "perfetto").read_bytes()).packet
    tracks, names, depths, peaks = {}, Counter(), Counter(), Counter()
    for packet in packets:
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
            continue
        event, track = packet.track_event, tracks[packet.track_event.track_uuid]
        names[track.name, event.name] += 1
        depths[track.name] += {TrackEvent.TYPE_SLICE_BEGIN: 1, TrackEvent.TYPE_SLICE_END: -1}.get(event.type, 0)
        assert track.HasField("counter") == (event.type == TrackEvent.TYPE_COUNTER)
        peaks[track.name] = max(peaks[track.name], event.counter_value)
    assert not any(depths.values())
    assert (names["Steps", "Batch 59"], names["Waits", "Wait"], names["Worker 1", "Read"]) == (1, 60, 240)
    assert peaks["Simulated GPU allocated"] == 8 * 400 * 8
    assert names["Findings", program.json("report", padded, status=1)["findings"][0]["title"]] == 1
    assert f"Loader 1: {HOSTILE}" in [track.name for track in tracks.values()]


def test_graphviz_draws_names_as_they_are_and_a_double_free(program, padded):
    assert f"{HOSTILE}: batch 3" in graph_in(export(program, padded, "dot", "--batch", 3))
    assert "freed again" in graph_in(export(program, example(program, "copied-dataset"), "dot"))
    assert "no batch 99" in program.refusal("export", padded, "--to", "dot", "--batch", 99, "-o", padded.parent / "x")


def test_no_output_replaces_a_trace(program, padded):
    assert "would replace a trace" in program.refusal("export", padded, "--to", "sqlite", "-o", padded)
    assert "would replace a trace" in program.refusal("report", padded, "--html", padded)
    assert program.json("info", padded)["batches"] == 60


def test_the_page_stands_alone_and_names_stay_text(program, padded):
    finding = program.json("report", padded, "--html", padded.with_suffix(".html"), status=1)["findings"][0]
    page = Page(padded.with_suffix(".html").read_text())
    assert page.pictures == ["Timeline", "Memory", "Ledger"]
    assert HOSTILE in page.text and finding["message"] in page.text and not page.tags["script"] + page.tags["img"]


@pytest.mark.heavy
def test_a_browser_reads_the_page_likewise(program, padded, tmp_path):
    program.call("report", padded, "--html", tmp_path / "report.html")
    browser = ["chromium", "--headless", f"--user-data-dir={tmp_path / 'browser'}", "--disable-background-networking"]
    browser += ["--no-sandbox"] if os.geteuid() == 0 else []
    page = Page(subprocess.check_output([*browser, "--dump-dom", tmp_path / "report.html"], text=True, timeout=120))
    assert page.pictures == ["Timeline", "Memory", "Ledger"] and page.tags["rect"] > 480
    assert f"{HOSTILE} – Loaderscope" in page.text and not page.tags["img"]


def test_fail_on_chooses_the_status(program, padded):
    statuses = [program.call("report", padded, "--fail-on", level).returncode for level in ("note", "warning", "error")]
    assert statuses == [1, 1, 0]
    assert program.call("report", example(program, "copied-dataset"), "--fail-on", "never").returncode == 0


def test_a_cut_trace_passes_no_gate(program):
    trace = example(program, "missing-part", "--fixed")
    gates = [(), ("--fail-on", "never"), ("--fail-on", "error"), ("--fail-on", "warning")]
    assert [program.call("report", trace, *gate).returncode for gate in gates] == [0, 0, 0, 0]
    os.truncate(trace, trace.stat().st_size - 10)
    assert [program.call("report", trace, *gate).returncode for gate in gates] == [0, 0, 1, 1]


def test_only_sqlite_lists_the_samples_and_the_page_names_those_of_findings(program, tmp_path):
    (tmp_path / "train.py").write_text(
        "import torch\n"
        "rows = {f'patient-{n}-x': n for n in range(64) if n != 62}\n"
        "for batch in torch.utils.data.DataLoader(rows, 4, sampler=[f'patient-{n}-x' for n in range(64)]): pass\n"
    )
    trace = tmp_path / "run.lstrace"
    program.call("record", "-o", trace, "--", sys.executable, tmp_path / "train.py")
    program.call("report", trace, "--html", trace.with_suffix(".html"))

    def named_in(path):
        return set(re.findall(rb"patient-(\d+)-x", path.read_bytes()))

    assert "Ledger" in Page(trace.with_suffix(".html").read_text()).pictures
    assert named_in(trace.with_suffix(".html")) == {b"62"}
    assert named_in(export(program, trace, "perfetto")) | named_in(export(program, trace, "dot")) <= {b"62"}
    assert len(named_in(export(program, trace, "sqlite"))) > 60


def test_the_page_and_the_tables_say_what_was_not_seen(program, tmp_path, monkeypatch):
    trace = tmp_path / "run.lstrace"
    monkeypatch.setenv("PMI_SIZE", "4")
    for task in "01":
        monkeypatch.setenv("PMI_RANK", task)
        program.call("record", "-o", trace, "--", "true")
    program.call("report", trace, "--html", trace.with_suffix(".html"))
    text = Page(trace.with_suffix(".html").read_text()).text
    assert "Partly measured" in text and "No loader was seen" in text and "No findings" not in text
    tables = sqlite3.connect(export(program, trace, "sqlite"))
    assert tables.execute("SELECT share FROM partly_measured WHERE kind = 'crash'").fetchall() == [(0.5,)]
    assert ("bad-sample",) in tables.execute("SELECT kind FROM not_measured").fetchall()


def test_compare_says_what_came_went_and_shrank(program, padded):
    faulty, fixed = example(program, "leaked-handle"), example(program, "leaked-handle", "--fixed")

    def changes(before, after):
        return {found["kind"]: found["change"] for found in program.json("compare", before, after)["findings"]}

    assert [changes(*pair)["leak"] for pair in ((faulty, fixed), (fixed, faulty), (faulty, faulty))] == [
        "went",
        "came",
        "stayed",
    ]
    assert changes(example(program, "copied-dataset"), padded)["double-free"] == "not measured"
    comparison = program.json("compare", faulty, fixed)
    for shrunk in (comparison["memory_peaks"][0], comparison["sites"][0]):
        assert shrunk["before"] > 4 * shrunk["after"]
    assert "Median wait" in program.call("compare", faulty, fixed).stdout
