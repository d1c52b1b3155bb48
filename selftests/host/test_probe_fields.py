# SPDX-License-Identifier: GPL-2.0
"""A probe's parameters, --field, --name, and USDT probes."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from live import agreed, needs_root, perf, records
from probing import build_go, column, probe, run_compiler

pytestmark = needs_root


@pytest.fixture
def copies(compile_program):
    return compile_program("probed-copies.c", "-O2")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_parameters_and_members_are_fields_of_their_own_types(record, compile_program, level):
    wanted = {
        "text=note:string": "by air",
        "same=arg3": "by air",
        "id=order->id": 1,
        "boxes=order->boxes": 19,
        "label=order->label": "fragile",
        "customer=arg1->customer:string": "Ada",
        "x=order->shelf.x": -3,
        "second=order->next->id": 2,
        "by_offset=+0(arg1):s32": 1,
        "letter=*note:u8": ord("b"),
        "low=change:u8": 249,
        "wide=change:s64": -7,
        "long_id=order->id:u64": 1,
        "unsigned=grade:s32": 200,
        "slope=order->slope": -1,
    }
    program = compile_program("probed-copies.c", level)
    [fields] = probe(record, program, "uprobe:ship", *(f"--field={f}" for f in wanted))[
        "uprobe:ship"
    ]
    assert {spec: fields[spec.split("=")[0]] for spec in wanted} == wanted
    assert (fields["change"], fields["grade"], fields["order"]) == (-7, 200, fields["arg1"])
    assert "weight" not in fields and not [name for name in fields if "profring" in name]
    assert "change=-7 note=0x" in perf("script") and 'label="fragile"' in perf("script")


def test_a_copy_that_is_named_has_its_own_parameters(record, compile_program):
    name = "uprobe:cloned.constprop.0.isra.0"
    got = probe(record, compile_program("probed-copies.c", "-O3"), name)
    assert column(got[name], "value") == list(range(100))
    assert set(column(got[name], "steps")) <= {8, None}


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fno-pie"]])
def test_a_usdt_argument_may_be_an_item_of_an_array(record, flags):
    Path("items.c").write_text(
        """
        #include <sys/sdt.h>
        int numbers[] = { 5, -6, 7 };
        const char *names[] = { "a", "bc", "def" };
        __attribute__((noipa)) void tell(long i) { STAP_PROBE2(shop, item, numbers[i], names[i]); }
        int main(void) { tell(0), tell(1), tell(2); }"""
    )
    run_compiler("gcc", "-O2", *flags, "items.c", "-o", "items")
    got = probe(record, "./items", "usdt:item", "--field=name=arg2:string", "--filter=arg1 != 5")
    assert [(each["arg1"], each["name"]) for each in got["usdt:item"]] == [(-6, "bc"), (7, "def")]


def test_a_filter_takes_the_constant_of_an_enum_in_memory(record):
    Path("states.c").write_text(
        """
        enum state { IDLE, BUSY } states[] = { BUSY, IDLE, BUSY };
        __attribute__((noipa)) void show(enum state *state) {}
        int main(void) { show(states), show(states + 1), show(states + 2), show(0); }"""
    )
    run_compiler("cc", "-g", "states.c", "-o", "states")
    got = probe(record, "./states", "uprobe:show", "--field=s=*state", "--filter=s == BUSY")
    assert column(got["uprobe:show"], "s") == [1, 1]


def test_without_bpf_a_field_in_memory_is_refused(record, copies, compile_program):
    argv = [compile_program("without-bpf.c"), record.path, "-e", f"uprobe:{copies}:ship"]
    done = subprocess.run([*argv, "--field=text=note", copies], capture_output=True, text=True)
    assert done.returncode == 1 and "the kernel refuses BPF" in done.stderr
    subprocess.run([*argv, copies], check=True)
    assert column([sample["fields"] for sample in records()], "change") == [-7]


NEXT = ["--field=n=r->next->id", "--field=text=r->next->name", "--field=bits=r->next->flags"]


def test_what_lies_behind_a_bad_pointer_is_absent(record, compile_program):
    program = compile_program("probed-pointers.c", "-O2")
    got = probe(record, program, "uprobe:serve", *NEXT, "--field=own=r->name", "usdt:serve")
    assert [[call[name] for name in ("n", "text", "bits")] for call in got["uprobe:serve"]] == [
        [7, "Ada", 3],
        [None] * 3,
        [None] * 3,
        [0, "", 0],
        [-1, None, 15],
        [None] * 3,
    ]
    assert column(got["uprobe:serve"], "own") == ["Ada"] * 5 + [None]
    assert column(got["usdt:serve"], "arg1") == [*range(5), None]
    assert perf("script").count('n=0 text="" bits=0 own="Ada"') == 3


def test_a_filter_on_an_absent_field_is_the_same_live_and_on_a_file(record, read, compile_program):
    program = compile_program("probed-pointers.c", "-O2")
    tests = {"n == 7": [0], "n != 7": [3, 4], "!(n >= 0)": [1, 2, 4, None], "text ~ A*": [0]}
    probes = [("uprobe:serve", f"--name=p{i}", "--field=i=r->id", *NEXT) for i in range(5)]
    flags = [f for own, test in zip(probes, tests) for f in (*own, f"--filter={test}")]
    got = probe(record, program, *flags, *probes[4])
    for i, (test, kept) in enumerate(tests.items()):
        assert column(got[f"p{i}"], "i") == kept
        lines = read.json_lines("-i", "perf.data", "-e", "p4", "--filter", test)
        assert [line["fields"]["i"] for line in lines if "fields" in line] == kept


def test_a_name_replaces_the_probes_text(record, copies):
    got = probe(record, copies, "uprobe:ship", "--name=shop:ship", "ucall:ship", "--name=calls")
    assert set(got) == {"shop:ship", "calls", "calls%return"}
    assert agreed()["events"][0]["name"] == "shop:ship"


@pytest.mark.parametrize(
    "flag, reason",
    [
        ("--field=x", "expected '='"),
        ("--field=common_pid=arg1", "expected a name"),
        ("--field=x=arg9", "has no 'arg9'; it has arg1"),
        ("--field=x=order->nothing", "a member 'nothing'"),
        ("--field=x=order->shelf", "no number or text"),
        ("--field=x=arg1:float", "expected string, u8"),
        ("--field=x=note:string[", "expected an argument"),
        ("--field=x=note:string[3", "expected ']'"),
        ("--field=x=arg1 y=arg2", "expected nothing more"),
        ("--field=x=%nothing", "Invalid register name"),
        ("--name=a,b", "without blanks, commas"),
    ],
)
def test_a_bad_field_or_name_is_refused(record, copies, flag, reason):
    argv = [record.path, "-e", f"uprobe:{copies}:ship", flag, "true"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode and reason in done.stderr


def test_only_a_probe_takes_a_field(record):
    assert "is for probes" in record("-e", "cpu-clock", "--field=a=arg1", "true", status=2).stderr


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -no-pie -fno-pie"])
def test_usdt_arguments_have_their_size_and_sign(record, compile_program, flags):
    program = compile_program("probed-usdt.c", *flags.split())
    start = "usdt:shop:order-start"
    got = probe(record, program, "-g", start, "--field=who=arg2:string", "usdt:order__done")
    names = ["arg1", "who", "arg3", "arg4", "arg5", "arg6"]
    assert [[fields[name] for name in names] for fields in got[start]] == [
        [i, "Ada", -5, 200, -42, (i - 1) % 256] for i in (-1, 0, 1)
    ]
    assert column(got["usdt:order__done"], "arg1") == [-1, 0, 1, 99]


def test_a_usdt_glob_gives_an_event_for_each_probe(record, read, compile_program):
    program = compile_program("probed-usdt.c", "-O2")
    names = ["usdt:shop:order__done", "usdt:shop:order__start"]
    assert sorted(probe(record, program, "usdt:shop:*")) == names
    listed = read.json_lines("--list", f"usdt:{program}:*")
    assert [line["event"].replace(f"{program}:", "") for line in listed] == names


def test_postgres_gives_its_queries_by_their_text(record, report):
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or pytest.skip(
        "needs postgres"
    )
    queries = ["select 1;", "select pg_sleep(0.2);", "select 'naïve';"]
    as_postgres = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.chown(folder, "postgres")
        initdb = [tools / "initdb", "--no-sync", "--no-locale", "-EUTF8", f"{folder}/data"]
        subprocess.run([*as_postgres, *initdb], check=True, cwd="/", capture_output=True)
        record(
            *("-N", "-e", f"usdt:{tools}/postgres:postgresql:query__start", "--name=start"),
            "--field=query=arg1:string",
            *("-e", f"usdt:{tools}/postgres:postgresql:query__done", "--name=done"),
            *(
                "--",
                *as_postgres,
                tools / "postgres",
                "--single",
                "-D",
                f"{folder}/data",
                "postgres",
            ),
            input="\n".join(queries) + "\n",
        )
    assert [s["fields"]["query"].strip() for s in records() if s["event"] == "start"] == queries
    spans = report.json("--span", "start,done", "--value", "duration", "--worst", 3)["events"][0]
    durations = {w["fields"]["query"].strip(): w["fields"]["duration"] for w in spans["worst"]}
    assert set(durations) == set(queries) and durations[queries[1]] >= 2e8


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
def test_an_enum_is_shown_and_filtered_by_its_constants(record, read, compiler):
    Path("turn.cpp").write_text(
        """
        enum Side { LEFT = -1, RIGHT = 200 };
        enum class Gear : unsigned char { Low = 1, High = 200 };
        __attribute__((weak)) Side turn(Gear gear, bool back) {
            return back && gear == Gear::High ? LEFT : RIGHT;
        }
        __attribute__((weak)) int turn_by(int degrees) { return degrees; }
        int main() { turn(Gear::Low, false), turn(Gear::High, true), turn_by(200); }"""
    )
    run_compiler(compiler, "-O2", "-g", "turn.cpp", "-o", "turn")
    got = probe(record, "./turn", "uprobe:turn", "--filter=gear == High", "uretprobe:turn")
    assert [(call["gear"], call["back"]) for call in got["uprobe:turn"]] == [(200, 1)]
    assert re.findall(r"retval=(\w+)", read("-i", "perf.data").stdout) == ["RIGHT", "LEFT"]
    probe(record, "./turn", "uretprobe:turn*")
    assert "RIGHT" not in read("-i", "perf.data").stdout


def test_a_field_keeps_its_value_where_its_type_differs(record):
    Path("twice.cpp").write_text(
        """
        #include <sys/sdt.h>
        template <class T> __attribute__((noipa)) void show(T value, T *at) {
            DTRACE_PROBE1(shop, shown, value);
        }
        template <class T> void with(T value) { show(value, &value); }
        int main() { with(-2), with(-(1L << 40)), with((unsigned char)200), with((short)-3); }"""
    )
    subprocess.run(["c++", "-O2", "-g", "twice.cpp", "-o", "twice"], check=True)
    values = [-2, -(1 << 40), 200, -3]
    got = probe(
        record, "./twice", "uprobe:show", "--field=read=*at", "usdt:shown", "--filter=arg1<0"
    )
    assert column(got["uprobe:show"], "value") == column(got["uprobe:show"], "read") == values
    assert column(got["usdt:shown"], "arg1") == [value for value in values if value < 0]


EITHER_SIGN = [-1, 2**64 - 1, 5, 2**63, -(2**63), -7]


def test_each_function_of_a_glob_has_its_own_sign(record, read, report):
    Path("signs.c").write_text(
        """
        __attribute__((noipa)) long get_long(long n) { return n; }
        __attribute__((noipa)) unsigned long get_hash(unsigned long n) { return n; }
        __attribute__((noipa)) int get_int(int n) { return n; }
        int main(void) {
            get_long(-1), get_hash(-1), get_hash(5), get_hash(1UL << 63), get_long(1L << 63);
            get_int(-7);
        }"""
    )
    run_compiler("cc", "-O2", "-g", "signs.c", "-o", "signs")
    tests = [f"retval {sign} {n}" for sign in ("==", "<", ">") for n in (-1, 2**63)]
    live = [("uretprobe:get_*", f"--name=p{i}", f"--filter={t}") for i, t in enumerate(tests)]
    got = probe(record, "./signs", *sum(live, ()), "ucall:get_*", "--name=all")
    assert column(got["all%return"], "retval") == EITHER_SIGN
    returns = ["-i", "perf.data", "-e", "all%return"]
    shown = [str(value) for value in EITHER_SIGN]
    for view in ("text", "script"):
        assert re.findall(r"retval=(\S+)", read(*returns, "--format", view).stdout) == shown
    assert re.findall(r"all%return.* retval=(\S+)", perf("script")) == shown
    for i, test in enumerate(tests):
        kept = [value for value in EITHER_SIGN if eval(test, {"retval": value})]
        stored = [line["fields"] for line in read.json_lines(*returns, "--filter", test)]
        [spans] = report.json("--span=calls", "--worst=9", "--filter", test)["events"]
        assert column(got[f"p{i}"], "retval") == column(stored, "retval") == kept
        assert sorted(span["fields"]["retval"] for span in spans["worst"]) == sorted(kept)
    [spans] = report.json("--span=calls", "--value=retval", "--worst=9")["events"]
    assert column(spans["worst"], "value") == sorted(EITHER_SIGN, reverse=True)
    assert spans["value"]["sum"] == sum(EITHER_SIGN)
    assert set(shown) <= set(report("--span=calls", "-s", "retval").stdout.split())


def test_each_instance_of_generic_go_has_its_own_sign(record, tmp_path_factory):
    Path("same.go").write_text(
        "package main\n//go:noinline\nfunc same[T any](x T) T { return x }\n"
        "func main() { println(same(-1), same(^uint64(0)), same(uint8(5)), same(uint(1<<63)),"
        "same(int64(-1<<63)), same(int16(-7))) }"
    )
    got = probe(record, build_go(tmp_path_factory, "same.go"), "ucall:main.same", "--name=same")
    assert column(got["same"], "x") == column(got["same%return"], "retval") == EITHER_SIGN


def test_a_result_that_is_in_no_integer_register_is_absent(record):
    Path("results.c").write_text(
        """
        #define KEPT __attribute__((noipa))
        typedef int lanes __attribute__((vector_size(16)));
        struct point { float at[2]; double weight; };
        struct pair { long first; double second; };
        KEPT lanes get_lanes(void) { return (lanes){ 1 }; }
        KEPT struct point get_point(void) { return (struct point){ { 1 } }; }
        KEPT _Complex double get_complex(void) { return 1; }
        KEPT __int128 get_wide(void) { return (__int128)1 << 70; }
        KEPT struct pair get_pair(void) { return (struct pair){ 7 }; }
        int main(void) { get_lanes(), get_point(), get_complex(), get_wide(), get_pair(); }"""
    )
    subprocess.run(["cc", "-O2", "-g", "results.c", "-o", "results"], check=True)
    returns = probe(record, "./results", "uretprobe:get_*")["uretprobe:get_*"]
    assert column(returns, "retval") == [None] * 4 + [7]


def test_an_absent_string_is_not_shown_as_empty(record, report, compile_program):
    probe(record, compile_program("probed-pointers.c", "-O2"), "ucall:serve", "--field=own=r->name")
    assert "own=? " in report("--span", "calls", "--worst", 6).stdout


def test_an_argument_on_the_stack_is_found_behind_one_that_hides_its_place(record):
    Path("far.cpp").write_text(
        """
        #include <string>
        __attribute__((noipa)) long far(std::string s, int a, int b, int c, int d, int e, short f) {
            return s.size() + a + b + c + d + e + f;
        }
        int main() { far("text", 1, 2, 3, 4, 5, -9); }"""
    )
    subprocess.run(["c++", "-O2", "-g", "far.cpp", "-o", "far"], check=True)
    assert column(probe(record, "./far", "uprobe:far")["uprobe:far"], "f") == [-9]
    assert " f=-9" in perf("script")


def test_a_filter_takes_a_function_that_only_one_of_the_events_has(record, report, copies):
    probe(record, copies, "ucall:ship", "ucall:cloned")
    for test, count in {
        "function == ship": 1,
        "function != ship": 110,
        "function ~ cl*": 110,
    }.items():
        events = report.json("--span", "calls", "--filter", test)["events"]
        assert sum(event["samples"] for event in events) == count
    assert "no value of" in report("--span=calls", "--filter=function == none", status=2).stderr


def test_no_field_is_left_out_in_silence(record, copies):
    flags = [f"--field=f{i}=change" for i in range(70)]
    [fields] = probe(record, copies, "uprobe:ship", *flags[:50])["uprobe:ship"]
    assert fields["f49"] == -7
    said = record("-e", f"uprobe:{copies}:ship", *flags, "true", status=1).stderr
    assert "too many fields" in said
