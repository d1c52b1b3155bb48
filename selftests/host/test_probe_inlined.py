# SPDX-License-Identifier: GPL-2.0
"""Each inlined call counts once, wherever the compiler has left code of it."""

import json
import platform
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from live import needs_root
from probing import column, probe, run_compiler

pytestmark = needs_root
PROGRAMS = Path(__file__).parent / "programs"


def counts(record, build, source):
    run_compiler(*build.split(), "-g", PROGRAMS / source, "-o", "program")
    calls = probe(record, "./program", "uprobe:times_*")["uprobe:times_*"]
    return Counter(column(calls, "function"))


def test_a_count_that_optimizing_may_lower_says_so_wherever_it_is_shown(record, read, report):
    doubt = "uprobe:./loops:times_9: the count may be too low"
    for level in ("-O0", "-O2"):
        subprocess.run(["cc", level, "-g", PROGRAMS / "probed-loops.c", "-o", "loops"], check=True)
        assert (doubt in probe(record, "./loops", "uprobe:times_9").said) == (level == "-O2")
    assert doubt in read("-i", "perf.data").stderr and doubt in report().stderr
    assert doubt in json.dumps(report.json())


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is x86-64 assembly")
def test_an_inlined_call_counts_that_is_entered_by_a_jump_back(record):
    run_compiler("cc", PROGRAMS / "probed-threaded.S", "-o", "threaded")
    assert len(probe(record, "./threaded", "uprobe:step")["uprobe:step"]) == 6


@pytest.mark.parametrize("flags", ["", "-funroll-loops", "-gno-inline-points"])
def test_inlined_calls_count_that_share_an_address_or_come_from_a_macro(
    record, compile_program, flags
):
    program = compile_program("probed-marks.c", "-O2", *flags.split())
    calls = probe(record, program, "uprobe:times_*")["uprobe:times_*"]
    assert Counter(column(calls, "function")) == {f"times_{n}": n for n in (2, 5, 6, 7, 9)}
    indexes = [call["arg1"] for call in calls if call["function"] == "times_7"]
    known = [index for index in indexes if index is not None]
    assert known == sorted(set(known))


@pytest.mark.parametrize(
    "build", ["cc -O3 -funroll-loops", "cc -O2 -gno-inline-points", "clang -O1", "clang -O2"]
)
def test_an_inlined_call_counts_in_a_loop_that_is_padded_rotated_or_unrolled(record, build):
    assert counts(record, build, "probed-loops.c") == {f"times_{n}": n for n in (3, 9, 21, 33, 55)}


@pytest.mark.parametrize("level", ["-O1", "-O2", "-Os"])
@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_an_inlined_call_counts_that_starts_with_a_loop_or_in_a_switch(record, compiler, level):
    got = counts(record, f"{compiler} {level}", "probed-entrances.c")
    assert got == {f"times_{n}": n for n in (2, 4, 6, 7, 10, 20)}


@pytest.mark.parametrize("level", ["-O2", "-Os"])
@pytest.mark.parametrize("compiler", ["cc", "clang"])
def test_an_inlined_call_counts_once_whose_code_is_shared_or_spread(record, compiler, level):
    # Of the calls that clang has merged, its debug information has nothing.
    marked = (5, 9, 13) if compiler == "cc" else (5, 13)
    got = counts(record, f"{compiler} {level}", "probed-tails.c")
    assert got == {f"times_{n}": n for n in marked}


def test_a_function_whose_calls_have_come_to_nothing_says_so(record):
    Path("folded.c").write_text(
        """
        inline int square(int n) { return n * n; }
        int main(void) { int n = 0; for (int i = 0; i < 4; i++) n += square(i); return n - 14; }
        #ifdef KEEP
        extern int square(int n);
        #endif"""
    )
    subprocess.run(["cc", "-O2", "-g", "-DKEEP", "folded.c", "-o", "folded"], check=True)
    assert "the count may be too low" in probe(record, "./folded", "uprobe:square").said
    subprocess.run(["cc", "-O2", "-g", "folded.c", "-o", "folded"], check=True)
    said = record("-e", "uprobe:./folded:square", "./folded", status=1).stderr
    assert "has inlined every call" in said


@pytest.mark.parametrize("build", ["c++ -Os", "c++ -O3", "clang++ -O2"])
def test_a_throw_starts_no_call_and_an_argument_is_right_or_absent(record, build):
    run_compiler(*build.split(), "-g", PROGRAMS / "probed-inlined.cpp", "-o", "kv")
    got = probe(record, "./kv", "uprobe:add", "uprobe:label")
    truth = [(key + step, value) for key in range(0, 40, 2) for step, value in ((0, -7), (1, 21))]
    assert len(got["uprobe:label"]) == 10 and len(got["uprobe:add"]) == len(truth)
    for call, (key, value) in zip(got["uprobe:add"], truth):
        assert call.get("key") in (None, key) and call.get("value") in (None, value)


def test_gccs_constant_argument_needs_no_source(record):
    Path("write.c").write_text(
        """
        volatile int registers[9];
        static inline void put(int number, int value) { registers[number] = value; }
        int main(int argc, char **argv) { put(7, argc); }"""
    )
    run_compiler("gcc", "-O2", "-g", "write.c", "-o", "write")
    Path("write.c").unlink()
    [fields] = probe(record, "./write", "uprobe:put")["uprobe:put"]
    assert (fields["number"], fields["value"]) == (7, 1)


CHANGES = ["a++;", "a *= 2;", "b = a;", "a = b + 1;", "--b;", "if (a > 2) a = 2;", "SWAP(a, b);"]
BODIES = [
    "return kept(a) + b;",
    "sink = a; sink = b; return 0;",
    "while (a-- > 0) sink += b; return 1;",
]


@pytest.mark.parametrize("compiler", ["gcc", "gcc -gdwarf-4 -gz", "clang"])
@pytest.mark.parametrize("has_source", [True, False])
def test_a_parameter_that_is_assigned_to_is_right_or_absent(record, compiler, has_source):
    chance = random.Random(compiler)
    text = """volatile long sink;
        __attribute__((weak)) long kept(long n) { return sink = n; }
        #define SWAP(x, y) { long z = x; x = y; y = z; }"""
    expected = {}
    for i in range(14):
        a, b = chance.choices(["i", "i + 1", "n", "3", "n - i"], k=2)
        text += f"""
            static inline __attribute__((always_inline)) long f{i}(long a, long b, long same)
            {{ {CHANGES[i % len(CHANGES)]} kept(same); sink = {i}; {chance.choice(BODIES)} }}
            __attribute__((weak)) void c{i}(long n)
            {{ for (long i = 0; i < n; i++) sink += f{i}({a}, {b}, n); }}"""
        expected[f"uprobe:f{i}"] = [eval(f"{a}, {b}", {"i": i, "n": 4}) for i in range(4)]
    calls = "".join(f"c{i}(4);" for i in range(len(expected)))
    Path("changes.c").write_text(f"{text}\nint main(void) {{ {calls} }}")
    run_compiler(*compiler.split(), "-O2", "-g", "changes.c", "-o", "changes")
    if not has_source:
        Path("changes.c").unlink()
    got = probe(record, "./changes", *expected)
    for name, truth in expected.items():
        assert len(got[name]) == len(truth)
        for call, (a, b) in zip(got[name], truth):
            assert call.get("a") in (a, None) and call.get("b") in (b, None), name
    same = Counter(call.get("same") for calls in got.values() for call in calls)
    assert set(same) <= {4, None} and (same[4] > 28) == (has_source or compiler != "clang")
