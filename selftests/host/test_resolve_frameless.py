# SPDX-License-Identifier: GPL-2.0
"""Under -g, a function that has set up no frame hides no caller."""

import json
import subprocess

import pytest
from live import needs_root
from naming import profile, run, stacks

FLAGS = ("-O2", "-g", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")
CALLERS = {
    "by_pointer": ("callback", "inlined"),
    "by_tail_call": ("callback", "inlined"),
    "to_leaf_by_tail_call": (),
    "recursion": ("visit", "visit", "visit"),
}


@pytest.fixture
def program(compile_program):
    return compile_program("frameless.c", *FLAGS)


def through(report, function, *flags):
    """The distinct stacks that have @function, from main or their cut down to it."""
    found = [tuple(n.removesuffix(" (inlined)") for n in s[1:]) for s in stacks(report, *flags)]
    return {
        stack[stack.index("main") if "main" in stack else 0 : stack.index(function) + 1]
        for stack in found
        if function in stack
    }


@pytest.mark.parametrize("how", ["-g", "--unwind"])
@pytest.mark.parametrize("shape", CALLERS)
def test_a_leaf_has_its_true_callers(record, report, program, shape, how):
    profile(record, program, shape, flags=[how])
    assert through(report, "leaf") == {("main", shape, *CALLERS[shape], "leaf")}


def test_a_live_stream_has_the_same_callers(read, program):
    flags = ["-g", "-e", "cpu-clock:u", "--show", "samples", "--format", "json"]
    lines = read(*flags, "--", program, "by_tail_call").stdout.splitlines()
    chains = [[frame["sym"] for frame in json.loads(line)["callchain"]] for line in lines]
    assert {tuple(chain[:5]) for chain in chains if chain[0] == "leaf"} == {
        ("leaf", "inlined", "callback", "by_tail_call", "main")
    }


def test_perf_reads_the_callers_and_the_file_has_no_stacks(record, program):
    profile(record, program, "by_pointer", flags=["-g"])
    script = run("perf", "script", "--no-inline", "-F", "ip,sym", stderr=subprocess.DEVNULL)
    chains = [sample.split()[1::2] for sample in script.split("\n\n")]
    assert {tuple(chain[:4]) for chain in chains if chain[:1] == ["leaf"]} == {
        ("leaf", "callback", "by_pointer", "main")
    }
    assert "_USER" not in run("perf", "evlist", "-v")


@needs_root
def test_a_system_call_has_the_caller_of_its_stub(record, report, program):
    profile(record, program, "asker", flags=["-g"], event="cpu-clock")
    assert through(report, "syscall") == {("main", "asker", "syscall")}


@needs_root
def test_a_wait_has_every_caller_in_the_c_library(record, report, program):
    record("--off-cpu", "--", program, "sleeper")
    assert through(report, "usleep", "-e", "offcpu-time") == {("main", "sleeper", "usleep")}


@needs_root
def test_a_probe_has_each_caller_once(record, report, program):
    record("-g", "-e", "uprobe:libc:clock_nanosleep", "--", program, "sleeper")
    assert through(report, "usleep") == {("main", "sleeper", "usleep")}
    (stack,) = stacks(report, "--no-inline")
    assert len(set(stack)) == len(stack)


def test_a_chain_that_a_leaf_has_broken_is_still_marked(record, report, program):
    profile(record, program, "spoiled", flags=["-g"])
    assert through(report, "spoiler") == {("[truncated: no frame pointer]", "spoiled", "spoiler")}


def test_a_chain_that_the_kernel_has_cut_is_still_marked(record, report, program):
    profile(record, program, "too_deep", flags=["-g"])
    (stack,) = through(report, "leaf")
    assert stack[0] == "[truncated: recorded depth]"
    assert stack[-4:] == ("deep", "callback", "inlined", "leaf")


def test_in_perfs_file_the_caller_is_found_by_the_call_before_it(report, program):
    flags = ["-qNg", "--no-bpf-event", "-o", "perf.data", "-e", "cpu-clock:u"]
    run("perf", "record", *flags, program, "too_deep")
    assert {stack[-3:] for stack in through(report, "leaf", "--no-inline")} == {
        ("deep", "callback", "leaf")
    }
