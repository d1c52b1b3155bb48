# SPDX-License-Identifier: GPL-2.0
"""The modes, sort keys and filters of a report."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import perfdata as pd
import pytest
from live import on_one_cpu, perf
from perfdata import Recording
from tracingdata import add_tracepoint, payload

TEXT = 0xFFFFFFFF81000000
NAMES = ["entry", "sys_read", "vfs_read", "copy", "end"]
AT = {name: TEXT + 0x100 * i + 4 for i, name in enumerate(NAMES)}
SECOND = 10**9


def start(sample_type, order="<", **attr):
    Path("kallsyms").write_text("".join(f"{at - 4:x} T {name}\n" for name, at in AT.items()))
    data = Recording(order)
    data.event("cycles", pd.USUAL | sample_type, **attr)
    data.kernel_mmap(TEXT, 0x400)
    data.comm(7, "cat")
    data.comm(7, "my worker", tid=8)
    data.comm(9, "dd")
    data.mmap(9, 0x1000, 0x1000, "/bin/dd")
    return data


@pytest.fixture
def rows(report):
    def run(keys, *flags, member="samples"):
        result = report.json("--kallsyms", "kallsyms", "-s", keys, *flags)
        found = [
            (*list(r.values())[: keys.count(",") + 1], r[member])
            for r in result["events"][0]["rows"]
        ]
        return {row[:-1] if len(row) > 2 else row[0]: row[-1] for row in found}

    return run


@pytest.fixture
def calls():
    """Samples at 1 s to 10 s: four of cat, three of its thread, two of dd, and one with no name."""
    data = start(pd.CALLCHAIN)
    stacks = [(7, 7, "copy vfs_read sys_read entry")] * 4 + [(7, 8, "copy copy entry")] * 3
    for i, (pid, tid, stack) in enumerate(stacks + [(9, 9, "vfs_read sys_read entry")] * 2):
        chain = [pd.CONTEXT_KERNEL] + [AT[name] for name in stack.split()]
        data.sample(pid, chain[1], (i + 1) * SECOND, tid, i % 3, mode=pd.KERNEL, chain=chain)
    data.sample(9, 0x1234, 10 * SECOND, cpu=5, chain=[pd.CONTEXT_USER, 0x1234])
    data.write()


NAMELESS = "0x0000000000000234"


def test_chains_make_the_report_cumulative_and_recursion_counts_once(rows, calls):
    expected = {"entry": 9, "copy": 7, "vfs_read": 6, "sys_read": 6, NAMELESS: 1}
    assert rows("sym", member="children_period") == expected


def test_max_stack_keeps_the_innermost_frames(rows, calls):
    expected = {"copy": 7, "vfs_read": 6, "sys_read": 2, NAMELESS: 1}
    assert rows("sym", "--max-stack", 2, member="children_period") == expected


def test_keys_of_the_task_and_the_cpu(rows, calls):
    assert rows(" PID , Tid,COMM") == {(7, 7, "cat"): 4, (7, 8, "my worker"): 3, (9, 9, "dd"): 3}
    assert rows("cpu") == {0: 3, 1: 3, 2: 3, 5: 1}


def test_a_plus_adds_to_the_usual_keys(report, calls):
    assert list(report.json("-s", "+cpu")["events"][0]["rows"][0])[:4] == [
        "comm",
        "dso",
        "sym",
        "cpu",
    ]


@pytest.mark.parametrize(
    "flags, expected",
    [
        (["-C", "0, 5"], {"copy": 3, NAMELESS: 1}),
        (["-U"], {"copy": 7, "vfs_read": 2}),
        (["--comms", "my worker, nobody"], {"copy": 3}),
        (["--dsos", "dd"], {NAMELESS: 1}),
        (["--dsos", "/bin/dd, other"], {NAMELESS: 1}),
        (["--symbols", f"vfs_read, {NAMELESS}"], {"vfs_read": 2, NAMELESS: 1}),
        (["--pid", "7"], {"copy": 7}),
        (["--tid", "8, 9"], {"copy": 3, "vfs_read": 2, NAMELESS: 1}),
        (["--time", "7, 8.5"], {"copy": 1, "vfs_read": 1}),
        (["--time", ",1.999999999 9.000000001,"], {"copy": 1, NAMELESS: 1}),
        (["--time", "50%/2"], {"copy": 2, "vfs_read": 2, NAMELESS: 1}),
        (["--time", "0%-20%, 90%-100%"], {"copy": 2, NAMELESS: 1}),
        (["--percent-limit", "20"], {"copy": 7, "vfs_read": 2}),
        (["-x"], {"copy": 4, "vfs_read": 2}),
    ],
)
def test_filters(rows, calls, flags, expected):
    assert rows("sym", "--no-children", *flags) == expected


def test_a_command_is_listed_as_it_is_named(report):
    data = Recording()
    data.event()
    for pid, name in enumerate(["pool 1,2", " padded ", "(open", "shut)", "pool"], 1):
        data.comm(pid, name)
        data.sample(pid, time=pid)
    flags = ["-i", data.write(), "-s", "comm", "--comms", "pool 1,2, padded ,(open,shut)"]
    shown = {row["comm"] for row in report.json(*flags)["events"][0]["rows"]}
    assert shown == {"pool 1,2", " padded ", "(open", "shut)"}


def test_hiding_rows_keeps_the_total_but_dropping_samples_does_not(report, calls):
    assert report.json("--comms", "dd")["events"][0]["samples"] == 10
    assert report.json("-C", "5")["events"][0]["samples"] == 1


def test_parent_is_the_innermost_caller_that_matches(rows, calls):
    assert rows("parent") == {"sys_read": 6, "[other]": 4}
    assert rows("comm,parent", "-p", "_read$", "-x") == {
        ("cat", "vfs_read"): 4,
        ("dd", "vfs_read"): 2,
    }


@pytest.mark.parametrize(
    "flags, status, cause",
    [
        (["-s", "colour"], 2, "unknown sort key 'colour'"),
        (["-s", "dso_from"], 2, "needs -b"),
        (["-C", "1-x"], 2, "list of CPUs"),
        (["--pid", "seven"], 2, "whole number"),
        (["--time", "9,1"], 2, "START,STOP"),
        (["--time", "50%/3"], 2, "START,STOP"),
        (["-p", "("], 2, "regular expression"),
        (["-b"], 1, "lacks"),
        (["--mem-mode"], 1, "lacks"),
    ],
)
def test_what_cannot_be_done_is_refused(report, calls, flags, status, cause):
    assert cause in report(*flags, status=status).stderr


@pytest.mark.parametrize("order", "<>")
def test_branch_stacks_make_an_entry_of_each_branch(rows, order):
    data = start(pd.BRANCH_STACK, order, branch_sample_type=8)
    taken = [(0x1010, AT["entry"], True, 300), (AT["entry"], AT["copy"], False, 7)]
    data.sample(9, AT["copy"], 1, period=1000, mode=pd.KERNEL, branches=taken + taken[1:])
    data.write()
    assert rows("dso_from,sym_to,mispredict,cycles", member="period") == {
        ("[kernel.kallsyms]", "copy", "N", 7): 2,
        ("dd", "entry", "Y", 300): 1,
    }
    assert rows("sym_from", "-U") == {"entry": 2}
    assert rows("sym", "--no-branch-stack", member="period") == {"copy": 1000}


def test_a_branch_call_stack_is_a_call_chain(rows):
    data = start(pd.BRANCH_STACK | pd.CALLCHAIN, branch_sample_type=1 << 11)
    data.sample(9, 0x1001, 1, branches=[(0x1002, 0x1001), (0x1003, 0x1800)])
    data.write()
    assert rows("sym", member="children_period") == {f"0x{i:016x}": 1 for i in (1, 2, 3)}


@pytest.mark.parametrize("order", "<>")
def test_mem_mode_costs_the_weight(rows, order):
    l1_hit, tlb_hit, no_snoop = (2 | 8) << 5, (2 | 8 | 16) << 26, 2 << 19
    remote_ram, walk, hitm, locked = 4 << 5 | 13 << 33 | 1 << 37, (4 | 32) << 26, 16 << 19, 2 << 24
    data = start(pd.ADDR | pd.WEIGHT_STRUCT | pd.DATA_SRC, order)
    data.sample(9, 0x1000, 1, addr=0x1800, weight=0, data_src=l1_hit | tlb_hit | no_snoop)
    for _ in range(2):
        data.sample(9, 0x1000, 2, weight=5 << 32 | 90, data_src=remote_ram | walk | hitm | locked)
    data.write()
    assert rows("mem,tlb,snoop,locked,local_weight", "--mem-mode", member="period") == {
        ("Remote RAM miss", "Walker miss", "HitM", "Yes", 90): 180,
        ("L1 hit", "L1 or L2 hit", "None", "No", 0): 1,
    }
    expected = {("[unknown]", 180, 5): 2, ("dd", 0, 0): 1}
    assert rows("dso_daddr,weight,local_ins_lat", "--mem-mode") == expected


def test_inputs_merge_by_event_name(report):
    for host, names in (("one", ["a", "b"]), ("two", ["b", "c"])):
        data = Recording(host=host)
        for name in names:
            data.sample(event=data.event(name))
        data.write(host)
    events = report.json("-i", "one", "-i", "two", "-s", "host")["events"]
    hosts = [(event["name"], [row["host"] for row in event["rows"]]) for event in events]
    assert hosts == [("a", ["one"]), ("b", ["one", "two"]), ("c", ["two"])]


@pytest.mark.parametrize(
    "how", [[], ["-z"], ["--threads"], ["--threads", "-z"], ["--no-timestamp"]]
)
def test_perf_agrees_on_its_own_recording(report, how):
    Path("before-the-exec").symlink_to("/bin/sh")
    spin = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"
    job = ["./before-the-exec", "-c", f"{spin}; exec sh -c '{spin}; ls / | wc'"]
    record = "perf record -o perf.data --no-bpf-event -N -e cpu-clock:u".split() + how
    # Without times, only one CPU's ring keeps a sample after the fork and exec that name it.
    pin = on_one_cpu if "--no-timestamp" in how else None
    subprocess.run([*record, "--", *job], capture_output=True, preexec_fn=pin, check=True)
    # Left to itself, perf cuts a comm to the width of the names that threads had last.
    table = perf("report", "-i", "perf.data", "--stdio", "-n", "-s", "comm,dso", "-w", "0,0,16,255")
    theirs = Counter()
    for count, comm, dso in re.findall(r"^ +\S+% +(\d+) +(\S+) +(\S+)", table, re.M):
        theirs[comm, dso] += int(count)
    ours = report.json("-s", "comm,dso")["events"][0]["rows"]
    assert theirs and theirs == {(row["comm"], row["dso"]): row["samples"] for row in ours}


@pytest.mark.parametrize("order", "<>")
def test_fields_are_sort_keys(report, order):
    data = Recording(order)
    event = add_tracepoint(data, "net:rx", [("int len", 8, 4, 1), ("char dev[4]", 12, 4, 0)])
    for length, device in ((-5, b"lo"), (60, b"eth"), (60, b"eth")):
        data.sample(event=event, raw=payload(data, "i4s", length, device))
    data.write()
    found = report.json("-s", "LEN, rx.dev")["events"][0]["rows"]
    assert [(r["len"], r["rx.dev"], r["samples"]) for r in found] == [(60, "eth", 2), (-5, "lo", 1)]
    assert report.json("-s", "trace")["events"][0]["rows"][0]["trace"] == "len=60 dev=eth"
