# SPDX-License-Identifier: GPL-2.0
"""Fields in the words of their event's print format."""

import ipaddress
import re
from pathlib import Path

import perfdata
import pytest
from live import perf, tracing
from tracingdata import add_tracepoint, payload

DEV = "((unsigned int) ((REC->a) >> 20)), ((unsigned int) ((REC->a) & ((1U << 20) - 1)))"
FLAGS = '__print_flags(REC->a, "|", { (1UL << 0) | 2, "BOTH" }, { ((gfp_t)4u), "C" }, { 1, "A" })'
STATE = (
    '(REC->a & 255) ? __print_flags(REC->a & 255, "|", { 1, "S" }) : "R", REC->a & 256 ? "+" : ""'
)


def one_value(read, printed, value, name="demo:one", field="a", data=None):
    """The value in text, in JSON's "text", and the whole of the script line's payload."""
    data = data or perfdata.Recording()
    add_tracepoint(data, name, [(f"unsigned long {field}", 8, 8, 0)], printed)
    data.kernel_mmap(0x1000, 0x1000)
    data.sample(time=1, raw=payload(data, "Q", value))
    Path("kallsyms").write_text("1000 T _text\n1100 T work\n1200 T _etext\n")
    args = ["-i", data.write(), "--kallsyms", "kallsyms", "--show", "samples"]
    (line,) = read.json_lines(*args)
    assert line["fields"] == {field: value}
    shown = read(*args).stdout.rstrip("\n").split(f" {field}=")[1]
    return shown, line.get("text", {}).get(field), read(*args, "-F", "trace").stdout.rstrip("\n")


@pytest.mark.parametrize(
    "printed, value, words, line",
    [
        (f'"dev %d,%d", {DEV}', 254 << 20 | 3, "254,3", "dev 254,3"),
        ('"%u [%s]", REC->a, __print_symbolic(REC->a, { 1, "WRITE" })', 1, "WRITE", "1 [WRITE]"),
        ('"%s", __print_symbolic(REC->a, { UNKNOWN, "X" }, { 1, "Y" })', 5, None, "0x5"),
        (f'"%s", {FLAGS}', 15, "BOTH|C|0x8", "BOTH|C|0x8"),
        (f'"[%s]", {FLAGS}', 0, None, "[]"),
        (f'"state=%s%s", {STATE}', 256, "R+", "state=R+"),
        (f'"state=%s%s", {STATE}', 1, "S", "state=S"),
        ("\"%c\", REC->a ? 'W' : 'R'", 1, "W", "W"),
        ('"at %pS", (void *)REC->a', 0x1104, "work+0x4", "at work+0x4"),
        ('"%ps", REC->a', 0x1104, "work", "work"),
        ('"%ps", REC->a', 0x9000, "0x9000", "0x9000"),
        ('"mask %08lx", REC->a', 255, "0xff", "mask 000000ff"),
        ('"%*d", (int)REC->a, 1', 2**31 - 1, None, " " * 255 + "1"),
        ('"%s", __print_symbolic(REC->a, { 1, !"a" })', 1, None, "0x1"),
        ('"%lu pages, 100%%", REC->a >> 12', 8192, None, "2 pages, 100%"),
        ('"%-4d|%+d %5.2s", (s8)REC->a, 1 + 2 * 3, "abc"', 255, None, "-1  |+7    ab"),
    ],
)
def test_a_value_reads_as_its_format_prints_it(read, printed, value, words, line):
    assert one_value(read, printed, value) == (words or str(value), words, line)


@pytest.mark.parametrize("key, prefix", [("a", ""), ("trace", "a=")])
def test_a_reports_rows_have_the_words_and_its_json_the_numbers_too(read, report, key, prefix):
    one_value(read, '"at %pS", (void *)REC->a', 0x1104)
    flags = ("--kallsyms", "kallsyms", "-s", key)
    assert report(*flags, "-q").stdout.split() == ["100.00%", f"{prefix}work+0x4"]
    (row,) = report.json(*flags)["events"][0]["rows"]
    assert (str(row[key]), row["text"]) == (f"{prefix}4356", {key: f"{prefix}work+0x4"})


def test_an_argument_that_cannot_be_parsed_spoils_no_other(read):
    printed = '"%s %s", ({ char *p = f(1, ","); p; }), REC->a ? "yes" : "no"'
    assert one_value(read, printed, 1) == ("yes", "yes", "a=yes")


@pytest.mark.parametrize(
    "arch, name", [("x86_64", "write"), ("aarch64", "io_destroy"), ("m", None)]
)
def test_a_system_call_has_its_architectures_name(read, arch, name):
    data = perfdata.Recording()
    data.features[perfdata.F_ARCH] = data.string(arch)
    got = one_value(read, '"NR %ld", REC->id', 1, "raw_syscalls:sys_enter", "id", data)
    assert got == (name or "1", name, "NR 1")


def test_a_constant_string_is_found_by_its_address_and_stays_text(read):
    data = perfdata.Recording()
    add_tracepoint(data, "demo:one", [("const char * s", 8, 8, 0)], '"%s", REC->s')
    strings = b'0xffff0010 : "Start \x1b tick"\n'
    section = data.features[perfdata.F_TRACING_DATA][:-12]
    data.features[perfdata.F_TRACING_DATA] = section + data.pack("I", len(strings)) + strings
    data.sample(time=1, raw=payload(data, "Q", 0xFFFF0010))
    data.sample(time=2, raw=payload(data, "Q", 0xFFFF0020))
    assert re.findall(" s=(.*)", read("-i", data.write()).stdout) == [
        r'"Start \x1b tick"',
        "0xffff0020",
    ]


@pytest.mark.parametrize(
    "conversion, raw, words",
    [
        ("pI4", bytes([10, 0, 0, 7]), "10.0.0.7"),
        ("pI6c", ipaddress.ip_address("fe80::1").packed, "fe80::1"),
        ("pISpc", bytes([2, 0, 1, 187, 10, 0, 0, 7]), "10.0.0.7:443"),
        ("pM", bytes(range(6)), "00:01:02:03:04:05"),
        ("pU", bytes(range(16)), "00010203-0405-0607-0809-0a0b0c0d0e0f"),
    ],
)
def test_addresses_read_as_the_kernel_prints_them(read, conversion, raw, words):
    data = perfdata.Recording()
    add_tracepoint(data, "demo:one", [("__u8 a[16]", 8, 16, 0)], f'"a=%{conversion}", REC->a')
    data.sample(time=1, raw=payload(data, "16s", raw))
    assert read("-i", data.write()).stdout.endswith(f" a={words}\n")


def test_the_running_kernels_formats_print_as_in_perf(read, record):
    events = "kmem:kmalloc,kmem:kfree,sched:sched_process_exec,raw_syscalls:sys_enter"
    tracing(record)("-e", events, "--", "true")
    ours, theirs = read("-i", "perf.data", "-F", "trace").stdout, perf(
        "script", "-F", "trace:trace"
    )
    # perf 6.1 leaves the symbol of %pS out, or puts a stray word before it.
    assert [line.split()[1:] for line in ours.splitlines()] == [
        line.split()[1:] for line in theirs.splitlines()
    ]
    text = read("-i", "perf.data").stdout
    assert re.search(r"call_site=[a-z_][\w.]+\+0x\w+ .* gfp_flags=GFP_KERNEL", text)
    assert " id=exit_group " in text
