# SPDX-License-Identifier: GPL-2.0
"""What the tests of names and of unwinding share."""

import re
import struct
import subprocess
from collections import Counter
from pathlib import Path

from perfdata import F_ARCH, REGS_USER, STACK_USER, USUAL, Recording

BASE = 0x7F0000000000
SP = 0x7FFF0000


def run(*command, **options):
    argv = [str(word) for word in command]
    return subprocess.run(argv, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def profile(record, *command, flags=(), event="cpu-clock:u", rate=2000):
    return record("--backend", "perf", "-e", event, "-F", rate, *flags, "--", *command)


def rows(report, *flags, keys="sym"):
    """Samples by row: by its one cell, or by a tuple of them."""
    counts = Counter[object]()
    for row in report.json("-s", keys, "--no-children", *flags)["events"][0]["rows"]:
        cells = tuple(row[key] for key in keys.split(","))
        counts[cells if len(cells) > 1 else cells[0]] += row["samples"]
    return counts


def hottest(report, *flags, keys="sym"):
    return rows(report, *flags, keys=keys).most_common(1)[0][0]


def stacks(report, *flags):
    """Samples by stack, which is a tuple of the comm and then the frames, outermost first."""
    lines = report("--format", "folded", *flags).stdout.split("\n")[:-1]
    return Counter({tuple(ln.rpartition(" ")[0].split(";")): int(ln.split()[-1]) for ln in lines})


def build_id(path):
    return re.findall(r"Build ID: (\w+)", run("readelf", "-n", path))[0]


def addresses(path):
    """Link-time addresses by symbol."""
    lines = [line.split() for line in run("nm", "--defined-only", path).splitlines()]
    return {name: int(address, 16) for address, _, name in lines}


def assemble(source, name="code.so", *flags, compiler="cc"):
    """A library in which each address is also the offset in the file."""
    Path("code.s").write_text(source + '\n.section .note.GNU-stack,"",%progbits\n')
    run(compiler, "-shared", "-nostdlib", "-Wl,--build-id", "code.s", "-o", name, *flags)
    return Path(name).resolve()


def mapping(path, **options):
    """A recording, so far with no samples, of a process that has all of a file at BASE."""
    data = Recording()
    data.event()
    data.mmap(1, BASE, 1 << 24, path, **options)
    return data


def names_at(report, data, ips, *flags, **sample):
    """The name that a report gives to each address, or None."""
    for number, ip in enumerate(ips):
        data.sample(ip=ip, time=10, cpu=number, **sample)
    data.write()
    named = {int(cpu): sym for cpu, sym in rows(report, *flags, keys="cpu,sym")}
    return [
        None if re.fullmatch("(0x)?[0-9a-f]{8,}", named[n]) else named[n] for n in sorted(named)
    ]


def function(name, *lines):
    body = "\n".join(lines)
    return f"""
        .type {name},%function
        {name}: .cfi_startproc
        {body}
        nop; nop; nop; nop; nop
        .cfi_endproc
        .size {name}, . - {name}
        """


def unwound(report, library, arch, registers, stack):
    """@registers are by perf's numbers."""
    data = Recording()
    data.features[F_ARCH] = data.string(arch)
    data.event(sample_type=USUAL | REGS_USER | STACK_USER, regs_user=sum(1 << n for n in registers))
    data.mmap(1, BASE, 1 << 24, library)
    ip = registers[8 if arch == "x86_64" else 32]
    words = struct.pack(f"{len(stack)}Q", *stack)
    data.sample(ip=ip, time=1, regs=[registers[n] for n in sorted(registers)], stack=words)
    data.write()
    (stack,) = stacks(report)
    return list(stack[1:])


def inside(library):
    """An address within each function, which may also be one to return to."""
    return {name: BASE + address + 4 for name, address in addresses(library).items()}
