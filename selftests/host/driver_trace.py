# SPDX-License-Identifier: GPL-2.0
"""Synthetic recordings of a driver's requests: drv:submit and drv:done, which share a tag."""

import perfdata
from tracingdata import TRACEPOINT, WRITTEN, format_text, payload, tracing_data

SPAN = ("--span", "drv:submit,drv:done,tag")
SUBMIT = [("u32 tag", 8, 4, 0), ("s32 bytes", 12, 4, 1), ("__data_loc char[] disk", 16, 4, 0)]
DONE = [("u32 tag", 8, 4, 0), ("s32 status", 12, 4, 1), ("u64 bytes", 16, 8, 0)]


class Requests(perfdata.Recording):
    def __init__(self, **options):
        super().__init__(**options)
        formats = [format_text("submit", 7, SUBMIT), format_text("done", 8, DONE)]
        self.features[perfdata.F_TRACING_DATA] = tracing_data(self, "drv", formats)
        self.submits = self.event("drv:submit", WRITTEN, type=TRACEPOINT, config=7)
        self.dones = self.event("drv:done", WRITTEN, type=TRACEPOINT, config=8)
        self.comm(1, "app")

    def submit(self, time, tag=0, size=512, disk="sda", **more):
        raw = payload(self, "IiI", tag, size, len(disk) + 1 << 16 | 20) + disk.encode() + b"\0"
        self.sample(time=time, event=self.submits, raw=raw, **more)

    def done(self, time, tag=0, status=0, size=0, **more):
        self.sample(
            time=time, event=self.dones, raw=payload(self, "IiQ", tag, status, size), **more
        )

    def request(self, time, duration, tag=0, **more):
        self.submit(time, tag, **more)
        self.done(time + duration, tag)
        return self
