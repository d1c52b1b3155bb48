# SPDX-License-Identifier: GPL-2.0
"""The scripts around the guests, with stand-ins for QEMU and for apt."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

OOPS = """<4>[2.0] Oops: {kind}: 0000 [#1] PREEMPT SMP NOPTI\r
<4>[2.0] RIP: 0010:{place}\r
<4>[2.0] Code: 90 90 {before} <1f> 44 00 00\r
<4>[2.0] RIP: 0033:0x401000\r
<4>[2.0] Code: 0f 05 <48> 3d 00\r
<0>[2.0] Kernel panic - not syncing: Fatal exception\r
"""


def oops(kind="int3", place="sched_clock+0x5/0x30", before="0f"):
    return OOPS.format(kind=kind, place=place, before=before)


START = "<4>guest: start\n"
NOT_THE_EMULATORS = {
    "breakpoint": oops(before="cc"),
    "long-breakpoint": oops(before="cd 03"),
    "in-the-module": oops(place="profring_open+0x5/0x30 [profring]"),
    "no-code": oops().replace("90 90 0f <1f> 44 00 00", "Unable to access opcode bytes"),
    "cut-short": "<4>Oops: int3: 0000 [#1] SMP\n",
    "invalid-opcode": oops(kind="invalid opcode"),
    "beside-a-real-one": oops() + oops(kind="general protection fault"),
}

# The first guest prints $FIRST and dies with $LOGGED in its log. The second passes.
FLAKY_GUEST = r"""#!/bin/bash
log=$BUILD/guest/6.12/kernel.log
echo '#> begin some_test'
if [ -e ran ]; then
    printf 'ok 1 a\nok 2 b\n1..2\n#> end 0\n'
    : >"$log"
else
    touch ran
    echo "$FIRST"
    echo "$LOGGED" >"$log"
    exit 125
fi
"""

# Logs $LOGGED on its first boot, and then dies or hangs. The second boot passes.
QEMU = r"""#!/bin/bash
for argument; do
    case $argument in
    file:*) log=${argument#file:} ;;
    file,id=verdict,*) verdict=${argument##*=} ;;
    */pid) echo $$ >"$argument" ;;
    esac
done
if [ -e ran ]; then
    echo 0 >"$verdict"
else
    touch ran
    echo "$LOGGED" >"$log"
    exec sleep "${HANG:-0}"
fi
"""


def script(path, text):
    Path(path).write_text(text)
    Path(path).chmod(0o755)


def copy_scripts():
    for folder in ["selftests/guest", "scripts"]:
        shutil.copytree(ROOT / folder, folder)


def run_suite(first, logged):
    copy_scripts()
    Path("selftests/guest/tests/some_test.c").touch()
    script("selftests/guest/run", FLAKY_GUEST)
    env = {**os.environ, "BUILD": "build", "FIRST": first, "LOGGED": START + logged}
    done = subprocess.run(["selftests/guest/suite", "6.12", "some_test"], env=env)
    return done.returncode, Path("build/results/guest-6.12.tap").read_text().splitlines()


def run_guest(logged, *options, **variables):
    copy_scripts()
    for folder in ["bin", "kernel/bin"]:
        Path(folder).mkdir(parents=True)
    for file in ["kernel/vmlinuz", "kernel/bin/busybox"]:
        Path(file).touch()
    script("selftests/guest/fetch", "#!/bin/sh\necho kernel\n")
    script("bin/qemu-system-x86_64", QEMU)
    env = {**os.environ, "PATH": f"bin:{os.environ['PATH']}", "TMPDIR": os.getcwd()}
    env.update(LOGGED=logged, TIME_SCALE="1", **variables)
    command = ["selftests/guest/run", *options, "true"]
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    "first, logged, failures",
    [
        ("ok 1 a", "", []),
        ("not ok 1 a", "", ["some_test: a"]),
        ("ok 1 a\n#> end 139", "", ["some_test: exit status 139"]),
        ("ok 1 a", "<4>WARNING: ring.c\n", ["<4>WARNING: ring.c"]),
    ],
)
def test_a_guest_that_is_run_again_keeps_its_first_runs_failures_and_log(first, logged, failures):
    status, lines = run_suite(first, logged + oops())
    assert [line.split(": ", 1)[1] for line in lines if line.startswith("not ok")] == failures
    assert status == bool(failures)
    assert lines[-2].endswith("finishes_without_a_warning on attempt 2")
    tally = subprocess.run(["scripts/tally", "build/results"], capture_output=True, text=True)
    (retry,) = [line for line in tally.stdout.splitlines() if "retried: " in line]
    assert "int3" in Path(retry.split("see ")[1]).read_text()


@pytest.mark.parametrize("name", NOT_THE_EMULATORS)
def test_only_the_emulators_own_fault_is_retried(name):
    status, lines = run_suite("ok 1 a", NOT_THE_EMULATORS[name])
    assert status == 1 and lines[-2] == "not ok 3 kernel: finishes_without_a_warning"


@pytest.mark.parametrize(
    "logged, retried", [(oops(), True), (oops(before="cc"), False), (START + oops(), False)]
)
def test_a_boot_is_repeated_only_for_the_emulators_fault_before_the_job(logged, retried):
    done = run_guest(logged)
    assert ("# retried: " in done.stderr, done.returncode) == (retried, 0 if retried else 125)


def test_the_emulators_fault_is_not_the_panic_that_a_test_expects():
    done = run_guest(START + oops(), "-x")
    assert done.returncode == 125 and "did not panic" in done.stderr


def test_a_guest_that_hangs_is_ended_at_its_tests_limit():
    running = "<4>guest: running some_test for at most 0 seconds"
    done = run_guest(START + running, "-t", "1000", HANG="2000", TIME_MARGIN="0")
    assert done.returncode == 125
    assert running in done.stderr and "no verdict within the time limit" in done.stderr


def test_a_case_is_killed_at_its_scaled_limit_and_the_next_one_runs():
    Path("some.sh").write_text("host_test_a() { sleep 1000; }\nhost_test_b() { exit 3; }\n")
    env = {**os.environ, "TEST_LIB": str(ROOT / "selftests/guest/lib.sh"), "TIME_SCALE": "2"}
    command = ["sh", "-c", '. "$TEST_LIB"; run_cases host_test_ "$PWD/some.sh" 1']
    lines = subprocess.run(command, env=env, capture_output=True, text=True).stdout.splitlines()
    assert lines[-4:] == [
        "# killed at its time limit of 2 seconds",
        "not ok 1 host_test_a",
        "not ok 2 host_test_b",
        "1..2",
    ]


def test_ubuntu_gets_its_own_packages_and_is_told_of_one_that_it_lacks():
    shutil.copytree(ROOT / "scripts", "scripts")
    Path("os-release").write_text("ID=ubuntu\nID_LIKE=debian\n")
    deps = Path("scripts/deps")
    deps.write_text(deps.read_text().replace("/etc/os-release", "./os-release"))
    Path("scripts/packages/some.txt").write_text("linux-perf\nrare\nzstd\n")
    Path("bin").mkdir()
    script("bin/dpkg-query", "#!/bin/sh\n")
    script("bin/sudo", '#!/bin/sh\nexec "$@"\n')
    script("bin/apt-cache", '#!/bin/sh\ntest "$2" != rare\n')
    script("bin/apt-get", '#!/bin/sh\necho "$@" >asked\n')
    env = {**os.environ, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    done = subprocess.run([deps, "some"], env=env, capture_output=True, text=True, check=True)
    assert Path("asked").read_text().endswith("-recommends linux-tools-generic zstd\n")
    assert "apt has no rare" in done.stderr
