# SPDX-License-Identifier: GPL-2.0
"""The rules that Parca and Pyroscope have for a pprof file."""

import gzip
import random
import re
from collections import defaultdict

import pytest
from disassembly import HOT_LINE, sample_every_instruction
from perfdata import Recording
from stacks import NAMED, Stacks, small

SAMPLE_TYPE, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, PERIOD_TYPE = 1, 2, 3, 4, 5, 6, 11


def take_varint(data, at):
    end = at
    while data[end] & 128:
        end += 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[at : end + 1])), end + 1


def packed(data):
    at, numbers = 0, []
    while at < len(data):
        number, at = take_varint(data, at)
        numbers.append(number)
    return numbers


def message(data):
    at, members = 0, defaultdict(list)
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = take_varint(data, at)
        if tag & 7:
            value, at = data[at : at + value], at + value
        members[tag >> 3].append(value)
    return members


class Profile:
    def __init__(self, report, *flags):
        done = report(*flags, "--format", "pprof", errors=None)
        self.data, self.told = gzip.decompress(done.stdout), done.stderr.decode()
        self.members = message(self.data)
        self.strings = [text.decode() for text in self.members[STRING]]

    def table(self, number):
        return [message(entry) for entry in self.members[number]]

    def types(self):
        return [self.strings[entry[1][0]] for entry in self.table(SAMPLE_TYPE)]


@pytest.fixture
def mixed(report):
    """Named and unnamed addresses, and events whose names no server would take."""
    data = small()
    data.mmap(data.pid, 0x1000, 0x1000, "/lib/libgone.so.1")
    data.mmap(data.pid, 0x3000, 0x1000, "/bin/app")
    data.run([0x3010, 0x1234], 9).run([0x1300], 50).run(["main", 0x999999])
    for name in ("offcpu-time", "drv:submit", "drv-submit", "cpu/event=0x3c/u"):
        data.run("main", event=data.event(name, data.events[0].sample_type))
    data.write()
    return Profile(report, *NAMED)


def test_ids_run_one_two_three_and_all_references_are_in_range(mixed):
    """Parca refuses any other file."""
    for number in (MAPPING, LOCATION, FUNCTION):
        ids = [entry[1][0] for entry in mixed.table(number)]
        assert ids and ids == list(range(1, len(ids) + 1))
    for sample in mixed.table(SAMPLE):
        assert all(0 < at <= len(mixed.members[LOCATION]) for at in packed(sample[1][0]))
        assert len(packed(sample[2][0])) == len(mixed.types())
        assert all(message(label)[1][0] for label in sample[3])
    assert mixed.strings[0] == ""


def test_every_location_has_a_line_and_a_named_function(mixed):
    """Pyroscope drops a location that has no line."""
    names = [mixed.strings[function[2][0]] for function in mixed.table(FUNCTION)]
    used = {names[message(location[4][0])[1][0] - 1] for location in mixed.table(LOCATION)}
    assert used == {"main", "parse", "draw", "alloc", "[libgone.so.1]", "[app]", "[unknown]"}


def test_types_are_distinct_and_have_no_dash_or_colon(mixed):
    """Pyroscope refuses a dash, and both servers split a query at its colons."""
    types = mixed.types()
    assert types[:4] == ["samples", "cpu", "offcpu_time_samples", "offcpu_time"]
    assert len(set(types)) == 10 and all(re.fullmatch(r"\w+", name) for name in types)


def test_the_first_mapping_is_the_main_program(mixed):
    """pprof names the profile after its first mapping."""
    assert mixed.strings[mixed.table(MAPPING)[0][5][0]] == "/bin/app"


def test_there_is_a_period_type_even_with_no_events(report):
    """Parca refuses a file that has none."""
    Recording().write(form="pipe")
    assert Profile(report).members[PERIOD_TYPE]


def test_locations_have_files_and_lines(report, compile_program):
    instructions = sample_every_instruction(compile_program("hot-line.c", "-pie"))
    profile, by_line = Profile(report), defaultdict(int)
    locations, functions = profile.table(LOCATION), profile.table(FUNCTION)
    for sample in profile.table(SAMPLE):
        line = message(locations[packed(sample[1][0])[0] - 1][4][0])
        assert profile.strings[functions[line[1][0] - 1][4][0]].endswith("/hot-line.c")
        by_line[line[2][0]] += packed(sample[2][0])[0]
    assert by_line[HOT_LINE] == 10 * sum(line == HOT_LINE for _, line in instructions.values())


@pytest.mark.parametrize("stacks, name_length", [(18000, 1), (1200, 4000)])
def test_a_large_profile_warns_and_can_be_pruned_to_fit(report, stacks, name_length):
    """By default Pyroscope takes 16,000 samples, and 4 MiB before compression."""
    rng, data = random.Random(1), Stacks().run("main hot", 500)
    for i in range(stacks):
        data.run(["main", f"f{i % 50}", f"{i}".ljust(name_length, "x")], period=rng.randint(1, 999))
    data.write()
    assert "--pprof-fit prunes it" in Profile(report, *NAMED).told
    fitted = Profile(report, *NAMED, "--pprof-fit")
    samples = [packed(sample[2][0])[0] for sample in fitted.table(SAMPLE)]
    assert stacks / 2 < len(samples) <= 16000 and len(fitted.data) <= 4 << 20
    assert sum(samples) == stacks + 500 and 500 in samples and "[pruned]" in fitted.strings
    assert "end in [pruned]" in fitted.told and "prunes it" not in fitted.told
