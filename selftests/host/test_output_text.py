# SPDX-License-Identifier: GPL-2.0
"""The text report: its table, its call graphs, its notes, and what it does on a terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import time
import unicodedata
from collections import Counter
from contextlib import suppress

import pytest
from stacks import NAMED, Stacks, hostile, small, write_random

F_CMDLINE, F_PROFRING_INFO = 11, 224
THROTTLE, UNTHROTTLE = 5, 6


class Terminal:
    def __init__(self, report, *args, columns=80, stdin=subprocess.DEVNULL, **env):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "PAGER": "", **env}
        env.pop("PERF_PAGER", None)
        self.process = subprocess.Popen(
            [report.path, *NAMED, *args], stdin=stdin, stdout=slave, stderr=slave, env=env
        )
        os.close(slave)

    def screen(self, status=0):
        shown = b""
        with suppress(OSError):
            while more := os.read(self.master, 65536):
                shown += more
        os.close(self.master)
        assert self.process.wait() == status
        return shown.decode().replace("\r\n", "\n")


def width(line):
    plain = re.sub("\x1b\\[[0-9]*m", "", line)
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in plain)


def test_table_has_perfs_columns(report):
    small().write()
    out = report(*NAMED, "--stdio", "-n", "-g", "none", "-s", "comm,sym").stdout
    assert "# Samples: 100 of event 'cpu-clock'\n# Event count (approx.): 100000\n" in out
    assert out.endswith(
        "# Children      Self       Samples  Command  Symbol\n"
        "# ........  ........  ............  .......  ......\n"
        "#\n"
        "   100.00%     0.00%             0  app      [.] main\n"
        "    60.00%    45.00%            45  app      [.] draw\n"
        "    45.00%    45.00%            45  app      [.] alloc\n"
        "    40.00%    10.00%            10  app      [.] parse\n\n"
    )


def test_callers_are_drawn_below_a_row_without_children(report):
    small().write()
    assert report(*NAMED, "-q", "--no-children", "-s", "sym", "-S", "alloc").stdout == (
        "    45.00%  [.] alloc\n"
        "            |\n"
        "            ---alloc\n"
        "               |\n"
        "               |--30.00%--parse\n"
        "               |          main\n"
        "               |\n"
        "                --15.00%--draw\n"
        "                          main\n\n\n"
    )


def test_callees_are_drawn_below_a_row_by_default(report):
    small().write()
    assert report(*NAMED, "-q", "-s", "sym").stdout.startswith(
        "   100.00%     0.00%  [.] main\n"
        "            |\n"
        "            ---main\n"
        "               |\n"
        "               |--60.00%--draw\n"
        "               |          |\n"
        "               |           --15.00%--alloc\n"
        "               |\n"
        "                --40.00%--parse\n"
        "                          |\n"
        "                           --30.00%--alloc\n\n"
    )


@pytest.mark.parametrize(
    "spec, shown, hidden",
    [
        ("graph, 20", "--30.00%--parse", "draw"),
        ("graph,0,1", "--30.00%--parse", "draw"),
        ("FRACTAL", "--66.67%--parse", "30.00%"),
        ("fractal,50", "--33.33%--[...]", "draw"),
        ("count", "--30--parse", "30.00%"),
        ("period", "--30000--parse", "30.00%"),
        ("caller", "---main", "---alloc"),
        ("flat", "30.00%\n                alloc\n                parse\n", "--"),
    ],
)
def test_graph_takes_perfs_words(report, spec, shown, hidden):
    small().write()
    out = report(*NAMED, "-q", "--no-children", "-S", "alloc", "-g", spec).stdout
    assert shown in out and hidden not in out


def perfs_path(stack, name, children, order):
    frames = stack if order == "caller" else stack[::-1]
    if stack[-1] == name:
        return frames
    return frames[frames.index(name) :] if children and name in stack else None


@pytest.mark.parametrize("order", ["caller", "callee"])
@pytest.mark.parametrize("children", [True, False])
def test_paths_of_recursive_stacks_match_a_model(report, order, children):
    counts = write_random(seed=1)
    mode = "--children" if children else "--no-children"
    out = report(*NAMED, "-q", mode, "-s", "sym", "-g", f"folded,0,count,{order}").stdout
    rows = re.findall(r"\[\.\] (\w)\n((?:\d+ .*\n)+)", out)
    assert len(rows) == 4
    for name, lines in rows:
        wanted: Counter = Counter()
        for stack, count in counts.items():
            if path := perfs_path(stack, name, children, order):
                wanted[";".join(path)] += count
        assert sorted(lines.splitlines()) == sorted(f"{n} {path}" for path, n in wanted.items())


@pytest.mark.parametrize("columns", [60, 80, 132])
@pytest.mark.parametrize("flags", [["-n"], ["--diff", "perf.data"], ["--annotate", "関数" * 90]])
def test_every_line_fits_the_terminal(report, columns, flags):
    data = Stacks(comm="a-long-command").run(["main", "関数" * 90], 50).run([1], 9)
    for depth in range(1, 30):
        data.run([f"function_{i}_{'x' * 200}" for i in range(depth)], 3)
    data.lost(5)
    data.write()
    screen = Terminal(report, *flags, columns=columns).screen()
    assert max(map(width, screen.splitlines())) == columns and "関…" in screen.replace("数…", "…")


def test_colour_and_pager_only_on_a_terminal(report, monkeypatch):
    small().write()
    pager = "sed s/^/paged/"
    screen = Terminal(report, PAGER=pager).screen()
    assert "\x1b[31m" in screen and screen.startswith("paged")
    assert "\x1b" not in Terminal(report, NO_COLOR="1").screen()
    assert "paged" not in Terminal(report, "--no-pager", PAGER=pager).screen()
    assert "alloc" in Terminal(report, PAGER="no-such-pager").screen()
    monkeypatch.setenv("PAGER", pager)
    assert not re.search("\x1b|paged", report(*NAMED).stdout)
    assert "\x1b[31m" in report(*NAMED, "--stdio-color").stdout


def test_progress_bar_shows_only_on_long_work(report):
    data = small().write(form="pipe").read_bytes()
    os.mkfifo("slow")
    terminal = Terminal(report, "-i", "slow")
    with open("slow", "wb") as slow:
        time.sleep(0.7)
        slow.write(data)
    assert re.match(r"(\rReading \[[= ]{30}\] +\d+%)+\r\x1b\[K#", terminal.screen())
    assert report(*NAMED).stderr == ""


def test_pprof_is_not_written_to_a_terminal(report):
    small().write()
    assert "-o" in Terminal(report, "--format", "pprof").screen(status=2)


@pytest.mark.parametrize("form", ["text", "csv", "folded"])
def test_control_bytes_never_reach_the_output(report, form):
    hostile().write()
    out = report(*NAMED, "--format", form).stdout
    assert "owned\\x07\\x1b[2J" in out and "bad\\xff\\xfebytes" in out and "関数" in out
    assert not re.search("[\x00-\x09\x0b-\x1f\udc80-\udcff]", out)


def lossy():
    data = small()
    other = data.event("demo:blob")
    data.lost(40, time=5, cpu=0)
    data.lost(20, time=9, cpu=3, span=(7, 8))
    data.lost(40, event=other, time=11, cpu=3)
    return data


def test_loss_is_told_by_event_and_cpu(report):
    lossy().write()
    done = report(*NAMED)
    for text in (done.stdout, done.stderr, "\n".join(report.json(*NAMED)["warnings"])):
        assert "100 records were lost, 50.00% of all" in text
        assert "cpu-clock lost 60 records: 40 on CPU 0, 20 on CPU 3" in text
        assert "demo:blob lost 40 records: 40 on CPU 3" in text
    assert "50.00% of all" in report("--stats").stderr
    assert report(*NAMED, "-q").stderr == ""
    event = report.json(*NAMED)["events"][0]
    assert event["lost_by_cpu"] == [{"cpu": 0, "lost": 40}, {"cpu": 3, "lost": 20}]
    assert event["gaps"][1] == {"cpu": 3, "count": 20, "first_time": 7, "last_time": 8}


@pytest.mark.parametrize("overflowed", [False, True])
def test_the_ring_is_blamed_only_if_the_recording_shows_it_full(report, overflowed):
    data = small()
    if overflowed:
        data.lost(100)
    data.lost_samples(100)
    data.write()
    told = report(*NAMED).stderr
    assert "100 records were lost, 50.00% of all" in told and "(-m 256)" in told
    assert ("record again with a larger ring" in told) == overflowed
    assert ("shows no full ring" in told) != overflowed


@pytest.mark.parametrize(
    "command, pages",
    [("", 256), ("-m 4096", 8192), ("--mmap-pages=8M", 4096), ("-m5", 16), ("-- cc -m64", 256)],
)
def test_suggested_ring_is_larger_than_perfs(report, command, pages):
    data, words = lossy(), ["perf", "record", *command.split()]
    data.features[F_CMDLINE] = data.pack("I", len(words)) + b"".join(map(data.string, words))
    data.write()
    assert f"(-m {pages})" in report(*NAMED).stderr


def test_the_black_box_is_not_told_to_raise_its_ring(report):
    data = lossy()
    data.features[F_PROFRING_INFO] = b"backend=blackbox\0"
    data.write()
    result = report.json(*NAMED)
    assert "a larger blackbox_kb" in result["warnings"][0] and "suggested_ring_pages" not in result


def test_suggested_ring_holds_the_longest_gap(report):
    data = small()
    data.features[F_PROFRING_INFO] = b"ring_pages=2\0"
    data.lost(10000)
    data.write()
    # Ten thousand samples of about 85 bytes fill 208 pages.
    assert report.json(*NAMED)["suggested_ring_pages"] == 256


@pytest.mark.parametrize("form", ["text", "json", "csv", "folded", "html", "pprof"])
def test_every_format_tells_of_missing_names(report, form):
    data = small()
    data.mmap(data.pid, 0x1000, 0x1000, "/lib/libgone.so")
    data.run([0x1234], 25).write()
    told = report(*NAMED, "--format", form).stderr
    assert "20.00% of the samples (25 of 125) have no symbol name" in told
    assert re.search(r"20.00% unnamed in libgone.so: \w+", told)


def test_a_few_missing_names_are_told_but_are_no_warning(report):
    small().run("main", 899).run([0x1234]).write()
    done, whole = report(*NAMED), report.json(*NAMED)
    assert "# 0.10% unnamed in [unknown]: " in done.stdout and done.stderr == ""
    assert whole["warnings"] == [] and whole["unnamed"]["objects"][0]["samples"] == 1
    assert "0.10% unnamed" in report(*NAMED, "--format", "csv").stderr


def test_header_and_stats(report):
    small().write()
    header = report("--header-only").stdout
    assert "# hostname : testhost\n" in header and "name = cpu-clock" in header
    assert "Overhead" not in header and "Children" not in header
    assert report(*NAMED, "--header").stdout.startswith(header)
    stats = report("--stats").stdout
    assert re.findall(r"(\w+) events: +(\d+)", stats) == [
        ("TOTAL", "102"),
        ("COMM", "1"),
        ("SAMPLE", "100"),
        ("MMAP2", "1"),
        ("SAMPLE", "100"),
    ]


@pytest.mark.parametrize("form", ["text", "json", "csv", "folded", "html", "pprof"])
def test_every_format_says_when_samples_were_thinned(report, form):
    data = small()
    for kind, ms in ((THROTTLE, 5), (UNTHROTTLE, 8), (THROTTLE, 20)):
        data.side(kind, data.words([ms * 10**6, data.events[0].ids[0], 1]), time=ms * 10**6)
    data.write()
    done = report(*NAMED, "--format", form)
    told = "throttled cpu-clock 2 times, for about 3.00ms in all, so its samples are thinned"
    assert told in done.stderr and (told in done.stdout or form in ("csv", "folded", "pprof"))


def test_the_share_of_cut_stacks_is_told_with_its_remedy(report):
    small().write()
    flags = (*NAMED, "--max-stack", 2)
    told = re.compile("45.00% of the stacks .*are truncated: .*--max-stack")
    assert told.search(report(*flags).stdout) and told.search(
        report(*flags, "--format", "folded").stderr
    )
    [cut] = report.json(*flags)["events"][0]["truncated"]
    assert (cut["samples"], cut["period"]) == (45, 45000) and "--max-stack" in cut["remedy"]
