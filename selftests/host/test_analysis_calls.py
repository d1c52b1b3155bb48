# SPDX-License-Identifier: GPL-2.0
"""Calls that several events have recorded, or that were recorded only in part."""

import os
from pathlib import Path

import pytest
from live import needs_root
from probing import probe, run_compiler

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


def test_tail_calls_between_two_events_all_return(record, report):
    Path("parity.c").write_text(
        """int odd(int n);
        __attribute__((noipa)) int even(int n) { return n ? odd(n - 1) : 1; }
        __attribute__((noipa)) int odd(int n) { return n ? even(n - 1) : 0; }
        int main(void) { return !even(10); }"""
    )
    run_compiler("gcc", "-O2", "parity.c", "-o", "parity")
    probe(record, "./parity", "ucall:even", "ucall:odd")
    rows = report.json("--span", "calls", "-s", "function,retval32")["events"][0]["rows"]
    counts = {(row["function"], row["retval32"]): row["samples"] for row in rows}
    assert counts == {("even", 1): 6, ("odd", 1): 5}


@pytest.mark.parametrize("event", ["", " ucall:./job:job"])
def test_a_span_across_a_pause_is_marked(record, read, report, event):
    Path("job.c").write_text(
        f"""#include <fcntl.h>
        #include <string.h>
        #include <unistd.h>
        static void say(const char *text) {{
            write(open("ctl", O_WRONLY), text, strlen(text));
            read(open("ack", O_RDONLY), (char[9]){{}}, 9);
        }}
        int job(int n) {{
            if (n == 1 || n == 2) say(n == 1 ? "disable{event}\\n" : "enable{event}\\n");
            return 10 * n;
        }}
        int main(void) {{ for (int n = 0; n < 4; n++) job(n); }}"""
    )
    run_compiler("cc", "-g", "job.c", "-o", "job")
    os.mkfifo("ctl"), os.mkfifo("ack")
    flags = ["--control", "fifo:ctl,ack", "-e", "ucall:./job:job"]
    record(*flags, "./job")
    rows = report.json("--span", "calls", "-s", "n,across_loss")["events"][0]["rows"]
    assert sorted((row["n"], row["across_loss"]) for row in rows) == [
        (0, "false"),
        (1, "true"),
        (3, "false"),
    ]
    for source in (["-i", "perf.data"], [*flags, "./job"])[: 1 if event else 2]:
        assert read("--format", "calls", *source).stdout.count("across lost records") == 1


def test_calls_on_some_cpus_say_that_they_may_be_mispaired(record, compile_program):
    if os.cpu_count() < 2:
        pytest.skip("needs two CPUs")
    said = probe(record, compile_program("probed-exits.c"), "-C0", "ucall:helper").said
    assert "paired with another's return" in said
