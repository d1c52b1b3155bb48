# SPDX-License-Identifier: GPL-2.0
"""What perf has learned to write since 6.1, read by the report and by the dump alike."""

from collections import Counter

import perfdata as p
import pytest
from stacks import NAMED, Stacks

DEFERRED, SUMMED = 2**64 - 640, 0xFFFFFFFF << 32
CALLCHAIN_DEFERRED, F_PMU_MAPPINGS = 22, 16


def both_views(read, report, event):
    """Periods by stack, outermost first, on which the two tools must agree."""
    args = ["-i", "perf.data", *NAMED, "-e", event]
    dumped = Counter()
    for line in read.json_lines(*args):
        frames = [frame["sym"] for frame in reversed(line["callchain"])]
        dumped[";".join([line["comm"], *frames])] += line["period"]
    folded = report(*args, "--format", "folded", "--show-total-period").stdout.splitlines()
    assert {line.split()[0]: int(line.split()[1]) for line in folded} == dumped
    return dumped


@pytest.mark.parametrize("form", ["file", "pipe", "zstd"])
@pytest.mark.parametrize("layout", [p.RAW, p.CALLCHAIN])
def test_perfs_waits_belong_to_the_thread_that_waited(read, report, layout, form):
    data = Stacks().run("main work", 10)
    waits = data.event("offcpu-time", p.USUAL | layout, type=1, config=10)
    chain = [p.CONTEXT_USER, data.address("wait"), data.address("main")]
    for time, length in ((data.time, 2000), (SUMMED, 3000)):
        raw = data.pack("II", 7, 7) + data.words([length, len(chain), *chain, 0])
        pid, period = (99, 1) if layout == p.RAW else (7, length)
        data.sample(pid, chain[1], time, period=period, event=waits, chain=chain, raw=raw)
    data.write(form=form)
    assert both_views(read, report, "offcpu-time") == {"app;main;wait": 5000}
    done = read("-i", "perf.data", "-e", "offcpu-time", "-F", "time", "--ns")
    assert done.stdout.split() == ["1.000010000:"] * 2 and "kept no times" in done.stderr


def test_perfs_waits_do_not_stretch_the_recording(read, report):
    data = Stacks().run("main work", 10)
    waits = data.event("offcpu-time", p.USUAL | p.CALLCHAIN, type=1, config=10)
    chain = [p.CONTEXT_USER, data.address("wait"), data.address("main")]
    data.sample(7, chain[1], SUMMED, period=500_000, event=waits, chain=chain)
    data.write()

    def halves(event, *flags):
        flags = ("--format", "folded", "-e", event, *flags, "--time")
        return [int(report(*flags, half).stdout.split()[-1]) for half in ("50%/1", "50%/2")]

    assert halves(data.events[0].name) == [5, 5]
    assert sum(halves("offcpu-time", "--show-total-period")) == 500_000


@pytest.mark.parametrize("order", "<>")
def test_deferred_chains_are_joined_whichever_half_comes_first(read, report, order):
    data = Stacks(order=order)
    data.events[0].defer_callchain = True

    def sample(time, cookie):
        ip = data.address("leaf")
        data.sample(7, ip, time, chain=[DEFERRED, cookie])

    def user_half(cookie, caller):
        body = data.words([cookie, 2, data.address("leaf"), data.address(caller)])
        data.side(CALLCHAIN_DEFERRED, body, pid=7, time=50)

    sample(10, 1)
    sample(11, 1)
    data.round()
    user_half(2, "second")
    data.round()
    data.round()
    sample(60, 2)
    user_half(1, "first")
    data.write()
    assert both_views(read, report, "cpu-clock") == {"app;first;leaf": 2, "app;second;leaf": 1}
    assert not read("-i", "perf.data").stderr

    sample(70, 3)
    done = report("-i", data.write(), *NAMED, "--format", "json")
    assert "lack their user half" in done.stdout + done.stderr
    assert report.json(*NAMED)["events"][0]["samples"] == 4


def test_an_event_of_an_unknown_pmu_takes_its_name_and_its_trace_is_told_of(report):
    data = p.Recording()
    data.event(None, type=8, config=0x300E601)
    data.features[F_PMU_MAPPINGS] = data.pack("II", 1, 8) + data.string("intel_pt")
    data.add(p.AUXTRACE, data.words([64, 0, 0, 0, 0]))
    data.records.append(bytes(64))
    assert report.json("-i", data.write())["events"][0]["name"] == "intel_pt//"
    assert "hardware trace" in report().stderr
