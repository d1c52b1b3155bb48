# SPDX-License-Identifier: GPL-2.0
"""A call that goes on in another function returns once, with that function's result."""

import platform
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from live import needs_root, records
from probing import build_go, column, probe, run_compiler, scripted_functions

pytestmark = needs_root
OVERLOADS = """
    #define KEPT __attribute__((noinline))
    volatile int sink;
    KEPT int get(int key, int more, int most) { return sink = key + more + most; }
    KEPT int get(int key, int more) { return get(key, more, 100); }
    int (*volatile chosen)(int, int) = get;
    KEPT int get(int key) { return get(key, 10); }
    KEPT int get(char key) { return chosen(key, 20); }
    int main(int argc, char **)
    { sink = get(argc) + get(argc, 2) + get(argc, 0, 2) + get('\\4'); }"""


def spans(report, *flags):
    [event] = report.json("--span", *flags, "-s", "retval")["events"]
    return {row["retval"]: row["samples"] for row in event["rows"]}


@pytest.mark.parametrize("build", ["c++ -O0", "c++ -O2", "clang++ -O2"])
def test_each_overload_of_a_chain_has_its_return(record, report, build):
    Path("get.cc").write_text(OVERLOADS)
    run_compiler(*build.split(), "-g", "get.cc", "-o", "get")
    truth = {111: 3, 103: 2, 3: 1, 124: 3}
    got = probe(record, "./get", "uprobe:get", "--name=in", "uretprobe:get", "--name=out")
    assert column(got["out"], "retval") == [n for n, times in truth.items() for _ in range(times)]
    assert spans(report, "in,out") == truth
    probe(record, "./get", "ucall:get")
    assert spans(report, "calls") == truth


def test_a_call_through_a_pointer_ends_where_its_tail_caller_was_called(record):
    Path("relay.c").write_text(
        """
        #define KEPT __attribute__((noipa))
        KEPT int twice(int n) { return 2 * n; }
        int (*volatile chosen)(int) = twice;
        KEPT int dispatch(int n) { return chosen(n); }
        KEPT int outer(int n) { return dispatch(n + 1); }
        KEPT int outermost(int n) { return outer(n + 1); }
        int main(void) { return dispatch(1) + outer(1) + outermost(1) - 12; }"""
    )
    run_compiler("gcc", "-O2", "-g", "relay.c", "-o", "relay")
    got = probe(record, "./relay", "uretprobe:dispatch", "uretprobe:[od][iu]*")
    assert column(got["uretprobe:dispatch"], "retval") == [2, 4, 6]
    assert column(got["uretprobe:[od][iu]*"], "retval") == [2, 4, 4, 6, 6, 6]


def test_a_function_that_its_own_tail_calls_lead_to_returns_each_time(record):
    Path("parity.c").write_text(
        """int odd(int n);
        __attribute__((noipa)) int even(int n) { return n ? odd(n - 1) : 1; }
        __attribute__((noipa)) int odd(int n) { return n ? even(n - 1) : 0; }
        int main(void) { return even(5) + !even(2); }"""
    )
    run_compiler("gcc", "-O2", "-g", "parity.c", "-o", "parity")
    returns = probe(record, "./parity", "uretprobe:even")["uretprobe:even"]
    assert column(returns, "retval") == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    "flags", ["", "-s -fno-asynchronous-unwind-tables", "-mfunction-return=thunk-inline"]
)
def test_each_case_of_a_switch_returns_or_is_told_of(record, flags):
    if "thunk" in flags and platform.machine() != "x86_64":
        flags = ""
    Path("cases.c").write_text(
        """volatile long sink;
        __attribute__((cold, noinline)) int fail(int n) { sink = n; return n + 1000; }
        __attribute__((noinline)) static int twice(int n) { sink = n; return 2 * n; }
        int choose(int n) {
            switch (n) {
            case 0: return twice(5);
            case 1: sink = 1; return 11;
            case 2: return twice(sink + 5);
            case 3: return fail(9);
            case 4: sink = 9; return 14;
            }
            return -1;
        }
        int main(void) { for (volatile int i = 0; i < 6; i++) sink += 0 * choose(i); }"""
    )
    run_compiler("gcc", "-O2", "-fno-inline", "-rdynamic", *flags.split(), "cases.c", "-o", "cases")
    got = probe(record, "./cases", "uretprobe:choose")
    told = "-s " in flags and "not all exits of choose" in got.said
    truth = [10, 11, 12, 14, -1] if told else [10, 11, 12, 1009, 14, -1]
    assert column(got["uretprobe:choose"], "retval32") == truth


def test_assembly_runs_on_over_its_own_padding(record):
    Path("pad.c").write_text(
        r"""
        #define FUNCTION(name, code) \
            ".type " #name ", %function\n" #name ":\n" code "\n.size " #name ", .-" #name "\n"
        #ifdef __aarch64__
        asm(FUNCTION(first, "mov x0, 6\n nop\n nop") FUNCTION(second, "add x0, x0, 1\n ret"));
        #else
        asm(FUNCTION(first, "mov $6, %edi\n .nops 11") FUNCTION(second, "lea 1(%rdi), %eax\n ret"));
        #endif
        int first(void), second(int);
        int main(void) { return first() + second(1) - 9; }"""
    )
    run_compiler("cc", "pad.c", "-o", "pad")
    assert column(probe(record, "./pad", "uretprobe:first")["uretprobe:first"], "retval") == [7]


def test_a_tail_call_that_an_unknown_program_may_override_is_told_of(record):
    Path("api.c").write_text("int work(int); int api(int n) { return work(n + 1); }")
    Path("work.c").write_text("int work(int n) { return 2 * n; }")
    Path("main.c").write_text(
        "int api(int); int work(int n) { return 3 * n; } int main() { api(1); }"
    )
    linked = ["-L.", "-Wl,-rpath,$ORIGIN"]
    for argv in (["work.c", "-o", "libwork.so"], ["api.c", "-o", "libapi.so", "-lwork"]):
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", *linked, *argv], check=True)
    subprocess.run(["cc", "main.c", *linked, "-lapi"], check=True)
    flags = ["-e", "uretprobe:./libapi.so:api", "--"]
    assert "overrides" not in record(*flags, "./a.out").stderr
    assert [each["fields"]["retval32"] for each in records()] == [6]
    assert "a tail call to work: it will have no return" in record(*flags, "env", "./a.out").stderr


@pytest.mark.parametrize("ldflags", ["", "-s -w"])
def test_go_that_assembly_calls_has_its_span(record, report, tmp_path_factory, ldflags):
    Path("empty.go").write_text("package main\nfunc main() {}\n")
    probe(record, build_go(tmp_path_factory, "empty.go", ldflags), "ucall:runtime.check")
    [row] = report.json("--span", "calls")["events"][0]["rows"]
    assert (row["function"], row["samples"]) == ("runtime.check", 1)


def threaded_code(chance, count):
    """An interpreter whose steps tail-call the next by name or by a table, or leave by longjmp.

    Returns its source, and each run that returns as (the functions that it has called, its result).
    """
    names, text = scripted_functions()
    by_name = [sorted(chance.sample([to for to in range(6) if to != at], 2)) for at in range(6)]
    for at, name in enumerate(names):
        jumps = "".join(f"if (to == {to}) return {names[to]}(n + 1);" for to in by_name[at])
        text += f"""
            __attribute__((weak)) int {name}(int n) {{
                int to = *step++;
                if (to == -1) longjmp(handler, 1);
                if (to >= 10) return table[to - 10](n + 1);
                {jumps} return n;
            }}"""
    script, runs = [], []
    for number in range(count):
        chain = [0]
        for _ in range(chance.choice([0, 1, 2, 3, 4, 5, 40])):
            script += [chance.choice([*by_name[chain[-1]], 10 + chance.randrange(6)])]
            chain += [script[-1] % 10]
        script += [chance.choice([-1, -2, -2])]
        if script[-1] == -2:
            runs += [([names[at] for at in chain], 100 * number + len(chain) - 1)]
    text += f"""
        int main(void) {{
            step = (const int[]){{ {", ".join(map(str, script))} }};
            for (volatile int n = 0; n < {100 * count}; n += 100)
                if (!setjmp(handler))
                    in_0(n);
        }}"""
    return text, runs


@pytest.mark.parametrize("build", ["gcc -O2", "gcc -Os", "clang -O2", "clang -Os"])
def test_each_step_of_threaded_code_returns_once(record, report, build):
    text, runs = threaded_code(random.Random(build), 200)
    Path("steps.c").write_text(text)
    run_compiler(*build.split(), "-g", "steps.c", "-o", "steps")
    returns = probe(record, "./steps", "uretprobe:in_0")["uretprobe:in_0"]
    assert column(returns, "retval") == [n for chain, n in runs for f in chain if f == "in_0"]
    probe(record, "./steps", "ucall:in_*")
    assert Counter(
        {
            (row["function"], row["retval"]): row["samples"]
            for row in report.json("--span", "calls", "-s", "function,retval")["events"][0]["rows"]
        }
    ) == Counter((f, n) for chain, n in runs for f in chain if "in" in f)


def test_a_long_chain_has_a_record_for_each_call_and_no_wrong_function(record, report):
    Path("parity.c").write_text(
        """int odd(int n);
        __attribute__((noipa)) int is_even(int n) { return n ? odd(n - 1) : 1; }
        __attribute__((noipa)) int odd(int n) { return n ? is_even(n - 1) : 0; }
        __attribute__((noipa)) int is_first(int n) { return is_even(n); }
        int main(void) { return is_first(3) + is_first(5) + is_first(7) + !is_first(5000); }"""
    )
    run_compiler("gcc", "-O2", "-g", "parity.c", "-o", "parity")
    got = probe(record, "./parity", "uprobe:is_*", "--name=in", "uretprobe:is_*", "--name=out")
    truth = [f for n in (2, 3, 4, 2501) for f in ["is_even"] * n + ["is_first"]]
    assert column(got["out"], "retval") == [0] * 12 + [1] * 2502
    assert all(f in (true, None) for f, true in zip(column(got["out"], "function"), truth))
    assert spans(report, "in,out") == {0: 12, 1: 2502}
    probe(record, "./parity", "-c10", "uretprobe:is_*")
    assert report.json()["events"][0]["period"] == 2514
