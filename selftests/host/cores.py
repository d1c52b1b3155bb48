# SPDX-License-Identifier: GPL-2.0
"""Writes synthetic crash dumps with a black box in them, as <linux/profring_abi.h> lays it out."""

import struct
from pathlib import Path

from perfdata import padded

PAGE = 4096
TYPED, PRINTK = 1, 4
VARIES = 0xFFFFFFFF
IP = 0xFFFFFFFFC0001010
COMMON = (
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
    "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
    "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
)
NUMBER = '\tfield:u64 n;\toffset:12;\tsize:8;\tsigned:0;\n\nprint fmt: "n=%llu", REC->n\n'
MESSAGE = (
    "\tfield:__data_loc char[] message;\toffset:12;\tsize:4;\tsigned:0;\n\n"
    'print fmt: "message=%s", __get_str(message)\n'
)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))


def arguments(*values):
    """A printk's."""
    return b"".join(padded(v) if isinstance(v, str) else words(v) for v in values)


def item(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<II", kind, 8 + len(body)) + body


class Ring:
    def __init__(self, size, start):
        self.data, self.oldest, self.head = bytearray(size), start, start
        self.whole, self.losses = [], {}

    def put(self, record):
        for at, byte in enumerate(record, self.head):
            self.data[at % len(self.data)] = byte
        self.head += len(record)


class Machine:
    """Its memory begins at BASE, and is packed so that a dump is small enough to seed a fuzzer."""

    BASE = 0x40000000

    def __init__(self, cpus=2, ring_size=2 * PAGE, start=0):
        self.rings = [Ring(ring_size, start) for _ in range(cpus)]
        self.events, self.sites, self.memory = [], [], bytearray(8)

    def event(self, name, flags=TYPED):
        head = f"name: {name.split(':')[1]}\nID: {40000 + len(self.events)}\nformat:\n{COMMON}"
        fields = MESSAGE if flags & PRINTK else NUMBER
        self.events.append((name, flags, head + fields if flags else ""))
        return len(self.events) - 1

    def site(self, event, size=8, text=""):
        # The numbers fill both of the places that a record has for them.
        self.sites.append((len(self.sites) * 131, size, event, text))
        return self.sites[-1]

    def write(self, site, time, payload, cpu=0, pid=7, tid=8, context=0):
        number, size, _, _ = site
        info = 1 << 31 | tid | context << 22 | (number & 127) << 24 | pid << 32 | number >> 7 << 54
        extent = words(IP << 16 | len(payload)) if size == VARIES else b""
        self.rings[cpu].put(words(info, time) + extent + payload + bytes(-len(payload) % 8))

    def printk(self, event, time, text, *values):
        self.write(self.site(event, VARIES, text), time, arguments(*values))

    def overwritten(self, event, count, first, last, end=0, cpu=0):
        lasts = [0, 0, last, end] if count & 1 else [last, end, 0, 0]
        self.rings[cpu].losses[event] = words(count, first, *lasts, 0, 0)

    def page(self, data):
        self.memory += data
        return self.BASE + len(self.memory) - len(data)

    def catalog(self):
        out, losses = b"", []
        for cpu, ring in enumerate(self.rings):
            starts = range(0, len(ring.data), PAGE)
            pages = [self.page(bytes(ring.data[at : at + PAGE])) for at in reversed(starts)][::-1]
            state = words(ring.head, 0, ring.oldest, 0, *sum(ring.whole, ())).ljust(128, b"\0")
            state += b"".join(ring.losses.get(e, bytes(64)) for e in range(len(self.events)))
            losses.append(self.page(state) + 128)
            head = struct.pack("<II", cpu, PAGE) + words(len(ring.data), losses[-1] - 128)
            out += item(1, head + words(*pages))
        for index, (name, flags, text) in enumerate(self.events):
            head = struct.pack("<IIII128s", 40000 + index, flags, len(losses), 0, name.encode())
            out += item(2, head + words(*(at + 64 * index for at in losses)) + padded(text, 1))
        for number, size, event, text in self.sites:
            strings = padded(text, 1) + padded("drv_irq+0x10/0x80 [drv]", 1)
            out += item(3, struct.pack("<IIIIQ", number, size, event, 0, IP) + strings)
        return out + item(99, b"of a later version")

    def build_box(self, created=1, moved=0):
        catalog, following = self.catalog(), 0
        for at in reversed(range(0, len(catalog), PAGE - 8)):
            following = self.page(words(following) + catalog[at : at + PAGE - 8])
        self.page(bytes(-len(self.memory) % PAGE))
        here = self.BASE + len(self.memory) + moved
        root = b"profring-box-v1\0" + words(here, created, following, len(catalog), PAGE)
        self.page(root + struct.pack("72s72s", b"6.12.0", b"crashed"))

    def dump(self, path="vmcore", kind=4, hole=0):
        """Three segments, of which one overlaps another. @hole bytes of memory come before them."""
        size, half = len(self.memory), len(self.memory) // 2
        # As in QEMU's dumps, the memory is not aligned in the file.
        start = 64 + 4 * 56 + 4
        parts = [(self.BASE + a, start + hole + a, n) for a, n in ((half, size - half), (0, half))]
        parts += [(self.BASE + half - 100, start + hole + half - 100, 200)]
        parts += [(2**32, start, hole)]
        ident = b"\x7fELF\2\1\1"
        out = struct.pack("<16sHHIQQQIHHH6x", ident, kind, 62, 1, 0, 64, 0, 0, 64, 56, len(parts))
        for address, offset, length in parts:
            out += struct.pack("<II", 1, 7) + words(offset, 0, address, length, length, 0)
        with open(path, "wb") as file:
            file.write(out)
            file.seek(start + hole)
            file.write(self.memory)
        return Path(path)
