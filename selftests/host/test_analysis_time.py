# SPDX-License-Identifier: GPL-2.0
"""Total time: its sum by state, the longest waits, the process tree, and --fail-slower."""

import re
from pathlib import Path

import pytest
from perfdata import RAW, Recording
from scenes import add_events
from stacks import NAMED, Stacks
from tracingdata import payload

MS = 10**6


def run_of(running, blocked=None, runnable=0):
    """Milliseconds by function. Running time is sampled every millisecond."""
    data = Stacks()
    for name in ("main", "parse", "draw", "flush"):
        data.address(name)
    for name, time in running.items():
        data.run(["main", name], time, period=MS)
    if blocked is not None:
        kind = data.events[0].sample_type
        waits, queue = data.event("offcpu-time", kind), data.event("runqueue-time", kind)
        for name, time in blocked.items():
            data.run(["main", name], period=time * MS, event=waits)
        data.run("main", int(runnable > 0), period=runnable * MS, event=queue)
    return data


def test_the_sum_of_the_states_comes_first(report):
    data = run_of({"parse": 250}, {"flush": 1500}, 300)
    data.fork(data.pid, data.pid, tid=8)
    data.run("main draw", 50, period=MS, tid=8)
    data.run("main", period=9000 * MS, event=data.event("waker-time", data.events[0].sample_type))
    data.write()
    lines = report(*NAMED).stdout.splitlines()
    assert (
        lines[0] == "# Total time: 2.100 s = 0.300 s running + 0.300 s runnable + 1.500 s blocked"
    )
    assert lines[3].split() == ["#", "2.05s", "250ms", "300ms", "1.50s", "app", "7"]
    time = report.json(*NAMED)["time"]
    assert (time["total"], time["threads"][1]["running"]) == (2100 * MS, 50 * MS)
    assert report.json(*NAMED, "--tid", 8)["time"]["total"] == 50 * MS


def test_worst_lists_the_longest_waits(report):
    run_of({"parse": 5}, {"flush": 700, "draw": 20, "parse": 90}).write()
    running, blocked, _ = report.json(*NAMED, "--worst", 2)["events"]
    assert running["worst"] == []
    assert [(w["value"], w["stack"]) for w in blocked["worst"]] == [
        (700 * MS, ["flush", "main"]),
        (90 * MS, ["parse", "main"]),
    ]
    assert re.search(r"700ms  until .*\n +in flush <- main\n", report(*NAMED, "--worst", 2).stdout)


def test_folded_waits_weigh_their_length(report):
    run_of({"parse": 5}, {"flush": 700}).write()
    folded = report(*NAMED, "--format", "folded", "-e", "offcpu-time")
    assert folded.stdout == "app;main;flush 700000000\n"


def gate(report, old, new, *flags, status=0):
    paths = []
    for flag, runs in (("--diff", old), ("-i", new)):
        for run in runs:
            paths += [flag, run.write(f"{len(paths)}.data")]
    return report(*NAMED, *paths, "--fail-slower", 10, *flags, status=status)


def test_an_even_slowdown_fails_and_a_gain_passes(report):
    usual = run_of({"parse": 400, "draw": 600})
    done = gate(report, [usual], [run_of({"parse": 800, "draw": 1200})], status=3)
    assert (
        "rose by 100.00%, from 1.00s to 2.00s" in done.stderr and "600ms, is in draw" in done.stderr
    )
    assert re.search(r"\+600ms +\+60.00% +600ms +1.20s +running +\[JIT\] +draw\n", done.stdout)
    assert "-36.00%, faster" in gate(report, [usual], [run_of({"parse": 40, "draw": 600})]).stdout


def test_a_rise_must_pass_both_the_limit_and_sampling_noise(report):
    gate(report, [run_of({"parse": 5000})], [run_of({"parse": 5450})])
    gate(report, [run_of({"parse": 5000})], [run_of({"parse": 5550})], status=3)
    assert "+40.00%, noise" in gate(report, [run_of({"parse": 10})], [run_of({"parse": 14})]).stdout


def test_blocked_time_counts_and_names_the_function_that_waited(report):
    old, new = run_of({"parse": 100}, {"flush": 100}), run_of({"parse": 100}, {"flush": 300})
    assert "200ms, is in flush" in gate(report, [old], [new], status=3).stderr
    assert "blocked,,flush,100000000,300000000,200000000\n" in (
        gate(report, [old], [new], "--format", "csv", status=3).stdout
    )
    gate(report, [old], [new], "-e", "cpu-clock")
    assert "only the old recording has blocked" in (
        gate(report, [old], [run_of({"parse": 100})], status=1).stderr
    )


def test_waits_for_a_cpu_count_only_when_asked(report):
    quiet, busy = run_of({"parse": 100}, {}, 1), run_of({"parse": 100}, {}, 900)
    assert (
        "Not counted: waits for a CPU, 1.00ms old and 900ms new"
        in gate(report, [quiet], [busy]).stdout
    )
    gate(report, [quiet], [busy], "-e", "cpu-clock,runqueue-time", status=3)


@pytest.mark.parametrize(
    "old, new, status",
    [
        ((990, 1000, 1010), (1190, 1210), 3),
        ((700, 1000, 1300), (900, 1200, 1500), 0),
        ((1000,), (1000, 1000, 1000), 0),
    ],
)
def test_several_runs_give_their_mean_and_their_noise(report, old, new, status):
    sets = [[run_of({"parse": 1}, {"flush": time - 1}) for time in times] for times in (old, new)]
    text = gate(report, *sets, "--format", "json", status=status).stdout
    assert f'"runs":[{",".join(str(time * MS) for time in new)}]' in text


def test_with_no_clock_the_events_own_count_is_the_measure(report):
    old, new = run_of({"parse": 1000}), run_of({"parse": 1500})
    for data in (old, new):
        data.events[0].name, data.events[0].type, data.events[0].config = "instructions", 0, 1
    told = gate(report, [old], [new], status=3).stderr
    assert "total instructions rose by 50.00%, from 1e+09 to 1.5e+09" in told
    assert "different things" in gate(report, [old], [run_of({"parse": 9})], status=1).stderr


def test_an_empty_or_cut_run_never_passes(report):
    usual = run_of({"parse": 100})
    assert "new run 2 has no samples" in gate(report, [usual], [usual, run_of({})], status=1).stderr
    Path("cut").write_bytes(usual.as_pipe()[:-3000])
    assert "cut short" in gate(report, [usual], [], "-i", "cut", status=1).stderr


def test_the_process_tree_names_the_slow_step(report):
    data = Recording()
    data.event("cpu-clock", type=1)
    steps = [(2, 1, "make", 1000, 2000), (3, 2, "cc", 1100, 1300), (4, 2, "sh", 1200, 1900)]
    for pid, parent, name, born, exited in [*steps, (5, 4, "ld", 1250, 1850)]:
        data.fork(pid, parent, time=born * MS)
        data.comm(pid, name, time=born * MS + 1, is_exec=True)
        for _ in range(pid):
            data.sample(pid, time=born * MS + 2, period=10 * MS)
        data.exit(pid, time=exited * MS)
    data.write()
    tree = [p for p in report.json("--tasks")["processes"] if p["pid"] > 1]
    names = ("start", "wall", "own_wall", "cpu", "own_cpu")
    assert [
        (p["comm"], p["depth"] - tree[0]["depth"], *(p[n] // MS for n in names)) for p in tree
    ] == [
        ("make", 0, 0, 1000, 200, 140, 20),
        ("cc", 1, 100, 200, 200, 30, 30),
        ("sh", 1, 200, 700, 100, 90, 40),
        ("ld", 2, 250, 600, 600, 50, 50),
    ]
    text = report("--tasks", "--percent-limit", 50).stdout
    assert "Slowest step: 600ms in pid 5, [ld]" in text and "[cc]" not in text


@pytest.mark.parametrize("flags", ["", "--tid 7", "-c app", "-e offcpu-time", "-S lock"])
def test_a_wait_keeps_its_wakers_stack_under_any_filter(report, flags):
    data, fields = Stacks(), [("u32 tid_woken", 8, 4, 0)]
    kind = data.events[0].sample_type | RAW
    waits, wakers = add_events(data, ("offcpu-time", "waker-time"), fields, kind)
    data.comm(data.pid, "holder", tid=8)
    data.comm(data.pid, "idler", tid=9)
    for tid, where, length, waker in ((7, "lock", 5, "unlock"), (9, "sleep", 50, "timer")):
        data.time += 100 * MS
        data.run(["main", where], period=length * MS, tid=tid, event=waits, raw=payload(data, "I", 0))
        data.time -= 1000
        data.run(["main", waker], period=length * MS, tid=8, event=wakers, raw=payload(data, "I", tid))
    data.write()
    worst = report.json(*NAMED, "--worst", 1, *flags.split())["events"]
    [case] = next(event["worst"] for event in worst if event["name"] == "offcpu-time")
    assert case["waker_stack"] == [{7: "unlock", 9: "timer"}[case["tid"]], "main"]
