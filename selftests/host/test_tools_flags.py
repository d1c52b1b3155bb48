# SPDX-License-Identifier: GPL-2.0
"""Repeated flags: a list adds, a filter means both, and another value is refused if it differs."""

import pytest
from conftest import Tool
from scenes import busy, requests
from stacks import NAMED, Stacks, small

# What is left once these are taken away must refuse a second value.
ADDS = {
    "report": "input sort event filter cpu comms dsos symbols symbol-filter pid tid diff fields "
    "call-graph column-widths span time",
    "record": "event filter pid tid uid cgroup cpu branch-filter switch-output clockid name field",
    "read": "event filter pid tid uid cgroup cpu fields comms comm dsos symbols span name "
    "field time",
}
VALUES = {"max-size": ("1M", "2M"), "refresh": ("1", "2"), "call-graph": ("fp", "dwarf")}


def shown(report, *flags):
    return sum(row["samples"] for e in report.json(*flags)["events"] for row in e["rows"])


@pytest.mark.parametrize("name", ADDS)
def test_no_flag_replaces_its_earlier_value(name):
    tool, tried = Tool(name), set()
    for line in tool("--list-flags").stdout.splitlines():
        flag, _, value, words, state = line.split("|")
        if not flag or not value or state == "lacking" or flag in {*ADDS[name].split(), *tried}:
            continue
        tried.add(flag)
        choices = words.split()[:2] if " " in words else ("1", "2")
        first, second = (f"--{flag}={each}" for each in VALUES.get(flag, choices))
        assert "contradicts an earlier" in tool(first, second, "--help", status=2).stderr, flag
        tool(first, first, "--help")
    assert len(tried) > 10


def test_two_filters_mean_both(report, read):
    requests([1000] * 100).write()
    both = ("-e", "disk:submit", "--filter", "tag >= 40 || tag == 1", "--filter", "tag < 50")
    assert shown(report, *both) == len(read.json_lines("-i", "perf.data", *both)) == 11
    report("--filter", "tag > 1) || (tag", "--filter", "tag < 5", status=2)


def test_lists_add_up(report, read):
    busy().write()
    for flag, a, b in (("-c", "app", "helper"), ("--tid", 7, 9), ("-S", "a", "f")):
        each = [shown(report, *NAMED, "--no-children", flag, value) for value in (a, b)]
        twice = (*NAMED, flag, a, flag, b)
        assert all(each) and shown(report, "--no-children", *twice) == sum(each)
        assert len(read.json_lines("-i", "perf.data", *twice)) == sum(each)
    for flag, a, b, both in (
        ("-s", "tid", "sym", "tid,sym"),
        ("-s", "+cpu", "+tid", "+cpu,tid"),
        ("-F", "sample", "comm", "sample,comm"),
        ("-w", "12", "14", "12,14"),
        ("-g", "flat", "callee", "flat,callee"),
    ):
        assert report(*NAMED, flag, a, flag, b).stdout == report(*NAMED, flag, both).stdout
    script = [read("-i", "perf.data", *f.split()).stdout for f in ("-F comm -F tid", "-F comm,tid")]
    assert script[0] == script[1]


def test_a_name_must_have_every_part(report):
    small().write()
    parts = ("--symbol-filter", "a", "--symbol-filter", "r", "--symbol-filter", "w")
    rows = report.json(*NAMED, "--no-children", *parts)["events"][0]["rows"]
    assert [row["sym"] for row in rows] == ["draw"]
    assert not shown(report, *NAMED, "--symbol-filter", "ll", "--symbol-filter", "w")


def test_parts_of_one_value_may_not_contradict(report, record):
    for flags in ("-g caller -g callee", "-G -g callee", "-g 1 -g 2", "-g flat,graph"):
        assert "contradicts" in report(*flags.split(), status=2).stderr
    record("--switch-output=1M", "--switch-output=2M", "--help", status=2)
    record("--switch-output=1M", "--switch-output=2s", "--switch-output", "--help")
    report("--format", "json", "--format", "JSON", "-g", "-g", "callee", "--help")


def test_a_name_with_a_comma_can_be_picked(report):
    data = Stacks().run(["one, two"], 3).run(["other"], 4)
    data.mmap(data.pid, 0x70000000, 0x1000, "/lib/a,b.so")
    data.run([0x70000010], 5).write()
    assert shown(report, *NAMED, "--no-children", "-S", "one, two") == 3
    assert shown(report, *NAMED, "--no-children", "-S", "one, two", "-S", "other") == 7
    assert shown(report, *NAMED, "--no-children", "-d", "a,b.so") == 5
