# SPDX-License-Identifier: GPL-2.0
"""The scripts that judge the other tests: none of them may let a failure pass."""

import os
import subprocess

import pytest

from conftest import ROOT


def run(*command, text=""):
    env = {**os.environ, "BUILD": "."}
    return subprocess.run(command, input=text, capture_output=True, text=True, env=env)


@pytest.mark.parametrize(
    "output, tally",
    [
        ("1..2\nok 1 a\nok 2 b # SKIP why\n#> end 0\n", "1 passed, 0 failed, 1 skipped"),
        ("1..2\nok 1 a\nnot ok 2 b\n#> end 1\n", "1 passed, 1 failed, 0 skipped"),
        ("1..2\nok 1 a\n#> end 0\n", "1 passed, 1 failed, 0 skipped"),
        ("1..1\nok 1 a\n#> end 139\n", "1 passed, 1 failed, 0 skipped"),
        ("1..1\nok 1 a\n", "1 passed, 1 failed, 0 skipped"),
        ("#> end 0\n", "0 passed, 1 failed, 0 skipped"),
    ],
)
def test_a_program_passes_only_if_it_finishes_its_plan(output, tally):
    merged = run(ROOT / "scripts/tap-merge", "suite", text="#> begin program\n" + output)
    tallied = run(ROOT / "scripts/tally")
    assert tallied.stdout.splitlines()[-1] == tally
    assert merged.returncode == tallied.returncode == (0 if " 0 failed" in tally else 1)


def test_a_suite_that_was_cut_short_fails_the_tally(tmp_path):
    (tmp_path / "results").mkdir()
    assert run(ROOT / "scripts/tally").returncode == 1
    (tmp_path / "results/cut.tap").write_text("TAP version 13\nok 1 a\n")
    assert run(ROOT / "scripts/tally").stdout.endswith("1 passed, 1 failed, 0 skipped\n")


def test_only_a_listed_skip_passes_in_ci(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/a.tap").write_text("1..2\nok 1 a # SKIP no NMIs\nok 2 b # SKIP no perf\n")
    (tmp_path / "list").write_text("# no perf\n\nno NMIs\n")
    done = run(ROOT / "scripts/tally", "-s", "list")
    assert done.returncode == 1 and done.stdout.endswith("0 passed, 1 failed, 1 skipped\n")
    assert "unexpected skip: ok 2 b" in done.stdout


@pytest.mark.parametrize(
    "path, header, status",
    [
        ("resolve/elf/a.c", "decode/perf/b.h", 0),
        ("resolve/elf/a.c", "resolve/objects/b.h", 1),
        ("decode/perf/a.h", "output/text/b.h", 1),
        ("nowhere/a.c", "base/b.h", 1),
    ],
)
def test_a_layer_may_use_only_those_below_it(tmp_path, path, header, status):
    source = tmp_path / "user" / path
    source.parent.mkdir(parents=True)
    source.write_text(f'#include "{header}"\n')
    assert run(ROOT / "scripts/check-layers", source).returncode == status


WANTED = "<12>[2.0] expect-warning: overrun"
WANTED_END = "<12>[4.0] expect-warning-end"


@pytest.mark.parametrize(
    "lines, status",
    [
        (["<4>[3.0] profring: loading out-of-tree module taints kernel."], 0),
        (["<4>[3.0] profring: anything else"], 1),
        (["<4>[3.0] WARNING: CPU: 0 PID: 1 at ring.c:1"], 1),
        (["<11>[3.0] kmemleak: unreferenced object"], 1),
        ([WANTED, "<4>[3.0] overrun", "<4>[3.0] WARNING: CPU: 0", WANTED_END], 0),
        ([WANTED, "<4>[3.0] overrun", "<3>[3.0] BUG: KASAN: use-after-free", WANTED_END], 1),
        ([WANTED, "<4>[3.0] overrun", WANTED_END, "<4>[5.0] overrun"], 1),
        ([WANTED, "<4>[3.0] overrun"], 1),
        ([WANTED, WANTED_END], 1),
    ],
)
def test_only_announced_kernel_warnings_pass(lines, status):
    log = "\r\n".join(["<4>[0.1] noise at boot", "<12>[1.0] guest: start", *lines, ""])
    assert run("awk", "-f", ROOT / "selftests/guest/check-log.awk", text=log).returncode == status
