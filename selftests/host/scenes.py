# SPDX-License-Identifier: GPL-2.0
"""Synthetic recordings with threads, waits and spans, for the page and the terminal browser."""

import random
import re
import subprocess

import perfdata
from stacks import Stacks
from tracingdata import TRACEPOINT, WRITTEN, format_text, payload, tracing_data

MS = 10**6
START = 10**9
SPAN = ("--span", "disk:submit,disk:done,tag")


def add_events(data, names, fields, sample_type):
    formats = [
        format_text(re.split(r"\W", name)[-1], 7 + i, fields) for i, name in enumerate(names)
    ]
    data.features[perfdata.F_TRACING_DATA] = tracing_data(data, "disk", formats)
    return [data.event(n, sample_type, type=TRACEPOINT, config=7 + i) for i, n in enumerate(names)]


def busy(seed=1, count=600, **options):
    """Recursive stacks of uneven periods: app's threads 7 and 8, and helper's 9 and 10."""
    rng, data = random.Random(seed), Stacks(**options)
    for tid, name in ((8, "app"), (9, "helper"), (10, "helper")):
        data.comm(data.pid, name, tid=tid)
    for i in range(count):
        names = "abcd" if i < count // 2 else "cdef"
        stack = ["main", *rng.choices(names, k=rng.randint(1, 4))]
        data.run(stack, period=rng.randint(500, 1500), tid=rng.choice((7, 7, 8, 9, 10)))
    return data


def waiting():
    """A second of two threads. app runs and waits in turn; sleeper is blocked throughout."""
    data = Stacks()
    names, fields = ("offcpu-time", "runqueue-time"), [("char waker[16]", 8, 16, 0)]
    blocked, runnable = add_events(data, names, fields, data.events[0].sample_type | perfdata.RAW)
    data.comm(data.pid, "sleeper", tid=8)

    def at(end, stack, length, **more):
        data.time = START + end * MS - 1000
        data.run(stack, period=length * MS, raw=payload(data, "16s", b"timer"), **more)

    for turn in range(0, 1000, 100):
        for step in range(1, 31):
            at(turn + step, "main work", 1)
        at(turn + 90, "main read" if turn % 200 else "main lock", 60, event=blocked)
        at(turn + 100, "main read", 10, event=runnable)
    at(1000, "main sleep", 1000, event=blocked, tid=8)
    return data


def requests(durations):
    """A request every millisecond, which takes its duration in nanoseconds."""
    data, fields = Stacks(), [("u32 tag", 8, 4, 0), ("char op[8]", 12, 8, 0)]
    submit, done = add_events(data, ("disk:submit", "disk:done"), fields, WRITTEN)
    steps = [(START + tag * MS, tag, submit) for tag in range(len(durations))]
    steps += [(START + tag * MS + length, tag, done) for tag, length in enumerate(durations)]
    for time, tag, event in sorted(steps, key=lambda step: step[:2]):
        raw = payload(data, "I8s", tag, b"<b>write" if tag % 2 else b"read")
        data.sample(data.pid, data.address("driver"), time, event=event, raw=raw)
    return data


def namesakes(*times):
    """Milliseconds in the function `work` of a.so, and in that of b.so."""
    data = Stacks()
    for i, (name, time) in enumerate(zip(("a.so", "b.so"), times)):
        code = "void work(void) {}"
        build = ["cc", "-shared", "-nostdlib", "-xc", "-", "-o", name]
        subprocess.run(build, input=code, text=True, check=True)
        offset = int(subprocess.check_output(["nm", "-D", name], text=True).split()[0], 16)
        base = 0x70000000 + 0x100000 * i
        data.mmap(data.pid, base, 0x10000, f"/{name}")
        data.run([base + offset], time, period=MS)
    return data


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
