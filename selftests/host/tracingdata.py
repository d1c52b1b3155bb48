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
