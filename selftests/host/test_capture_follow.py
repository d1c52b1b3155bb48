# SPDX-License-Identifier: GPL-2.0
"""Globs, filters and the flags for following a driver, as far as they need no module."""

import pytest
from live import records, tracing


def test_a_filter_applies_to_those_events_of_a_glob_that_have_its_fields(record, compile_program):
    flags = ["-e", "syscalls:sys_e*_lseek", "--filter", "fd == 9999 && offset < 3"]
    tracing(record)(*flags, "--", compile_program("subject.c"), "mark", 10)
    fields = [sample["fields"] for sample in records()]
    assert [entry["offset"] for entry in fields if "offset" in entry] == [0, 1, 2]
    assert sum(entry.get("ret") == -9 for entry in fields) == 10


def test_a_filter_that_fits_no_event_of_a_glob_is_refused(record):
    flags = ["-e", "syscalls:sys_e*_lseek", "--filter", "size > 1", "--", "true"]
    assert "no field 'size'" in tracing(record)(*flags, status=2).stderr


def test_an_unknown_event_mentions_waiting_for_it(read):
    assert "--wait-events" in read("-e", "mydrv:rx", "--", "true", status=1).stderr


def test_a_filter_for_events_still_to_come_has_its_syntax_checked(read):
    flags = ["--wait-events", "-e", "mydrv:*", "--filter", "len >", "--", "true"]
    assert "expected a value" in read(*flags, status=2).stderr


@pytest.mark.parametrize("flags", [["--", "true"], ["-g"], ["--overwrite"], ["-p", 1]])
def test_the_black_box_takes_no_flag_for_live_rings(read, flags):
    assert "--blackbox reads what has been kept" in read("--blackbox", *flags, status=2).stderr
