# SPDX-License-Identifier: GPL-2.0
"""How uprobes are named, refused and removed. The guests test kprobes and the module."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from live import MOUNT, agreed, needs_root, on_one_cpu, records, running, wait_for
from probing import column, probe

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
    assert back["fields"]["retval32"] == back["fields"]["retval"] == -2


def test_a_cpp_name_covers_its_overloads(record, probed):
    record("-e", f"uprobe:{probed}:shop::price", "--", probed)
    assert [sample["fields"]["arg1"] for sample in records()] == [7, 8]
    assert agreed()["events"][0]["name"] == f"uprobe:{probed}:shop::price"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_cpp_is_named_as_in_the_source_and_a_call_counts_once(record, compile_program, level):
    program = compile_program("probed.cpp", level)
    counts = {
        "shop::Cart::label": 4,
        "shop::Cart::operator*": 4,
        "shop::Cart::~Cart": 8,
        "shop::Basket::~Basket": 4,
        "shop::twice": 2,
        "shop::twice<long>": 1,
        "shop::check": 4,
        "_ZN4shop5priceEi": 1,
        "shop::price(long)": 1,
        "shop::Cart::label(int)": 4,
        "chosen": 1,
    }
    got = probe(record, program, *(f"uprobe:{name}" for name in [*counts, "shop::weigh"]))
    assert {name: len(got[f"uprobe:{name}"]) for name in counts} == counts
    assert column(got["uprobe:shop::Cart::label"], "copies") == [1, 2, 3, 4]
    assert column(got["uprobe:shop::weigh"], "arg3") == [1000, 1001, 1002, 1003]
    assert {fields.get("arg1") for fields in got["uprobe:shop::weigh"]} <= {111, None}
    got = probe(record, program, "uretprobe:shop::Cart::~Cart", "uretprobe:chosen")
    assert len(got["uretprobe:shop::Cart::~Cart"]) == 8
    assert column(got["uretprobe:chosen"], "retval32") == [42]


def test_a_glob_names_each_records_function(record, read, probed):
    got = probe(record, probed, "uprobe:shop::[pt]*")
    assert column(got["uprobe:shop::[pt]*"], "function") == 2 * ["shop::twice"] + 2 * [
        "shop::price"
    ]
    listed = read.json_lines("--list", f"uprobe:{probed}:shop::[pt]*")
    assert [line["event"].split(":", 2)[2] for line in listed] == ["shop::price", "shop::twice"]


def test_a_glob_past_the_limit_is_refused_at_once(record):
    said = record("-e", "ucall:libstdc++:*", "true", status=1).stderr
    assert "the limit is 2048" in said


def test_an_offset_is_an_instruction_of_the_function(record, probed):
    record("-e", f"uprobe:{probed}:minus+2", "--field", "a=%rax:s32", "--", probed)
    assert [sample["fields"]["a"] for sample in records()] == [3]


@pytest.fixture
def ledger():
    """A program that calls post() in a library that only its RUNPATH leads to."""
    Path("lib").mkdir()
    Path("ledger.c").write_text("int post(int amount) { return amount + 1; }")
    Path("clerk.c").write_text(
        "int post(int), usleep(int);"
        "int main(int argc, char **argv) { do post(7); while (argc > 1 && !usleep(1000)); }"
    )
    library = "lib/libledger.so.3"
    soname = "-Wl,-soname,libledger.so.3"
    subprocess.run(["cc", "-shared", "-fPIC", soname, "ledger.c", "-o", library], check=True)
    subprocess.run(["cc", "clerk.c", library, "-Wl,-rpath,$ORIGIN/lib", "-oclerk"], check=True)
    return Path(library).resolve()


@pytest.mark.parametrize("name", ["libledger.so.3", "libledger", "ledger"])
def test_a_library_goes_by_its_short_name(record, ledger, name):
    record("-e", f"uprobe:{name}:post", "--", "./clerk")
    assert [sample["fields"]["arg1"] for sample in records()] == [7]


def record_some(record, *flags):
    """Records until there is a sample, however slow the machine is."""
    wait_for(lambda: record("--duration", 0.1, *flags) and records())


def test_a_targets_library_is_the_one_that_it_has_mapped(record, ledger):
    with running("./clerk", "loop") as clerk:
        wait_for(lambda: str(ledger) in Path(f"/proc/{clerk.pid}/maps").read_text())
        shutil.copy(ledger, "upgrade")
        os.rename("upgrade", ledger)
        os.symlink("lib", "current")
        linked = Path("current", ledger.name)
        for name in ("ledger", ledger, linked, linked.absolute()):
            record_some(record, "-p", clerk.pid, "-e", f"uprobe:{name}:post")


def test_a_library_is_found_in_a_child_that_is_followed(record, ledger):
    with running("sh", "-c", "./clerk loop & echo $! >child; wait") as shell:
        wait_for(lambda: Path("child").exists() and Path("child").read_text())
        child = int(Path("child").read_text())
        try:
            wait_for(lambda: str(ledger) in Path(f"/proc/{child}/maps").read_text())
            record_some(record, "-p", shell.pid, "--follow-children", "-e", "uprobe:ledger:post")
            said = record("-p", shell.pid, "-e", f"uprobe:{ledger}:post", "--duration", 0.1).stderr
            assert "child processes, 1 in all, will not be seen: add --follow-children" in said
        finally:
            os.kill(child, signal.SIGKILL)


def test_a_path_under_a_processs_root_is_that_processs_file(record, ledger):
    shutil.copytree("lib", "image")
    os.symlink(ledger, "image/link")
    with running("unshare", "-m", "sh", "-c", "mount --bind image lib; exec ./clerk loop") as clerk:
        wait_for(lambda: str(ledger) in Path(f"/proc/{clerk.pid}/maps").read_text())
        for root in (f"/proc/{clerk.pid}/root", ""):
            record_some(record, "-p", clerk.pid, "-e", f"uprobe:{root}{ledger.parent}/link:post")


def test_another_copy_of_a_library_that_was_searched_for_is_told_of(record, ledger):
    shutil.copytree("lib", "other")
    flags = ["-e", "uprobe:ledger:post", "--", "env"]
    found = {**os.environ, "LD_LIBRARY_PATH": "lib"}
    assert "has mapped" not in record(*flags, "./clerk", env=found).stderr
    said = record(*flags, "LD_LIBRARY_PATH=other", "./clerk", env=found).stderr
    assert "other/libledger.so.3, whose calls are not seen" in said


def test_a_file_that_is_replaced_is_told_of(record, ledger):
    upgrade = f"cp {ledger} new; mv new {ledger}"
    assert (
        "was replaced during" in record("-e", f"uprobe:{ledger}:post", "sh", "-c", upgrade).stderr
    )


@pytest.mark.parametrize("target", [[], ["-a"]])
def test_a_file_that_is_written_over_gets_none_of_the_old_probes(record, target):
    Path("old.c").write_text("int tick(int n) { return n; } int main() { return tick(0); }")
    # The new build fails if it finds a breakpoint in the place of the old code.
    Path("new.c").write_text(
        """const char *tick(void) { asm(".skip 4096"); return 0; }
        int main() { for (int i = 0; i < 4000; i++) if (((char *)tick)[i + 16]) return 1; }"""
    )
    for name in ("old", "new", "other"):
        subprocess.run(["cc", f"{name.replace('other', 'old')}.c", "-o", name], check=True)
    probes = ["-e", "ucall:./old:*", "-e", "uprobe:./other:tick"]
    said = record(*target, *probes, "sh", "-c", "./old && cp new old && ./old && ./other").stderr
    assert "old was opened for writing" in said and "other was" not in said
    assert [each["fields"].get("function") for each in records()].count("main") == 1
    assert records()[-1]["event"] == "uprobe:./other:tick"


def opens_at_once(path):
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
    except BlockingIOError:
        return False
    return True


def test_a_reader_that_is_held_up_by_its_output_lets_a_writer_go_on(read, ledger):
    argv = [read.path, "-e", f"uprobe:{ledger}:post", "--", "./clerk", "loop"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        wait_for(lambda: "pipe_write" in Path(f"/proc/{reader.pid}/wchan").read_text())
        # The kernel itself would end the lease after 45 seconds.
        wait_for(lambda: opens_at_once(ledger), seconds=40)
        assert f":{ledger.stat().st_ino} " not in Path("/proc/locks").read_text()
        assert "pipe_write" in Path(f"/proc/{reader.pid}/wchan").read_text()
        reader.terminate()
        reader.stdout.close()


@pytest.mark.parametrize(
    "deploy",
    ["ln -sfn r2 current; current/app", "mv r1 r0; mv r2 r1; r1/app; mv r1 r2; mv r0 r1"],
)
def test_a_link_that_is_turned_and_a_deployment_that_is_undone_are_told_of(record, deploy):
    for release in ("r1", "r2"):
        os.mkdir(release)
        Path("app.c").write_text(f'char name[] = "{release}"; int main() {{}}')
        subprocess.run(["cc", "app.c", "-o", f"{release}/app"], check=True)
    os.symlink("r1", "current")
    flags = ["-e", "uprobe:./current/app:main", "sh", "-c"]
    assert "replaced" not in record(*flags, "current/app; r2/app").stderr
    assert "was replaced during" in record(*flags, deploy).stderr


def test_a_target_goes_by_the_name_that_it_runs_under(record, ledger):
    os.mkdir("bin")
    os.symlink("../clerk", "bin/teller")
    with running("bin/teller", "loop") as clerk:
        wait_for(lambda: str(ledger) in Path(f"/proc/{clerk.pid}/maps").read_text())
        record("-p", clerk.pid, "-e", "uprobe:teller:main", "--duration", 0.1)


def test_a_forking_server_loses_no_call(record, compile_program):
    server = compile_program("../../guest/programs/forking-server.c")
    record("-e", f"uprobe:{server}:request", "sh", "-c", f"{server}; :", preexec_fn=on_one_cpu)
    assert len(records()) == 500


@pytest.mark.parametrize(
    "target, reason",
    [
        ("PROBED", "takes uprobe:PATH:FUNCTION"),
        ("PROBED:", "takes uprobe:PATH:FUNCTION"),
        ("PROBED:nothing", "defines no function 'nothing'"),
        ("PROBED:__libc_start_main", "defines no function"),
        ("PROBED:main+2", "no instruction starts there"),
        ("PROBED:*+4", "an offset goes with"),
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
