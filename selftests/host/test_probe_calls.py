# SPDX-License-Identifier: GPL-2.0
"""Each call has one entry and one return, with the right values, in C, C++, Go and Rust."""

import json
import platform
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from live import needs_root
from probing import build_go, column, probe, run_compiler, scripted_functions

pytestmark = needs_root

PROGRAMS = Path(__file__).parent / "programs"
TEN = range(10)
RESULTS = {
    "tail_of_tail": [i + 1 if i & 1 else 101 + i for i in TEN],
    "into_libc": [int("1234567890"[i:]) for i in TEN],
    "into_ifunc": [10 - i for i in TEN],
    "cases": [7, 8, 9, 103, 11, 12, -1, -1, -1, -1],
    "labels": [20, 21] * 5,
    "with_cold_part": [-3 if i == 3 else i for i in TEN],
    "deep": list(range(1, 101)),
    "leaps": [0, 2, 4, 6, 8],
    "spins": [5] * 10,
    "around_data": [0xC3] * 10,
    "locked": [6] * 10,
}
BUILDS = ["-O0", "-O2", "-Os -fno-plt -fcf-protection", "-O2 -no-pie -fno-pie", "-O2 -static"]


@pytest.mark.parametrize("flags", BUILDS)
def test_a_return_is_recorded_once_by_whichever_exit(record, compile_program, flags):
    program = compile_program("probed-exits.c", "-fomit-frame-pointer", *flags.split())
    got = probe(record, program, *(f"uretprobe:{name}" for name in RESULTS))
    assert {name: column(got[f"uretprobe:{name}"], "retval") for name in RESULTS} == RESULTS
    assert "warning" not in got.said


@pytest.mark.parametrize(
    "build",
    [
        "gcc -mfunction-return=thunk -mindirect-branch=thunk",
        "gcc -mfunction-return=thunk-inline -mindirect-branch=thunk-inline -fexceptions",
        "clang -fbasic-block-sections=all",
    ],
)
def test_returns_by_thunks_and_from_scattered_blocks(record, build):
    if platform.machine() != "x86_64":
        pytest.skip("these flags are for x86-64")
    Path("odd.c").write_text(
        """
        volatile long sink;
        __attribute__((weak)) int same(int n) { return n; }
        int (*volatile handler)(int) = same;
        __attribute__((weak)) int passes(int n) { return handler(n); }
        __attribute__((weak)) int chooses(int n) {
            switch (n) {
            case 0: return sink + 5;
            case 1: return sink * 7 + 6;
            case 2: sink = 0; return 7;
            case 3: return same(8);
            case 4: return sink ^ 9;
            }
            return -1;
        }
        int main(void) { for (int i = 0; i < 6; i++) chooses(i), passes(i); }"""
    )
    run_compiler(*build.split(), "-O2", "-g", "-fcf-protection=none", "odd.c", "-o", "odd")
    got = probe(record, "./odd", "uretprobe:chooses", "uretprobe:passes")
    assert column(got["uretprobe:chooses"], "retval") == [5, 6, 7, 8, 9, -1]
    assert column(got["uretprobe:passes"], "retval") == list(range(6))


def test_a_tail_call_through_a_pointer_has_its_result_if_it_is_called_by_name(
    record, report, compile_program
):
    program = compile_program("probed-exits.c", "-O2")
    got = probe(record, program, "uretprobe:through_pointer", "ucall:[ht][eh][lr]*")
    results = [100 + i if i & 1 else i for i in TEN]
    assert "not all exits of through_pointer can be found" in got.said
    assert column(got["uretprobe:through_pointer"], "retval") == [*results, None]
    calls = [call for call in spans(report, "calls") if call["function"] == "through_pointer"]
    assert column(calls, "retval") == [*results, None]


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_each_function_of_a_glob_has_its_own_result(record, read, report, compiler):
    Path("typed.c").write_text(
        """
        #define KEPT __attribute__((noipa))
        KEPT int get_int(long n) { return n; }
        KEPT unsigned char get_byte(long n) { return n; }
        KEPT long get_long(long n) { return n; }
        KEPT void get_none(long n) { asm volatile(""); }
        KEPT void get_none_by_tail(long n) { get_int(n); }
        int main(void) {
            get_int(-2), get_byte(-2), get_long(1L << 40), get_none(1), get_none_by_tail(-3);
        }"""
    )
    run_compiler(compiler, "-O2", "-g", "typed.c", "-o", "typed")
    got = probe(record, "./typed", "ucall:get_*", "uretprobe:get_*", "--filter=retval < 0")
    assert column(got["uretprobe:get_*"], "retval") == [-2, -3]
    returns = probe(record, "./typed", "uretprobe:get_[in]*")["uretprobe:get_[in]*"]
    assert [(each["function"], each["retval"]) for each in returns] == [
        ("get_int", -2),
        ("get_none", None),
        ("get_int", -3),
        ("get_none_by_tail", None),
    ]
    probe(record, "./typed", "ucall:get_*")
    assert column(spans(report, "calls"), "retval") == [-2, 254, 1 << 40, None, None, -3]
    assert "retval" not in probe(record, "./typed", "uretprobe:get_none")["uretprobe:get_none"][0]


def test_a_child_returns_from_the_call_that_forked_it(record):
    Path("spawn.c").write_text(
        """
        #include <sys/wait.h>
        #include <unistd.h>
        __attribute__((noipa)) int side(int pid) { return pid ? 1 : 2; }
        __attribute__((noipa)) int spawn(int n) { return side(n ? fork() : 1); }
        int (*volatile handlers[])(int) = { spawn, side };
        __attribute__((noipa)) int handle(int i) { return handlers[i](0) + 1; }
        int main(void) {
            handle(0);
            if (spawn(1) == 2)
                _exit(handle(1));
            wait(0);
        }"""
    )
    subprocess.run(["cc", "-O2", "spawn.c", "-o", "spawn"], check=True)
    got = probe(record, "./spawn", "uretprobe:spawn")
    assert sorted(column(got["uretprobe:spawn"], "retval32")) == [1, 1, 2]


def test_a_glob_gives_the_plainest_of_a_functions_names(record, compile_program):
    program = compile_program("probed-exits.c", "-O2", "-static")
    got = probe(record, program, "uprobe:strto[il]*")
    assert "strtol" in column(got["uprobe:strto[il]*"], "function")


@pytest.mark.parametrize("order", [1, -1])
def test_two_globs_that_share_an_exit_nest(record, read, compile_program, order):
    globs = ["ucall:[ht][ea][li][p_l]?*[rl]", "ucall:tail"][::order]
    probe(record, compile_program("probed-exits.c", "-O2"), *globs)
    text = read("-i", "perf.data", "--format", "calls")
    assert [line.split("| ")[-1] for line in text.stdout.splitlines()[2:7]] == [
        "tail_of_tail() {",
        "  tail() {",
        "    helper();",
        "  } /* tail */",
        "} /* tail_of_tail */",
    ]


@pytest.mark.parametrize("build", ["c++ -O0", "c++ -O2", "c++ -O2 -flto", "clang++ -O2"])
def test_a_call_through_a_second_base_class_counts_once(record, build):
    Path("bases.cpp").write_text(
        """
        volatile int sink;
        struct First { virtual ~First() {} };
        struct Second { virtual ~Second() {} virtual void add(int) = 0; };
        struct Both : First, Second { ~Both() { sink++; } void add(int n) { sink += n; } };
        int main() {
            Second *volatile second = new Both;
            second->add(1);
            delete second;
        }"""
    )
    run_compiler(*build.split(), "-g", "bases.cpp", "-o", "bases")
    got = probe(record, "./bases", "uprobe:Both::add", "uprobe:Both::~Both")
    assert (len(got["uprobe:Both::add"]), len(got["uprobe:Both::~Both"])) == (1, 1)


def test_a_function_that_was_merged_with_another_says_so(record):
    Path("twins.c").write_text(
        """
        __attribute__((noinline)) int left(int n) { return n * n + 3; }
        __attribute__((noinline)) int right(int n) { return n * n + 3; }
        int main(int argc, char **argv) { return left(argc) + right(argc + 1) - 11; }"""
    )
    for flags, merged in (([], False), (["-flto"], True)):
        subprocess.run(["cc", "-O2", *flags, "twins.c", "-o", "twins"], check=True)
        got = probe(record, "./twins", "uprobe:left")
        assert len(got["uprobe:left"]) == 1 + merged
        assert ("the calls of right count too" in got.said) == merged
        assert ("count too" in probe(record, "./twins", "uprobe:[lr][ei][fg]*t").said) == merged


def test_an_entry_that_is_a_loops_head_or_a_return_counts_once(record, compile_program):
    program = compile_program("probed-exits.c", "-O2")
    got = probe(record, program, "uprobe:spins", "uprobe:locked")
    assert column(got["uprobe:spins"], "arg1") == list(TEN) and len(got["uprobe:locked"]) == 10
    for probes in (["uprobe:empty", "uretprobe:empty"], ["uretprobe:empty", "uprobe:empty"]):
        assert list(probe(record, program, *probes)) == ["uprobe:empty", "uretprobe:empty"]


def test_a_signals_handler_takes_no_loops_turn_for_its_own_call(record):
    Path("alarms.c").write_text(
        """
        #include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        volatile int alarms;
        __attribute__((noipa)) void spin(volatile int *turns) { while (--*turns > 0); }
        void ring(int number) { spin(&(int){ 2 }), alarms++; }
        int main(void) {
            signal(SIGALRM, ring), ualarm(500, 500);
            for (int i = 0; i < 5000; i++)
                spin(&(int){ 2 });
            ualarm(0, 0), printf("%d", 5000 + alarms);
        }"""
    )
    run_compiler("cc", "-O2", "alarms.c", "-o", "alarms")
    got = probe(record, "./alarms", "uprobe:spin")
    assert len(got["uprobe:spin"]) == int(got.out)


def test_a_glob_of_calls_tells_of_those_that_it_cannot_see(record, compile_program):
    program = compile_program("probed-copies.c", "-O2")
    assert "has inlined have no exits" in probe(record, program, "ucall:inl*").said


def test_tail_calls_that_come_back_to_a_function_all_return(record, report):
    Path("parity.c").write_text(
        """
        int odd(int n);
        __attribute__((noipa)) int even(int n) { return n ? odd(n - 1) : 1; }
        __attribute__((noipa)) int odd(int n) { return n ? even(n - 1) : 0; }
        int main(void) { return even(4) - 1; }"""
    )
    run_compiler("cc", "-O2", "-g", "parity.c", "-o", "parity")
    probe(record, "./parity", "ucall:even")
    assert column(spans(report, "calls"), "n") == [4, 2, 0]


def test_a_filter_chooses_whole_calls(record, read, report):
    Path("parse.c").write_text(
        """
        #include <setjmp.h>
        jmp_buf handler;
        __attribute__((noipa)) int parse(int n) { return n < 0 ? longjmp(handler, 1), 0 : n; }
        __attribute__((noipa)) int pass(int n) { return parse(n + 100); }
        int main(void) {
            for (volatile int i = 0; i < 6; i++)
                if (!setjmp(handler))
                    parse((int[]){ -1, 50, 3, -2, 60, 4 }[i]);
            return pass(5) + pass(70) - 275;
        }"""
    )
    run_compiler("cc", "-O2", "-g", "parse.c", "-o", "parse")
    got = probe(record, "./parse", "ucall:pa*", "--field=n=arg1:s32", "--filter=n < 10")
    assert column(got["ucall:pa*%return"], "retval") == [3, 4, 105]
    assert [(call["n"], call["retval"]) for call in spans(report, "calls")] == [
        (3, 3),
        (4, 4),
        (5, 105),
    ]
    probe(record, "./parse", "ucall:pa*", "--field=n=arg1:s32")
    kept = read.json_lines("-i", "perf.data", "--show", "samples", "--filter=n < 10")
    assert [each["fields"]["retval"] for each in kept if "return" in each["event"]] == [3, 4, 105]
    done = record("-e", "ucall:./parse:parse", "--filter=retval > 3", "./parse", status=2)
    assert "before its result is known" in done.stderr


def test_an_exception_is_caught_and_its_handlers_return_is_recorded(record, compile_program):
    program = compile_program("probed.cpp", "-O2")
    got = probe(record, program, "uretprobe:shop::serve", "uretprobe:shop::check")
    assert column(got["uretprobe:shop::serve"], "retval") == [1, -1, 3, -1]
    assert column(got["uretprobe:shop::check"], "retval") == [0, 2]


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O3", "-O3 -flto", "-O3 -gdwarf-4 -gz"])
def test_copies_parts_and_inlined_calls_count_once(record, compile_program, flags):
    program = compile_program("probed-copies.c", *flags.split())
    counts = {"cloned": 110, "split": 30, "inlined": 55, "drain": 5}
    got = probe(record, program, *(f"uprobe:{name}" for name in counts))
    assert {name: len(got[f"uprobe:{name}"]) for name in counts} == counts
    assert column(got["uprobe:cloned"], "value") == [*range(100), *TEN]
    steps = column(got["uprobe:cloned"], "arg2")
    assert set(steps[:100]) <= {8, None} and steps[100:] == list(range(1, 11))
    amounts = [*range(4), *range(1000, 1050), -1]
    assert all(
        seen in (None, right)
        for seen, right in zip(column(got["uprobe:inlined"], "amount"), amounts)
    )


def test_without_debug_information_a_copys_arguments_are_absent(record, read, compile_program):
    program = compile_program("probed-copies.c", "-O3", "-g0")
    got = probe(record, program, "uprobe:cloned", "uprobe:split")
    assert "cloned.constprop.0" in got.said and "will have no arguments" in got.said
    assert column(got["uprobe:cloned"], "arg1") == [None] * 100 + list(TEN)
    assert "split.part.0" in got.said and len(got["uprobe:split"]) == 25
    assert len(probe(record, program, "uprobe:cloned", "--filter=arg1 == 0")["uprobe:cloned"]) == 1


@pytest.fixture(scope="module", params=["", "-s -w"], ids=["whole", "stripped"])
def go_service(request, tmp_path_factory):
    return build_go(tmp_path_factory, PROGRAMS / "probed.go", request.param)


def test_go_runs_unharmed_while_its_stacks_grow(record, go_service):
    ring = "main.(*Till).Ring"
    names = [ring, "main.descend", "main.risky", "main.first"]
    got = probe(record, go_service, *(f"{k}:{n}" for k in ("uprobe", "uretprobe") for n in names))
    assert got.out == "served\n"
    for kind in ("uprobe", "uretprobe"):
        assert [len(got[f"{kind}:{name}"]) for name in names] == [8, 8 * 21, 8, 8]
    assert sorted(column(got[f"uprobe:{ring}"], "arg2")) == list(range(8))
    assert sorted(column(got[f"uretprobe:{ring}"], "retval")) == list(range(210, 218))
    assert set(column(got[f"uprobe:{ring}"], "price")) in ({-5}, {None})


@pytest.mark.parametrize("level", ["0", "3"])
def test_rust_is_named_as_in_the_source_and_unwinds_unharmed(record, level):
    run_compiler("rustc", "-g", f"-Copt-level={level}", PROGRAMS / "probed.rs", "-o", "service")
    price = "probed::shop::Cart::price"
    got = probe(
        record, "./service", f"uprobe:{price}", f"uretprobe:{price}", "uprobe:probed::shop::show"
    )
    assert got.out == "63 6\n"
    assert column(got[f"uprobe:{price}"], "discount") == [0, -1, -2, -3, -4]
    assert (len(got[f"uretprobe:{price}"]), len(got["uprobe:probed::shop::show"])) == (4, 2)


def spans(report, spec, *flags):
    """The fields of every span that ended, in the order of their begins."""
    worst = report.json("--span", spec, "--worst", 1000, *flags)["events"][0]["worst"]
    ordered = sorted(worst, key=lambda span: span["time"])
    return [span["fields"] for span in ordered if not span["fields"].get("open")]


def test_a_call_that_is_left_by_longjmp_spoils_no_pair(record, report):
    Path("eval.c").write_text(
        """
        #include <setjmp.h>
        jmp_buf handler;
        __attribute__((noipa)) int evaluate(int inner) {
            if (inner)
                longjmp(handler, 1);
            if (!setjmp(handler))
                evaluate(1);
            return 7;
        }
        int main(void) { return evaluate(0) + evaluate(0) - 14; }"""
    )
    subprocess.run(["cc", "-O1", "eval.c", "-o", "eval"], check=True)
    probe(record, "./eval", "uprobe:evaluate", "--name=in", "uretprobe:evaluate", "--name=out")
    assert column(spans(report, "in,out"), "arg1") == [0, 0]
    # From a return to the next entry is no call, and pairs by the thread.
    assert len(spans(report, "out,in")) == 1


def test_goroutines_pair_whatever_their_thread(record, report, go_service):
    probe(record, go_service, "ucall:main.(*Till).Ring", "ucall:main.descend")
    calls = spans(report, "calls")
    rings = [call for call in calls if call["function"] == "main.(*Till).Ring"]
    assert sorted((call["arg2"], call["retval"] - 210) for call in rings) == [
        (i, i) for i in range(8)
    ]
    assert all(call["duration"] >= call["arg2"] * 10**6 for call in rings)
    assert sorted(column(calls, "depth")) == sorted(8 * list(range(22)))


def test_calls_are_counted_nested_and_drawn(record, read, report, compile_program):
    program = compile_program("probed-exits.c", "-O2")
    probe(record, program, "ucall:[hlt][ea][lai]*", "ucall:deep")
    rows = report.json("--span", "calls")["events"][0]["rows"]
    counts = {"deep": 100, "helper": 22, "tail": 10, "tail_of_tail": 10, "leaps": 5}
    assert {row["function"]: row["samples"] for row in rows} == counts
    text = read("-i", "perf.data", "--format", "calls").stdout
    assert [line.split("| ")[-1] for line in text.splitlines()[1:8]] == [
        "helper();",
        "tail_of_tail() {",
        "  tail() {",
        "    helper();",
        "  } /* tail */",
        "} /* tail_of_tail */",
        "leaps();",
    ]
    trace = json.loads(read("-i", "perf.data", "--format", "trace", "--span", "calls").stdout)
    slices = [
        event
        for event in trace["traceEvents"]
        if event.get("cat") == "span" and event["name"] == "deep"
    ]
    assert len(slices) == 100 and all(event["tid"] == event["args"]["tid"] for event in slices)
    live = read("--format", "calls", "-e", f"ucall:{program}:deep", "--", program).stdout
    assert live.count("deep() {") + live.count("deep();") == 100


def test_a_shared_exit_does_not_end_a_call_that_longjmp_has_left(record):
    Path("left.c").write_text(
        """
        #include <setjmp.h>
        jmp_buf handler;
        __attribute__((noipa)) int shared(int n) { return n; }
        __attribute__((noipa)) int leaves(int n) {
            if (n)
                longjmp(handler, 1);
            return shared(7);
        }
        int main(void) {
            if (!setjmp(handler))
                leaves(1);
            return shared(99) + leaves(0) - 106;
        }"""
    )
    subprocess.run(["cc", "-O2", "left.c", "-o", "left"], check=True)
    assert column(probe(record, "./left", "uretprobe:leaves")["uretprobe:leaves"], "retval") == [7]


def test_resuming_a_coroutine_is_no_call_of_it(record):
    Path("turns.cpp").write_text(
        """
        #include <coroutine>
        struct Task {
            struct promise_type {
                Task get_return_object() {
                    return { std::coroutine_handle<promise_type>::from_promise(*this) };
                }
                std::suspend_always initial_suspend() { return {}; }
                std::suspend_always final_suspend() noexcept { return {}; }
                void return_void() {}
                void unhandled_exception() {}
            };
            std::coroutine_handle<> handle;
        };
        Task turns(int n) { while (n--) co_await std::suspend_always{}; }
        int main() {
            auto handle = turns(3).handle;
            while (!handle.done())
                handle.resume();
            handle.destroy();
        }"""
    )
    subprocess.run(["c++", "-std=c++20", "-g", "turns.cpp", "-o", "turns"], check=True)
    assert column(probe(record, "./turns", "uprobe:turns")["uprobe:turns"], "arg1") == [3]


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
def test_an_argument_is_found_after_llvm_has_dropped_the_one_before(record):
    Path("drops.c").write_text(
        """
        volatile int sink;
        static __attribute__((noinline)) void keep(int unused, int kept) { sink = kept; }
        int main(int argc, char **argv) { keep(1, argc + 40); keep(2, argc + 41); }"""
    )
    subprocess.run(["clang", "-O2", "-g", "drops.c", "-o", "drops"], check=True)
    calls = probe(record, "./drops", "uprobe:keep")["uprobe:keep"]
    assert column(calls, "kept") == [41, 42] and column(calls, "unused") == [None, None]


def chains(read):
    """The functions of each sample's chain, innermost first."""
    samples = read.json_lines("-i", "perf.data", "--show", "samples")
    return [[frame["sym"] for frame in sample["callchain"]] for sample in samples]


def test_a_chain_has_a_caller_that_was_itself_called_through_a_pointer(record, read):
    Path("handler.c").write_text(
        """
        volatile int sink;
        __attribute__((noipa)) int leaf(int n) { return n + 1; }
        __attribute__((noipa)) void nest(int n) { if (n) nest(n - 1); else leaf(n); sink++; }
        __attribute__((noipa)) void handler(void) { sink = leaf(1); nest(2); sink++; }
        void (*volatile chosen)(void) = handler;
        int main(void) { chosen(); nest(200); return 0; }"""
    )
    flags = ["-O2", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer"]
    subprocess.run(["cc", *flags, "handler.c", "-o", "handler"], check=True)
    for kind in ("uprobe", "uretprobe"):
        probe(record, "./handler", "-g", f"{kind}:leaf")
        direct, nested, _ = chains(read)
        assert direct[:3] == ["leaf", "handler", "main"]
        assert nested[:6] == ["leaf", "nest", "nest", "nest", "handler", "main"]
        assert "[truncated: recorded depth]" in read("-i", "perf.data").stdout
    for kind, depths in (("uprobe", [1, 2, 3]), ("uretprobe", [3, 2, 1])):
        probe(record, "./handler", "-g", f"{kind}:nest")
        assert [chain.index("handler") for chain in chains(read)[:3]] == depths


def test_a_sampled_leaf_has_a_caller_that_gives_up_its_frame_early(record, read):
    Path("early.c").write_text(
        """
        volatile long sink;
        __attribute__((noipa)) int leaf(int n) { while (n--) sink++; return 0; }
        __attribute__((noipa)) int brief(int n) { sink = leaf(n); sink = 1; return 1; }
        int main(void) { return brief(50000000) - 1; }"""
    )
    run_compiler("gcc", "-O2", "-fno-omit-frame-pointer", "early.c", "-o", "early")
    record("-N", "-g", "-e", "cpu-clock:u", "./early")
    assert {chain[1] for chain in chains(read) if chain[0] == "leaf"} == {"brief"}


def test_a_go_chain_has_the_immediate_caller(record, read, go_service):
    probe(record, go_service, "-g", "uprobe:main.risky", "uretprobe:main.risky")
    assert {chain[1] for chain in chains(read)} == {"main.main.func1"}


def test_a_label_of_assembly_with_no_type_is_a_function(record):
    Path("label.c").write_text(
        r"""
        __asm__(".text\n.globl seven\nseven:\n"
        #ifdef __aarch64__
                "mov x0, 7\n"
        #else
                "mov $7, %eax\n"
        #endif
                "ret\n");
        int seven(void);
        int main(void) { return seven() + seven() - 14; }"""
    )
    subprocess.run(["cc", "-O2", "label.c", "-o", "label"], check=True)
    got = probe(record, "./label", "ucall:seven")
    assert len(got["ucall:seven"]) == 2 and column(got["ucall:seven%return"], "retval") == [7, 7]


def left_calls(chance, count):
    """A program whose functions tail-call, return or leave by longjmp as a script says.

    Returns its source, and each call that returns as (function, number, depth, result).
    """
    names, text = scripted_functions()
    for at, name in enumerate(names):
        jumps = "".join(f"if (to == {i}) return {names[i]}(n + 1);" for i in range(6) if i != at)
        text += f"""
            __attribute__((weak)) int {name}(int n) {{
                int to = *step++;
                if (to == -1) longjmp(handler, 1);
                {jumps} return -n - {at};
            }}"""
    script, truth = [], []
    for number in range(0, 10 * count, 10):
        chain, end = chance.sample(range(6), chance.randint(1, 3)), chance.choice([-1, -2])
        script += [*chain, end]
        probed = [(names[at], number + i) for i, at in enumerate(chain) if "in" in names[at]]
        result = -number - len(chain) + 1 - chain[-1]
        truth += [(*call, depth, result) for depth, call in enumerate(probed) if end == -2]
    text += f"""
        int main(void) {{
            step = (const int[]){{ {", ".join(map(str, script))} }};
            for (volatile int n = 0; n < {10 * count}; n += 10)
                if (!setjmp(handler))
                    table[*step++](n);
        }}"""
    return text, truth


@pytest.mark.parametrize("build", ["gcc -O2", "clang -Os", "gcc -O2 -fPIC -rdynamic"])
def test_a_call_that_was_left_takes_no_return_of_the_next_from_the_same_place(
    record, report, build
):
    text, truth = left_calls(random.Random(build), 300)
    Path("left.c").write_text(text)
    run_compiler(*build.split(), "-g", "left.c", "-o", "left")
    got = probe(record, "./left", "uretprobe:in_1")
    assert column(got["uretprobe:in_1"], "retval") == [c[-1] for c in truth if c[0] == "in_1"]
    probe(record, "./left", "ucall:in_*", "--field=n=arg1:s32")
    keys = ("function", "n", "depth", "retval")
    assert [tuple(call[key] for key in keys) for call in spans(report, "calls")] == truth


def test_a_jump_to_where_a_left_call_would_return_is_no_return(record):
    Path("join.c").write_text(
        """
        #include <setjmp.h>
        jmp_buf handler;
        volatile int sink;
        void odd(int n) { if (n & 1) longjmp(handler, 1); }
        void (*volatile chosen)(int) = odd;
        __attribute__((noipa)) void dispatch(int n) { chosen(n); }
        __attribute__((noipa)) void serve(int n, int wanted) {
            if (__builtin_expect(wanted, 1))
                dispatch(n);
            sink++;
        }
        int main(void) {
            for (volatile int i = 0; i < 6; i++)
                if (!setjmp(handler))
                    serve(i, i != 2 && i != 4);
        }"""
    )
    run_compiler("gcc", "-O2", "-fno-shrink-wrap", "join.c", "-o", "join")
    assert len(probe(record, "./join", "uretprobe:dispatch")["uretprobe:dispatch"]) == 1


USES = {
    "stored": "sink = f(n);",
    "tested": "if (f(n) > 9) sink++;",
    "added": "sink += f(n) * 3;",
    "as_index": "sink = words[f(n)];",
    "converted": "real = f(n);",
    "passed_on": "return f(n);",
    "unused": "f(n); sink = 1;",
    "unused_tail": "f(n);",
    "constant": "sink = f(n);",
}


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-Os"])
def test_a_result_that_llvm_has_dropped_is_absent(record, level):
    text = "volatile long sink, words[99]; volatile double real;"
    for name, use in USES.items():
        kind, result = "long" if "return" in use else "void", "7" if name == "constant" else "n + 6"
        text += f"""
            static __attribute__((noinline)) long f_{name}(long n) {{ sink++; return {result}; }}
            static __attribute__((noinline)) {kind} {name}(long n)
            {{ {use.replace("f(n)", f"f_{name}(n)")} }}"""
    calls = "".join(f"{'sink = ' * ('return' in use)}{name}(n);" for name, use in USES.items())
    Path("uses.c").write_text(f"{text}\nint main(int n, char **argv) {{ {calls} }}")
    run_compiler("clang", level, "-g", "uses.c", "-o", "uses")
    got = probe(record, "./uses", *(f"uretprobe:f_{name}" for name in USES))
    for name in USES:
        dropped = level != "-O0" and name.startswith(("unused", "constant"))
        assert column(got[f"uretprobe:f_{name}"], "retval") == [None if dropped else 7], name


def test_a_parked_goroutine_is_not_explained_by_the_others(record, report, tmp_path_factory):
    Path("parked.go").write_text(
        """package main
        import ("runtime"; "time")
        //go:noinline
        func spin() { for t := time.Now(); time.Since(t) < 50*time.Millisecond; {} }
        //go:noinline
        func other() { spin() }
        //go:noinline
        func handle(done chan int) { go func() { other(); done <- 1 }(); <-done; spin() }
        func main() { runtime.GOMAXPROCS(1);
            for i := 0; i < 4; i++ { handle(make(chan int)) } }
        """
    )
    program = build_go(tmp_path_factory, "parked.go")
    record("-N", "--off-cpu", "-g", "-e", f"ucall:{program}:main.handle", program)
    done = report("--span", "calls", "--why", "--filter", "duration > 0", "--format", "folded")
    assert "main.handle;main.spin" in done.stdout and "main.other" not in done.stdout
    assert "the time that it is parked" in done.stderr


def test_a_sleeping_call_is_not_charged_with_another_goroutines_work(
    record, report, tmp_path_factory
):
    Path("shared.go").write_text(
        """package main
        import ("runtime"; "time")
        //go:noinline
        func spin() { for t := time.Now(); time.Since(t) < 50*time.Millisecond; {} }
        //go:noinline
        func handle(n int, done chan int) {
            if n == 0 { go handle(1, done); <-done } else { spin(); done <- 1 }
        }
        func main() { runtime.GOMAXPROCS(1); handle(0, make(chan int)) }
        """
    )
    program = build_go(tmp_path_factory, "shared.go")
    record("-N", "--off-cpu", "-g", "-e", f"ucall:{program}:main.handle", program)
    done = report("--span", "calls", "--why", "--filter", "n == 0", "--format", "folded")
    assert "main.spin" not in done.stdout and "another goroutine" in done.stderr


def test_a_goroutines_time_that_is_not_known_has_its_warning(record, report, tmp_path_factory):
    Path("nap.go").write_text(
        """package main
        import "syscall"
        //go:noinline
        func nap() { syscall.Nanosleep(&syscall.Timespec{Nsec: 2000000}, nil) }
        func main() { nap() }
        """
    )
    program = build_go(tmp_path_factory, "nap.go")
    record("-N", "-F1", "--off-cpu", "-g", "-e", f"ucall:{program}:main.nap", program)
    done = report("--span", "calls", "--why", "--filter", "duration > 0")
    assert "unknown" in done.stdout and "a goroutine is followed only" in done.stderr
