# SPDX-License-Identifier: GPL-2.0
"""The two promises: every release's files open whole, and the last one's manual still holds."""

import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, Tool
from live import MARKS, require_perf_events, running, tracing, wait_for

RELEASES = Path(os.environ.get("RELEASES", BUILD / "releases"))
# One commit for each version of the formats.
COMMITS = ("eefea18", "45f5924")
TABLE = ["-s", "comm,dso,sym", "--no-children"]


def tree(commit=COMMITS[-1]):
    if not (RELEASES / commit).exists():
        pytest.skip("this is no clone with the released commit in its history")
    return RELEASES / commit


@pytest.fixture(params=COMMITS)
def released(request):
    """released("record") is that tool of a release."""
    require_perf_events()
    build = tree(request.param) / "build"
    return lambda name: Tool(name, build)


def within(old, new):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


def own_rows(tool):
    events = tool.json(*TABLE)["events"]
    return [
        (e["name"], e["samples"], e["period"], e["lost"])
        + tuple((r["sym"], r["samples"]) for r in e["rows"] if r["dso"] == "subject")
        for e in events
    ]


def assert_same_reading(released, read, report):
    assert own_rows(report) == own_rows(released("report"))
    old, new = (tool.json_lines("-i", "perf.data") for tool in (released("read"), read))
    assert any(line["type"] == "SAMPLE" for line in old)
    # Names and callers have been corrected since, so they are compared only in the rows above.
    for line in old:
        for member in ("sym", "dso", "callchain"):
            line.pop(member, None)
    assert within(old, new)


@pytest.mark.parametrize("flags", ["", "-g -z", "--call-graph dwarf", "--unwind", "--off-cpu"])
def test_a_released_recording_reads_the_same(released, read, report, compile_program, flags):
    command = ["--", compile_program("subject.c"), "spin", 40]
    released("record")("-e", "cpu-clock:u", *flags.split(), *command)
    assert_same_reading(released, read, report)


def test_a_released_pipe_of_tracepoints_reads_the_same(released, read, report, compile_program):
    command = ["--", compile_program("subject.c"), "mark", 100]
    piped = tracing(released("record"))(*MARKS, "-o", "-", *command, errors=None).stdout
    Path("perf.data").write_bytes(piped)
    assert_same_reading(released, read, report)


def test_symbols_that_a_released_recorder_embedded_still_name(released, report, compile_program):
    program = Path("subject")
    program.write_bytes(compile_program("subject.c").read_bytes())
    program.chmod(0o755)
    released("record")("-N", "--embed-symbols", "-e", "cpu-clock:u", "--", "./subject", "spin", 60)
    program.unlink()
    assert report.json(*TABLE)["events"][0]["rows"][0]["sym"] == "hot_function"


def test_a_released_recording_that_was_killed_reads_the_same(
    released, read, report, compile_program
):
    command = ["--", compile_program("subject.c"), "spin", 100000]
    with running(released("record").path, "-e", "cpu-clock:u", *command) as recorder:
        wait_for(lambda: Path("perf.data").exists() and Path("perf.data").stat().st_size > 30000)
        recorder.send_signal(signal.SIGKILL)
    assert not report.json()["complete"]
    assert_same_reading(released, read, report)


def test_a_program_built_for_the_released_library_runs_with_ours(compile_program):
    require_perf_events()
    last = tree()
    command = ["--", compile_program("subject.c"), "spin", 40]
    Tool("record", last / "build")("-e", "cpu-clock:u", *command)
    build = ["cc", last / "examples/library/file.c", f"-I{last}/user/include"]
    subprocess.run([*build, f"-L{last}/build/lib", "-lprofring", "-o", "old"], check=True)

    def output(folder):
        # A sanitized library is loaded by a program that is not.
        env = {"LD_LIBRARY_PATH": folder, "ASAN_OPTIONS": "verify_asan_link_order=0"}
        return subprocess.check_output(["./old", "perf.data"], env={**os.environ, **env})

    old, new = (output(folder / "lib").splitlines() for folder in (last / "build", BUILD))
    hot = [[line for line in lines if b"hot_function" in line] for lines in (old, new)]
    assert len(old) == len(new) and hot[0] and hot[0] == hot[1]


def manual_commands():
    """The words of each command of the three tools in the last release's shell examples."""
    for page in (tree() / "README.md", *tree().glob("Documentation/*.md")):
        for block in re.findall(r"```sh\n(.*?)```", page.read_text().replace("\\\n", " "), re.S):
            block = re.sub(r"\$\([^)]*\)|\$\w+|\$!|\bPID\b", "1", block)
            for tool, rest in re.findall(r"profring-(read|record|report) (.*)", block):
                words = shlex.split(
                    rest + "'" * (rest.split(" # ")[0].count("'") % 2), comments=True
                )
                ends = [i for i, word in enumerate(words) if re.match(r"--$|[|<&;]|2?>", word)]
                yield tool, words[: min(ends, default=None)]


def test_the_released_manuals_command_lines_are_still_taken():
    taken = 0
    for tool, words in manual_commands():
        old, new = (
            subprocess.run([Tool(tool, build).path, *words, "--version"], capture_output=True)
            for build in (tree() / "build", BUILD)
        )
        assert old.returncode or not new.returncode, (words, new.stderr)
        taken += not old.returncode
    assert taken > 50
