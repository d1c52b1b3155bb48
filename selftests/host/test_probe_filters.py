# SPDX-License-Identifier: GPL-2.0
"""A filter that is made from a seed keeps the same calls live, on a file, and by its meaning."""

import random
from pathlib import Path

import pytest
from live import needs_root, records
from probing import column, probe, run_compiler

pytestmark = needs_root

# Each call renames its thread. The second half is made by a child, under the name that it inherits.
SOURCE = """
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
const char *names[] = { "ann", "bob", "cy" }, *texts[] = { "get", "put", 0, "gone" };
__attribute__((noipa)) int serve(int n, const char *note) {
    prctl(PR_SET_NAME, names[(n + 1) % 3]);
    return n;
}
int main(void) {
    prctl(PR_SET_NAME, names[0]);
    for (int n = 0; n < 24; n++) {
        if (n == 12 && fork())
            return wait(0) < 0;
        serve(n, texts[n % 4]);
    }
}"""
CALLS = set(range(24))
TESTS = {
    "comm == ann": set(range(0, 24, 3)),
    "comm != bob": CALLS - set(range(1, 24, 3)),
    "comm ~ c*": set(range(2, 24, 3)),
    "text == put": set(range(1, 24, 4)),
    "text != get": set(range(1, 24, 2)),
    "text ~ g*": {*range(0, 24, 4), *range(3, 24, 4)},
    "n < 9": set(range(9)),
    "n & 1": set(range(1, 24, 2)),
}


def make_filter(chance, depth):
    """A filter, and the calls that it keeps."""
    if not depth:
        return chance.choice(list(TESTS.items()))
    (left, these), (right, those) = (make_filter(chance, chance.randrange(depth)) for _ in "ab")
    sign, kept = chance.choice([("||", these | those), ("&&", these & those)])
    text = f"({left} {sign} {right})"
    return chance.choice([(text, kept), (f"!{text}", CALLS - kept)])


@pytest.mark.parametrize("kind", ["uprobe", "ucall"])
def test_any_mix_of_names_strings_and_numbers(record, read, kind):
    Path("serve.c").write_text(SOURCE)
    run_compiler("cc", "-O2", "-g", "serve.c", "-o", "serve")
    chance = random.Random(kind)
    filters = [("comm == ann", TESTS["comm == ann"]), *(make_filter(chance, 3) for _ in range(15))]
    event = [f"{kind}:serve", "--field=text=note"]
    flags = [
        flag
        for i, (text, _) in enumerate(filters)
        for flag in (*event, f"--name=p{i}", f"--filter={text}")
    ]
    got = probe(record, "./serve", *flags, *event, "--name=all")
    for i, (text, kept) in enumerate(filters):
        wanted = [sorted(kept), sorted(kept) if kind == "ucall" else []]
        lines = read.json_lines("-i", "perf.data", "-e", "all*", "--filter", text)
        stored = [
            [line["fields"] for line in lines if line.get("event") == name]
            for name in ("all", "all%return")
        ]
        for entries, returns in ((got[f"p{i}"], got[f"p{i}%return"]), stored):
            assert [column(entries, "n"), column(returns, "retval")] == wanted, text


def test_a_filter_takes_a_string_as_the_dump_escapes_it(record, read):
    texts = ["select\\n1", 'a\\"b', 'f(\\"it\'s\\") && x', "C:\\\\ \\\\", "\\xff\\t", "\\\\x41"]
    texts += ["main.(*T).Run", "operator()", "a<b>=c&d|e"]
    calls = "".join(f'take(strdup("{text}"));' for text in texts)
    Path("take.c").write_text(
        f"#include <string.h>\nvoid take(const char *s) {{}} int main(void) {{ {calls} }}"
    )
    run_compiler("cc", "-g", "take.c", "-o", "take")
    event = ["-e", "uprobe:./take:take", "--field=t=s:string"]
    record(*event, "./take")

    def shown(*flags):
        lines = read("--show", "samples", *flags).stdout.splitlines()
        return [line.split(" t=")[1] for line in lines]

    words = shown("-i", "perf.data")
    assert len(set(words)) == len(texts)
    for word in words:
        test = ["--filter", f"t == {word}"]
        assert shown("-i", "perf.data", *test) == shown(*event, *test, "./take") == [word]


def test_a_question_mark_is_one_byte_in_every_tool(record, read, report):
    Path("cafe.c").write_text('int f(char *s) { return 0; } int main() { return f("caf\u00e9"); }')
    run_compiler("cc", "-g", "cafe.c", "-o", "cafe")
    probe(record, "./cafe", "uprobe:f", "--field=t=s:string")
    for glob, count in (("caf?", 0), ("caf??", 1)):
        flags = ["--filter", f"t ~ {glob}"]
        assert len(read.json_lines("-i", "perf.data", "--show", "samples", *flags)) == count
        assert sum(event["samples"] for event in report.json(*flags)["events"]) == count
    refusal = read("-i", "perf.data", "--filter", "u == 1", status=2).stderr
    assert "uprobe:./cafe:f has no field" in refusal


NESTED = """
#include <setjmp.h>
jmp_buf handler;
int inner(int n) { if (n > 2) longjmp(handler, 1); return n; }
int outer(int n) { return inner(n) + 10; }
int main(void) { outer(1); outer(2); if (!setjmp(handler)) inner(3); }"""
WHOLE = "outer() {   inner(); } /* outer */"


@pytest.fixture
def nested():
    Path("nested.c").write_text(NESTED)
    run_compiler("cc", "-g", "nested.c", "-o", "nested")
    return "./nested"


@pytest.mark.parametrize(
    "flags, tree",
    [
        ([], f"{WHOLE} {WHOLE} inner() {{"),
        (["-e", "ucall:./nested:outer"], "outer(); outer();"),
        (["-e", "ucall:./nested:inner*"], "inner(); inner(); inner() {"),
        (["-e", "ucall:./nested:outer%return"], "} /* outer */ } /* outer */"),
        (["-S", "outer"], "outer(); outer();"),
        (["--filter", "n == 2"], WHOLE),
        (["--filter", "retval == 11 || retval == 2"], "} /* outer */   } /* inner */"),
    ],
)
def test_a_tree_shows_each_chosen_call_once(record, read, nested, flags, tree):
    probe(record, nested, "ucall:outer", "ucall:inner")
    lines = read("-i", "perf.data", "--format", "calls", *flags).stdout.splitlines()
    assert "".join(line.split("|")[2] for line in lines[1:]) == " " + tree


def test_an_event_that_the_calls_lack_is_refused(record, read, report, nested):
    probe(record, nested, "ucall:outer")
    flags = ["-i", "perf.data", "-e", "ucall:./nested:otter"]
    typo = report("--span", "calls", "--filter", "function == otter", status=2).stderr
    assert "'otter' is no value of function, which has outer" in typo
    assert "has no event" in read(*flags, "--format", "calls", status=1).stderr
    assert "among the spans, such as 'calls'" in report(*flags, "--span", "calls", status=1).stderr


def test_a_period_thins_no_calls_and_other_spans_tell_of_it(record, report, nested):
    probe(record, nested, "-c2", "ucall:outer", "uprobe:inner", "uretprobe:inner")
    assert sum(each["event"].startswith("ucall") for each in records()) == 4
    assert "were sampled" not in report("--span", "calls").stdout
    assert (
        "were sampled" in report("--span", "uprobe:./nested:inner,uretprobe:./nested:inner").stdout
    )


def test_calls_with_no_return_are_told_of_first(record, report, nested):
    got = probe(record, nested, "-c2", "ucall:*")
    assert "tm_clones" not in got.said
    notes = [line for line in report("--span", "calls").stdout.splitlines() if line.startswith("#")]
    assert next(note for note in notes if "Warning" in note or "Paired" in note).startswith(
        "# Paired"
    )
