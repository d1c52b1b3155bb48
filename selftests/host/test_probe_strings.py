# SPDX-License-Identifier: GPL-2.0
"""The strings of uprobes, which come through BPF's ring and are joined with their samples."""

import re
import subprocess
from pathlib import Path

import pytest
from live import lost, needs_root, perf, records
from probing import column, probe, run_compiler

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


def test_strings_take_the_room_that_a_copy_of_the_stack_has_left(play, report):
    got = play("10,9000,90000", "--call-graph=dwarf,65528", "uprobe:send", *FIELDS)
    *whole, long = got["uprobe:send"]
    assert column(whole, "text") == [numbered(0, 10), numbered(1, 9000)]
    for name in ("text", "name"):
        assert len(long[name]) > 400 and long[name] == numbered(2, len(long[name]) - 3) + "..."
    assert ";main;send_numbered;send " in report("--format", "folded").stdout
    assert perf("script").count("text=") == 3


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


def test_a_recorder_in_a_pid_namespace_has_the_strings(record, compile_program, monkeypatch):
    monkeypatch.setenv("SCENE", "3,5")
    program = compile_program("probed-strings.c", "-O2")
    flags = ["-N", "-e", f"uprobe:{program}:send", *FIELDS, "--filter=text ~ 1*", program]
    subprocess.run(["unshare", "-pf", "--mount-proc", record.path, *flags], check=True)
    assert [sample["fields"]["text"] for sample in records()] == [numbered(1, 5)]


COUNTED = {
    "go build -o counted counted.go": """
        package main
        import "strings"
        type Request struct { id int; path string }
        //go:noinline
        func serve(word string, r *Request) int { return len(word) + len(r.path) }
        func main() {
            for _, word := range strings.Split("ab,,cde", ",") { serve(word, &Request{1, word}) }
            serve("", &Request{})
        }""",
    "rustc -O -g counted.rs": """
        use std::hint::black_box;
        struct Request { path: String }
        #[inline(never)]
        fn serve(word: &str, r: &Request) { black_box((word, r)); }
        fn main() {
            for word in black_box("ab,,cde,").split(',') {
                serve(word, &Request { path: word.into() });
            }
        }""",
    "c++ -O2 -g -o counted counted.cpp": """
        #include <string>
        struct Request { int id; std::string path; };
        __attribute__((noipa)) void serve(std::string_view word, const Request &r) {}
        int main() {
            std::string_view all = "abcde";
            for (auto word : { all.substr(0, 2), all.substr(2, 0), all.substr(2), {} })
                serve(word, { 1, std::string(word) });
        }""",
}


@pytest.mark.parametrize("build", COUNTED, ids=lambda build: build.split()[0])
def test_a_string_ends_at_the_length_that_its_type_holds(record, build):
    argv = build.split()
    Path(argv[-1]).write_text(COUNTED[build])
    run_compiler(*argv)
    name = "uprobe:" + {"go": "main.", "rustc": "counted::"}.get(argv[0], "") + "serve"
    calls = probe(record, "./counted", name, "--field=a=word:string", "--field=b=r->path")[name]
    assert column(calls, "a") == column(calls, "b") == ["ab", "", "cde", ""]


def test_a_string_ends_with_its_array_or_at_a_given_length(record):
    Path("arrays.c").write_text(
        """
        struct tag { char code[4], next[4]; int size; };
        __attribute__((noipa)) void take(struct tag *tag, const char *data, int count) {}
        int main(void) {
            take(&(struct tag){ "ABCD", "EFG", 2 }, "abcdef", 3);
            take(0, "xy", 0);
            take(&(struct tag){ "A", "", 3 }, "ab\\0cd", 5);
        }"""
    )
    subprocess.run(["cc", "-O2", "-g", "arrays.c", "-o", "arrays"], check=True)
    wanted = {
        "a=tag->code": "ABCD",
        "b=tag->next": "EFG",
        "c=data:string[count]": "abc",
        "d=arg2:string[5]": "abcde",
        "e=data:string[tag->size]": "ab",
    }
    flags = [f"--field={spec}" for spec in wanted]
    fields, null, binary = probe(record, "./arrays", "uprobe:take", *flags)["uprobe:take"]
    assert [null[name] for name in "abcde"] == [None, None, "", "xy", None]
    assert [binary[name] for name in "abcde"] == ["A", "", "ab...", "ab", "ab"]
    assert {spec: fields[spec[0]] for spec in wanted} == wanted
    assert 'a="ABCD" b="EFG" c="abc"' in perf("script")
    assert (
        len(probe(record, "./arrays", "uprobe:take", *flags, "--filter=c == abc")["uprobe:take"])
        == 1
    )
    refused = record("-e", "uprobe:./arrays:take", "--field=a=tag:string", "./arrays", status=2)
    assert "name the member" in refused.stderr
