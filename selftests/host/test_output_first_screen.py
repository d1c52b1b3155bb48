# SPDX-License-Identifier: GPL-2.0
"""The first screen of the text report gives the answer."""

import re

import pytest
from perfdata import CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, KERNEL, RAW, USUAL
from scenes import MS, SPAN, add_events, namesakes, requests, run_of
from stacks import NAMED, Stacks
from terminal import Terminal
from tracingdata import payload


@pytest.fixture
def screen(report):
    def look(*flags):
        with Terminal() as terminal:
            terminal.start([report.path, *NAMED, "--no-pager", *flags])
            assert terminal.wait() == 0
            whole = terminal.tmux("capture-pane", "-p", "-S", "-").split("after")[0]
            return [" ".join(line.split()) for line in whole.splitlines()[2:]]

    return look


def stripped_and_flat():
    data = Stacks().run("main parse", 300)
    data.mmap(data.pid, 0x70000000, 0x10000, "/lib/stripped.so")
    for i in range(200):
        data.run(["main", 0x70000000 + 16 * i], 2).run(["main", f"light{i}"], 1)
    return data.run("main draw", 100)


def test_bare_addresses_are_one_row_and_light_rows_one_line(screen, report):
    stripped_and_flat().write()
    lines = screen()
    assert [re.sub(r"app .*\[\.\] ", "", line) for line in lines if line[0] != "#"] == [
        "40.00% 400us [unknown]",
        "30.00% 300us parse",
        "10.00% 100us draw",
        "20.00% 200us in 200 lighter rows",
    ]
    for whole in (screen("--stdio"), screen("-g", "none"), report(*NAMED).stdout.splitlines()):
        assert sum("[.] " in line for line in whole) == 403


def test_the_warning_of_bare_addresses_has_the_share_of_their_row(report):
    data = Stacks().run("main parse", 998)
    data.comm(data.pid, "other", tid=8)
    data.mmap(data.pid, 0x70000000, 0x10000, "/lib/stripped.so")
    data.run([0x70000010], 2, tid=8).write()
    flags = [*NAMED, "-c", "other", "--fold-unnamed"]
    for more, share in (([], "0.20%"), (["--percentage", "relative"], "100.00%")):
        text = report(*flags, *more).stdout
        assert f"Warning: {share} unnamed in stripped.so" in text and f" {share}  other" in text


def test_waits_lead_with_the_programs_own_function(screen):
    data = run_of({f"f{i}": 10 for i in range(40)}, {}, 5)
    with open("kallsyms", "w") as kallsyms:
        kallsyms.write("1000 T _text\n1100 T schedule\n1200 T _etext\n")
    data.kernel_mmap(0x1000, 0x1000)
    for name, length in (("flush", 300), ("draw", 100)):
        chain = [CONTEXT_KERNEL, 0x1100, CONTEXT_USER, data.address(name) + 1]
        more = {"period": length * MS, "mode": KERNEL, "event": data.events[1], "chain": chain}
        data.sample(data.pid, 0x1100, data.time, **more)
    data.write()
    lines = screen("--kallsyms", "kallsyms")
    assert len(lines) < 24 and lines[0].startswith("# Total time") and "schedule" not in str(lines)
    assert {"75.00% 300ms app flush", "25.00% 100ms app draw"} <= set(lines)


def waiting_in(*frames):
    data = run_of({"parse": 5}, {}, 5)
    data.mmap(data.pid, 0x70000000, 0x1000, "/bin/bare")
    for stack in frames:
        data.run(stack, period=100 * MS, event=data.events[1])
    data.write()


def test_a_stripped_programs_waits_go_by_its_name(screen):
    waiting_in([0x70000010, 0x70000020], [0x70000030], ["main", 0x70000040], ["pthread_join"])
    assert {"50.00% 200ms app [bare]", "25.00% 100ms app main", "25.00% 100ms app [other]"} <= set(
        screen()
    )


def test_a_worst_wait_keeps_the_programs_own_function(screen):
    waiting_in(["main", "lock", *(f"pthread_{i}" for i in range(12))])
    assert "in pthread_11 <- ... <- pthread_0 <- lock <- main" in screen("--worst", 1)


def test_a_table_of_large_values_fits_the_terminal(screen):
    data = Stacks()
    [event] = add_events(data, ["disk:read"], [("u64 bytes", 8, 8, 0)], USUAL | CALLCHAIN | RAW)
    data.run("main", 2, event=event, raw=payload(data, "Q", 10**7)).write()
    flags = ("--value", "bytes", "-e", "disk:read", "-g", "none")
    assert "# Samples Sum Mean P50 P99 Max Command" in screen(*flags)


def test_a_probes_named_fields_come_before_its_registers(report):
    data, names = Stacks(), [*(f"arg{i}" for i in range(1, 7)), "size"]
    fields = [(f"u64 {name}", 8 + 8 * i, 8, 0) for i, name in enumerate(names)]
    [event] = add_events(data, ["uprobe:app:serve"], fields, USUAL | CALLCHAIN | RAW)
    data.run("main", event=event, raw=payload(data, "7Q", *range(1, 8))).write()
    assert "  size=7 arg1=1 arg2=2 " in report(*NAMED, "--value", "size", "--worst", 1).stdout


def test_a_narrow_diff_tells_namesakes_apart(screen):
    namesakes(700, 300).write("old.data")
    namesakes(300, 700).write()
    assert "+400ms rose 300ms 700ms 30.00% 70.00% [.] work in b.so" in screen("--diff", "old.data")


def notes(text):
    return re.findall(r"^# (?:Warning: )?(.*(?:lost|unnamed|symbol name|truncated).*)", text, re.M)


def test_three_notes_at_most_and_the_gravest_first(screen, report):
    data = Stacks().run("main parse", 5000)
    for i, count in enumerate((1, 400, 3000, 1600)):
        data.mmap(data.pid, 0x70000000 + 0x1000 * i, 0x1000, f"/lib/lib{i}.so")
        data.run([0x70000000 + 0x1000 * i], count)
    data.lost(3, time=data.time)
    data.write()
    shown, every = (notes(report(*NAMED, "-g", "none", *v).stdout) for v in ((), ("-v",)))
    assert len(shown) == 3 and shown[2].endswith(f"(-v: {len(every) - 3} more)")
    assert "3 records were lost" in shown[0] and "30.00% unnamed in lib2.so" in shown[1]
    found = report.json(*NAMED)
    assert sorted(every) == sorted(found["warnings"] + found["remarks"])
    assert [line.startswith("# cpu-clock: ") for line in screen()].index(True) <= 3


def test_a_long_note_is_cut_to_three_lines(screen):
    data = Stacks()
    data.mmap(data.pid, 0x70000000, 0x1000, "/a b" * 60)
    data.run([0x70000000], 9).write()
    lines = screen()
    assert "… (-v: the rest)" in " ".join(lines[:3]).replace("# ", "")
    assert lines[3].startswith("# cpu-clock: ")


def test_waits_do_not_dilute_a_share(report):
    data = run_of({"parse": 50}, {}).run([0x1234], 50, period=MS)
    data.run("main flush", 9900, event=data.events[1])
    data.lost(100, time=data.time, event=data.events[0])
    data.write()
    found = report.json(*NAMED)
    assert found["unnamed"]["percent"] == found["unnamed"]["objects"][0]["percent"] == 50
    told = "\n".join(found["warnings"])
    assert "50.00% of the samples of cpu-clock" in told and "and 50.00% of cpu-clock" in told


def test_the_worst_cases_come_before_the_tables(report):
    run_of({"parse": 5}, {"flush": 700}, 3).write()
    lines = report(*NAMED, "--worst", 1).stdout.splitlines()
    assert lines[0] == "# The worst 1 of offcpu-time, by length:" and "700ms" in lines[2]


def test_a_worst_case_does_not_repeat_itself(report):
    requests([1000, 9000]).write()
    assert " tag=1 op=<b>write\n" in report(*NAMED, *SPAN, "--worst", 1).stdout
    assert "duration=9.00us" in report(*NAMED, *SPAN, "--worst", 1, "-v").stdout


def test_a_span_of_two_probes_names_both(report):
    data, names = Stacks(), [f"usdt:/usr/lib/app:db:{name}" for name in ("start", "done")]
    for event in add_events(data, names, [("u64 arg1", 8, 8, 0)], USUAL | CALLCHAIN | RAW):
        data.run("main", event=event, raw=payload(data, "Q", 5))
    data.write()
    text = report(*NAMED, "--span", ",".join(names)).stdout
    assert "of event 'usdt:app:db:start..usdt:app:db:done'" in text


def test_a_probe_is_named_without_its_folders(report):
    data, names = Stacks(), [f"{kind}:/usr/lib/app:serve" for kind in ("uprobe", "uretprobe")]
    fields = [("u64 __probe_ip", 8, 8, 0), ("u64 arg1", 16, 8, 0)]
    for event in add_events(data, names, fields, USUAL | CALLCHAIN | RAW):
        data.run("main", event=event, raw=payload(data, "QQ", 77, 5))
    data.write()
    text = report(*NAMED, "--span", "uprobe:app:serve,uretprobe:app:serve", "--worst", 1).stdout
    assert "of event 'uprobe:app:serve'" in text and " arg1=5\n" in text and "__probe" not in text
