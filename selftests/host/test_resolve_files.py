# SPDX-License-Identifier: GPL-2.0
"""Which file names an address, and which of its symbols, in recordings made to measure."""

import os
import re
import shutil
from pathlib import Path

import pytest
from naming import BASE, addresses, assemble, build_id, mapping, names_at, run
from perfdata import Recording

F_OSRELEASE = 4


def function(name, size=16, binding="globl"):
    return f".{binding} {name}\n.type {name},%function\n.size {name},{size}\n{name}:\n"


@pytest.fixture
def library():
    return assemble(function("known") + ".skip 16")


def name_in(report, data, library, *flags):
    return names_at(report, data, [BASE + addresses(library)["known"]], *flags)[0]


def said(report, *flags):
    done = report(*flags)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "loser, winner",
    [
        (("with_no_size", 0, "local"), ("sized", 16, "local")),
        (("weak_one", 16, "weak"), ("local", 16, "local")),
        (("local_one", 16, "local"), ("__globl",)),
        (("__internal",), ("_api",)),
        (("short",), ("longer",)),
        (("_ZN1a1bEiiiiiiii",), ("_ZN2aa1bEv",)),
    ],
)
def test_aliases_are_chosen_as_perf_does(report, loser, winner):
    library = assemble(
        function(*loser) + function(*winner) + function("_w", 16, "weak") + ".skip 16"
    )
    ip = BASE + addresses(library)[winner[0]]
    assert names_at(report, mapping(library), [ip], "--no-demangle") == [winner[0]]


def test_sizes_gaps_and_labels(report):
    library = assemble(
        function("outer", 32)
        + ".skip 8\nlabel:\n.skip 8\n"
        + function("nested", 4)
        + ".skip 24\n"
        + function("no_size", 0)
        + ".skip 8\n"
        + function("last", 0)
        + ".skip 8"
    )
    ips = [BASE + addresses(library)["outer"] + at for at in (0, 9, 16, 20, 32, 47, 55, 56)]
    expected = ["outer", "outer", "nested", "outer", None, "no_size", "last", None]
    assert names_at(report, mapping(library), ips) == expected


@pytest.mark.parametrize(
    "tools, flags",
    [
        ("", ""),
        ("", "-Wl,-z,now"),
        ("", "-fcf-protection -Wl,-z,ibtplt"),
        ("", "-m32"),
        ("aarch64-linux-gnu-", ""),
        ("aarch64-linux-gnu-", "-Wl,-z,force-bti,-z,pac-plt -mbranch-protection=standard"),
    ],
)
def test_stubs_have_the_names_that_objdump_gives(report, tools, flags):
    if not tools and os.uname().machine != "x86_64":
        pytest.skip("these flags are x86's")
    Path("calls.c").write_text(
        """void first(void), second(void), taken(void);
        void *keep;
        void calls(void) { first(); second(); taken(); keep = taken; }"""
    )
    compiler = [f"{tools}gcc", "-shared", "-fPIC", "-nostdlib"]
    run(*compiler, *flags.split(), "calls.c", "-o", "calls.so")
    stubs = dict(re.findall(r"(?m)^(\w+) <(\w+@plt)>:", run(f"{tools}objdump", "-d", "calls.so")))
    ips = [BASE + int(address, 16) + 4 for address in stubs]
    assert len(stubs) == 3
    assert names_at(report, mapping(Path("calls.so").resolve()), ips) == list(stubs.values())


def test_vdso_function_that_only_jumps_lends_its_name(report):
    if os.uname().machine != "x86_64":
        pytest.skip("only x86's vdso has these")
    body = "{}:\n.cfi_startproc\n.skip 256\n.cfi_endproc\n"
    entry = function("__vdso_time", 5) + "jmp body\n.skip 11"
    vdso = assemble(body.format("body") + body.format("other") + entry)
    at, ident = addresses(vdso), build_id(vdso)
    Path(f".debug/.build-id/{ident[:2]}/{ident[2:]}").mkdir(parents=True)
    run("strip", vdso, "-o", f".debug/.build-id/{ident[:2]}/{ident[2:]}/vdso")
    data = mapping("[vdso]", build_id=bytes.fromhex(ident))
    ips = [BASE + at["body"] + 255, BASE + at["other"]]
    assert names_at(report, data, ips) == ["__vdso_time", None]


def test_name_that_would_demangle_without_end_stays_as_it_is(report):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1fI1pIiiE" + "".join(f"S0_IS{d}_S{d}_E" for d in digits[1:]) + "Evv"
    library = assemble(function(name) + ".skip 16")
    assert names_at(report, mapping(library), [BASE + addresses(library)[name]]) == [name]


def test_mangled_name_with_an_empty_part(report):
    library = assemble(function("_RNvNtCs1_0a1b") + ".skip 16")
    assert names_at(report, mapping(library), [BASE + 0x1000]) == ["_RNvNtCs1_0a1b"]


def test_build_id_must_match(report, library):
    right = bytes.fromhex(build_id(library))
    assert name_in(report, mapping(library, build_id=right), library) == "known"
    assert name_in(report, mapping(f"{library} (deleted)", build_id=right), library) == "known"
    assert name_in(report, mapping(library, build_id=right[::-1]), library) is None
    assert "is not the build that was recorded" in said(report)


def test_file_with_no_id_must_be_older_than_the_recording(report, library):
    assert name_in(report, mapping(library), library) == "known"
    os.utime(library, (2**32, 2**32))
    assert name_in(report, mapping(library), library) is None
    assert "has been modified since it was recorded" in said(report)


def test_our_files_do_not_name_another_machines_addresses(report, library):
    data = mapping(library)
    data.features[F_OSRELEASE] = data.string("2.6.32")
    assert name_in(report, data, library) is None
    assert "another machine" in said(report)


def test_debug_file_of_another_build_is_refused(report):
    at = addresses(assemble(function("wrong", 16, "local") + ".skip 16", "code.dbg"))["wrong"]
    library = assemble(".skip 16", "code.so", "-s", "-Wl,--build-id=none")
    run("objcopy", "--add-gnu-debuglink=code.dbg", library)
    assert names_at(report, mapping(library), [BASE + at]) == ["wrong"]
    with open("code.dbg", "ab") as debug:
        debug.write(b"changes the checksum")
    assert names_at(report, mapping(library), [BASE + at]) == [None]


def test_symfs_is_all_that_is_looked_at(report, library):
    Path("root/lib").mkdir(parents=True)
    assert name_in(report, mapping(library), library, "--symfs", "root") is None
    assert name_in(report, mapping("/../code.so"), library, "--symfs", "root") is None
    shutil.copy(library, "root/lib")
    assert name_in(report, mapping("/lib/code.so"), library, "--symfs", "root") == "known"


@pytest.mark.parametrize("kind", ["fifo", "folder", "empty", "text", "cut"])
def test_path_that_holds_no_program(report, library, kind):
    contents = {"empty": b"", "text": b"#!/bin/sh\n", "cut": library.read_bytes()[:700]}
    if kind in contents:
        Path("thing").write_bytes(contents[kind])
    else:
        (os.mkfifo if kind == "fifo" else os.mkdir)("thing")
    assert name_in(report, mapping(Path("thing").resolve()), library) is None


def jit_names(report, text, ips):
    Path("root/tmp").mkdir(parents=True, exist_ok=True)
    Path("root/tmp/perf-1.map").write_bytes(text.encode())
    data = Recording()
    data.event()
    data.mmap(1, 0x1000, 0x1000, "//anon")
    return names_at(report, data, ips, "--symfs", "root")


def test_jit_line_covers_earlier_ones_only_where_it_lies(report):
    text = "1000 100 old\n1080 10 older\n1040 80 new\n1200 0 empty\n"
    ips = [0x103F, 0x1040, 0x1085, 0x10C0, 0x1100, 0x1200]
    assert jit_names(report, text, ips) == ["old", "new", "new", "old", None, None]


@pytest.mark.parametrize(
    "text",
    [
        "1a00 10 JS:* f (a b)",
        "\ufeff1a00 10 JS:* f (a b)\r\n",
        "1900 10 e\r1a00 10 JS:* f (a b)\r1b00 10 g\r",
        "0x0000000000001A00 0x10 JS:* f (a b)\n",
        "# title\n\n  1a00\t10\tJS:* f (a b) \n1a00 10\n1a00\nffffffffffffffff 2000 wraps\n",
    ],
)
def test_jit_map_as_people_save_it(report, text):
    assert jit_names(report, text, [0x1A00]) == ["JS:* f (a b)"]


def test_jit_map_that_is_a_fifo_or_missing(report):
    Path("root/tmp").mkdir(parents=True)
    os.mkfifo("root/tmp/perf-1.map")
    assert names_at(report, mapping("//anon"), [BASE], "--symfs", "root") == [None]
    assert "--perf-basic-prof" in said(report, "--symfs", "root")
