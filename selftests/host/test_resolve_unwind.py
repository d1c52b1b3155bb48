# SPDX-License-Identifier: GPL-2.0
"""Stacks without frame pointers."""

import os
import subprocess

import pytest
from naming import SP, assemble, function, inside, profile, run, stacks, unwound

NO_FRAMES = ("-O2", "-fomit-frame-pointer", "-fno-ipa-icf")
x86_only = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs an x86 assembler")


def assert_whole(report, *callers, leaf):
    """Every sample in @leaf has all of @callers, from the root down."""
    found = {stack: n for stack, n in stacks(report, "--no-inline").items() if stack[-1] == leaf}
    assert sum(found.values()) > 10
    for stack in found:
        assert stack[1] == callers[0]
        assert [frame for frame in stack if frame in callers] == list(callers)


@pytest.mark.parametrize("flags", ["-pie", "-static", "-fuse-ld=lld"])
def test_through_a_callback_and_a_signal(record, report, compile_program, flags):
    program = compile_program("lives.c", *NO_FRAMES, flags)
    profile(record, program, "signal", flags=["--call-graph", "dwarf,16384"])
    callers = ["_start", "main", "take_signal", "compare_slowly", "handler"]
    assert_whole(report, *callers, leaf="in_handler")


@pytest.mark.parallel
def test_recording_made_by_perf(report, compile_program):
    flags = ["-q", "-N", "--no-bpf-event", "-e", "cpu-clock:u", "--call-graph", "dwarf,16384"]
    program = compile_program("lives.c", *NO_FRAMES)
    run("perf", "record", "-o", "perf.data", *flags, program, "signal", stdin=subprocess.DEVNULL)
    assert_whole(report, "_start", "main", "compare_slowly", "handler", leaf="in_handler")
    assert stacks(report, "-j", 1) == stacks(report, "-j", 4)


@pytest.mark.parametrize("life", ["plt", "vdso"])
@pytest.mark.parametrize("linker", ["-pie", "-fuse-ld=lld"])
def test_out_of_stubs_and_the_vdso(record, report, compile_program, life, linker):
    program = compile_program("lives.c", *NO_FRAMES, linker)
    profile(record, program, life, flags=["--call-graph", "dwarf"], rate=5000)
    busy = [s for s in stacks(report, "--no-inline") if "clock_get" in s[-1] or "cancel" in s[-1]]
    assert busy and all(stack[1] == "_start" for stack in busy)


def test_rules_in_debug_frame(record, report, compile_program):
    program = compile_program("hot.c", *NO_FRAMES, "-fno-asynchronous-unwind-tables")
    profile(record, program, flags=["--call-graph", "dwarf"])
    assert_whole(report, "_start", leaf="hot_function")


@x86_only
def test_realigned_stack_and_a_popped_register(report):
    library = assemble(
        function("leaf", ".cfi_offset rbp, -16")
        # The CFA is the word at rbp - 8.
        + function("realigned", ".cfi_escape 0x0f, 3, 0x76, 0x78, 0x06")
        + function("root", ".cfi_undefined rip")
    )
    at = inside(library)
    stack = [at["realigned"], SP + 32, 0, at["root"], at["leaf"]]
    registers = {6: SP + 16, 7: SP, 8: at["leaf"]}
    assert unwound(report, library, "x86_64", registers, stack) == ["root", "realigned", "leaf"]
    cut = unwound(report, library, "x86_64", registers, stack[:3])
    assert cut == ["[truncated: stack copy]", "realigned", "leaf"]


@x86_only
def test_frame_pointer_serves_where_there_is_no_rule_and_may_not_loop(report):
    bare = "bare: push %rbp; mov %rsp, %rbp; .fill 16, 1, 0x90"
    library = assemble(function("root", ".cfi_undefined rip") + bare)
    at = inside(library)
    registers = {6: SP, 7: SP, 8: at["bare"]}
    assert unwound(report, library, "x86_64", registers, [0, at["root"]]) == ["root", "bare"]
    looped = unwound(report, library, "x86_64", registers, [SP, at["bare"]])
    assert looped == ["[truncated: no unwind rule]", "bare"]


@x86_only
@pytest.mark.parametrize(
    "rules",
    [
        # Offset, register and expression, each for register 2**33, which has no bearing.
        ".cfi_escape 0x05, 0x80, 0x80, 0x80, 0x80, 0x20, 1",
        ".cfi_escape 0x09, 0x80, 0x80, 0x80, 0x80, 0x20, 1",
        ".cfi_escape 0x10, 0x80, 0x80, 0x80, 0x80, 0x20, 1, 0x30",
        ".cfi_remember_state\n.cfi_def_cfa_offset 64\n.cfi_undefined rip\n.cfi_restore_state",
        ".cfi_offset rip, -64\n.cfi_restore rip",
        # An expression for the CFA, and then a register again, with the offset from before.
        ".cfi_escape 0x0f, 2, 0x76, 0\n.cfi_def_cfa_register rsp",
    ],
)
def test_rules_that_end_where_they_began(report, rules):
    library = assemble(function("leaf", "nop", rules) + function("root", ".cfi_undefined rip"))
    at = inside(library)
    registers = {6: 0, 7: SP, 8: at["leaf"]}
    assert unwound(report, library, "x86_64", registers, [at["root"]]) == ["root", "leaf"]


def test_arm64_leaf_signed_return_and_signal(report):
    saves = [".cfi_def_cfa_offset 16", ".cfi_offset 29, -16", ".cfi_offset 30, -8"]
    library = assemble(
        function("leaf")
        + function("handler", ".cfi_negate_ra_state", *saves)
        + "nop\nsigreturn: mov x8, #139\nsvc #0\n"
        + function("interrupted")
        + function("root", ".cfi_undefined 30"),
        compiler="aarch64-linux-gnu-gcc",
    )
    at = inside(library)
    context = [0] * (39 + 30) + [at["root"], SP + 1024, at["interrupted"] - 4]
    stack = [0, at["sigreturn"] - 4 | 0x5A << 48, *context]
    registers = {29: 0, 30: at["handler"], 31: SP, 32: at["leaf"]}
    frames = unwound(report, library, "aarch64", registers, stack)
    assert frames[:2] + frames[3:] == ["root", "interrupted", "handler", "leaf"]


@x86_only
def test_32_bit_process(record, report, tmp_path):
    (tmp_path / "narrow.c").write_text(
        """__attribute__((noinline)) void leaf(void) { for (volatile int i = 1 << 27; i--;); }
        __attribute__((noinline)) void middle(int n) { volatile char a[n]; leaf(); a[0] = 0; }
        void _start(void) { middle(99); __asm__("int $0x80" :: "a"(1), "b"(0)); }"""
    )
    run("cc", "-m32", "-static", "-nostdlib", *NO_FRAMES, "-fno-ipa-cp", "narrow.c", "-o", "narrow")
    if subprocess.run(["sh", "-c", "./narrow"], capture_output=True).returncode:
        pytest.skip("this kernel runs no 32-bit programs")
    profile(record, "./narrow", flags=["--call-graph", "dwarf"])
    assert stacks(report).most_common(1)[0][0][-3:] == ("_start", "middle", "leaf")
