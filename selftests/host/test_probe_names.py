# SPDX-License-Identifier: GPL-2.0
"""A function's name as its language writes it."""

from pathlib import Path

import pytest
from live import needs_root, records
from probing import build_go, column, probe, run_compiler

pytestmark = needs_root

PROGRAMS = Path(__file__).parent / "programs"
# Each function returns the number of its line.
CPP = """#include <cstdint>
#include <map>
#include <string>
#include <vector>
namespace shop {
int price(char *) { return __LINE__; }
int price(const char *) { return __LINE__; }
int price(const std::string &, std::size_t) { return __LINE__; }
int price(const std::vector<std::string> &, uint32_t) { return __LINE__; }
int price(std::map<int, const char *> *) { return __LINE__; }
int price() { return __LINE__; }
template <typename T, unsigned N> struct Box { int put() const { return __LINE__; } };
inline namespace v1 { int ship() { return __LINE__; } }
}
int main() {
    shop::price((char *)0), shop::price(""), shop::price("", 1), shop::price(), shop::ship();
    shop::price(std::vector<std::string>(), 1), shop::price((std::map<int, const char *> *)0);
    shop::Box<unsigned, 3>().put(), shop::Box<int, 3>().put();
    return [] { return __LINE__; }() * 0;
}"""


def test_cpp_types_are_spelled_as_in_the_source(record):
    Path("shop.cc").write_text(CPP)
    run_compiler("c++", "shop.cc", "-o", "shop")
    lines = {
        "shop::price(char*)": 6,
        "shop::price(const char *)": 7,
        "shop::price(char const*)": 7,
        "shop::price(const std::string&, size_t)": 8,
        "shop::price(const std::vector<std::string> &, uint32_t)": 9,
        "shop::price(std::map<int, const char*>*)": 10,
        "shop::price(void)": 11,
        "shop::Box<unsigned,3>::put": 12,
        "main::*operator()*": 19,
    }
    got = probe(record, "./shop", *(f"uretprobe:{name}" for name in lines))
    assert {name: column(got[f"uretprobe:{name}"], "retval32") for name in lines} == {
        name: [line] for name, line in lines.items()
    }
    assert "but has 'shop::v1::ship'" in record("-e", "uprobe:./shop:shop::ship", status=1).stderr


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_an_inline_namespace_may_be_left_out(record, compiler):
    Path("versions.cc").write_text(
        """#include <chrono>
        namespace shop { inline namespace v2 { struct Cart { int size() { return 1; } };
            inline namespace fast { int ship(Cart) { return 2; } } }
            namespace v1 { int ship() { return 3; } } }
        namespace other { namespace v2 { int ship() { return 4; } } }
        inline namespace top { template <class T> int pack(T) { return 5; } }
        int main() {
            shop::ship({}), shop::Cart().size(), shop::v1::ship(), other::v2::ship(), pack(0);
            std::chrono::steady_clock::now();
        }"""
    )
    run_compiler(compiler, "-g", "versions.cc", "-o", "versions")
    results = {
        "shop::Cart::size": [1],
        "shop::ship": [2],
        "shop::v2::ship": [2],
        "shop::ship(shop::Cart)": [2],
        "shop::sh*": [2],
        "pack": [5],
    }
    got = probe(record, "./versions", *(f"uretprobe:{name}" for name in results))
    assert {name: column(got[f"uretprobe:{name}"], "retval") for name in results} == results
    assert "but has" in record("-e", "uprobe:./versions:other::ship", status=1).stderr
    record("-e", "uprobe:libstdc++:std::chrono::steady_clock::now", "./versions")
    assert len(records()) == 1


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_generics_and_traits(record, mangling):
    run_compiler("rustc", *mangling, PROGRAMS / "probed.rs", "-o", "service")
    counts = {"uprobe:probed::shop::show": 2, "uprobe:probed::shop::Priced::price": 5}
    assert {
        name: len(calls) for name, calls in probe(record, "./service", *counts).items()
    } == counts


@pytest.mark.parametrize("flags", ["", "-s -w"], ids=["whole", "stripped"])
def test_go_generics_packages_and_results(record, tmp_path_factory, flags):
    Path("yaml.v3").mkdir()
    Path("go.mod").write_text("module example.com/app\ngo 1.18\n")
    Path("yaml.v3/yaml.go").write_text(
        "package yaml\n//go:noinline\nfunc Head(s string) string { return s[:2] }\n"
    )
    Path("main.go").write_text(
        'package main\nimport "example.com/app/yaml.v3"\n'
        "//go:noinline\nfunc same[T any](x T) T { return x }\n"
        'func main() { println(same(1), same(yaml.Head("hello"[:4]))) }\n'
    )
    program = build_go(tmp_path_factory, ".", flags)
    head = "ucall:example.com/app/yaml.v3.Head"
    fields = ["--field=given=arg1:string", "--field=taken=retval:string"]
    got = probe(
        record, program, head, *fields, "uprobe:main.same[...]", "uprobe:runtime.[aet][bte]*"
    )
    assert (got[head][0]["given"], got[f"{head}%return"][0]["taken"]) == ("hell", "he")
    if not flags:
        assert (
            "retval" not in probe(record, program, "uretprobe:main.main")["uretprobe:main.main"][0]
        )
    assert len(got["uprobe:main.same[...]"]) == 2 and "count too" not in got.said


def test_a_version_is_named_with_one_at_sign(record):
    Path("map").write_text("V1 {}; V2 {};")
    Path("lib.c").write_text(
        "int a(void) { return 1; } int b(void) { return 2; }"
        'asm(".symver a,get@V1; .symver b,get@@V2");'
    )
    Path("user.c").write_text("int get(void); int main(void) { return get() - 2; }")
    run_compiler("cc", "-shared", "-fPIC", "-Wl,--version-script=map", "lib.c", "-o", "libv.so")
    run_compiler("cc", "user.c", "./libv.so", "-o", "user")
    record("-e", "uretprobe:./libv.so:get@V2", "./user")
    assert [sample["fields"]["retval32"] for sample in records()] == [2]


def test_a_function_of_the_vdso_is_refused(record):
    assert "vDSO" in record("-e", "uprobe:libc:gettimeofday", "true", status=1).stderr


def test_an_operator_for_arrays_is_another_function(record):
    Path("new.cc").write_text(
        """#include <cstdlib>
        struct P {
            static void *operator new(size_t n) { return malloc(n); }
            static void *operator new[](size_t n) { return malloc(n); }
            int x;
        };
        int main() { new P; new P[2]; new P[3]; }"""
    )
    run_compiler("c++", "-g", "new.cc", "-o", "new")
    got = probe(
        record, "./new", "uprobe:P::operator new", "uprobe:P::operator new[]", "uprobe:P::*"
    )
    assert column(got["uprobe:P::operator new"], "n") == [4]
    assert column(got["uprobe:P::operator new[]"], "n") == [8, 12]
    assert column(got["uprobe:P::*"], "function") == ["P::operator new", *["P::operator new[]"] * 2]


def test_an_operator_covers_its_template_instances(record):
    signs = ["<<", "<", "<=", "<<=", ">>", ">", "+", "*", "==", "()", "[]", "->*"]
    methods = "".join(
        f"void operator{sign}(char) {{}} template <class T> void operator{sign}(T) {{}}"
        for sign in signs
    )
    calls = "".join(f"log.operator{sign}({value});" for sign in signs for value in ("'a'", 1, "1L"))
    Path("log.cc").write_text(f"struct Log {{ {methods} }} log; int main() {{ {calls} }}")
    run_compiler("c++", "-fno-builtin", "log.cc", "-o", "log")
    for sign in signs:
        assert [*map(len, probe(record, "./log", f"uprobe:Log::operator{sign}").values())] == [3]


def test_the_brackets_of_a_go_instance_are_no_glob(record, tmp_path_factory):
    Path("get.go").write_text(
        "package main\n//go:noinline\nfunc Get[A, B any](a A, k B) B { return k }\n"
        "//go:noinline\nfunc Gets(k int) int { return k }\n"
        'func main() { println(Get[string, int]("x", 3), Gets(4)) }\n'
    )
    got = probe(record, build_go(tmp_path_factory, "get.go"), "uprobe:main.Get[string,int]")
    assert column(got["uprobe:main.Get[string,int]"], "k") == [3]
    assert "all types of a shape" in got.said


def test_a_texts_address_is_no_number_of_another_instance(record):
    Path("id.cc").write_text(
        """#include <string_view>
        template <class T> T id(T v) { return v; }
        int main() { id(5L); id(std::string_view("hello")); }"""
    )
    run_compiler("c++", "-std=c++17", "-g", "id.cc", "-o", "id")
    assert column(probe(record, "./id", "uprobe:id")["uprobe:id"], "v") == [5, None]


@pytest.mark.parametrize("build", ["c++ -O0", "c++ -O2", "clang++ -O2"])
def test_a_call_through_a_second_base_has_its_arguments(record, build):
    Path("bases.cc").write_text(
        """volatile int sink;
        __attribute__((noinline)) int work(int k) { return sink = k; }
        struct First { virtual void first() {} };
        struct Second { virtual int run(int k) = 0; };
        struct Both : First, Second { int m = 9; int run(int k) override { return work(k) + m; } };
        Both *volatile whole = new Both;
        Second *volatile part = whole;
        int main() { part->run(3); (whole->*&Both::run)(4); }"""
    )
    run_compiler(*build.split(), "-g", "bases.cc", "-o", "bases")
    calls = probe(record, "./bases", "ucall:Both::run", "--field=m=this->m")["ucall:Both::run"]
    assert column(calls, "k") == [3, 4] and column(calls, "m") in ([None, 9], [9, 9])
