# SPDX-License-Identifier: GPL-2.0
"""profring-read on live rings, through perf_event_open. The module's are read in a guest."""

import fcntl
import json
import os
import pty
import re
import shutil
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import perfdata
import pytest
from live import MARKS, require_perf_events, running, wait_for, tracing


@pytest.fixture
def subject(compile_program):
    require_perf_events()
    return compile_program("subject.c")


def test_a_command_is_sampled_by_name_in_monotonic_time(read, subject):
    start = time.monotonic_ns()
    lines = read.json_lines("-e", "cpu-clock", "-g", "--", subject, "ready", "spin", 100)
    times = [start, *(line["time"] for line in lines), time.monotonic_ns()]
    hot = [line for line in lines if line.get("sym") == "hot_function"]
    assert times == sorted(times)
    assert len(hot) > 50 and {line["comm"] for line in hot} == {"subject"}
    assert all("main" in [frame["sym"] for frame in line["callchain"]] for line in hot)
    assert {"COMM", "MMAP2", "EXIT"} <= {line["type"] for line in lines}


def test_code_that_is_compiled_while_we_watch_gets_its_name(read, subject):
    if not shutil.which("node"):
        pytest.skip("needs node")
    spin = "function {0}(n) {{ let s = 0; while (n--) s = (s * {1} + n) % 7; return s; }}"
    spin += "for (let end = Date.now() + 700; Date.now() < end; ) {0}(1e5);"
    script = spin.format("early", 2) + spin.format("late", 3)
    lines = read.json_lines("-e", "cpu-clock", "--", "node", "--perf-basic-prof", "-e", script)
    Path(f"/tmp/perf-{lines[0]['pid']}.map").unlink()
    assert any(re.search(r"[*~^]late ", line.get("sym", "")) for line in lines)


def test_a_program_that_is_deleted_as_it_runs_keeps_its_names(read, subject):
    argv = ["timeout", 60, read.path, "-e", "cpu-clock:u", "--"]
    doomed = shutil.copy(subject, "doomed")
    with running(*argv, f"./{doomed}", "ready", "sleep", 500, "spin", 50) as process:
        process.stderr.readline()
        os.unlink(doomed)
        assert "hot_function" in process.stdout.read()


def test_names_outlast_the_forgetting_of_old_mappings(read, subject):
    steps = ["map", 1000, "sleep", 5] * 70 + ["sleep", 300, "spin", 50]
    last = read("-e", "cpu-clock:u", "--", subject, *steps).stdout.splitlines()[-50:]
    assert any(re.search(r" subject .* hot_function\+", line) for line in last)


def test_a_stalled_reader_accounts_for_every_record(read, subject):
    steps = ["mark", 10, "stall", "mark", 5000, "resume", "sleep", 100, "mark", 10]
    done = tracing(read)(*MARKS, "-m", 4, "--format", "json", "--", subject, *steps)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    offsets = [line["fields"]["offset"] for line in lines if line["type"] == "SAMPLE"]
    lost = sum(line["count"] for line in lines if line["type"] == "LOST")
    assert lost and len(offsets) + lost == 5020
    assert offsets[:10] == list(range(10))
    assert f"{lost} of 5020 records were lost" in done.stderr


def test_one_record_is_shown_while_the_command_still_runs(read, subject):
    tool = tracing(read).path
    with running("timeout", 60, tool, *MARKS, "--", subject, "mark", 1, "go") as process:
        assert "fd=9999" in process.stdout.readline()
        process.terminate()
        process.wait(60)


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGPIPE"])
def test_a_signal_or_a_closed_pipe_ends_the_command_too(read, subject, ending):
    with running(read.path, "-e", "cpu-clock", "--", subject, "spin", 100000) as process:
        command = re.findall(r" (\d+)/", process.stdout.readline())[0]
        if ending == "SIGPIPE":
            process.stdout.close()
        else:
            process.send_signal(getattr(signal, ending))
            assert process.stdout.read()[-1:] in "\n"
        assert process.wait(60) == (-signal.SIGPIPE if ending == "SIGPIPE" else 0)
        wait_for(lambda: has_ended(command))


def test_a_write_error_ends_the_command_and_fails(read, subject):
    with open("/dev/full", "w") as full:
        options = {"capture_output": False, "stdout": full, "stderr": subprocess.PIPE}
        done = read("-e", "cpu-clock", "--", subject, "spin", 1000000, status=1, **options)
    assert "No space" in done.stderr


def test_a_commands_failure_is_a_warning_and_its_absence_is_127(read, subject):
    assert "status 3" in read("-e", "cpu-clock", "--", "sh", "-c", "exit 3").stderr
    assert "not found" in read("-e", "cpu-clock", "--", "nonesuch", status=127).stderr


def test_list_names_the_events(read, subject):
    assert re.search(r"^cpu-clock +\[software\]$", read("--list").stdout, re.M)
    assert {"event": "cpu-clock", "source": "software"} in read.json_lines("--list")


def test_top_fits_its_terminal_and_leaves_it_as_it_was(read, subject):
    near, far = pty.openpty()
    fcntl.ioctl(far, termios.TIOCSWINSZ, struct.pack("4H", 6, 56, 0, 0))
    before, shown = termios.tcgetattr(far), b""
    with running(subject, "spin", 100000) as target:
        argv = ["setsid", "-cw", "timeout", "--foreground", 60, read.path, "--top"]
        argv += ["-p", target.pid, "--refresh", 0.1]
        with subprocess.Popen(list(map(str, argv)), stdin=far, stdout=far) as process:
            while shown.count(b"hot_func") < 3:
                shown += os.read(near, 4096)
            os.write(near, b"q")
            assert process.wait(60) == 0
    assert termios.tcgetattr(far) == before
    for screen in shown.decode().split("\x1b[H")[1:-1]:
        lines = re.sub("\x1b\\[[JK]", "", screen).splitlines()
        assert len(lines) < 6 and max(map(len, lines)) < 56
    assert re.search(r"Symbol\S*\s+(9\d|100)\.\d\d% +\d+  subject +hot_func", shown.decode())


def test_top_keeps_what_is_hot_among_more_functions_than_it_has_rows(read):
    data = perfdata.Recording()
    data.event()
    data.kernel_mmap(0x100000, 0x100000)
    names = ["_text", "hot", *(f"cold{i}" for i in range(20000)), "_etext"]
    Path("kallsyms").write_text(
        "".join(f"{0x100000 + 16 * i:x} T {name}\n" for i, name in enumerate(names))
    )
    for i in range(25000):
        place = 1 if i % 5 == 0 else 2 + i - i // 5 - 1
        data.sample(ip=0x100000 + 16 * place, time=1 + i, mode=perfdata.KERNEL)
    lines = read("-i", data.write(), "--top", "--kallsyms", "kallsyms").stdout.splitlines()
    assert lines[2].split() == ["20.00%", "5000", "[kernel.kallsyms]", "hot"]
