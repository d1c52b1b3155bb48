# SPDX-License-Identifier: GPL-2.0
"""Arguments and results of every kind, in functions that are made from a seed."""

import itertools
import platform
import random
import subprocess
from pathlib import Path

import pytest
from live import needs_root, records
from probing import build_go, column, probe, run_compiler

pytestmark = needs_root

INTEGERS = ["signed char", "unsigned short", "int", "long"]
# Each structure's integer members, and its body.
STRUCTURES = {
    "pair": ("a b", "long a, b;"),
    "small": ("a b c", "signed char a; short b; int c;"),
    "mixed": ("a", "double x; int a;"),
    "halves": ("a b", "float x; int a, b;"),
    "floats": ("", "float x[3];"),
    "large": ("a c", "long a, b, c;"),
    "bits": ("a b", "int a : 9; unsigned b : 11;"),
    "nested": ("in.b a", "small in; long a;"),
    "packed": ("b", "char a; int b __attribute__((packed));"),
    "owner": ("a", "long a; ~owner() { sink = 0; }"),
    "holder": ("in.a", "owner in;"),
    "copied": ("a", "int a; copied() = default; copied(const copied &from) : a(from.a) {}"),
    "hiding : pair": ("a b", "int a;"),
    "plain": ("a", "int a; plain() = default; plain(const plain &) = default;"),
}
PREAMBLE = "volatile long sink;\n" + "".join(
    f"struct {name} {{ {body} }};\n" for name, (_, body) in STRUCTURES.items()
)
STRUCTURES["hiding"] = STRUCTURES.pop("hiding : pair")


def make_value(kind, name, numbers):
    """The code that sets the variable @name, and the value of each of its integers."""
    members = STRUCTURES[kind][0].split() if kind in STRUCTURES else []
    sources = [name] if kind in INTEGERS else [f"{name}.{member}" for member in members]
    unsigned = {"unsigned short": [name], "bits": [f"{name}.b"]}.get(kind, [])
    values = {each: next(numbers) * (1 if each in unsigned else -1) for each in sources}
    return f"{kind} {name}{{}};" + "".join(f"{k} = {v};" for k, v in values.items()), values


def make_function(chance, name):
    numbers = itertools.cycle(chance.sample(range(1, 120), 100))
    kinds = chance.choices(
        INTEGERS * 3 + ["double", "decltype(nullptr)"] * 2 + list(STRUCTURES),
        k=chance.randint(2, 9),
    )
    names = [f"p{i}" for i in range(len(kinds))]
    made = [make_value(kind, each, numbers) for kind, each in zip(kinds, names)]
    result = chance.choice(INTEGERS + [kind for kind in STRUCTURES if kind != "floats"])
    returning, expected = make_value(result, "retval", numbers)
    parameters = ", ".join(f"{kind} {each}" for kind, each in zip(kinds, names))
    keep = "".join(f'asm volatile("" : : "r"(&{each}) : "memory");' for each in names)
    definition = f"{result} {name}({parameters}) {{ {keep} {returning} return retval; }}\n"
    call = f"{{ {''.join(code for code, _ in made)} {name}({', '.join(names)}); }}\n"
    for _, values in made:
        expected |= values
    return "__attribute__((noinline)) " + definition, call, expected


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_structures_and_what_follows_them(record, compiler, level):
    if platform.machine() != "x86_64":
        pytest.skip("arm64 does not give back the address of a result")
    chance = random.Random(compiler + level)
    functions = {f"f{i}": make_function(chance, f"f{i}") for i in range(12)}
    definitions, calls, _ = zip(*functions.values())
    Path("abi.cc").write_text(f"{PREAMBLE}{''.join(definitions)}int main() {{ {''.join(calls)} }}")
    run_compiler(compiler, level, "-g", "-fPIC", "-o", "abi", "abi.cc")
    flags = []
    for name, (_, _, expected) in functions.items():
        flags += [f"ucall:{name}", *(f"--field=v{i}={each}" for i, each in enumerate(expected))]
    got = probe(record, Path("abi").resolve(), *flags)
    for name, (definition, _, expected) in functions.items():
        fields = got[f"ucall:{name}"][0] | got[f"ucall:{name}%return"][0]
        assert {each: fields[f"v{i}"] for i, each in enumerate(expected)} == expected, definition


@pytest.mark.parametrize("build", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_another_convention_gives_no_wrong_argument(record, build):
    if platform.machine() != "x86_64":
        pytest.skip("these flags are for x86-64")
    Path("ms.c").write_text(
        "__attribute__((ms_abi, weak)) int sum(int a, int b, int c, int d) { return a+b+c+d; }"
        "int main(void) { return sum(1, 2, 3, 4) - 10; }"
    )
    run_compiler(*build.split(), "-g", "ms.c", "-o", "ms")
    [fields] = probe(record, "./ms", "uprobe:sum")["uprobe:sum"]
    assert [fields.get(name) for name in "abcd"] == ([None] * 4 if "O0" in build else [1, 2, 3, 4])


@pytest.mark.parametrize("build", ["g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2"])
def test_texts_by_value_and_results_of_their_own_types(record, build):
    Path("text.cc").write_text(
        """
        #include <string>
        #include <string_view>
        #define KEPT __attribute__((weak))
        KEPT std::string join(std::string a, std::string_view b, bool c) { return a.append(b); }
        KEPT unsigned long most() { return -1; }
        int main() { return join("left", std::string_view("right!", 5), most()).size() - 9; }"""
    )
    run_compiler(*build.split(), "-g", "-std=c++17", "text.cc", "-o", "text")
    fields = ["--field=x=a", "--field=y=b", "--field=z=retval:string", "--filter=c == true"]
    got = probe(record, "./text", "ucall:join", *fields, "uretprobe:most", "--filter=retval > 1")
    call = got["ucall:join"][0] | got["ucall:join%return"][0]
    assert [call.get(name) for name in ("x", "y", "z", "retval")] == [
        "left",
        "right",
        "leftright",
        None,
    ]
    assert call["c"] is True and column(got["uretprobe:most"], "retval") == [2**64 - 1]


def test_a_local_function_whose_arguments_llvm_has_changed(record):
    Path("local.c").write_text(
        """
        struct big { long a, b, c; };
        volatile long sink;
        static __attribute__((noinline)) long sum(int first, struct big big, int last) {
            return sink = first + big.a + big.c + last;
        }
        int main(int n, char **argv) { return !sum(n, (struct big){ n + 1, 3, n + 3 }, n + 8); }"""
    )
    run_compiler("clang", "-O3", "-g", "local.c", "-o", "local")
    [fields] = probe(record, "./local", "uprobe:sum")["uprobe:sum"]
    assert (fields["first"], fields["last"]) == (1, 9)


def test_a_string_that_clang_only_declares(record):
    Path("size.cc").write_text("#include <string>\nvoid take(const std::string &text) {}")
    Path("main.cc").write_text(
        '#include <string>\nvoid take(const std::string &); int main() { take("some"); }'
    )
    run_compiler("clang++", "-g", "size.cc", "main.cc", "-o", "size")
    got = probe(record, "./size", "uprobe:take", "--field=x=text:string")
    assert column(got["uprobe:take"], "x") == ["some"]


def test_a_rust_slice_that_is_only_described_on_the_stack(record):
    Path("said.rs").write_text(
        "use std::hint::black_box;"
        "#[inline(never)] fn say(text: &str) { black_box(&text); }"
        'fn main() { say(black_box("abc")); }'
    )
    run_compiler("rustc", "-g", "-O", "said.rs")
    got = probe(record, "./said", "uprobe:said::say", "--field=x=text")
    assert column(got["uprobe:said::say"], "x") == ["abc"]


def test_rust_slices_without_optimization(record):
    Path("tail.rs").write_text(
        "fn tail(text: &str, skip: usize, owned: String) -> &str { drop(owned); &text[skip..] }"
        'fn main() { tail(&"abcdef"[..4], 1, "xy".to_string()).len(); }'
    )
    run_compiler("rustc", "-g", "tail.rs")
    fields = ["--field=a=text", "--field=b=owned", "--field=c=retval:string"]
    got = probe(record, "./tail", "ucall:tail::tail", *fields)
    call = got["ucall:tail::tail"][0] | got["ucall:tail::tail%return"][0]
    assert [call[name] for name in ("a", "skip", "b", "c")] == ["abcd", 1, "xy", "bcd"]


# Each structure's members, their values, and the members that no convention leaves in doubt.
RUST = {
    "One": ("a: i32", "a: -1", "a z"),
    "Pair": ("a: i32, b: i64", "a: -1, b: -2", "a b z"),
    "Packed": ("a: i8, b: i16, c: i32", "a: -1, b: -2, c: -3", "a b c z"),
    "Mixed": ("x: f64, a: i32", "x: 1.0, a: -1", "a z"),
    "Point": ("a: i32, b: i32", "a: -1, b: -2", "a"),
    "Three": ("a: i32, b: i32, c: i32", "a: -1, b: -2, c: -3", ""),
}


@pytest.mark.parametrize("level", ["0", "2"])
@pytest.mark.parametrize("convention", ["Rust", "C"])
def test_small_rust_structures(record, level, convention):
    if platform.machine() != "x86_64":
        pytest.skip("arm64 leaves other members in doubt")
    code, calls = "use std::hint::black_box as keep;", ""
    for i, (name, (members, values, _)) in enumerate(RUST.items()):
        code += f"pub struct {name} {{ {members} }} #[no_mangle] #[inline(never)] "
        code += f'pub extern "{convention}" fn f{i}(p: {name}, z: i64) {{ keep((&p, z, {i})); }}'
        calls += f"f{i}(keep({name} {{ {values} }}), keep(9));"
    Path("small.rs").write_text(f"{code} fn main() {{ {calls} }}")
    run_compiler("rustc", "-g", "-Awarnings", f"-Copt-level={level}", "small.rs")
    truth, flags = {"a": -1, "b": -2, "c": -3, "z": 9}, []
    certain = [names.split() for _, _, names in RUST.values()]
    certain[-1] += ["a", "b", "c", "z"] if convention == "Rust" else []
    for i, names in enumerate(certain):
        flags += [f"uprobe:f{i}", *(f"--field={n}=p.{n}" for n in names if n != "z")]
    got = probe(record, "./small", *flags)
    for i, names in enumerate(certain):
        [fields] = got[f"uprobe:f{i}"]
        assert [fields.get(name) for name in names] == [truth[name] for name in names], i
        assert fields.get("z") in (9, None)


def test_a_rust_member_that_is_not_passed_has_no_value(record):
    Path("half.rs").write_text(
        "use std::hint::black_box as keep; struct Pair { a: i64, b: i64 }"
        "impl Pair { #[inline(never)] fn first(self) { keep(self.a); } }"
        "fn main() { keep(Pair { a: 1, b: 2 }).first(); }"
    )
    run_compiler("rustc", "-g", "-O", "-Awarnings", "half.rs")
    said = record("-e", "uprobe:./half:half::Pair::first", "--field=b=self.b", "./half", status=2)
    assert "nothing tells where" in said.stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_members_of_virtual_bases(record, compiler):
    Path("diamond.cc").write_text(
        """
        #include <string>
        struct Root { long pad = 0; int depth = 4; };
        struct Base : virtual Root { int id = -5, rank = 0; std::string name = "base"; };
        struct Left : virtual Base { long left = 1; };
        struct Right : virtual Base { int rank = 2; };
        struct Both : Left, Right { long both = 3; };
        __attribute__((weak)) void see(Right *right, Both *both) {}
        int main() { Both both; Right alone; alone.id = 6; see(&both, &both), see(&alone, 0); }"""
    )
    run_compiler(compiler, "-O2", "-g", "diamond.cc", "-o", "diamond")
    wanted = {
        "id=right->id": [-5, 6],
        "name=right->name": ["base", "base"],
        "depth=both->depth": [4, None],
        "rank=both->rank": [2, None],
    }
    fields = [f"--field={spec}" for spec in wanted]
    calls = probe(record, "./diamond", "uprobe:see", *fields, "--filter=id != 0")["uprobe:see"]
    assert {spec: column(calls, spec.split("=")[0]) for spec in wanted} == wanted


@pytest.mark.parametrize("flags", ["", "-gcflags=-N"])
def test_go_arguments_on_the_stack(record, tmp_path_factory, monkeypatch, flags):
    Path("stack.go").write_text(
        """package main
        type Pair struct { a, b int }
        var sink int
        //go:noinline
        func many(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p int, q int8, r int32, pair Pair) {
            sink = a + p + int(q) + int(r) + pair.a*pair.b
        }
        //go:noinline
        func blank(array [2]int, _ [2]int, late [2]Pair, n int, x float64, text string, y [3]Pair) {
            sink = array[1] + n + len(text) + y[0].a
        }
        //go:noinline
        func skips(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, _ int, text string) {
            sink = len(text) + int(text[0])
        }
        func main() {
            many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, -17, -18, Pair{19, 20})
            blank([2]int{1, 2}, [2]int{3, 4}, [2]Pair{}, 5, 6, "seven", [3]Pair{})
            skips(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, "abc")
        }"""
    )
    monkeypatch.setenv("GOFLAGS", flags)
    got = probe(
        record,
        build_go(tmp_path_factory, "stack.go"),
        # Optimized code has no location for the structure.
        *("uprobe:main.many", *(["--field=x=pair.b"] if flags else [])),
        *("uprobe:main.blank", "--field=t=text", "uprobe:main.skips", "--field=t=text"),
    )
    [many], [blank], [skips] = got.values()
    assert [many.get(name) for name in "apqrx"] == [1, 16, -17, -18, 20 if flags else None]
    assert (blank["n"], blank["t"], skips["t"]) == (5, "seven", "abc")


@pytest.mark.parametrize("level", ["0", "3"])
def test_a_result_in_memory_is_right_or_refused(record, level):
    Path("name.rs").write_text(
        '#[inline(never)] fn name(n: u32) -> String { format!("n{}", n) }'
        "fn main() { std::hint::black_box(name(std::hint::black_box(3))); }"
    )
    Path("name.c").write_text(
        """struct wide { long a, b, c; }; volatile long sink;
        __attribute__((noinline)) static struct wide make(long *n)
        { return (struct wide){ *n, sink, *n * sink + 3 }; }
        int main(int argc, char **argv) { long n = argc; sink = make(&n).c; sink = make(&n).a; }"""
    )
    run_compiler("rustc", "-g", f"-Copt-level={level}", "name.rs", "-o", "rust")
    run_compiler("clang", "-g", f"-O{level}", "name.c", "-o", "c")
    for spec, field, truth in (("rust:name::name", ":string", ["n3"]), ("c:make", ".c", [3, 6])):
        argv = ["-e", f"uretprobe:./{spec}", f"--field=x=retval{field}", f"./{spec.split(':')[0]}"]
        done = subprocess.run([record.path, *argv], capture_output=True, text=True)
        if done.returncode and level != "0":
            assert "has no 'retval'" in done.stderr
        else:
            assert [each["fields"]["x"] for each in records()] == truth


def test_what_an_unprobed_first_instruction_changes_is_absent(record):
    if platform.machine() != "x86_64" or " bmi2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("needs x86-64 with BMI2")
    starts = {
        "shrx %rsi, %rdi, %rdi": "arg1",
        "blsr %rdi, %r8": "arg5",
        "andn %rdi, %rsi, %r9": "arg6",
        "mulx %rdi, %rcx, %rsi": "arg2 arg4",
        "vmovq %xmm0, %rdx": "arg3",
        "vpmovmskb %xmm9, %r8d": "arg5",
        "vmovq %rdi, %xmm1; vpxor %xmm7, %xmm7, %xmm7": "",
        ".byte 0x3e; mov (%r9), %esi": "arg2",
        "lock xadd %edx, (%r9)": "arg3 memory",
        "lock incl (%r9)": "memory",
        "vmovd %xmm0, (%r9)": "memory",
    }
    text = "".join(
        f'asm(".type f{i}, @function; f{i}: {start}; ret; .size f{i}, .-f{i}");'
        f"void f{i}(long, long, long, long, long, int *);"
        for i, start in enumerate(starts)
    )
    calls = "".join(f"word = 6, f{i}(1, 2, 3, 4, 5, &word);" for i in range(len(starts)))
    Path("starts.c").write_text(f"{text} int word; int main(void) {{ {calls} }}")
    run_compiler("cc", "starts.c", "-o", "starts")
    got = probe(record, "./starts", "uprobe:f[0-9]*", "--field=memory=+0(%r9):s32")
    truth = {"arg1": 1, "arg2": 2, "arg3": 3, "arg4": 4, "arg5": 5, "memory": 6}
    for (start, changed), fields in zip(starts.items(), got["uprobe:f[0-9]*"], strict=True):
        absent = changed.replace("arg6", "memory").split()
        wanted = {name: None if name in absent else value for name, value in truth.items()}
        assert {name: fields[name] for name in truth} == wanted, start
        assert (fields["arg6"] is None) == ("arg6" in changed)


def test_half_of_a_result_that_llvm_may_have_dropped_is_absent(record):
    Path("halves.c").write_text(
        """struct both { long quot, rem; }; volatile long sink;
        __attribute__((noinline)) static struct both divide(long n)
        { sink = n; return (struct both){ n / 10, n % 10 }; }
        int main(int argc, char **argv) { sink = divide(1006 + argc).rem; }"""
    )
    run_compiler("clang", "-O2", "-g", "halves.c", "-o", "halves")
    [fields] = probe(record, "./halves", "uretprobe:divide")["uretprobe:divide"]
    assert fields.get("retval") in (100, None)


def test_a_text_within_a_structure_needs_no_debug_information(record):
    Path("inner.c").write_text(
        "struct item { int id; char name[8]; }; void see(struct item *item) {}"
        'int main(void) { see(&(struct item){ 1, "abc" }); }'
    )
    run_compiler("cc", "inner.c", "-o", "inner")
    got = probe(record, "./inner", "uprobe:see", "--field=name=arg1+4:string")
    assert column(got["uprobe:see"], "name") == ["abc"]


def test_rust_arguments_after_a_pointer_that_llvm_has_dropped(record):
    Path("fits.rs").write_text(
        """use std::hint::black_box as keep;
        struct Point { x: u64, y: u64 }
        #[inline(never)] fn fits(buf: &[u8], limit: usize) -> bool { buf.len() <= limit }
        #[inline(never)] fn size(buf: &[u8]) -> usize { 3 * buf.len() }
        #[inline(never)] fn area(p: &Point, limit: u64) -> u64 { p.x * p.y + limit }
        fn main() {
            let p = keep(Point { x: 2, y: 3 });
            keep((fits(keep(b"abc"), keep(40)), size(keep(b"abc")), area(&p, keep(40))));
        }"""
    )
    run_compiler("rustc", "-g", "-O", "fits.rs")
    got = probe(record, "./fits", *(f"uprobe:fits::{name}" for name in ("fits", "size", "area")))
    [fits], [size], [area] = got.values()
    assert (fits["limit"], area["limit"]) == (40, 40)
    for address in (fits.get("buf"), size.get("buf"), area.get("p")):
        assert address is None or address > 4096


def test_parameters_beside_a_long_double_and_a_small_rust_result(record):
    Path("wide.c").write_text("void take(long double x, int a) {} int main(void) { take(1, 51); }")
    Path("one.rs").write_text(
        "fn one(k: u8) -> Option<u8> { Some(k) } fn main() { one(9).is_some(); }"
    )
    run_compiler("clang", "-g", "wide.c", "-o", "wide")
    run_compiler("rustc", "-g", "-Awarnings", "one.rs")
    assert column(probe(record, "./wide", "uprobe:take")["uprobe:take"], "a") == [51]
    [entry], [result] = probe(record, "./one", "ucall:one::one").values()
    assert entry["k"] == 9 and result.get("retval") in (1, None)


def test_a_small_structures_result_has_no_other_bits(record):
    Path("code.c").write_text(
        """struct status { short code; };
        __attribute__((noipa)) struct status low(int n) { return (struct status){ n }; }
        int main(void) { return low(0x12340007).code - 7; }"""
    )
    run_compiler("gcc", "-O2", "-g", "code.c", "-o", "code")
    assert column(probe(record, "./code", "uretprobe:low")["uretprobe:low"], "retval") == [7]


def test_a_copy_with_fewer_arguments_has_its_result_if_that_is_used(record):
    Path("reduced.c").write_text(
        """struct pair { int a; long b; }; volatile long sink;
        __attribute__((noinline)) static long used(struct pair *p, int k) { return p->b + k; }
        __attribute__((noinline)) static long unused(struct pair *p)
        { sink = p->b; return sink + 1; }
        int main(int argc, char **argv) {
            struct pair pair = { argc, 20 * argc };
            sink = used(&pair, argc), pair.b++, unused(&pair), sink = used(&pair, 2 * argc);
        }"""
    )
    run_compiler("gcc", "-O2", "-g", "reduced.c", "-o", "reduced")
    got = probe(record, "./reduced", "uretprobe:used", "uretprobe:unused")
    assert column(got["uretprobe:used"], "retval") == [21, 23]
    assert column(got["uretprobe:unused"], "retval") == [None]
