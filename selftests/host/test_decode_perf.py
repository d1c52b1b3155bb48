# SPDX-License-Identifier: GPL-2.0
"""Every form of perf.data gives the same numbers, and a bad one never gives wrong ones."""

import json
import random
import re
import subprocess
from pathlib import Path

import perfdata as pd
import pytest
from perfdata import Recording


def small(order="<", samples=20, **options):
    data = Recording(order, **options)
    data.event("cycles")
    data.event("instructions")
    data.comm(7, "sh")
    data.mmap(7, 0x1000, 0x1000, "/bin/sh", build_id=b"\x11" * 20)
    for i in range(samples):
        data.sample(7, 0x1000, time=i + 1, period=10, event=data.events[i % 2])
    return data


def totals(result):
    return [(event["name"], event["samples"], event["period"]) for event in result["events"]]


SMALL = [("cycles", 10, 100), ("instructions", 10, 100)]


def test_the_corpus_passes(report, corpus):
    done = subprocess.run([corpus / "check", report.path], capture_output=True, text=True)
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed\n", done.stdout)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", ["file", "pipe", "zstd", "zstd2"])
def test_standard_input_takes_every_form(report, form, order):
    data = small(order).write(form=form).read_bytes()
    result = json.loads(report("-i", "-", "--format", "json", input=data, errors=None).stdout)
    assert totals(result) == SMALL
    assert result["complete"]


@pytest.mark.parametrize("form", ["file", "pipe"])
@pytest.mark.parametrize("size", [64, 72, 96, 136, 144, 512])
def test_attrs_of_any_size(report, size, form):
    assert totals(report.json("-i", small(attr_size=size).write(form=form))) == SMALL


@pytest.mark.parametrize("order", "<>")
def test_an_event_with_no_name_is_named_from_its_bit_fields(report, order):
    data = Recording(order)
    data.event(None, config=1, exclude_kernel=True, precise_ip=1)
    data.event(None, type=3, config=0x10002)
    data.round()
    names = [event["name"] for event in report.json("-i", data.write())["events"]]
    assert names == ["instructions:uhp", "LLC-load-misses"]


@pytest.mark.parametrize("order", "<>")
def test_the_build_id_table_names_the_kernel(report, order):
    data = small(order, samples=0)
    data.build_id("/boot/vmlinux-9", b"\x22" * 20, pd.KERNEL)
    data.kernel_mmap(0, 0)
    data.kernel_mmap(0x5000, 0x1000, "/lib/modules/snd-pcm.ko.zst")
    data.side(pd.KSYMBOL, data.pack("QIHH", 0x7000, 16, 1, 0) + pd.padded("bpf_prog_1"))
    for ip in (0x4000, 0x5000, 0x7008):
        data.sample(7, ip, time=1, mode=pd.KERNEL)
    rows = report.json("-i", data.write(), "-s", "dso")["events"][0]["rows"]
    assert [row["dso"] for row in rows] == ["[kernel.vmlinux]", "[snd_pcm]", "bpf_prog_1"]


def test_unknown_unaligned_and_oversized_records_are_passed_over(report):
    data = small()
    aux = data.record(pd.AUXTRACE, data.words([200_001, 0, 0, 0, 0])) + b"\x09" * 200_001
    data.records[5:5] = [data.record(40000, b"odd"), aux, data.record(63, bytes(65527))]
    for form in ("file", "pipe"):
        result = report.json("-i", data.write(form=form))
        assert totals(result) == SMALL
        assert result["records"]["AUXTRACE"] == 1


@pytest.mark.parallel
@pytest.mark.parametrize("spread", [1, 2**40 + 1])
def test_many_ids_find_their_events(report, spread):
    data = Recording()
    for e in range(3):
        data.event(f"e{e}", ids=[(1 + 3 * i + e) * spread for i in range(3000)])
    for i in range(9000):
        data.sample(time=i, period=i % 3 + 1, id=(i + 1) * spread)
    data.sample(id=9001 * spread)
    result = report.json("-i", data.write())
    assert totals(result) == [("e0", 3000, 3000), ("e1", 3000, 6000), ("e2", 3000, 9000)]
    assert any("1 samples have an id that belongs to no event" in w for w in result["warnings"])


@pytest.mark.parametrize("order", "<>")
def test_a_group_read_gives_each_member_its_change(report, order):
    data = Recording(order)
    for name in ("leader", "member"):
        data.event(name, pd.USUAL | pd.READ, read_format=pd.FORMAT_GROUP | pd.FORMAT_ID)
    for time, values in enumerate([(10, 3), (25, 3), (31, 8)]):
        data.sample(time=time, counters=list(zip((100, 101), values)))
    assert totals(report.json("-i", data.write())) == [("leader", 3, 31), ("member", 2, 8)]


@pytest.mark.parallel
def test_without_times_the_files_order_holds(report):
    data = Recording()
    data.event("cycles", pd.IP | pd.TID, sample_id_all=False, period=5)
    for name, count in (("first", 20000), ("second", 10000)):
        data.comm(7, name)
        for _ in range(count):
            data.sample(7, 0x1000)
    rows = report.json("-i", data.write(), "-s", "comm")["events"][0]["rows"]
    assert [(row["comm"], row["period"]) for row in rows] == [("first", 100000), ("second", 50000)]


@pytest.mark.parametrize(
    "records, samples, expected",
    [
        ([(0, 5), (1, 2)], [], [5, 2]),
        ([], [(1, 4)], [0, 4]),
        ([(0, 7)], [(0, 3), (1, 4)], [3, 4]),
        ([(0, 9)], [(1, 4)], [5, 4]),
    ],
)
def test_loss_told_twice_counts_once(report, records, samples, expected):
    data = small()
    for event, count in records:
        data.lost(count, data.events[event], time=5)
    for event, count in samples:
        data.lost_samples(count, data.events[event])
    assert [event["lost"] for event in report.json("-i", data.write())["events"]] == expected


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_a_cut_file_gives_its_whole_records(report, form):
    data = small()
    whole = data.write(form=form).read_bytes()
    size = len(data.records[-1])
    first = whole.index(data.records[2])
    for length in range(first + 3, len(whole), 97):
        if form == "pipe" and (length - first) % size == 0:
            continue
        Path("cut").write_bytes(whole[:length])
        done = report("-i", "cut", "--format", "json")
        result = json.loads(done.stdout)
        assert sum(e["samples"] for e in result["events"]) == min((length - first) // size, 20)
        assert not result["complete"]
        assert "cut short" in done.stderr


@pytest.mark.parametrize("tail", [b"", bytes(4096)])
def test_an_unfinished_file_is_read_to_its_end(report, tail):
    Path("perf.data").write_bytes(small().as_file(finished=False) + tail)
    result = report.json()
    assert [event["samples"] for event in result["events"]] == [10, 10]
    assert not result["complete"]


def test_a_cut_zstd_stream_is_incomplete(report):
    data = small(samples=9000)
    stream = data.compressed(b"".join(data.records))
    Path("perf.data").write_bytes(data.as_pipe(stream[: len(stream) * 3 // 4]))
    result = report.json()
    assert 0 < result["records"]["SAMPLE"] < 9000
    assert not result["complete"]


@pytest.mark.parametrize(
    "bad, cause",
    [
        (lambda d: d.pack("IHH", pd.SAMPLE, 0, 4), "smaller than its header"),
        (lambda d: d.record(pd.SAMPLE, d.words([100, 0, 0, 5])), "fields overrun"),
        (lambda d: d.record(pd.MMAP2, bytes(40)), "too short"),
        (lambda d: d.record(pd.LOST, bytes(32)), "malformed"),
        (lambda d: d.record(pd.COMPRESSED, b"not zstd"), "frame"),
        (lambda d: d.pack("IHH", pd.SAMPLE, 0, 60000), "past the end"),
    ],
)
def test_a_corrupt_record_is_an_error_with_its_offset(report, bad, cause):
    data = small()
    data.records.insert(9, bad(data))
    offset = data.write().read_bytes().index(b"".join(data.records[9:]))
    done = report(status=1)
    assert f"offset {offset} " in done.stderr and cause in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("offset", [8, 16, 24, 32, 40])
def test_a_header_with_a_huge_number_is_refused(report, offset):
    whole = bytearray(small().as_file())
    whole[offset : offset + 8] = b"\xff" * 8
    Path("perf.data").write_bytes(whole)
    assert "is corrupt at offset" in report(status=1).stderr


@pytest.mark.parametrize(
    "contents, cause",
    [(b"", "is empty"), (b"# a text file\n" * 9, "not a perf.data"), (b"PERFILE2h", "cut short")],
)
def test_what_is_no_recording_is_called_so(report, contents, cause):
    Path("perf.data").write_bytes(contents)
    assert cause in report(status=1).stderr


def test_a_missing_file_and_a_plain_directory_are_named(report):
    assert "cannot open perf.data: No such file" in report(status=1).stderr
    assert "is a directory" in report("-i", ".", status=1).stderr


def test_damage_never_crashes(report):
    chance = random.Random(1)
    for form in ("file", "pipe", "zstd2") * 20:
        whole = bytearray(small(chance.choice("<>")).write(form=form).read_bytes())
        for _ in range(4):
            whole[chance.randrange(len(whole))] = chance.choice([0, 1, 0x7F, 0xFF])
        Path("perf.data").write_bytes(whole)
        done = subprocess.run([report.path, "--format", "json"], capture_output=True, timeout=60)
        assert done.returncode == 1 or json.loads(done.stdout)["version"] == 1


@pytest.mark.parametrize("described", [True, False])
def test_a_pipe_names_its_events_from_sections_that_come_before_them(report, read, described):
    data = Recording()
    event = data.event("own-name", type=8)
    data.sample(time=1)
    sections = {16: data.pack("II", 1, 8) + data.string("intel_pt")}
    if described:
        sections[pd.F_EVENT_DESC] = data.all_features()[pd.F_EVENT_DESC]
    out = data.words([pd.MAGIC, 16])
    for feature, section in sections.items():
        out += data.record(pd.HEADER_FEATURE, data.words([feature]) + pd.padded(section))
    out += data.record(pd.HEADER_ATTR, data.attr(event) + data.words(event.ids))
    Path("perf.data").write_bytes(out + b"".join(data.records))
    name = "own-name" if described else "intel_pt//"
    assert [each["name"] for each in report.json()["events"]] == [name]
    assert f" {name}:" in read("-i", "perf.data").stdout
