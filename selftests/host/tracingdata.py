# SPDX-License-Identifier: GPL-2.0
"""Tracepoints for synthetic recordings: formats in tracefs's text, and tracing data around them."""

import perfdata

TRACEPOINT = 2
WRITTEN = perfdata.USUAL & ~perfdata.PERIOD | perfdata.RAW
COMMON = [
    ("unsigned short common_type", 0, 2, 0),
    ("unsigned char common_flags", 2, 1, 0),
    ("unsigned char common_preempt_count", 3, 1, 0),
    ("int common_pid", 4, 4, 1),
]


def format_text(name, number, fields, printed='""'):
    """Each field is (declaration, offset, size, signed)."""
    line = "\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n"
    common, own = ("".join(line.format(*field) for field in part) for part in (COMMON, fields))
    return f"name: {name}\nID: {number}\nformat:\n{common}\n{own}\nprint fmt: {printed}\n"


def tracing_data(data, system, formats, long_size=8):
    def sized(text):
        encoded = text.encode(errors="surrogateescape")
        return data.pack("Q", len(encoded)) + encoded

    page = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
    page += f"\tfield: local_t commit;\toffset:8;\tsize:{long_size};\tsigned:1;\n"
    page += f"\tfield: char data;\toffset:{8 + long_size};\tsize:4080;\tsigned:1;\n"
    out = b"\x17\x08Dtracing0.6\0" + bytes([data.order == ">", long_size]) + data.pack("I", 4096)
    out += b"header_page\0" + sized(page) + b"header_event\0" + sized("") + data.pack("II", 0, 1)
    out += system.encode() + b"\0" + data.pack("I", len(formats)) + b"".join(map(sized, formats))
    return out + data.pack("IIQ", 0, 0, 0)


def add_tracepoint(data, name, fields, printed='""', long_size=8):
    """Gives a recording its one tracepoint, "system:event", whose number is 7."""
    system, short = name.split(":")
    text = format_text(short, 7, fields, printed)
    data.features[perfdata.F_TRACING_DATA] = tracing_data(data, system, [text], long_size)
    return data.event(name, WRITTEN, type=TRACEPOINT, config=7)


def payload(data, layout, *values):
    """The common fields, and then the values as struct.pack() lays them out."""
    return data.pack("HBBi" + layout, 7, 0, 0, 1, *values)


EVERY_FIELD = [
    ("s8 small", 8, 1, 1),
    ("bool flag", 9, 1, 0),
    ("u16 port", 10, 2, 0),
    ("enum state state", 12, 4, 1),
    ("s64 least", 16, 8, 1),
    ("u64 most", 24, 8, 0),
    ('const struct page __attribute__((btf_type_tag("user"))) * page', 32, 8, 0),
    ("char name[8]", 40, 8, 0),
    ("s16 pair[2]", 48, 4, 1),
    ("u8 mac[4]", 52, 4, 0),
    ("__data_loc char[] path", 56, 4, 0),
    ("__rel_loc u8[] bytes", 60, 4, 0),
    ("__data_loc u32[] words", 64, 4, 0),
    ("u32 mask", 68, 4, 0),
]
EVERY_FIELD_PRINTED = (
    '"state=%s mask=0x%x", '
    '__print_symbolic(REC->state, { 0, "IDLE" }, { 4294967295, "GONE" }), REC->mask'
)
EVERY_VALUE = {
    "small": -128,
    "flag": True,
    "port": 65535,
    "state": "GONE",
    "least": -(2**63),
    "most": 2**64 - 1,
    "page": 0xFFFF888000001000,
    "name": "fullname",
    "pair": [-1, 2],
    "mac": [65, 66, 0, 255],
    "path": 'a "b"',
    "bytes": "4100ff",
    "words": [1, 2**32 - 1],
    "mask": 255,
}


def every_kind(order="<", state=-1):
    data = perfdata.Recording(order)
    add_tracepoint(data, "demo:all", EVERY_FIELD, EVERY_FIELD_PRINTED)
    fixed = (
        -128,
        1,
        65535,
        state,
        -(2**63),
        2**64 - 1,
        EVERY_VALUE["page"],
        b"fullname",
        -1,
        2,
    )
    places = (6 << 16 | 72, 3 << 16 | 78 - 64, 8 << 16 | 81)
    rest = (b'a "b"\0', b"A\0\xff", 1, 2**32 - 1)
    raw = payload(data, "bBHiqQQ8s2h4s3II6s3s2I", *fixed, b"AB\0\xff", *places, 255, *rest)
    return data, raw
