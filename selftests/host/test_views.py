# SPDX-License-Identifier: GPL-2.0
"""One question has one answer: every view of a seeded recording is held to a plain model."""

import csv
import gzip
import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from conftest import BUILD, ROOT
from pagedata import page_stacks
from stacks import NAMED, Stacks

FUNCTIONS = "abcdef"
THREADS = {7: "app", 8: "app", 9: "helper"}
QUESTIONS = {
    "": lambda s: True,
    "--tid 8": lambda s: s["tid"] == 8,
    "--comms helper": lambda s: s["tid"] == 9,
    "-C 1": lambda s: s["cpu"] == 1,
    "--time 1.00005,1.00015 -C 0": lambda s: 50 <= s["n"] <= 150 and s["cpu"] == 0,
}


def write_samples(seed):
    """Recursive stacks with uneven periods, in three threads on two CPUs."""
    rng, data, samples = random.Random(seed), Stacks(), []
    for tid in (8, 9):
        data.fork(data.pid, data.pid, tid=tid, time=1)
    data.comm(data.pid, THREADS[9], tid=9, time=2)
    for n in range(1, 301):
        stack = tuple(rng.choices(FUNCTIONS, k=rng.randint(1, 6)))
        more = {"tid": rng.choice(list(THREADS)), "cpu": rng.randrange(2)}
        more["period"] = rng.choice((1, 50, 4000))
        # A return address lies after its call, never at a function's first byte.
        data.run([data.address(name) + 8 for name in stack], **more)
        samples.append({"n": n, "stack": stack, **more})
    data.write(form=rng.choice(["file", "pipe", "zstd"]))
    return samples


def tally(entries):
    """{key: (samples, period)} of (key, samples, period) triples."""
    samples, periods = Counter(), Counter()
    for key, count, period in entries:
        samples[key] += count
        periods[key] += period
    return {key: (count, periods[key]) for key, count in samples.items() if count}


def self_of(stacks):
    return tally((stack[-1], *counts) for stack, counts in stacks.items())


def protobuf(data):
    """{field number: [values]}, where a value is an integer or bytes."""
    fields, at = {}, 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = varint(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def varint(data, at):
    value = shift = 0
    while data[at] & 128:
        value, shift, at = value | (data[at] & 127) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def packed(data):
    at = 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


def pprof_stacks(report, flags):
    report(*flags, "--format", "pprof", "-o", "out.pb.gz")
    profile = protobuf(gzip.decompress(Path("out.pb.gz").read_bytes()))
    names = {f[1][0]: profile[6][f[2][0]].decode() for f in map(protobuf, profile[5])}
    places = {p[1][0]: names[protobuf(p[4][0])[1][0]] for p in map(protobuf, profile[4])}
    return tally(
        (tuple(places[i] for i in packed(sample[1][0]))[::-1], *packed(sample[2][0]))
        for sample in map(protobuf, profile[2])
    )


def folded_stacks(report, flags):
    def entries(*more):
        lines = report(*flags, "--format", "folded", *more).stdout.splitlines()
        return [(tuple(line.split()[0].split(";")[1:]), int(line.split()[1])) for line in lines]

    samples = [(stack, count, 0) for stack, count in entries()]
    return tally(samples + [(stack, 0, n) for stack, n in entries("--show-total-period")])


def dumped_stacks(read, flags):
    lines = read.json_lines(*flags, "--show", "samples")
    return tally((tuple(f["sym"] for f in s["callchain"])[::-1], 1, s["period"]) for s in lines)


def script_stacks(read, flags):
    samples = read(*flags, "-F", "period,ip,sym").stdout.strip().split("\n\n")
    return tally((tuple(s.split()[:1:-2]), 1, int(s.split()[0])) for s in samples)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("question", QUESTIONS)
def test_every_view_gives_the_models_counts(read, report, seed, question):
    kept = [sample for sample in write_samples(seed) if QUESTIONS[question](sample)]
    stacks = tally((sample["stack"], 1, sample["period"]) for sample in kept)
    flags, own = ["-i", "perf.data", *NAMED, *question.split()], self_of(stacks)

    assert folded_stacks(report, flags) == stacks
    assert pprof_stacks(report, flags) == stacks
    assert dumped_stacks(read, flags) == stacks
    assert script_stacks(read, flags) == stacks
    page = page_stacks(report(*flags, "--format", "html").stdout)["cpu-clock"]
    assert tally((stack[1:], *counts) for stack, counts in page.items()) == stacks

    rows = report.json(*flags, "-s", "sym")["events"][0]["rows"]
    assert tally((row["sym"], row["samples"], row["period"]) for row in rows) == own
    for row in rows:
        within = [counts[1] for stack, counts in stacks.items() if row["sym"] in stack]
        assert row["children_period"] == sum(within)
    table = [*flags, "-s", "sym", "--no-children"]
    rows = csv.DictReader(report(*table, "--format", "csv").stdout.splitlines())
    assert {row["sym"]: (int(row["samples"]), int(row["period"])) for row in rows} == own
    text = report(*table, "-q", "-g", "none", "-n", "--show-total-period").stdout
    rows = re.findall(r"([\d.]+)% +(\d+) +(\d+) +\[\.\] (\w)", text)
    assert {name: (int(count), int(period)) for _, count, period, name in rows} == own
    top = re.findall(r"([\d.]+)% +(\d+)  \[JIT\] tid 7 +(\w)", read(*flags, "--top").stdout)
    # Six functions with three callers each fit its 25 lines.
    assert sorted(top) == sorted((share, count, name) for share, count, _, name in rows)


def test_the_library_gives_the_models_counts(compile_program):
    stacks = tally((sample["stack"], 1, sample["period"]) for sample in write_samples(3))
    link = [f"-I{ROOT}/user/include", f"-L{BUILD}/lib", "-lprofring", f"-Wl,-rpath,{BUILD}/lib"]
    env = {**os.environ, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    lines = subprocess.check_output([compile_program("stacks.c", *link)], env=env, text=True)
    samples = map(str.split, lines.splitlines())
    assert tally((tuple(s[:0:-1]), 1, int(s[0])) for s in samples) == stacks
