# SPDX-License-Identifier: GPL-2.0
"""The recorder as a service: beside others, behind a stalled reader, and after it has finished."""

import os
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from conftest import Tool
from live import agreed, hottest, perf, records, require_perf_events, running, wait_for

CLOCK = ["-N", "-e", "cpu-clock:u"]


@pytest.fixture(autouse=True)
def subject(compile_program):
    require_perf_events()
    return compile_program("subject.c")


@pytest.mark.parametrize("flags", [[], ["--switch-output=0.1s"]])
def test_a_second_recorder_on_the_same_name_is_refused(record, subject, flags):
    Path("link").symlink_to(".")
    with running(record.path, *CLOCK, *flags, "--", subject, "ready", "spin", 60_000) as first:
        first.stdout.readline()
        for name in ("perf.data", "link/perf.data"):
            done = record(*CLOCK, "-o", name, "--", "touch", "ran", status=1)
            assert "another recorder" in done.stderr and not Path("ran").exists()
        record(*CLOCK, "-o", "other.data", "--", "true")
        first.kill()
    record(*CLOCK, "--", "true")


@pytest.mark.parametrize("tool, flags", [("record", ["-o", "-"]), ("read", [])])
@pytest.mark.parametrize("end", ["duration", "signals"])
def test_a_blocked_output_does_not_keep_a_tool_from_ending(subject, tool, flags, end):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    limit = ["--duration", 0.3] if end == "duration" else []
    command = ["--", "sh", "-c", f"touch started; exec {subject} spin 200 sleep 600000 >&-"]
    argv = [Tool(tool).path, *flags, "-e", "cpu-clock:u", *limit, *command]
    with running(*argv, stdout=writer) as process:
        wait_for(Path("started").exists)
        if end == "signals":
            wait_for(lambda: process.send_signal(signal.SIGTERM) or process.poll() is not None)
        assert process.wait(60) in ((1,) if tool == "record" or limit else (0, 1))
    os.close(reader), os.close(writer)


def test_a_signal_that_is_not_handled_leaves_no_temporary_file(record, subject):
    Path("out").mkdir()
    flags = ["-o", "out/perf.data", "--switch-output=1K", "--switch-max-files=1", "-m", 1]
    with running(record.path, *CLOCK, *flags, "--", subject, "spin", 60_000) as recorder:
        wait_for(lambda: list(Path("out").glob("perf.data.*")))
        recorder.send_signal(signal.SIGUSR1)
        assert recorder.wait(60) == -signal.SIGUSR1
    assert all(name.startswith("perf.data") for name in os.listdir("out"))


def test_the_rings_are_drained_while_the_writer_is_held_up(record, subject):
    """The writer blocks in saying that a file is finished, as standard error is a full pipe."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    filled = os.write(writer, bytes(1 << 20))
    os.set_blocking(writer, True)
    flags = ["-e", "cpu-clock:u", "-N", "--call-graph", "dwarf", "-F", 1000, "-m", 256]
    steps = ["spin", 10, "signal", int(signal.SIGUSR2), "spin", 600, "ready"]
    argv = [record.path, *flags, "--switch-output", "--", subject, *steps]
    with running(*argv, stderr=writer) as recorder:
        recorder.stdout.readline()
        os.read(reader, filled)
        assert recorder.wait(60) == 0
    os.close(reader), os.close(writer)
    last = sorted(Path().glob("perf.data.*"))[-1]
    assert len(records(last)) > 300 and hottest(agreed(last))["sym"] == "hot_function"


@pytest.mark.parametrize("flags", [[], ["--embed-symbols"]])
def test_perf_inject_takes_a_recording(record, subject, flags):
    record(*CLOCK, *flags, "--", subject, "spin", 50)
    perf("inject", "-i", "perf.data", "-o", "injected")
    assert len(records("injected")) == len(records()) > 0


def to_first_format(data, finished):
    """Gives profring's sections feature bits, as the first release did."""
    data_offset, data_size, own, own_size, bits = struct.unpack_from("<5Q", data, 40)
    end = data_offset + data_size
    places = struct.iter_unpack("<QQ", data[end : end + 16 * bin(bits).count("1")])
    numbers = [number for number in range(64) if bits >> number & 1]
    sections = {n: data[at : at + size] for n, (at, size) in zip(numbers, places)}
    assert data[own : own + 8] == b"PROFRNG2"
    rest = data[own + 8 : own + own_size]
    while rest:
        number, size = struct.unpack_from("<QQ", rest)
        sections[number], rest = rest[16 : 16 + size], rest[16 + size :]
    sections |= {} if finished else {226: bytes(8)}
    at, table = end + 16 * len(sections), b""
    for body in sections.values():
        at, table = at + len(body), table + struct.pack("<QQ", at, len(body))
    event_types = struct.pack("<QQ", *((0, 0) if finished else (end, len(table))))
    bitmap = sum(1 << number for number in sections).to_bytes(32, "little")
    return data[:56] + event_types + bitmap + data[104:end] + table + b"".join(sections.values())


@pytest.mark.parametrize("finished", [True, False])
def test_a_file_of_the_first_format_reads_whole(record, report, subject, finished):
    shutil.copy(subject, "copy")
    record(*CLOCK, "--embed-symbols", "--", "./copy", "spin", 50)
    Path("copy").unlink()
    Path("old").write_bytes(to_first_format(Path("perf.data").read_bytes(), finished))
    old = report.json("-i", "old")
    assert old["complete"] == finished and hottest(old)["sym"] == "hot_function"
    assert old["events"] == report.json()["events"]


@pytest.mark.parametrize("recorder", ["ours", "perf"])
def test_symbols_can_be_embedded_afterwards(record, report, subject, recorder):
    shutil.copy(subject, "copy")
    command = [*CLOCK, "-g", "--", "./copy", "spin", 50]
    record(*command) if recorder == "ours" else perf(
        "record", "--no-bpf-event", "-o", "perf.data", *command
    )
    before = report("--format", "folded").stdout
    modified = os.stat("perf.data").st_mtime_ns
    for _ in range(2):
        record("--embed-into", "perf.data")
        Path("copy").unlink(missing_ok=True)
        assert report("--format", "folded").stdout == before and "hot_function" in before
    assert os.stat("perf.data").st_mtime_ns == modified and agreed()["complete"]


def test_embedding_leaves_what_cannot_take_symbols_alone(record, subject):
    piped = subprocess.run([record.path, *CLOCK, "-o", "-", "true"], capture_output=True).stdout
    record(*CLOCK, "--", subject, "spin", 20)
    whole = Path("perf.data").read_bytes()
    for data, said in ((piped, "pipe format"), (whole[:-20], "cut short"), (b"", "perf.data")):
        Path("given").write_bytes(data)
        assert said in record("--embed-into", "given", status=1).stderr
        assert Path("given").read_bytes() == data
