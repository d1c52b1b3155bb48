# SPDX-License-Identifier: GPL-2.0
"""Fields read as their types say, and a filter takes what the dump shows, live as on a file."""

import operator
import os
import platform
import shutil
import subprocess
from pathlib import Path

import perfdata
import pytest
from live import records, tracing
from tracingdata import add_tracepoint, payload

DEV = "((unsigned int) ((REC->a) >> 20)), ((unsigned int) ((REC->a) & ((1U << 20) - 1)))"
FLAGS = '__print_flags(REC->a, "|", { 3, "BOTH" }, { 0x4000, "C" }, { 1, "A" })'
STATE = '(REC->a & 3) ? __print_flags(REC->a & 3, "|", { 1, "S" }, { 2, "D" }) : "R", '
STATE += 'REC->a & 0x1000 ? "+" : ""'
VALUES = [0, 1, 2, 3, 4, 0x1000, 0x1001, 0x1104, 0x1180, 0x4001, 0x4003, 0x8001, 254 << 20 | 3]
SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


def samples(read, *flags):
    return read.json_lines("-i", "perf.data", "--show", "samples", *flags)


def write_values(printed):
    data = perfdata.Recording()
    add_tracepoint(data, "demo:one", [("unsigned long a", 8, 8, 0)], printed)
    data.kernel_mmap(0x1000, 0x1000)
    for time, value in enumerate(VALUES, 1):
        data.sample(time=time, raw=payload(data, "Q", value))
    Path("kallsyms").write_text("1000 T _text\n1100 T work\n1200 T _etext\n")
    data.write()
    return ("--kallsyms", "kallsyms")


@pytest.mark.parametrize(
    "printed",
    [
        f'"%d,%d", {DEV}',
        f'"%s", {FLAGS}',
        f'"%s%s", {STATE}',
        "\"%c\", REC->a ? 'W' : 'R'",
        '"%s", __print_symbolic(REC->a >> 12 & 15, { 1, "ONE" }, { 4, "FOUR" })',
        '"%pS", (void *)REC->a',
    ],
)
def test_a_filter_keeps_just_the_records_that_show_its_word(read, printed):
    names = write_values(printed)
    shown = {s["fields"]["a"]: s.get("text", {}).get("a") for s in samples(read, *names)}
    words = {word for word in shown.values() if word and not word.startswith(("0x", "("))}
    assert len(words) > 1
    for word in words:
        kept = [s["fields"]["a"] for s in samples(read, *names, "--filter", f"a == {word}")]
        assert kept == [value for value in VALUES if shown[value] == word]


def test_a_function_stands_for_all_its_addresses_and_a_flag_for_its_bit(read, report):
    names = write_values('"%pS", (void *)REC->a')
    for test in ("a == work", "a ~ w*k"):
        kept = [s["fields"]["a"] for s in samples(read, *names, "--filter", test)]
        assert kept == [0x1104, 0x1180]
        assert report.json(*names, "--filter", test)["events"][0]["samples"] == 2
    write_values(f'"%s", {FLAGS}')
    assert [s["fields"]["a"] for s in samples(read, "--filter", "a & C")] == [0x4001, 0x4003]
    refusal = read("-i", "perf.data", "--filter", "a == Q", status=2).stderr
    assert "'Q' is no value of a" in refusal and "BOTH, C, A" in refusal


def test_a_flag_that_is_never_shown_alone_has_its_bit(read):
    write_values(f'"%s%s", REC->a & 1 ? "" : "EVEN|", {FLAGS}')
    assert [s["fields"]["a"] for s in samples(read, "--filter", "a & C")] == [0x4001, 0x4003]
    kept = [s["fields"]["a"] for s in samples(read, "--filter", "a & C|A")]
    assert kept == [value for value in VALUES if value & 0x4001]


def test_an_address_that_is_kept_as_a_number(read):
    data = perfdata.Recording()
    add_tracepoint(data, "demo:one", [("__be32 ip", 8, 4, 0)], '"ip=%pI4", &REC->ip')
    data.sample(time=1, raw=payload(data, "4B", 10, 0, 0, 1))
    assert read("-i", data.write(), "--filter", "ip == 10.0.0.1").stdout.endswith("ip=10.0.0.1\n")


PORT = "( __u16)(__be16)(REC->port)"
PORTS = [22, 80, 443, 8080, 20480]
# What ntohs() expands to where the kernel uses the compiler's builtin, and where it does not.
SWAPS = [
    f"(__u16)__builtin_bswap16((__u16)({PORT}))",
    f"(__u16)(__builtin_constant_p({PORT}) ? ((__u16)( (((__u16)({PORT}) & (__u16)0x00ffU) << 8) | "
    f"(((__u16)({PORT}) & (__u16)0xff00U) >> 8))) : __fswab16({PORT}))",
    "ntohs(REC->port)",
]


def write_ports(printed, size=2):
    data = perfdata.Recording()
    add_tracepoint(data, "demo:one", [(f"u{8 * size} port", 8, size, 0)], printed)
    for time, port in enumerate(PORTS, 1):
        data.sample(time=time, raw=payload(data, "4s", port.to_bytes(2, "big")))
    data.write()


def ports_kept(read, test):
    return [sample["text"]["port"] for sample in samples(read, "--filter", test)]


@pytest.mark.parametrize("swap, size", [*((swap, 2) for swap in SWAPS), (SWAPS[0], 4)])
def test_a_number_in_network_order_is_shown_and_compared_as_printed(read, report, swap, size):
    write_ports(f'"port=%u", {swap}', size)
    for view in ("text", "script"):
        assert "port=8080\n" in read("-i", "perf.data", "--format", view).stdout
    assert samples(read)[1]["fields"]["port"] == 20480
    for sign, holds in {**SIGNS, "&": operator.and_}.items():
        assert ports_kept(read, f"port {sign} 80") == [str(p) for p in PORTS if holds(p, 80)]
    assert " 8080" in report("-s", "port").stdout
    assert report.json("--value", "port")["events"][0]["value"]["sum"] == sum(PORTS)


def test_a_number_in_network_order_may_have_names_and_a_base(read):
    write_ports(f'"%s", __print_symbolic({SWAPS[0]}, {{ 443, "tls" }}, {{ 8080, "web" }})')
    assert ports_kept(read, "port == web || port == 22") == ["22", "web"]
    assert ports_kept(read, "port > tls") == ["web", "20480"]
    for printed in ("%x", "port=0x%04x"):
        write_ports(f'"{printed}", {SWAPS[0]}')
        assert ports_kept(read, "port == 0x1bb") == ["0x1bb"]


def test_small_items_and_an_empty_mask(read):
    data = perfdata.Recording()
    types = ["s8[] small", "bool[] flags", "u32[] states", "cpumask_t cpus"]
    fields = [(f"__data_loc {each}", 8 + 4 * i, 4, int(i == 0)) for i, each in enumerate(types)]
    add_tracepoint(data, "demo:one", fields, '"%s", __get_cpumask(cpus)')
    places = (2 << 16 | 24, 2 << 16 | 26, 4 << 16 | 28, 8 << 16 | 32)
    data.sample(time=1, raw=payload(data, "4I", *places) + data.pack("4bIQ", -1, -2, 0, 1, 3, 0))
    text = read("-i", data.write()).stdout
    assert text.endswith("small=[-1,-2] flags=[0,1] states=[3] cpus=none\n")


def test_dynamic_arrays_masks_and_relative_strings(read):
    data = perfdata.Recording()
    fields = [
        ("__data_loc cpumask_t cpus", 8, 4, 0),
        ("__data_loc access_t[] list", 12, 4, 0),
        ("__rel_loc char[] name", 16, 4, 0),
    ]
    printed = '"%s %s", __get_cpumask(cpus), __print_array(__get_dynamic_array(list), 2, 2)'
    add_tracepoint(data, "demo:one", fields, printed)
    for time, name in enumerate((b"first", b"second"), 1):
        places = (8 << 16 | 20, 4 << 16 | 28, 8 << 16 | 12)
        data.sample(
            time=time, raw=payload(data, "3I", *places) + data.pack("Q2H8s", 39, 7, 9, name)
        )
    text = read("-i", data.write(), "--filter", "name == second").stdout
    assert text.split("demo:one: ")[1:] == ["cpus=0-2,5 list=[7,9] name=second\n"]
    kept = ["cpus == 0-2,5", "cpus == CPUS{5,0,1,2}", "cpus & 5-9", "list == [7,9]", "list ~ *9?"]
    for test in (*kept, "cpus == 0-2", "cpus != CPUS{0-2,5}", "cpus & CPUS{3,64}"):
        assert len(samples(read, "--filter", test)) == 2 * (test in kept)


def test_a_system_calls_argument_is_signed_whatever_the_registers_high_bits(
    read, record, compile_program
):
    numbers = [-(2**31), -100, -1, 0, 1, 5, 2**31 - 1]
    registers = [n & 0xFFFFFFFF | high << 32 for n in numbers for high in (0, 77, 2**32 - 1)]
    tests = [("==", -100), ("!=", 0), ("<", 0), ("<", -(2**31)), ("<", 5), (">=", -1), (">=", 2)]
    event = ("-e", "syscalls:sys_enter_getpgid")
    for sign, value in tests:
        test = ("--filter", f"pid {sign} {value}")
        tracing(record)(*event, *test, "--", compile_program("arguments.c"), *registers)
        expected = [n for n in numbers for _ in range(3) if SIGNS[sign](n, value)]
        assert [s["fields"]["pid"] for s in records()] == expected
        assert [s["fields"]["pid"] for s in samples(read, *test)] == expected


@pytest.mark.parametrize("pattern", ["7zip*", "*pack", "!*", "[^7!]zip*"])
def test_a_glob_means_the_same_live_as_on_a_file(read, record, pattern):
    names = ["7zip-pack", "gzip-pack", "7zip-test", "!bang"]
    for name in names:
        shutil.copy(shutil.which("true"), name)
    job = ("--", "sh", "-c", "; ".join(f"./'{name}'" for name in names))
    test = ("--filter", f'newcomm ~ "{pattern}"')
    tracing(record)("-e", "task:task_rename", *job)
    afterwards = [s["fields"]["newcomm"] for s in samples(read, *test)]
    record("-e", "task:task_rename", *test, *job)
    assert [s["fields"]["newcomm"] for s in records()] == afterwards != []


@pytest.mark.parametrize(
    "event, field, word",
    [
        ("sched:sched_switch", "prev_state", "S"),
        ("timer:hrtimer_start", "function", "hrtimer_wakeup"),
        ("raw_syscalls:sys_enter", "id", "clock_nanosleep"),
    ],
)
def test_a_live_filter_takes_the_word_that_is_shown(record, event, field, word):
    job = "for i in 1 2 3; do sleep 0.2 & done; wait"
    tracing(record)("-e", event, "--filter", f"{field} == {word}", "--", "sh", "-c", job)
    shown = [sample["text"][field] for sample in records()]
    assert len(shown) >= 3 and set(shown) == {word}


def test_an_enum_that_the_format_leaves_by_name_is_shown_by_name(record):
    if not Path("/sys/kernel/btf/vmlinux").exists():
        pytest.skip("needs a kernel with BTF")
    test = ("--filter", "function == hrtimer_wakeup")
    tracing(record)("-e", "timer:hrtimer_start", *test, "--", "sleep", "0.01")
    assert {sample["fields"]["mode"] for sample in records()} == {"REL"}


def test_a_32_bit_programs_calls_have_their_own_names(read, report):
    data = perfdata.Recording()
    data.features[perfdata.F_ARCH] = data.string("x86_64")
    add_tracepoint(data, "raw_syscalls:sys_enter", [("long id", 8, 8, 1)])
    for pid, vdso in ((1, 0xF7F00000), (2, 0x7FFF00000000)):
        data.comm(pid, f"p{pid}")
        data.mmap(pid, vdso, 0x2000, "[vdso]")
        data.sample(pid, time=pid, raw=payload(data, "q", 4))
    data.write()
    names = ["write", "stat"] if platform.machine() == "x86_64" else [None, None]
    assert [s.get("text", {}).get("id") for s in samples(read)] == names
    rows = report.json("-s", "id")["events"][0]["rows"]
    assert {(row["id"], row.get("text", {}).get("id")) for row in rows} == {(4, n) for n in names}
    if names[0]:
        assert [s["pid"] for s in samples(read, "--filter", "id == write")] == [1]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_a_32_bit_programs_call_is_the_same_live_as_on_a_file(read, record):
    """close is 6 for this program, whose read has the number of a 64-bit program's close."""
    calls = [(6, 77), (3, 77), (6, 78), (1, 0)]
    code = "".join(f"mov ${n}, %eax; mov ${fd}, %ebx; int $0x80\n" for n, fd in calls)
    Path("old.s").write_text(f".globl _start\n_start: {code}")
    subprocess.run(["cc", "-m32", "-nostdlib", "-static", "old.s", "-o", "old"], check=True)
    job = ("--", "sh", "-c", "./old; :")

    def calls_of(found):
        return [
            (s["comm"], s["text"]["id"])
            for s in found
            if s["comm"] == "old" or s["text"]["id"] == "close"
        ]

    tracing(record)("-e", "raw_syscalls:sys_enter", "-o", "all.data", *job)
    for test, own in (("id == close", ["close"] * 2), ("id != close", ["read", "exit"])):
        record("-e", "raw_syscalls:sys_enter", "--filter", test, *job)
        live = calls_of(records())
        assert [name for comm, name in live if comm == "old"] == own
        lines = read.json_lines("-i", "all.data", "--filter", test)
        assert live == calls_of(line for line in lines if "fields" in line)


def test_comm_and_cpu_are_the_running_threads_live_and_on_a_file(read, record):
    shutil.copy(shutil.which("echo"), "teller")
    cpus = sorted(os.sched_getaffinity(0))
    job = f"echo; taskset -c {cpus[0]} ./teller a; taskset -c {cpus[-1]} ./teller bb"
    event, job = ("-e", "syscalls:sys_enter_write"), ("--", "sh", "-c", job)
    tracing(record)(*event, "-o", "all.data", *job)
    last = [2, 3] if len(cpus) == 1 else [3]
    for test, kept in (("comm != teller", [1]), (f"COMM ~ tel* && cpu == {cpus[-1]}", last)):
        record(*event, "--filter", test, *job)
        assert [s["fields"]["count"] for s in records()] == kept
        lines = read.json_lines("-i", "all.data", "--filter", test)
        assert [line["fields"]["count"] for line in lines if "fields" in line] == kept


def test_a_thread_that_has_lost_its_id_keeps_its_name(read, report):
    data = perfdata.Recording()
    add_tracepoint(data, "sched:sched_switch", [("long a", 8, 8, 1)])
    data.comm(1, "brief")
    data.sample(2**32 - 1, time=5, raw=payload(data, "q", 0))
    data.write()
    assert [(s["tid"], s["comm"]) for s in samples(read)] == [(1, "brief")]
    assert [row["comm"] for row in report.json("-s", "comm")["events"][0]["rows"]] == ["brief"]
