# SPDX-License-Identifier: GPL-2.0
"""`perf script`'s layout, and Trace Event JSON."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import perfdata
import pytest
from live import perf, require_perf_events, tracing
from tracingdata import add_tracepoint, payload


def collapse(script):
    """As stack-collapse scripts do: the comm, then each frame's function, less its offset."""
    stacks = []
    for sample in script.strip().split("\n\n"):
        head, *frames = sample.split("\n")
        names = [re.findall(r"^\t *\w+ (.+?)(?:\+0x\w+)? \(.*\)$", frame)[0] for frame in frames]
        stacks.append((re.findall(r"^(\S.*?) +\d+ ", head)[0], *reversed(names)))
    return Counter(stacks)


def spaced(text):
    """Columns are wider in some versions of perf than in others, and none marks a cut stack."""
    return [line.split() for line in text.splitlines() if "[truncated: " not in line]


@pytest.mark.parametrize("name", ["group-4.14", "i686-3.4", "callgraph-linux-perf", "uprobe"])
def test_script_is_what_perf_script_prints(read, corpus, name):
    args = ["-i", corpus / f"files/{name}.data", "--symfs", ".", "--kallsyms", "empty"]
    Path("empty").touch()
    assert spaced(read(*args, "--format", "script").stdout) == spaced(perf("script", "-f", *args))


def test_script_collapses_to_the_stacks_that_perf_script_does(read, record, compile_program):
    require_perf_events()
    record("-g", "-e", "cpu-clock:u", "--", compile_program("subject.c"), "spin", 100)
    ours = collapse(read("-i", "perf.data", "--format", "script", "--no-inline").stdout)
    theirs = collapse(perf("script", "--no-inline"))
    hot = [
        Counter({stack[:1] + stack[-2:]: n for stack, n in every.items() if "hot" in stack[-1]})
        for every in (ours, theirs)
    ]
    assert ours.total() == theirs.total()
    assert hot[0] == hot[1] and hot[0].total() > ours.total() / 2


def test_script_prints_a_kernel_tracepoint_as_perf_script_does(read, record):
    tracing(record)("-e", "sched:sched_switch,kmem:kmalloc", "--", "sleep", 0.01)
    ours, theirs = read("-i", "perf.data", "--format", "script").stdout, perf("script")
    switches = [[line for line in spaced(text) if "==>" in line] for text in (ours, theirs)]
    assert switches[0] and switches[0] == switches[1]
    assert len(ours.splitlines()) == len(theirs.splitlines())


def test_a_trace_charts_stacks_and_ends_them_where_the_thread_did_not_run(read):
    data = perfdata.Recording()
    data.event("cpu-clock", perfdata.USUAL | perfdata.CALLCHAIN, type=1)
    data.comm(pid=1, name="</script>")
    data.kernel_mmap(0x1000, 0x1000)
    Path("kallsyms").write_text("1000 T _text\n1100 T outer\n1200 T a\n1300 T b\n1400 T _etext\n")
    for time, leaf in ((1000, 0x1200), (2000, 0x1200), (3000, 0x1300), (9500, 0x1300)):
        chain = [perfdata.CONTEXT_KERNEL, leaf, 0x1100]
        data.sample(ip=leaf, time=time, period=1000, mode=perfdata.KERNEL, chain=chain)
    trace = read("-i", data.write(), "--format", "trace", "--kallsyms", "kallsyms").stdout
    events, stack, slices = defaultdict(list), [], []
    for event in json.loads(trace)["traceEvents"]:
        events[event["ph"]].append(event)
        if event["ph"] == "B":
            stack.append((event["name"], event["ts"]))
        elif event["ph"] == "E":
            slices.append((*stack.pop(), event["ts"]))
    assert slices == [
        ("a", 1, 3),
        ("b", 3, 4),
        ("outer", 1, 4),
        ("b", 9.5, 10.5),
        ("outer", 9.5, 10.5),
    ]
    assert [event["args"]["sym"] for event in events["i"]] == list("aabb")
    assert {event["args"]["name"] for event in events["M"]} == {"</script>"}


def test_a_trace_has_fields_and_the_span_of_each_loss(read, report):
    data = perfdata.Recording()
    add_tracepoint(data, "demo:rx", [("u32 len", 8, 4, 0)])
    data.sample(time=5 * 10**9 + 1, raw=payload(data, "I", 64))
    data.lost(12, time=6 * 10**9, span=(5 * 10**9 + 500, 5 * 10**9 + 2500))
    trace = read("-i", data.write(), "--format", "trace").stdout
    instant, gap = [event for event in json.loads(trace)["traceEvents"] if event["ph"] != "M"]
    assert (instant["name"], instant["ts"]) == ("demo:rx", 5000000.001)
    assert instant["args"]["fields"] == {"len": 64}
    assert (gap["ts"], gap["dur"], gap["args"]["count"]) == (5000000.5, 2, 12)
    assert report("--format", "trace").stdout == trace
