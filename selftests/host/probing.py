# SPDX-License-Identifier: GPL-2.0
"""What the tests of probes share."""

import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from live import records


class Probed(defaultdict):
    """The fields of each probe's records, by "KIND:FUNCTION"; and what the recorder printed."""

    said = ""
    out = ""


def probe(record, program, *probes, ring="4M"):
    """Runs the program under probes that are written without its path. Flags pass as they are."""
    flags, got = [], Probed(list)
    for each in probes:
        flags += [each] if each.startswith("-") else ["-e", each.replace(":", f":{program}:", 1)]
    done = record("-N", "-m", ring, *flags, "--", program)
    got.said, got.out = done.stderr, done.stdout
    for sample in records():
        got[sample["event"].replace(f"{program}:", "")].append(sample["fields"])
    return got


def run_compiler(*argv):
    """Skips the test if there is no such compiler. rustup cannot go by the test's own $HOME."""
    compiler = shutil.which(argv[0]) or pytest.skip(f"needs {argv[0]}")
    rustup = f"RUSTUP_HOME={Path(compiler).parent.parent.parent}/.rustup"
    # In Debian 12's rustc, black_box() is not yet stable.
    unstable = ["-Zcrate-attr=feature(bench_black_box)"] if argv[0] == "rustc" else []
    subprocess.run(["env", rustup, "RUSTC_BOOTSTRAP=1", *argv, *unstable], check=True)


def build_go(tmp_path_factory, source, ldflags=""):
    """All tests share Go's cache."""
    out, cache = tmp_path_factory.mktemp("go") / "service", tmp_path_factory.getbasetemp() / "cache"
    argv = ["go", "build", f"-ldflags={ldflags}", "-o", out, source]
    subprocess.run(["env", f"GOCACHE={cache}", f"GOPATH={cache}", *argv], check=True)
    return out


def column(calls, name):
    return [fields.get(name) for fields in calls]


def scripted_functions():
    """The names of six functions that a script leads through, and the C that declares them."""
    names = [f"{kind}_{i}" for i in range(3) for kind in ("in", "out")]
    text = f"""
        #include <setjmp.h>
        jmp_buf handler;
        const int *step;
        int {", ".join(f"{name}(int)" for name in names)};
        int (*volatile table[])(int) = {{ {", ".join(names)} }};"""
    return names, text
