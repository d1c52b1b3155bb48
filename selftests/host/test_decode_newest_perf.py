# SPDX-License-Identifier: GPL-2.0
"""The newest perf that Debian has, as a second oracle: it reads our files, and we read its."""

import subprocess
from collections import Counter

import pytest
from conftest import ROOT
from live import MARKS, require_perf_events, tracing


@pytest.fixture(scope="session")
def newest():
    """Session fixtures come before the one that changes $HOME, so the shared cache is used."""
    require_perf_events()
    folder = subprocess.check_output([ROOT / "selftests/guest/fetch", "perf-newest"], text=True)

    def run(*args):
        argv = [f"{folder.strip()}/bin/perf", *map(str, args)]
        done = subprocess.run(argv, capture_output=True, errors="replace", timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def assert_agreed(newest, read, report):
    """Every sample's head, and the stacks of those in the hot function."""
    head = ["-i", "perf.data", "-F", "comm,pid,tid,time,period,event", "--ns"]
    ours, theirs = (
        sorted(map(str.split, t.splitlines()))
        for t in (read(*head).stdout, newest("script", *head))
    )
    assert ours and ours == theirs
    assert sum(event["samples"] for event in report.json()["events"]) == len(theirs)

    where = [
        "-i",
        "perf.data",
        "-F",
        "ip,sym",
        "-S",
        "hot_function",
        "--no-inline",
        "--max-stack",
        2,
    ]
    ours, theirs = (
        Counter(line.split()[-1] for line in text.splitlines() if line and "truncated" not in line)
        for text in (read(*where).stdout, newest("script", *where))
    )
    assert ours == theirs
    return ours


@pytest.mark.parametrize("flags", ["", "-g", "-z", "--unwind", "--embed-symbols"])
def test_it_reads_our_recordings(newest, read, record, report, compile_program, flags):
    record("-e", "cpu-clock:u", *flags.split(), "--", compile_program("subject.c"), "spin", 40)
    assert assert_agreed(newest, read, report)["hot_function"]
    newest("inject", "-i", "perf.data", "-o", "injected.data")


def test_it_reads_our_tracepoints(newest, read, record, report, compile_program):
    tracing(record)(*MARKS, "--", compile_program("subject.c"), "mark", 50)
    fields = ["-i", "perf.data", "-F", "trace:trace"]
    assert read(*fields).stdout.count("fd: 0x0000270f") == 50
    assert read(*fields).stdout == newest("script", *fields)


@pytest.mark.parametrize("flags", ["", "-g", "-z", "--threads", "--buildid-mmap --sample-cpu"])
def test_we_read_its_recordings(newest, read, report, compile_program, flags):
    command = ["--", compile_program("subject.c"), "spin", 40]
    newest(
        "record",
        "-o",
        "perf.data",
        "-N",
        "--no-bpf-event",
        "-e",
        "cpu-clock:u",
        *flags.split(),
        *command,
    )
    assert assert_agreed(newest, read, report)["hot_function"]
