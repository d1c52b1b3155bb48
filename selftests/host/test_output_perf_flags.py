# SPDX-License-Identifier: GPL-2.0
"""perf report's flags, each against perf's own output for the same file."""

import re
import subprocess
from pathlib import Path

import pytest
from disassembly import objdump
from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording
from stacks import NAMED, small

F_GROUP_DESC = 17
BASE = 0x5000000
# Above any real pid, since perf looks for files in the mount namespace of a live process.
ALPHA, BETA = 5_000_011, 5_000_022


def perf(*flags):
    argv = ["perf", "report", "--stdio", "-f", "-i", "perf.data", *flags]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def table(text, split=str.split):
    lines = [line for line in text.splitlines() if line.strip() and line[0] != "#"]
    return [[cell.strip() for cell in split(line)] for line in lines]


@pytest.fixture
def recording(compile_program):
    """Two events in two commands, with a different count for every row and every level."""
    program, data = compile_program("hot-line.c", "-pie"), Recording()
    listing = subprocess.check_output(["nm", program], text=True)
    symbols = {name: BASE + int(at, 16) for at, name in re.findall(r"(\w+) [Tt] (\w+)", listing)}
    clock, faults = (data.event(name, USUAL | CALLCHAIN) for name in ("cycles", "instructions"))
    for pid, comm in ((ALPHA, "alpha"), (BETA, "beta,gamma")):
        data.comm(pid, comm)
        data.mmap(pid, BASE, 0x100000, program)
    lines = sorted({line: BASE + at for at, line in objdump(program).values()}.values())
    for event, pid, ip, count in [
        (clock, ALPHA, lines[1], 40),
        (clock, ALPHA, lines[2], 21),
        (clock, ALPHA, symbols["finish"], 9),
        (clock, BETA, lines[1], 25),
        (clock, BETA, symbols["main"], 5),
        (faults, ALPHA, symbols["finish"], 3),
        (faults, BETA, symbols["finish"], 7),
    ]:
        chain = [CONTEXT_USER, ip, symbols["_start"] + 4]
        for _ in range(count):
            data.sample(pid, ip, time=5, period=10, event=event, chain=chain)
    data.write()
    return data


@pytest.mark.parametrize(
    "flags",
    [
        "--hierarchy -n",
        "--hierarchy -s sym,comm --percent-limit 8",
        "--no-children --group -n",
        "--no-children --group --group-sort-idx 1 -s sym",
        "--no-children -F overhead,sample,sym,period,dso",
        "--no-children -F +period",
        "--children -F overhead_children,overhead,sym --percent-limit 35",
        "--no-children -w 10,3,4",
        "--no-children --percentage relative -c alpha,other",
        "--no-children --percentage absolute -c alpha,other",
        "--no-children --symbol-filter fini",
        "--no-children -s srcfile",
        "--no-children -s pid",
    ],
)
def test_the_table_is_perfs(report, recording, flags):
    flags = ["-g", "none", *flags.split()]
    ours = table(report(*flags).stdout)
    assert ours and ours == table(perf(*flags))


def test_group_follows_the_recordings_groups(report, recording):
    recording.sample(ALPHA, BASE, time=5, event=recording.event("branches", USUAL | CALLCHAIN))
    group = recording.string("{anon_group}") + recording.pack("II", 0, 2)
    recording.features[F_GROUP_DESC] = recording.pack("I", 1) + group
    recording.write()
    flags = ("--group", "--no-children", "-g", "none", "-s", "comm")
    assert table(report(*flags).stdout) == table(perf(*flags))


def test_a_separator_takes_the_place_of_padding(report, recording):
    flags = ("-t", ",", "-n", "--no-children", "-g", "none")
    text = report(*flags).stdout
    assert "# Overhead,Samples,Command,Shared Object,Symbol\n61.00%,61,alpha,hot-line," in text
    assert table(text, lambda line: line.split(",")) == table(
        perf(*flags), lambda line: line.split(",")
    )


def test_verbose_shows_paths_and_addresses(report, recording):
    flags = ("-v", "--no-children", "-g", "none", "-S", "main,finish", "-s", "comm,dso,sym")
    perfs = [row[:4] + row[5:] for row in table(perf(*flags))]
    assert table(report(*flags).stdout) == perfs and perfs[0][2].startswith("/")


@pytest.mark.parametrize("key", ["address", "srcline"])
def test_graphs_by_address_and_by_line(report, recording, key):
    flags = ("--no-children", "-s", "sym", "-S", "churn", "-g", f"graph,0,callee,{key}")
    branches = re.compile(r"--([\d.]+%)--(churn hot-line.c:\d+)")
    ours = branches.findall(report(*flags).stdout)
    assert len(ours) == 2 and ours == branches.findall(perf(*flags))


def test_the_raw_dump_has_perfs_bytes_and_lines(report, recording):
    pattern = re.compile(r"^\.  0\w{3}: .*|0x\w+ \[0x\w+\]: PERF_RECORD_(?:SAMPLE|COMM).*", re.M)
    ours = [line.rstrip() for line in pattern.findall(report("-D").stdout)]
    assert len(ours) > 500 and sorted(ours) == sorted(map(str.rstrip, pattern.findall(perf("-D"))))


def test_show_info_has_perfs_topology(report):
    subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "true"], check=True)
    pattern = re.compile(r"^# (?:sibling|CPU |node\d|pmu mappings| L\d).*", re.M)
    ours = pattern.findall(report("--header-only", "-I").stdout)
    assert ours and sorted(ours) == sorted(pattern.findall(perf("--header-only", "-I")))


def test_every_flag_of_perfs_is_known(report):
    usage = subprocess.run(["perf", "report", "-h"], capture_output=True, text=True)
    perfs = set(re.findall(r"^    (?:-\w, |    )--([a-z0-9-]+)", usage.stdout + usage.stderr, re.M))
    ours = {line.split("|")[0] for line in report("--list-flags").stdout.splitlines()}
    assert len(perfs) > 60 and perfs - ours == set()
    assert "lacks: give --kallsyms" in report("-k", "vmlinux", status=2).stderr


def test_fold_unnamed_makes_one_row_of_an_objects_bare_addresses(report):
    data = small()
    data.mmap(data.pid, 0x1000, 0x1000, "/lib/libgone.so")
    for at in range(100):
        data.run([0x1000 + at])
    data.write()
    rows = table(report(*NAMED, "--no-children", "-g", "none", "--fold-unnamed").stdout)
    assert rows[0] == ["50.00%", "app", "libgone.so", "[.]", "[unknown]"] and len(rows) == 4


def test_the_man_page_names_every_flag(report):
    rows = [line.split("|") for line in report("--list-flags").stdout.splitlines()]
    flags = [row[0] for row in rows if row[-1] == "shown"]
    page = Path(__file__).resolve().parents[2] / "Documentation/man/profring-report.1"
    manual = page.read_text().replace("\\-", "-")
    assert len(flags) > 60 and [flag for flag in flags if f"--{flag}" not in manual] == []
