# SPDX-License-Identifier: GPL-2.0
"""The strings of uprobes, which come through BPF's ring and are joined with their samples."""

import re

import pytest
from live import lost, needs_root, perf
from probing import column, probe

pytestmark = needs_root

MAX_STRING = 32000
FIELDS = ["--field=text=body", "--field=name=to"]


def numbered(n, length):
    return (f"{n}," * length)[:length]


def shown(text):
    return text if len(text) <= MAX_STRING else text[:MAX_STRING] + "..."


@pytest.fixture
def play(record, compile_program, monkeypatch):
    def run(scene, *flags):
        monkeypatch.setenv("SCENE", scene)
        return probe(record, compile_program("probed-strings.c", "-O2"), *flags)

    return run


@pytest.mark.parametrize("flags", [[], ["-g"], ["--overwrite"]])
def test_a_string_of_any_length_is_whole_or_shows_its_cut(play, flags):
    lengths = [0, 1, 239, 240, 255, 256, 2800, 4000, 4095, 4096, 9000, 32000, 32001, 90000]
    calls = play(",".join(map(str, lengths)), *flags, "uprobe:send", *FIELDS)["uprobe:send"]
    texts = [numbered(n, length) for n, length in enumerate(lengths)]
    assert column(calls, "text") == [shown(text) for text in texts]
    assert column(calls, "name") == [shown(text[len(text) // 2 :]) for text in texts]
    assert re.findall(r'text="(.*?)"', perf("script")) == column(calls, "text")


def test_strings_share_a_record_with_a_copy_of_the_stack(play):
    got = play("10,90000", "--call-graph=dwarf,60000", "uprobe:send", *FIELDS)
    short, long = got["uprobe:send"]
    assert short["text"] == numbered(0, 10)
    for name in ("text", "name"):
        assert len(long[name]) > 400 and long[name] == numbered(1, len(long[name]) - 3) + "..."


def test_each_thread_has_its_own_strings_though_the_kernel_filters_some(play):
    got = play("threads", "uprobe:send", *FIELDS, "--filter=n & 1")
    assert sorted((call["n"], call["text"]) for call in got["uprobe:send"]) == [
        (n, numbered(n, 20 if n % 7 else 700)) for n in range(1, 12000, 2)
    ]


def test_a_live_filter_sees_the_end_of_a_long_string(play):
    got = play("9000,9001,9000,10", "uprobe:send", *FIELDS, "--filter=text ~ *1 || text ~ *2,")
    assert column(got["uprobe:send"], "n") == [1, 2]


def test_a_string_is_read_from_untouched_pages_and_up_to_a_bad_one(play):
    whole, endless = play("pages", "uprobe:send", *FIELDS)["uprobe:send"]
    assert (whole["text"], whole["name"]) == ("across", "last")
    assert (endless["text"], endless["name"]) == ("a" * 1000 + "...", None)


def test_each_site_gives_the_string_of_its_own_operand(play):
    got = play("sites", "usdt:said", "--field=text=arg1:string")
    assert column(got["usdt:said"], "text") == ["one", "two", "three", "global"]


def test_strings_that_find_no_room_are_absent_and_counted(record, compile_program, monkeypatch):
    monkeypatch.setenv("SCENE", "stopped")
    program = compile_program("probed-strings.c", "-O2")
    got = probe(record, program, "uprobe:send", "--field=text=body", ring="256K")
    texts = column(got["uprobe:send"], "text")
    assert len(texts) == 1000 and not lost() and texts[0]
    assert all(text in (None, numbered(n, 31000)) for n, text in enumerate(texts))
    assert f"{texts.count(None)} records of uprobe:" in got.said
