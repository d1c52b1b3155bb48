# SPDX-License-Identifier: GPL-2.0
"""Filters on a recording, --top, and perf script's flags."""

import json

import perfdata
import pytest
from live import perf, require_perf_events
from stacks import NAMED, Stacks, small
from tracingdata import TRACEPOINT, WRITTEN, add_tracepoint, format_text, payload, tracing_data

SECOND = 10**9


def requests(form="file"):
    """Ten requests, a second apart from 100 s on. Request n takes n + 1 ms, on CPU n % 2."""
    data = perfdata.Recording()
    texts = [
        format_text(name, 7 + i, [("u32 tag", 8, 4, 0)]) for i, name in enumerate(("go", "end"))
    ]
    data.features[perfdata.F_TRACING_DATA] = tracing_data(data, "dev", texts)
    go = data.event("dev:go", WRITTEN, type=TRACEPOINT, config=7)
    end = data.event("dev:end", WRITTEN, type=TRACEPOINT, config=8)
    data.comm(1, "issuer")
    data.comm(2, "irq")
    for n in range(10):
        start, raw = (100 + n) * SECOND, payload(data, "I", n)
        data.sample(pid=1, time=start, cpu=n % 2, event=go, raw=raw)
        data.sample(pid=2, time=start + (n + 1) * 10**6, cpu=n % 2, event=end, raw=raw)
    return data.write(form=form)


def trace(tool, *flags):
    return json.loads(tool("-i", "perf.data", "--format", "trace", *flags).stdout)["traceEvents"]


@pytest.mark.parametrize(
    "flags, kept",
    [
        (["-e", "dev:go", "--filter", "tag >= 8"], "go8 go9"),
        (["-e", "*:go", "-e", "dev:end", "--filter", "tag == 3"], "go3 end3"),
        (["--time", "102,103"], "go2 end2 go3"),
        (["--time", "+2,+3"], "go2 end2 go3"),
        (["--time", "90%-100%"], "go9 end9"),
        (["-C", "1", "--comm", "irq", "--time", ",104"], "end1 end3"),
        (["--pid", "1", "--time", "108,"], "go8 go9"),
        (["-t", "2", "--time", "108,"], "end8 end9"),
    ],
)
def test_every_format_keeps_the_same_records(read, report, flags, kept):
    lines = read.json_lines("-i", requests(), *flags)
    assert [f"{line['event'][4:]}{line['fields']['tag']}" for line in lines] == kept.split()
    for name in ("text", "script"):
        assert len(read("-i", "perf.data", "--format", name, *flags).stdout.splitlines()) == len(
            lines
        )
    assert sum(event["ph"] == "i" for event in trace(read, *flags)) == len(lines)
    assert read("-i", "perf.data", "--top", *flags).stdout.startswith(f"{len(lines)} samples")


def test_a_time_from_the_start_works_on_a_pipe(read):
    piped = requests("pipe").read_bytes()
    assert read("-i", "-", "--time", "+9,", input=piped, errors=None).stdout.count(b"tag=9") == 2


@pytest.mark.parametrize(
    "flags, status, said",
    [
        (["--time", "5,6"], 0, "100."),
        (["--comms", "isuer"], 0, "issuer"),
        (["-e", "dev:og"], 1, "dev:go"),
        (["--filter", "tga == 1"], 2, "tag"),
    ],
)
def test_a_filter_that_leaves_nothing_says_what_would_do(read, flags, status, said):
    done = read("-i", requests(), *flags, status=status)
    assert not done.stdout and said in done.stderr


def test_spans_are_slices_and_a_value_is_a_counter(read, report):
    requests()
    flags = [
        "--span",
        "dev:go,dev:end,tag",
        "--value",
        "duration",
        "--filter",
        "duration > 8000000",
    ]
    events = trace(read, *flags)
    spans = [(e["ts"], e["dur"], e["args"]["fields"]["tag"]) for e in events if e["ph"] == "X"]
    assert spans == [(108e6, 9000, 8), (109e6, 10000, 9)]
    assert [e["args"]["duration"] for e in events if e["ph"] == "C"] == [9 * 10**6, 10**7]
    assert trace(report, *flags) == events


def test_spans_that_overlap_get_tracks_of_their_own(read):
    data = perfdata.Recording()
    add_tracepoint(data, "dev:step", [("u32 tag", 8, 4, 0)])
    for time, tag in enumerate([1, 2, 1, 2, 3, 3], 1):
        data.sample(time=time * 1000, raw=payload(data, "I", tag))
    data.write()
    spans = [e for e in trace(read, "--span", "dev:step,dev:step,tag") if e["ph"] == "X"]
    first = spans[0]["tid"]
    assert [(e["ts"], e["dur"], e["tid"] - first) for e in spans] == [
        (1, 2, 0),
        (2, 2, 1),
        (5, 1, 0),
    ]


def test_sched_switch_draws_what_each_cpu_ran(read):
    data = perfdata.Recording()
    fields = [
        ("pid_t prev_pid", 8, 4, 1),
        ("pid_t next_pid", 12, 4, 1),
        ("char next_comm[8]", 16, 8, 0),
    ]
    add_tracepoint(data, "sched:sched_switch", fields)
    switches = [(1, 0, 0, 7), (2, 1, 0, 8), (4, 0, 7, 0), (6, 0, 0, 7), (7, 1, 8, 9), (9, 1, 5, 0)]
    for time, cpu, prev, then in switches:
        raw = payload(data, "ii8s", prev, then, b"t%d" % then)
        data.sample(pid=prev, time=time * 1000, cpu=cpu, raw=raw)
    data.write()
    events = trace(read)
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    runs = [(tracks[e["tid"]], e["name"], e["ts"], e["dur"]) for e in events if e["ph"] == "X"]
    assert runs == [("CPU 0", "t7", 1, 3), ("CPU 1", "t8", 2, 5)]


def top(read, *flags):
    lines = read("-i", "perf.data", *NAMED, "--top", *flags).stdout.splitlines()[2:]
    return [(line.split()[0], int(line.split()[1]), line[46:].strip()) for line in lines if line]


def test_top_weighs_periods_and_shows_callers(read):
    data = Stacks().run("main parse", 90, period=1).run("main draw alloc", 2, period=300)
    data.run("main parse alloc", 1, period=310).write()
    assert top(read) == [
        ("91.00%", 3, "alloc"),
        ("60.00%", 2, "<- draw"),
        ("31.00%", 1, "<- parse"),
        ("9.00%", 90, "parse"),
        ("9.00%", 90, "<- main"),
    ]
    assert top(read, "-S", "parse")[0] == ("9.00%", 90, "parse")


def test_loss_that_is_told_twice_counts_once_and_no_format_hides_it(read):
    data = small()
    data.lost(7, time=data.time)
    data.lost_samples(7, time=data.time)
    assert ", 7 lost" in read("-i", data.write(), "--top").stdout
    assert "lost 7 records" in read("-i", "perf.data", "--format", "script").stderr


def test_throttling_is_told(read):
    data = small()
    data.side(5, data.words([data.time, 100, 100]), time=data.time)
    assert "throttled cpu-clock" in read("-i", data.write(), "--top").stderr


def test_a_stack_that_is_cut_is_marked_in_every_format(read):
    args = ["-i", Stacks().run("main parse alloc").write(), *NAMED, "--max-stack", "2"]
    (line,) = read.json_lines(*args, "--show", "samples")
    assert [frame["sym"] for frame in line["callchain"]] == ["alloc", "parse"] and line["truncated"]
    for name in ("text", "script", "trace"):
        assert "[truncated" in read(*args, "--format", name).stdout


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, compile_program):
    require_perf_events()
    path = tmp_path_factory.mktemp("script") / "perf.data"
    command = [compile_program("subject.c"), "spin", 30]
    perf("record", "-N", "-e", "cpu-clock:u", "-d", "--sample-cpu", "-o", path, "--", *command)
    return path


@pytest.mark.parametrize(
    "flags",
    [
        "-F comm,pid,tid,cpu,time",
        "-F pid,misc,period,event --ns",
        "-F addr,ip,sym,dso",
        "-F ip,sym,symoff",
        "-F +pid,-period",
        "-F -dso -F +addr",
        "-F hw:comm -F sw:time",
        "--comm subject -F comm,ip",
    ],
)
def test_fields_are_what_perf_script_prints(read, recorded, flags):
    args = ["-i", recorded, "-S", "hot_function", *flags.split()]
    ours = read(*args).stdout
    # Later versions of perf have wider columns.
    same = str if perf("version").startswith("perf version 6.1.") else str.split
    assert ours and same(ours) == same(perf("script", *args))


def test_branches_and_lines_are_fields(read, recorded):
    args = ["-i", recorded, "-S", "hot_function", "-F", "ip,srcline"]
    assert read(*args).stdout.split() == perf("script", "--no-inline", *args).split()
    data = perfdata.Recording()
    data.event("cycles", perfdata.USUAL | perfdata.BRANCH_STACK, branch_sample_type=8)
    data.sample(time=1, branches=[(0x10, 0x20, True, 5), (0x30, 0x40)])
    args = ["-i", data.write(), "-F", "brstack"]
    # Later versions of perf add a part to each branch.
    assert read(*args).stdout.split() == perf("script", *args).replace("//-", "/").split()


def test_a_field_that_is_unknown_or_was_not_recorded_is_named(read):
    assert "'tmie'" in read("-i", small().write(), "-F", "tmie", status=2).stderr
    assert "without 'addr'" in read("-i", "perf.data", "-F", "+addr").stderr
    assert "lacks" in read("-i", "perf.data", "--reltime", status=2).stderr


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_the_header_comes_before_the_records(read, form):
    small().write(form=form)
    only = read("-i", "perf.data", "--header-only").stdout
    assert "# hostname : testhost\n" in only and "app" not in only
    assert read("-i", "perf.data", "--header").stdout.startswith(only)
