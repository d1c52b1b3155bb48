# SPDX-License-Identifier: GPL-2.0
"""--diff and --fail-above."""

import random

from scenes import MS, namesakes
from stacks import NAMED, Stacks

DIFF = (*NAMED, "--diff", "old.data")
USUAL = {"parse": 400, "draw": 400, "idle": 195, "rare": 5}


def write(old, new):
    """The new program has another name, pid and address, and its functions in another order."""
    before, after = Stacks(), Stacks(pid=9, comm="rebuilt", base=0x70000000)
    for name, count in old.items():
        before.run(["main", name], count)
    for name, count in reversed(new.items()):
        after.run(["main", name], count)
    before.write("old.data")
    after.write()


def test_two_programs_namesakes_do_not_cancel_out(report):
    namesakes(700, 300).write("old.data")
    namesakes(300, 700).write()
    rows = report.json(*DIFF)["events"][0]["rows"]
    assert [(row["dso"], row["sym"], row["verdict"]) for row in rows] == [
        ("b.so", "work", "rose"),
        ("a.so", "work", "fell"),
    ]
    gated = report.json(*DIFF, "--fail-slower", 90)["slowdown"]["functions"]
    assert {row["dso"]: row["change"] for row in gated} == {"a.so": -400 * MS, "b.so": 400 * MS}


def test_a_renamed_programs_functions_are_matched(report):
    namesakes(700).write("old.data")
    namesakes(0, 700).write()
    rows = report.json(*DIFF)["events"][0]["rows"]
    assert [(row["dso"], row["old_samples"], row["samples"]) for row in rows] == [
        ("b.so", 700, 700)
    ]


def test_regressions_come_first_and_noise_is_marked(report):
    write(USUAL, {"parse": 200, "draw": 700, "idle": 200, "rare": 8, "added": 92})
    event = report.json(*DIFF)["events"][0]
    assert (event["samples"], event["change_percent"], event["verdict"]) == (1200, 20, "rose")
    assert [(row["sym"], round(row["change"]), row["verdict"]) for row in event["rows"]] == [
        ("draw", 18, "rose"),
        ("added", 8, "rose"),
        ("parse", -23, "fell"),
        ("idle", -3, "noise"),
        ("rare", 0, "noise"),
    ]
    assert report(*DIFF).stdout.startswith(
        "# Total cpu-clock: +20.00%, rose, from 1.00ms to 1.20ms"
    )
    text = report(*DIFF, "-q").stdout.splitlines()
    assert text[0].split() == "+300us rose 400us 700us 40.00% 58.33% [JIT] [.] draw".split()
    table = report(*DIFF, "--format", "csv").stdout.splitlines()
    assert table[3] == "cpu-clock,[JIT],parse,400,200,40.00,16.67,-23.33,fell,400000,200000"
    assert "main;draw 400 700\n" in report(*DIFF, "--format", "folded").stdout


def verdicts(report, *flags):
    [event] = report.json(*DIFF, *flags)["events"]
    return event.get("verdict"), {row["sym"]: row["verdict"] for row in event["rows"]}


def test_after_a_speed_up_unchanged_code_has_not_risen(report):
    write({"parse": 9000, "draw": 9000}, {"parse": 900, "draw": 9900})
    assert verdicts(report, "--fail-above", 1) == ("fell", {"parse": "fell", "draw": "noise"})
    write({"parse": 900}, {"parse": 450})
    assert verdicts(report) == ("fell", {"parse": "fell"})


def test_inputs_are_averaged_and_unlike_events_go_by_share(report):
    write(USUAL, USUAL)
    assert verdicts(report, "--diff", "old.data") == ("noise", dict.fromkeys(USUAL, "noise"))
    other = Stacks(pid=9).run("main parse", 900, period=77).run("main draw", 100, period=77)
    other.events[0].name, other.events[0].type = "cycles", 0
    other.write()
    total, rows = verdicts(report)
    assert (total, rows["parse"], rows["draw"]) == (None, "rose", "fell")


def test_fail_above_needs_more_than_the_points(report):
    write(USUAL, {**USUAL, "parse": 300, "draw": 500})
    report(*DIFF, "--fail-above", "10")
    done = report(*DIFF, "--fail-above", "9.9", "-o", "kept", status=1)
    assert "draw rose by 10.00 points" in done.stderr and "draw" in open("kept").read()


def test_fail_above_needs_more_than_noise(report):
    write({"parse": 10, "draw": 10}, {"parse": 6, "draw": 14})
    assert "+4.00us    noise" in report(*DIFF, "--fail-above", "0").stdout


def test_two_runs_of_one_program_pass(report):
    rng, names = random.Random(5), [f"f{i}" for i in range(300)]
    for _ in range(5):
        runs = [rng.choices(names, [1 / (1 + i) for i in range(300)], k=3000) for _ in "12"]
        write(*({name: run.count(name) for name in names} for run in runs))
        report(*DIFF, "--fail-above", "0")


def test_bare_addresses_are_compared_as_one(report):
    write({0x1111: 100, "draw": 100}, {0x2222: 50, 0x3333: 50, "draw": 100})
    rows = report.json(*DIFF)["events"][0]["rows"]
    assert {row["sym"]: row["change"] for row in rows} == {"[unknown]": 0, "draw": 0}


def test_percent_limit_hides_rows_after_they_are_compared(report):
    write(USUAL, {**USUAL, "idle": 5, "draw": 590})
    rows = report.json(*DIFF, "--percent-limit", "10")["events"][0]["rows"]
    assert {row["sym"]: row["samples"] for row in rows} == {"draw": 590, "parse": 400, "idle": 5}


def test_children_are_compared_when_asked(report):
    write(USUAL, USUAL)
    assert "main" not in report(*DIFF).stdout
    assert "100.00%  100.00%  [JIT]" in report(*DIFF, "--children").stdout


def test_an_empty_or_missing_recording_never_passes(report):
    for old, new in ((USUAL, {}), ({}, USUAL)):
        write(old, new)
        assert "nothing to compare" in report(*DIFF, "--fail-above", "1", status=1).stderr
    assert "missing.data" in report("--diff", "missing.data", status=1).stderr


def test_a_few_heavy_samples_are_noise_and_many_are_not(report):
    for heavy, noise in ((2, True), (200, False)):
        Stacks().run("main parse", 2000).write("old.data")
        Stacks().run("main parse", 2000).run("main wait", heavy, 400000 // heavy).write()
        [row] = [r for r in report.json(*DIFF)["events"][0]["rows"] if r["sym"] == "wait"]
        assert (round(row["percent"], 2), row["noise"]) == (16.67, noise)
