# SPDX-License-Identifier: GPL-2.0
"""Random recordings, reported in parallel and out of order, against a plain sequential model."""

import random
from collections import Counter

import pytest
from perfdata import CALLCHAIN, CONTEXT_KERNEL, CONTEXT_USER, FORMS, KERNEL, USER, USUAL, Recording

PAGE = 0x1000
TEXT = 0xFFFFFFFF81000000
FUNCTIONS = 12


class Model:
    """Takes what happens in time order, as perf does, and writes the same into a recording."""

    def __init__(self, seed, order):
        self.random = random.Random(seed)
        self.data = Recording(order)
        self.events = [self.data.event(name, USUAL | CALLCHAIN) for name in ("a", "b")]
        self.pids, self.comms, self.last = {1: 1}, {1: "init"}, []
        self.pages = {1: {}}
        self.own = Counter()
        self.children = Counter()
        self.stacks = Counter()
        self.data.comm(1, "init")
        self.data.kernel_mmap(TEXT, FUNCTIONS * 0x50)

    def fork(self, time, tid):
        child = self.random.randrange(2, 30)
        if child in self.pids.values() or child == tid:
            return
        parent = self.pids[tid]
        self.pids[child] = self.random.choice([child, parent])
        self.comms[child] = self.comms[tid]
        if self.pids[child] == child:
            self.pages[child] = dict(self.pages[parent])
        self.data.fork(self.pids[child], parent, child, tid, time)

    def comm(self, time, tid):
        self.comms[tid] = self.random.choice(["sh", "cc", "ld", "make"])
        self.data.comm(self.pids[tid], self.comms[tid], tid, time)

    def mmap(self, time, tid):
        first, count, offset = (self.random.randrange(1, top) for top in (12, 6, 4))
        name = self.random.choice(["a.so", "b.so", "c.so"])
        for page in range(count):
            self.pages[self.pids[tid]][first + page] = (name, offset + page)
        where = (first * PAGE, count * PAGE, f"/lib/{name}", offset * PAGE)
        self.data.mmap(self.pids[tid], *where, time=time)

    def name(self, tid, address):
        if address >= TEXT:
            return "[kernel.kallsyms]", f"kernel_{(address - TEXT) // 0x50}"
        dso, page = self.pages[self.pids[tid]].get(address // PAGE, ("[unknown]", address // PAGE))
        return dso, f"0x{page * PAGE + address % PAGE:016x}"

    def sample(self, time, tid):
        pick = self.random.randrange
        fresh = [pick(1, 18) * PAGE + pick(2) for _ in range(pick(1, 4))]
        user = self.last = (fresh + self.last[pick(4) :])[-20:]
        kernel = [TEXT + pick(FUNCTIONS * 0x50) for _ in range(max(pick(-3, 4), 0))]
        chain = ([CONTEXT_KERNEL, *kernel] if kernel else []) + [CONTEXT_USER, *user]
        event, period, mode = (
            self.random.choice(self.events),
            pick(1, 99),
            KERNEL if kernel else USER,
        )
        self.data.sample(
            self.pids[tid], (kernel + user)[0], time, tid, 0, period, mode, event, chain=chain
        )
        rows = [(event.name, self.comms[tid], *self.name(tid, at)) for at in kernel + user]
        self.own[rows[0]] += period
        self.children.update(dict.fromkeys(rows, period))
        if event is self.events[0]:
            self.stacks[len(rows)] += 1

    def run(self, steps):
        actions = [self.fork, self.comm, self.mmap] + [self.sample] * 40
        for time in range(1, steps):
            self.random.choice(actions)(time, self.random.choice(list(self.pids)))
        # As rings are drained: stretches of one CPU's records, then of another's.
        cpus = [[], []]
        for at in range(2, len(self.data.records), 37):
            self.random.choice(cpus).extend(self.data.records[at : at + 37])
        self.data.records[2:] = cpus[0] + cpus[1]
        lines = [f"{TEXT + 0x50 * i:x} T kernel_{i}\n" for i in range(FUNCTIONS + 1)]
        with open("kallsyms", "w") as kallsyms:
            kallsyms.writelines(lines)
        return self


def table(result, member):
    rows = [(event["name"], row) for event in result["events"] for row in event["rows"]]
    keyed = {(name, r["comm"], r["dso"], r["sym"]): r[member] for name, r in rows}
    assert len(keyed) == len(rows)
    return +Counter(keyed)


@pytest.mark.parallel
@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("seed, form", enumerate(FORMS * 2))
def test_rows_are_the_models(report, seed, form, order):
    model = Model(seed, order).run(5000)
    flags = ["-i", model.data.write(form=form), "--kallsyms", "kallsyms", "-j", 3]
    cumulative = report.json(*flags, "--children")
    assert table(cumulative, "period") == model.own
    assert table(cumulative, "children_period") == model.children
    assert table(report.json(*flags, "--no-children"), "period") == model.own


@pytest.mark.parallel
@pytest.mark.parametrize("view", ["json", "text", "folded", "html"])
def test_output_is_the_same_for_any_number_of_threads(report, view):
    Model(99, "<").run(12000).data.write()
    flags = ["--kallsyms", "kallsyms", "--format", view, "--percent-limit", 0.5 * (view == "text")]
    # The page tells the flags that made it.
    assert len({report(*flags, "-j", n).stdout.replace(f"jobs={n}", "") for n in (1, 2, 5)}) == 1


@pytest.mark.parallel
def test_folded_stacks_have_the_models_depths(report):
    model = Model(7, "<").run(5000)
    model.data.records = [
        record
        for record in model.data.records
        if record[0] != 9 or record[8] == model.events[0].ids[0]
    ]
    model.data.write()
    depths = Counter()
    for line in report("--kallsyms", "kallsyms", "--format", "folded", "-n").stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        depths[stack.count(";")] += int(count)
    assert depths == model.stacks


@pytest.mark.parallel
@pytest.mark.parametrize("late", ["none", "mapping", "name"])
def test_a_compressed_file_counts_the_same_however_late_its_processes_are_told(report, late):
    data = Recording()
    data.event(sample_type=USUAL | CALLCHAIN)
    data.comm(1, "early")
    for turn in range(6):
        # Each mapping is a round behind its samples, as perf may write it.
        data.mmap(1, PAGE, PAGE, f"/no/lib{turn}", time=max(turn - 1, 0) * 1000 + 500)
        for n in range(130):
            data.sample(1 + n % 2, PAGE, turn * 1000 + n * 7, chain=[PAGE] * 1020)
        data.round()
    if late == "mapping":
        data.mmap(1, PAGE, PAGE, "/no/late", time=1)
    if late == "name":
        data.comm(2, "late", time=9000)
    flags = ["-s", "comm,dso", "--children", "-j", 3]
    plain = report.json("-i", data.write(), *flags)
    packed = report.json("-i", data.write(form="zstd"), *flags)
    assert packed["events"] == plain["events"]
    assert ("late" in str(packed["events"])) == (late != "none")
