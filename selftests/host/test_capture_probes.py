# SPDX-License-Identifier: GPL-2.0
"""uprobes on the perf back end. The guests test kprobes, and both kinds through the module."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from live import MOUNT, agreed, needs_root, records, running, wait_for

pytestmark = needs_root


@pytest.fixture
def probed(compile_program):
    return compile_program("probed.cpp")


def defined(pid):
    """The probes that the recorder of that pid has in tracefs."""
    text = subprocess.check_output(
        ["unshare", "-m", "sh", "-c", f"{MOUNT}; cat /sys/kernel/tracing/uprobe_events"],
        stderr=subprocess.DEVNULL,
        text=True,
    )
    return [line for line in text.splitlines() if f":profring_{pid}_" in line]


def test_an_event_is_named_as_typed_and_has_the_arguments_and_the_result(record, probed):
    shutil.copy(probed, "a b:c")
    names = ["uprobe:./a b:c:minus", "uretprobe:./a b:c:minus"]
    said = record("-e", names[0], "-e", names[1], "--", "./a b:c").stderr
    assert len(said.splitlines()) == 1
    entry, back = records()
    assert [entry["event"], back["event"]] == names
    assert (entry["fields"]["arg1"], entry["fields"]["arg2"]) == (3, 5)
    assert back["fields"]["retval32"] == -2


def test_a_cpp_name_covers_its_overloads(record, probed):
    record("-e", f"uprobe:{probed}:shop::price", "--", probed)
    assert [sample["fields"]["arg1"] for sample in records()] == [7, 8]
    assert agreed()["events"][0]["name"] == f"uprobe:{probed}:shop::price"


@pytest.mark.parametrize(
    "target, reason",
    [
        ("PROBED", "takes uprobe:PATH:FUNCTION"),
        ("PROBED:", "takes uprobe:PATH:FUNCTION"),
        ("PROBED:nothing", "defines no function 'nothing'"),
        ("PROBED:__libc_start_main", "defines no function"),
        ("PROBED:chosen", "IFUNC"),
        ("/no/such:main", "cannot find the file /no/such"),
        ("/etc/passwd:main", "as an ELF file"),
    ],
)
def test_a_probe_that_would_be_wrong_is_refused(record, probed, target, reason):
    name = "uprobe:" + target.replace("PROBED", str(probed))
    done = subprocess.run([record.path, "-e", name, "true"], capture_output=True, text=True)
    assert done.returncode and reason in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_probe_outlives_the_recorders_process_group(record, probed, number):
    argv = [record.path, "-a", "-e", f"uprobe:{probed}:minus"]
    with running(*argv, start_new_session=True) as recorder:
        wait_for(Path("perf.data").exists)
        assert len(defined(recorder.pid)) == 1
        os.killpg(recorder.pid, number)
        recorder.wait()
        wait_for(lambda: not defined(recorder.pid))


def test_the_next_recorder_removes_what_a_dead_one_left(record, probed):
    never = int(Path("/proc/sys/kernel/pid_max").read_text())
    leave = f"echo p:profring_{never}_0/left {probed}:0 >>/sys/kernel/tracing/uprobe_events"
    subprocess.run(["unshare", "-m", "sh", "-c", f"{MOUNT}; {leave}"], check=True)
    record("-e", f"uprobe:{probed}:minus", "--", probed)
    assert not defined(never)
