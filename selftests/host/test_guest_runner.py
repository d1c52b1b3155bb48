# SPDX-License-Identifier: GPL-2.0
"""The scripts around the guests, with stand-ins for QEMU and for apt."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

# The first guest prints $FIRST and dies as the emulator makes it die. The second passes.
FLAKY_GUEST = r"""#!/bin/bash
log=$BUILD/guest/6.12/kernel.log
echo '#> begin some_test'
if [ -e ran ]; then
    printf 'ok 1 a\nok 2 b\n1..2\n#> end 0\n'
    : >"$log"
else
    touch ran
    echo "$FIRST"
    printf '<4>guest: start\n%s\n<4>Oops: int3: 0000\n' "$LOGGED" >"$log"
    exit 125
fi
"""


def script(path, text):
    Path(path).write_text(text)
    Path(path).chmod(0o755)


@pytest.mark.parametrize(
    "first, logged, failures",
    [
        ("ok 1 a", "", []),
        ("not ok 1 a", "", ["some_test: a"]),
        ("ok 1 a\n#> end 139", "", ["some_test: exit status 139"]),
        ("ok 1 a", "<4>WARNING: ring.c", ["<4>WARNING: ring.c"]),
    ],
)
def test_a_guest_that_is_run_again_keeps_its_first_runs_failures(first, logged, failures):
    for folder in ["selftests/guest", "scripts"]:
        shutil.copytree(ROOT / folder, folder)
    Path("selftests/guest/tests/some_test.c").touch()
    script("selftests/guest/run", FLAKY_GUEST)
    env = {**os.environ, "BUILD": "build", "FIRST": first, "LOGGED": logged}
    done = subprocess.run(["selftests/guest/suite", "6.12", "some_test"], env=env)
    lines = Path("build/results/guest-6.12.tap").read_text().splitlines()
    assert [line.split(": ", 1)[1] for line in lines if line.startswith("not ok")] == failures
    assert done.returncode == bool(failures)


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
