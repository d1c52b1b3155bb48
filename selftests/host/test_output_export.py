# SPDX-License-Identifier: GPL-2.0
"""profring-report's flags and output file, and the formats that other tools read."""

import csv
import io
import json
import os
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from perfdata import Recording
from stacks import HOSTILE, NAMED, Stacks, hostile, small, write_random

FORMATS = ("text", "json", "csv", "folded", "html", "pprof", "trace")


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--nonsense", "unknown flag --nonsense"),
        ("-nZ", "unknown flag -Z"),
        ("-i", "-i needs a value"),
        ("other.data", "name a recording with -i"),
        ("--format xml", "'xml' is not text"),
        ("-g sideways", "'sideways' is not graph"),
        ("-j 0", "-j"),
        ("--percent-limit 101", "--percent-limit"),
        ("--fail-above 1", "needs --diff"),
        ("--diff perf.data --annotate main", "only one of"),
        ("--annotate main --format html", "no --format html"),
        ("--format trace -i a -i b", "drop the second -i"),
        ("--fail-slower 1", "needs --diff"),
        ("--hierarchy --children", "cannot go with"),
        ("--group --format csv", "of the text table"),
        ("-D -C 0", "-D shows every record"),
        ("--value period --tasks", "--value has no use"),
        ("-t .", "without a '.'"),
        ("-o ./perf.data", "is the recording itself"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(report, flags, cause):
    small().write()
    done = report(*flags.split(), status=2)
    assert cause in done.stderr and done.stderr.count("\n") == 1 and done.stdout == ""


def test_a_pipe_goes_before_perf_data_unless_it_is_empty(report):
    piped = small().run("main", 5).write("piped", "pipe").read_bytes()
    small().write()
    for given, samples in ((piped, 105), (b"", 100)):
        assert report.json(input=given, errors=None)["events"][0]["samples"] == samples


@pytest.mark.parametrize("form", FORMATS)
def test_a_failure_leaves_the_output_file_alone(report, form):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    small().write()
    Path("out").write_text("precious")
    flags = (*NAMED, "--format", form, "-o", "out")
    report(*flags, "-i", "missing", status=1)
    assert "File too large" in report(*flags, status=1, preexec_fn=limit_file_size).stderr
    assert Path("out").read_text() == "precious"
    assert sorted(os.listdir()) == ["out", "perf.data", "tmp"]
    assert "No space left" in report(*NAMED, "--format", form, "-o", "/dev/full", status=1).stderr


def test_output_keeps_links_and_modes(report):
    small().write()
    Path("real").touch(0o640)
    Path("link").symlink_to("real")
    report(*NAMED, "-o", "link")
    assert Path("link").is_symlink() and Path("real").stat().st_mode & 0o777 == 0o640
    assert Path("real").read_text() == report(*NAMED, "-o", "-").stdout


def test_a_closed_pipe_ends_it_quietly(report):
    small().write()
    reader, writer = os.pipe()
    os.close(reader)
    options = {"capture_output": False, "stdout": writer, "stderr": subprocess.PIPE}
    assert report(*NAMED, status=-signal.SIGPIPE, **options).stderr == ""
    os.close(writer)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("events", [0, 1])
def test_a_recording_with_no_samples_is_no_failure(report, form, events):
    (Stacks() if events else Recording()).write(form="pipe")
    assert report("--format", form).stdout or form == "folded"


@pytest.mark.parallel
@pytest.mark.parametrize("form", FORMATS[:-1])
def test_output_is_the_same_for_any_number_of_threads(report, form):
    write_random(seed=2)
    one, four = (report(*NAMED, "--format", form, "-j", n, errors=None).stdout for n in (1, 4))
    assert one == four and len(one) > 100


def test_json_keeps_hostile_names(report):
    hostile().write()
    rows = report.json(*NAMED, "--no-children")["events"][0]["rows"]
    assert {row["sym"] for row in rows} == {re.sub("[\udc80-\udcff]", "\ufffd", n) for n in HOSTILE}


def test_csv_has_the_reports_rows(report):
    small().write()
    lines = report(*NAMED, "--format", "csv", "-s", "pid,sym").stdout.splitlines()
    assert lines[0] == (
        "event,pid,sym,samples,period,percent,children_samples,children_period,children_percent"
    )
    assert lines[2] == "cpu-clock,7,draw,45,45000,45.00,60,60000,60.00" and len(lines) == 5


def test_csv_cells_are_never_formulas(report):
    hostile().write()
    rows = list(csv.DictReader(io.StringIO(report(*NAMED, "--format", "csv").stdout)))
    assert {"'=cmd|'/c calc'!A1", 'a;b, "c"'} < {row["sym"] for row in rows}
    assert not any(cell[0] in "=+-@" for row in rows for cell in row.values())


def test_folded_has_each_stack_once(report):
    counts = write_random(seed=3)
    lines = report(*NAMED, "--format", "folded", "-s", "cpu").stdout.splitlines()
    assert sorted(lines) == sorted(f"app;{';'.join(stack)} {n}" for stack, n in counts.items())


def test_a_semicolon_never_splits_a_folded_frame(report):
    hostile().write()
    lines = report(*NAMED, "--format", "folded").stdout.splitlines()
    assert [line.count(";") for line in lines] == [2] * len(HOSTILE)


def two_events():
    data = small()
    return data.run(
        "main wait", 2, period=500, event=data.event("offcpu-time", data.events[0].sample_type)
    )


def test_folded_is_of_one_event(report):
    two_events().write()
    done = report(*NAMED, "--format", "folded")
    assert "wait" not in done.stdout and "such as offcpu-time, with --event" in done.stderr
    flags = (*NAMED, "--format", "folded", "-e", "offcpu-time")
    assert report(*flags, "-n").stdout == "app;main;wait 2\n"
    assert report(*flags).stdout == "app;main;wait 1000\n"
    assert "it has: cpu-clock, offcpu-time" in report("-e", "cycles", status=1).stderr


@pytest.mark.parametrize(
    "names, configs",
    [(("cycles", "cycles"), (4 << 32, 8 << 32)), (("cpu_atom/r3c/u", "cpu_core/r3c/u"), (60, 60))],
)
def test_folded_covers_both_kinds_of_core(report, names, configs):
    data = Stacks()
    for name, config in zip(names, configs):
        data.run("main", 3, event=data.event(name, data.events[0].sample_type, config=config))
    data.write()
    done = report(*NAMED, "--format", "folded")
    assert (done.stdout, done.stderr) == ("app;main 6\n", "")


def test_text_gives_the_time_of_events_that_count_it(report):
    data = small().run("main", period=10**8)
    waiting, faults = (data.event(n, data.events[0].sample_type) for n in ("offcpu-time", "faults"))
    data.run("main", period=3 * 10**8, event=waiting).run("main", event=faults).write()
    assert re.findall("# Time: (.*)", report(*NAMED).stdout) == ["0.100 s", "0.300 s"]


def test_trace_is_trace_event_json(report):
    small().write()
    assert "alloc" in json.dumps(json.loads(report(*NAMED, "--format", "trace").stdout))


@pytest.fixture
def pprof(report):
    if not shutil.which("go"):
        pytest.skip("go is not installed")

    def run(*flags, inputs=()):
        report(*NAMED, *inputs, "--format", "pprof", "-o", "out.pb.gz")
        argv = ["go", "tool", "pprof", "-symbolize=none", *flags, "out.pb.gz"]
        return subprocess.run(argv, capture_output=True, check=True, text=True).stdout

    return run


def flat_and_cumulative(top):
    rows = re.findall(r"^ *(\d+)\w* .*% +(\d+)\w* +\S+% +(.*)$", top, re.MULTILINE)
    return {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}


def test_pprof_gives_the_reports_totals(report, pprof):
    write_random(seed=4)
    rows = report.json(*NAMED, "-s", "sym")["events"][0]["rows"]
    for index, value in enumerate(("samples", "period")):
        top = pprof("-top", f"-sample_index={index}", *["-unit=ns"] * index)
        assert flat_and_cumulative(top) == {
            row["sym"]: (row[value], row[f"children_{value}"]) for row in rows
        }


def test_pprof_has_types_mappings_build_ids_and_labels(pprof):
    data = two_events()
    data.mmap(data.pid, 0x1000, 0x1000, "/lib/libgone.so", build_id=b"\xab" * 20)
    data.run(["main", 0x1234]).run(HOSTILE).write()
    Stacks(pid=9, host="other").run("main").write("other.data")
    raw = pprof("-raw", inputs=("-i", "perf.data", "-i", "other.data"))
    types = "samples/count cpu/nanoseconds[dflt] offcpu_time_samples/count offcpu_time/nanoseconds"
    assert types in raw and f"/lib/libgone.so {'ab' * 20}" in raw and "\x1b" not in raw
    for label in ("comm:[app]", "host:[testhost]", "host:[other]", "pid:[7]", "tid:[9]"):
        assert label in raw
