# SPDX-License-Identifier: GPL-2.0
"""What the tests of live recording share."""

import os
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import Tool

MARKS = ["-e", "syscalls:sys_enter_lseek", "--filter", "fd == 9999"]
MOUNT = "mount -t tracefs nodev /sys/kernel/tracing"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def require_perf_events():
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    if os.geteuid() != 0 and paranoia > 2:
        pytest.skip("kernel.perf_event_paranoid forbids profiling")


def tracing(tool):
    """The tool, if it may use the tracepoints of system calls. tracefs need not be mounted."""
    events = "/sys/kernel/tracing/events"
    probe = f"test -d {events} || {MOUNT}; test -d {events}/syscalls"
    if subprocess.run(["unshare", "-m", "sh", "-c", probe], capture_output=True).returncode:
        pytest.skip("needs root, and the tracepoints of system calls")
    return tool


def on_one_cpu():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


@contextmanager
def running(*argv, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen(list(map(str, argv)), stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def records(path="perf.data", kind="SAMPLE"):
    return [line for line in Tool("read").json_lines("-i", path) if line["type"] == kind]


def lost(path="perf.data"):
    totals: Counter[str] = Counter()
    for gap in records(path, "LOST"):
        assert 0 < gap["first_time"] <= gap["last_time"] <= gap["time"]
        totals[gap["event"]] += gap["count"]
    return totals


def perf(*args):
    done = subprocess.run(
        ["perf", *map(str, args)], capture_output=True, errors="replace", timeout=120
    )
    assert done.returncode == 0, done.stderr
    assert "out of order" not in done.stderr
    return done.stdout


def agreed(path="perf.data", keys="sym"):
    """Our report, once `perf script` and `perf report` have counted the same samples."""
    ours = Tool("report").json("-i", path, "-s", keys, "--no-children")
    counts = Counter({event["name"]: event["samples"] for event in ours["events"]})
    script = perf("script", "-i", path, "-F", "event", "-G")
    assert Counter(name.removesuffix(":") for name in script.split()) == +counts
    # A group has a count for each member. --no-group would part them, but on a pipe's recording
    # perf then writes to the first event before it has read one, and now and then crashes.
    table = perf("report", "-i", path, "--no-children", "-gnone", "-Fsample,comm", "-t,")
    cells = [line.partition(",")[0] for line in table.splitlines() if not line.startswith("#")]
    assert sum(int(count) for cell in cells for count in cell.split()) == counts.total()
    return ours


def hottest(report, event=0):
    return report["events"][event]["rows"][0]
