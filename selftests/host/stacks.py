# SPDX-License-Identifier: GPL-2.0
"""Synthetic recordings of named stacks. The names are in a JIT map, which --symfs . finds."""

import random
from collections import Counter
from pathlib import Path

from perfdata import CALLCHAIN, CONTEXT_USER, USUAL, Recording

NAMED = ("--symfs", ".")
SIZE = 0x100
# Bytes that would be code, a separator or an error somewhere, were they not escaped.
HOSTILE = (
    '</script><img src=x onerror="document.title=666">',
    "<!--<script>",
    "=cmd|'/c calc'!A1",
    'a;b, "c"',
    "\x1b]0;owned\x07\x1b[2J",
    "bad\udcff\udcfebytes",
    "関数",
)


class Stacks(Recording):
    def __init__(self, pid=7, comm="app", base=0x10000000, **options):
        super().__init__(**options)
        self.pid, self.base, self.addresses, self.time = pid, base, {}, 10**9
        self.event("cpu-clock", USUAL | CALLCHAIN, type=1)
        self.comm(pid, comm)
        self.mmap(pid, base, 0x1000000, "//anon")

    def address(self, frame):
        if isinstance(frame, int):
            return frame
        return self.addresses.setdefault(frame, self.base + SIZE * len(self.addresses))

    def run(self, stack, count=1, period=1000, **more):
        """`stack` is outermost first: names or addresses, or one string with blanks between."""
        frames = stack.split() if isinstance(stack, str) else stack
        chain = [self.address(frame) for frame in frames][::-1]
        for _ in range(count):
            self.time += 1000
            self.sample(
                self.pid, chain[0], self.time, period=period, chain=[CONTEXT_USER, *chain], **more
            )
        return self

    def write(self, path="perf.data", form="file"):
        lines = "".join(f"{at:x} {SIZE:x} {name}\n" for name, at in self.addresses.items())
        Path("tmp").mkdir(exist_ok=True)
        Path(f"tmp/perf-{self.pid}.map").write_text(lines, errors="surrogateescape")
        return super().write(path, form)


def small():
    """A hundred samples: main calls parse and draw, and both call alloc."""
    data = Stacks().run("main parse", 10).run("main parse alloc", 30)
    return data.run("main draw alloc", 15).run("main draw", 45)


def hostile():
    data = Stacks(comm="\x1b[31m;=</script>")
    for name in HOSTILE:
        data.run(["main", name], 3)
    return data


def write_random(seed):
    """Writes recursive stacks in three threads, and gives the number of samples of each."""
    rng, data, stacks = random.Random(seed), Stacks(), []
    for tid in (8, 9):
        data.fork(data.pid, data.pid, tid=tid)
    for _ in range(300):
        stack = tuple(rng.choices("abcd", k=rng.randint(1, 6)))
        data.run(stack, tid=rng.choice((7, 8, 9)), cpu=rng.randrange(2))
        stacks.append(stack)
    data.write()
    return Counter(stacks)
