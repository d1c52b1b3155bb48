# SPDX-License-Identifier: GPL-2.0
"""Writes synthetic crash dumps with a black box in them, as <linux/profring_abi.h> lays it out."""

import struct
from pathlib import Path

from perfdata import padded

PAGE = 4096
TYPED, PRINTK = 1, 4
NONCE = 0x1234567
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
        self.symbols, self.threads = {}, []

    def event(self, name, flags=TYPED):
        head = f"name: {name.split(':')[1]}\nID: {40000 + len(self.events)}\nformat:\n{COMMON}"
        fields = MESSAGE if flags & PRINTK else NUMBER
        self.events.append((name, flags, head + fields if flags else ""))
        return len(self.events) - 1

    def site(self, event, size=8, text="", symbol="drv_irq+0x10/0x80 [drv]"):
        # The numbers fill both of the places that a record has for them.
        self.sites.append((len(self.sites) * 131, size, event, text))
        self.symbols[self.sites[-1]] = symbol
        return self.sites[-1]

    def write(self, site, time, payload, cpu=0, **writer):
        self.rings[cpu].put(self.record(site, time, payload, **writer))

    def record(self, site, time, payload, pid=7, tid=8, context=0):
        number, size, _, _ = site
        info = 1 << 31 | tid | context << 22 | (number & 127) << 24 | pid << 32 | number >> 7 << 54
        extent = words(IP << 16 | len(payload)) if size == VARIES else b""
        return words(info, time) + extent + payload + bytes(-len(payload) % 8)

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
        if self.threads:
            names = b"".join(struct.pack("<IIQ16s", *thread) for thread in self.threads)
            out += item(4, struct.pack("<IIQ", PAGE, 1, self.page(names.ljust(PAGE, b"\0"))))
        return out + b"".join(self.items(losses)) + item(99, b"of a later version")

    def items(self, losses=()):
        for index, (name, flags, text) in enumerate(self.events):
            head = struct.pack("<IIII128s", 40000 + index, flags, len(losses), 0, name.encode())
            yield item(2, head + words(*(at + 64 * index for at in losses)) + padded(text, 1))
        for site in self.sites:
            number, size, event, text = site
            strings = padded(text, 1) + padded(self.symbols[site], 1)
            yield item(3, struct.pack("<IIIIQ", number, size, event, 0, IP) + strings)

    def build_box(self, created=1, moved=0, witness=None):
        """With no @witness, the box is that of the release whose roots had none."""
        catalog, following = self.catalog(), 0
        proof = b"" if witness is None else words(self.page(words(witness)), NONCE, *[0] * 36)
        for at in reversed(range(0, len(catalog), PAGE - 8)):
            following = self.page(words(following) + catalog[at : at + PAGE - 8])
        self.page(bytes(-len(self.memory) % PAGE))
        here = self.BASE + len(self.memory) + moved
        root = b"profring-box-v1\0" + words(here, created, following, len(catalog), PAGE)
        self.page(root + struct.pack("72s72s", b"6.12.0", b"crashed") + proof)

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


def flattened(data, piece=1000):
    """As makedumpfile -F writes a file, here with its end first."""
    out = b"makedumpfile".ljust(16, b"\0") + struct.pack(">qq", 1, 1).ljust(PAGE - 16, b"\0")
    for at in reversed(range(0, len(data), piece)):
        out += struct.pack(">qq", at, len(data[at : at + piece])) + data[at : at + piece]
    return out + struct.pack(">qq", -1, -1)


def checksum(total, *values):
    for value in values:
        total = ((total % 2**64 ^ value) * 0x9E3779B97F4A7C15 + 1) % 2**64
        total ^= total >> 29
    return total


class Reserved:
    """The memory of blackbox_memory=, for one CPU, with the events and sites of a Machine."""

    SIZE, DESCRIPTION, KEY = 96 << 10, 32 << 10, 0xFEED
    SEALED = (SIZE - 2 * DESCRIPTION) // 32
    LOG, LOG_SIZE = DESCRIPTION + SEALED, SIZE - 2 * DESCRIPTION - SEALED

    def __init__(self, machine):
        self.machine, self.memory = machine, bytearray(self.SIZE)
        self.head, self.largest, self.counts = 0, 0, [0] * len(machine.events)

    def frame(self, key, offset, number, body):
        count = 2 + len(body) // 8
        total = checksum(key + offset, number, *struct.unpack(f"<{count - 2}Q", body), count)
        return words(total << 16 | count, number) + body

    def write(self, site, time, payload, comm=b"", **writer):
        """Returns the offsets of the frame's bytes."""
        body = struct.pack("16s", comm) if comm else b""
        body += self.machine.record(site, time, payload, **writer)
        number = self.counts[site[2]] | bool(comm) << 63
        frame = self.frame(self.KEY, self.LOG + self.head % self.LOG_SIZE, number, body)
        offsets = [self.LOG + at % self.LOG_SIZE for at in range(self.head, self.head + len(frame))]
        for offset, byte in zip(offsets, frame):
            self.memory[offset] = byte
        self.head += len(frame)
        self.largest = max(self.largest, len(frame))
        self.counts[site[2]] += 1
        return offsets

    def finish(self, age=1):
        header = b"profring-mirror1" + words(self.KEY, self.SIZE, age << 32 | 1, 1)
        header += struct.pack("80x72s72s288x", b"6.12.0", b"reset")
        for start in (0, self.SIZE - self.DESCRIPTION):
            text = self.frame(0, start, 0, header).ljust(1024, b"\0")
            for number, body in enumerate(self.machine.items()):
                text += self.frame(self.KEY, start + len(text), number, body)
            self.memory[start : start + len(text)] = text
        values = [self.head // 8, self.largest // 8, *self.counts]
        for index, value in enumerate(values + [0] * (self.SEALED // 8 - len(values))):
            at = self.DESCRIPTION + 8 * index
            self.memory[at : at + 8] = words(checksum(self.KEY + at, value) << 44 | value)

    def save(self, memory=None):
        """Writes what "cat /dev/profring" gives in the next boot, and returns -i's argument."""
        memory = memory or self.memory
        header = b"profring-saved1\0" + words(48 + len(memory), 0, 1 << 58, len(memory))
        Path("saved").write_bytes(header + memory)
        return "saved:previous"
