# SPDX-License-Identifier: GPL-2.0
"""Writes synthetic recordings, in either byte order and in each of perf.data's forms.

    data = Recording()
    data.event("cycles", IP | TID | TIME | PERIOD)
    data.comm(pid=7, name="sh")
    data.mmap(pid=7, start=0x1000, size=0x1000, path="/bin/sh")
    data.sample(pid=7, ip=0x1234, time=5)
    data.write("perf.data")
"""

import struct
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW = (1 << i for i in range(11))
BRANCH_STACK, REGS_USER, STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER = (1 << i for i in range(11, 17))
TRANSACTION, REGS_INTR, PHYS_ADDR, WEIGHT_STRUCT = 1 << 17, 1 << 18, 1 << 19, 1 << 24
USUAL = IP | TID | TIME | CPU | PERIOD | IDENTIFIER

KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
FORMAT_ID, FORMAT_GROUP = 4, 8
MMAP, LOST, COMM, EXIT, FORK, SAMPLE, MMAP2, LOST_SAMPLES, KSYMBOL = 1, 2, 3, 4, 7, 9, 10, 13, 17
HEADER_ATTR, TRACING_DATA, FINISHED_ROUND, AUXTRACE = 64, 66, 68, 71
HEADER_FEATURE, COMPRESSED, COMPRESSED2 = 80, 81, 83
F_TRACING_DATA, F_BUILD_ID, F_HOSTNAME, F_ARCH, F_EVENT_DESC, F_DIR_FORMAT = 1, 2, 3, 6, 12, 24
MAGIC = 0x32454C4946524550
HEADER_SIZE = 104


def padded(text, to=8):
    data = (text if isinstance(text, bytes) else text.encode(errors="surrogateescape")) + b"\0"
    return data + bytes(-len(data) % to)


@dataclass
class Event:
    name: str
    sample_type: int
    ids: list = field(default_factory=list)
    type: int = 0
    config: int = 0
    period: int = 1
    read_format: int = 0
    branch_sample_type: int = 0
    regs_user: int = 0
    sample_id_all: bool = True
    exclude_kernel: bool = False
    precise_ip: int = 0
    defer_callchain: bool = False


class Recording:
    def __init__(self, order="<", attr_size=128, host="testhost"):
        self.order, self.attr_size = order, attr_size
        self.events, self.records = [], []
        self.features = {F_HOSTNAME: self.string(host), F_ARCH: self.string("x86_64")}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        return self.pack("I", len(padded(text, 64))) + padded(text, 64)

    def bit_fields(self, *fields):
        """One word of (width, value) fields, laid out as the byte order's compiler would."""
        word = low = 0
        for width, value in fields:
            word |= int(value) << (low if self.order == "<" else 64 - low - width)
            low += width
        return self.pack("Q", word)

    def event(self, name="cycles", sample_type=USUAL, **attr):
        attr.setdefault("ids", [100 + len(self.events)])
        self.events.append(Event(name, sample_type, **attr))
        return self.events[-1]

    def attr(self, e):
        flags = [(5, 0), (1, e.exclude_kernel), (9, 0), (2, e.precise_ip), (1, 0)]
        data = self.pack("II", e.type, self.attr_size)
        data += self.words([e.config, e.period, e.sample_type, e.read_format])
        data += self.bit_fields(*flags, (1, e.sample_id_all), (19, 0), (1, e.defer_callchain))
        data += self.words([0, 0, 0, e.branch_sample_type, e.regs_user])
        return data.ljust(self.attr_size, b"\0")[: self.attr_size]

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body, misc=0):
        self.records.append(self.record(kind, body, misc))

    def head(self, has, ident, pid, tid, time, cpu, ip=0, addr=0, period=0):
        """The fixed fields that open a sample, some of which end other records."""
        return b"".join(
            self.pack(layout, *values)
            for bit, layout, values in (
                (IDENTIFIER, "Q", [ident]),
                (IP, "Q", [ip]),
                (TID, "II", [pid, pid if tid is None else tid]),
                (TIME, "Q", [time]),
                (ADDR, "Q", [addr]),
                (ID, "Q", [ident]),
                (STREAM_ID, "Q", [ident]),
                (CPU, "II", [cpu, 0]),
                (PERIOD, "Q", [period]),
            )
            if has & bit
        )

    def side(self, kind, body, misc=0, pid=0, tid=None, time=0, cpu=0, event=None):
        """Adds a record of the kernel's, with its trailer."""
        event = event or self.events[0]
        has = event.sample_type if event.sample_id_all else 0
        who = (event.ids[0] if event.ids else 0, pid, tid, time, cpu)
        body += self.head(has & (TID | TIME | ID | STREAM_ID | CPU), *who)
        self.add(kind, body + self.head(has & IDENTIFIER, *who), misc)

    def comm(self, pid, name, tid=None, time=0, is_exec=False):
        body = self.pack("II", pid, pid if tid is None else tid) + padded(name)
        self.side(COMM, body, is_exec << 13, pid, tid, time)

    def fork(self, pid, parent, tid=None, parent_tid=None, time=0, kind=FORK, misc=0):
        body = self.pack("IIIIQ", pid, parent, tid or pid, parent_tid or parent, time)
        self.side(kind, body, misc, pid, tid, time)

    def exit(self, pid, tid=None, time=0):
        self.fork(pid, pid, tid, time=time, kind=EXIT)

    def mmap(
        self, pid, start, size, path, offset=0, time=0, mode=USER, prot=5, build_id=None, flags=2
    ):
        body = self.pack("IIQQQ", pid, pid, start, size, offset)
        body += (
            bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0") if build_id else bytes(24)
        )
        body += self.pack("II", prot, flags) + padded(str(path) if isinstance(path, Path) else path)
        self.side(MMAP2, body, mode | bool(build_id) << 14, pid, None, time)

    def kernel_mmap(self, start, size, path="[kernel.kallsyms]_text", time=0):
        self.mmap(2**32 - 1, start, size, path, offset=start, time=time, mode=KERNEL)

    def lost(self, count, event=None, time=0, cpu=0, span=()):
        body = self.words([(event or self.events[0]).ids[0], count, *span])
        self.side(LOST, body, time=time, cpu=cpu, event=event)

    def lost_samples(self, count, event=None, time=0):
        self.side(LOST_SAMPLES, self.words([count]), time=time, event=event)

    def round(self):
        self.add(FINISHED_ROUND, b"")

    def branch(self, source, target, mispredicted=False, cycles=0):
        flags = self.bit_fields((1, mispredicted), (1, not mispredicted), (2, 0), (16, cycles))
        return self.words([source, target]) + flags

    def sample(self, pid=1, ip=0, time=0, tid=None, cpu=0, period=1, mode=USER, event=None, **more):
        """Takes also: id, addr, counters, chain, raw, branches, regs, stack, weight, data_src."""
        event = event or self.events[0]
        has, get = event.sample_type, more.get
        ident = get("id", event.ids[0] if event.ids else 0)
        body = self.head(has, ident, pid, tid, time, cpu, ip, get("addr", 0), period)
        if has & READ:
            body += self.words([len(more["counters"])] if event.read_format & FORMAT_GROUP else [])
            body += b"".join(self.words([value, which]) for which, value in more["counters"])
        if has & CALLCHAIN:
            body += self.words([len(get("chain", ())), *get("chain", ())])
        if has & RAW:
            raw = get("raw", b"") + bytes(-(len(get("raw", b"")) + 4) % 8)
            body += self.pack("I", len(raw)) + raw
        if has & BRANCH_STACK:
            body += self.words([len(get("branches", ()))])
            body += b"".join(self.branch(*branch) for branch in get("branches", ()))
        if has & REGS_USER:
            body += self.words([2, *more["regs"]] if get("regs") else [0])
        if has & STACK_USER:
            size = self.words([len(get("stack", b""))])
            body += size + (more["stack"] + size if get("stack") else b"")
        if has & (WEIGHT | WEIGHT_STRUCT):
            body += self.words([get("weight", 0)])
        if has & DATA_SRC:
            body += self.words([get("data_src", 0)])
        self.add(SAMPLE, body, mode)

    def build_id(self, path, build_id, mode=USER):
        body = self.pack("i", -1) + build_id.ljust(20, b"\0") + bytes([len(build_id), 0, 0, 0])
        entry = self.record(0, body + padded(str(path), 64), mode | 1 << 15)
        self.features[F_BUILD_ID] = self.features.get(F_BUILD_ID, b"") + entry

    def all_features(self):
        names = self.pack("II", len(self.events), self.attr_size)
        for e in self.events:
            names += self.attr(e) + self.pack("I", len(e.ids)) + self.string(e.name or "")
            names += self.words(e.ids)
        named = {F_EVENT_DESC: names} if all(e.name for e in self.events) else {}
        return dict(sorted({**self.features, **named}.items()))

    def compressed(self, data, kind=COMPRESSED, piece=1000):
        """One zstd stream, cut into records wherever the pieces happen to end."""
        stream = subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout
        parts = [stream[at : at + piece] for at in range(0, len(stream), piece)]
        if kind == COMPRESSED2:
            parts = [self.words([len(part)]) + part + bytes(-len(part) % 8) for part in parts]
        return b"".join(self.record(kind, part) for part in parts)

    def as_file(self, data=None, finished=True):
        data = b"".join(self.records) if data is None else data
        ids = attrs = b""
        for e in self.events:
            attrs += self.attr(e) + self.words([HEADER_SIZE + len(ids), 8 * len(e.ids)])
            ids += self.words(e.ids)
        start, features = HEADER_SIZE + len(ids) + len(attrs), self.all_features()
        bits = sum(1 << feature for feature in features)
        header = self.words([MAGIC, HEADER_SIZE, self.attr_size + 16])
        header += self.words(
            [HEADER_SIZE + len(ids), len(attrs), start, len(data) * finished, 0, 0]
        )
        header += self.words([bits >> at & 2**64 - 1 for at in range(0, 256, 64)])
        table, at = b"", start + len(data) + 16 * len(features)
        for section in features.values():
            table += self.words([at, len(section)])
            at += len(section)
        return header + ids + attrs + data + (table + b"".join(features.values())) * finished

    def as_pipe(self, data=None):
        out = self.words([MAGIC, 16])
        for e in self.events:
            out += self.record(HEADER_ATTR, self.attr(e) + self.words(e.ids))
        for feature, section in self.all_features().items():
            section += bytes(-len(section) % 8)
            if feature == F_TRACING_DATA:
                out += self.record(TRACING_DATA, self.pack("II", len(section), 0)) + section
            else:
                out += self.record(HEADER_FEATURE, self.words([feature]) + section)
        return out + (b"".join(self.records) if data is None else data)

    def write(self, path="perf.data", form="file"):
        """Forms: file, pipe, zstd, zstd2 (in a pipe), directory. Returns the path."""
        path, data = Path(path), b"".join(self.records)
        if form == "directory":
            path.mkdir()
            self.features[F_DIR_FORMAT] = self.words([1])
            (path / "data").write_bytes(self.as_file(b"".join(self.records[::3])))
            del self.features[F_DIR_FORMAT]
            (path / "data.0").write_bytes(b"".join(self.records[1::3]))
            (path / "data.1").write_bytes(self.compressed(b"".join(self.records[2::3])))
        elif form == "zstd":
            path.write_bytes(self.as_file(self.compressed(data)))
        elif form == "zstd2":
            path.write_bytes(self.as_pipe(self.compressed(data, COMPRESSED2)))
        else:
            path.write_bytes(self.as_pipe() if form == "pipe" else self.as_file())
        return path


FORMS = ("file", "pipe", "zstd", "zstd2", "directory")
