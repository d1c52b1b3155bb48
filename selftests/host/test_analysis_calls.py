# SPDX-License-Identifier: GPL-2.0
"""Calls that more than one event has recorded."""

import pytest
from live import needs_root
from probing import probe

pytestmark = needs_root
ALL = "ucall:[ht][ea][li][p_l]*"


def tree_and_rows(read, report):
    text = read("-i", "perf.data", "--format", "calls").stdout
    rows = report.json("--span", "calls", "-s", "function,depth")["events"][0]["rows"]
    return (
        [line.split("| ")[-1] for line in text.splitlines()],
        sorted((row["function"], row["depth"], row["samples"]) for row in rows),
    )


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", ["ucall:tail", "ucall:helper", "ucall:[ht][ae]*[lr]"])
def test_a_call_of_two_events_is_shown_once(record, read, report, compile_program, other, order):
    program = compile_program("probed-exits.c", "-O2")
    probe(record, program, ALL)
    alone = tree_and_rows(read, report)
    probe(record, program, *[ALL, other][::order])
    assert tree_and_rows(read, report) == alone


@pytest.mark.parametrize("order", [1, -1])
def test_a_call_of_two_events_keeps_the_added_field(record, report, compile_program, order):
    first, second = [[ALL], ["ucall:helper", "--field=added=arg1"]][::order]
    probe(record, compile_program("probed-exits.c", "-O2"), *first, *second)
    rows = report.json("--span", "calls", "-s", "function,added")["events"][0]["rows"]
    added = [row["added"] for row in rows if row["function"] == "helper"]
    assert added and None not in added
