# SPDX-License-Identifier: GPL-2.0
"""usage: seeds.py FOLDER

Writes FOLDER/FUZZER/seed-N for each parser whose input no host test leaves in a small file.
A fuzzer would not find its way past these formats' magic numbers and offsets by chance.
"""

import struct
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from cores import PAGE, PRINTK, Machine, Reserved, flattened, words

LIBRARY = """
extern int other(int), table[];
static inline int twice(int n) { return 2 * table[n]; }
__attribute__((noinline)) int leaf(int n) { return n < 0 ? 0 : twice(n); }
int tail(int n) { return n & 1 ? other(n) : leaf(n); }
int pick(int n, int (*call)(int)) {
    switch (n) {
    case 0: return other(3) + 1;
    case 1: return leaf(5) * 3;
    case 2: return 7;
    case 3: return table[9];
    case 4: return call(n);
    }
    return 0;
}
static void *choose(void) { return table[0] ? leaf : tail; }
int chosen(int) __attribute__((ifunc("choose")));
"""


def btf() -> list[bytes]:
    """Every type is named "a"."""

    def kind(number: int, members: int, size_or_type: int, *rest: int) -> bytes:
        return struct.pack(f"<{3 + len(rest)}I", 1, number << 24 | members, size_or_type, *rest)

    types = kind(1, 0, 4, 32) + kind(2, 0, 4) + kind(3, 0, 0, 1, 1, 8)
    types += kind(4, 2, 16, 0, 5, 0, 1, 2, 64) + kind(5, 1, 4, 1, 1, 0) + kind(6, 1, 4, 1, 7)
    types += kind(8, 0, 4) + kind(13, 1, 1, 1, 2) + kind(12, 0, 8) + kind(19, 1, 8, 1, 7, 0)
    return [
        struct.pack("<HBB5I", 0xEB9F, 1, 0, 24, 0, len(types), len(types), 3) + types + b"\0a\0"
    ]


def go_tables() -> list[bytes]:
    """One function of 16 bytes, in Go 1.20's layout, for each of the 64-bit machines."""
    parts = [b"runtime.mcall\0", bytes(4), b"main.go\0", b"\0\2\x10\0"]
    parts.append(struct.pack("<3I11I", 0, 12, 16, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0))
    offsets = [72 + sum(map(len, parts[:index])) for index in range(len(parts))]
    table = struct.pack("<IHBB", 0xFFFFFFF1, 0, 1, 8) + words(1, 1, 0, *offsets) + b"".join(parts)
    return [table + bytes(padding) for padding in range(3)]


def usdt_notes() -> list[bytes]:
    operands = b"-4@%edi 8@-16(%rbp) 1@$5 4@counter+8(%rip) 8@(%rax,%rdx,8) 8@[sp, 16] -4@x1"
    body = words(0x1000, 0x2000, 0x3000) + b"provider\0name\0" + operands + b"\0"
    note = struct.pack("<III", 8, len(body), 3) + b"stapsdt\0" + body + bytes(-len(body) % 4)
    return [note, operands]


def machine() -> Machine:
    box = Machine(cpus=1, ring_size=PAGE)
    event = box.event("drv:rx")
    box.write(box.site(event), 10, words(1))
    box.overwritten(event, 1, 5, 6)
    box.printk(box.event("drv:printk", 1 | PRINTK), 20, "%s %*d %llx %pe", "text", 3, 4, 5, -2)
    return box


def dumps(folder: Path) -> list[bytes]:
    """The fuzzer reads the box itself when the size is a multiple of 3."""
    box = machine()
    box.build_box()
    core = box.dump(folder / "vmcore").read_bytes()
    memory = bytes(box.memory).ljust(3 * PAGE, b"\0")
    root = box.BASE + memory.index(b"profring-box")
    saved = b"profring-saved1\0" + words(48 + len(memory), root, box.BASE, len(memory)) + memory
    qemu = b"QEVM" + struct.pack(">IBI4sBIB3sQ", 3, 7, 4, b"virt", 1, 0, 3, b"ram", 0)
    qemu += struct.pack(">QB3sQ", len(memory) | 4, 3, b"ram", len(memory))
    for at in range(0, len(memory), PAGE):
        qemu += struct.pack(">QB3s", at | 8, 3, b"ram") + memory[at : at + PAGE]
    qemu += struct.pack(">QBIQ", 0x10, 3, 0, 0x10)
    return [dump + bytes(-len(dump) % 3) for dump in (core, flattened(core), saved, qemu)]


def reserved_memory() -> list[bytes]:
    """The description's items and then the CPU's part, as halves of the input."""
    memory = Reserved(machine())
    for time in (10, 20, 30):
        memory.write(memory.machine.sites[0], time, words(time), comm=b"name")
    memory.finish()
    log = memory.DESCRIPTION
    # The fuzzer's memory is smaller, so half as many sealed words come before its log.
    part = memory.memory[log : log + memory.SEALED // 2] + memory.memory[memory.LOG :]
    return [bytes(memory.memory[1024 : 1024 + 2048] + part[:2048])]


def libraries(folder: Path) -> list[bytes]:
    flags = "-O2 -g -fPIC -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro -xc -".split()
    built = []
    for variant in (["cc"], ["cc", "-gdwarf-4"], ["cc", "-gz"], ["cc", "-c"], ["clang"]):
        command = [*variant, *flags, "-w", "-o", str(folder / "lib.so")]
        subprocess.run(command, input=LIBRARY.encode(), check=True)
        built.append((folder / "lib.so").read_bytes())
    return built


def main() -> None:
    with TemporaryDirectory() as name:
        seeds = {
            "btf": btf(),
            "control": [b"enable\ndisable drv:rx\nsnapshot\0ping\nstop"],
            "elf": libraries(Path(name)),
            "go-table": go_tables(),
            "probe-spec": [
                b"name=f->f_path.dentry->d_name.name:string",
                b"text=arg1:string[f->f_pos]",
                b"n=+8(*%di):s32",
                b"shop::price(int)\n_ZN4shop5priceEi.constprop.0",
            ],
            "program": libraries(Path(name)),
            "reserved": reserved_memory(),
            "usdt": usdt_notes(),
            "vmcore": dumps(Path(name)),
        }
    for fuzzer, inputs in seeds.items():
        folder = Path(sys.argv[1], fuzzer)
        folder.mkdir(parents=True, exist_ok=True)
        for index, data in enumerate(inputs):
            (folder / f"seed-{index}").write_bytes(data)


main()
