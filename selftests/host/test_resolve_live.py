# SPDX-License-Identifier: GPL-2.0
"""Real programs through the recorder and the report: each hot function has its own name."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from naming import BASE, addresses, build_id, hottest, profile, rows, run, stacks
from perfdata import CALLCHAIN, USUAL, Recording

# Of the 120 samples that one of a program's hot functions is due.
MANY = 30


@pytest.fixture
def hot(compile_program):
    """A copy of the program, for the test to spoil."""
    return Path(shutil.copy(compile_program("hot.c"), "hot")).resolve()


@pytest.fixture
def other(compile_program):
    """The same code at the same addresses, under another name."""
    return compile_program("hot.c", "-DHOT=other_build")


@pytest.fixture
def lives(compile_program):
    return compile_program("lives.c")


@pytest.fixture
def namespaces():
    command = ["unshare", "--map-root-user", "--mount", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    return command


def split_debug(program, debug):
    Path(debug).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug)
    run("strip", program)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "flags",
    ["-pie", "-no-pie", "-static", "-static-pie", "-fuse-ld=lld", "-fuse-ld=lld -no-pie"],
)
def test_however_it_is_linked(record, report, compile_program, flags):
    profile(record, compile_program("hot.c", *flags.split()))
    assert hottest(report, keys="dso,sym") == ("hot", "hot_function")


@pytest.mark.parametrize("folder", [".", ".debug"])
@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_debug_link(record, report, compile_program, folder, ids):
    shutil.copy(compile_program("hot.c", f"-Wl,--build-id={ids}"), "hot")
    split_debug("hot", f"{folder}/hot.dbg")
    run("objcopy", f"--add-gnu-debuglink={folder}/hot.dbg", "hot")
    profile(record, "./hot", flags=["--no-buildid-cache"])
    assert hottest(report) == "hot_function"


def test_debug_file_in_a_build_id_folder(record, report, hot):
    ident = build_id(hot)
    split_debug(hot, f"root/usr/lib/debug/.build-id/{ident[:2]}/{ident[2:]}.debug")
    profile(record, hot)
    shutil.copy(hot, "root")
    assert hottest(report).startswith("0x")
    assert hottest(report, "--symfs", "root") == "hot_function"


def test_mini_debug_info(record, report, hot):
    split_debug(hot, "mini")
    run("strip", "--strip-debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", hot)
    profile(record, hot)
    assert hottest(report) == "hot_function"


def test_debuginfod_is_asked_only_when_set(record, report, hot, monkeypatch):
    split_debug(hot, "served/hot.debug")
    profile(record, hot)
    assert hottest(report).startswith("0x")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["debuginfod", "-F", "-d", ":memory:", "-p", str(port), "served"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")

        def is_served():
            # The client remembers a miss.
            shutil.rmtree(".cache", ignore_errors=True)
            return hottest(report) == "hot_function"

        try:
            wait_for(is_served)
        finally:
            server.kill()


def test_plt_stub(record, report, lives):
    record("--backend", "perf", "-e", "page-faults:u", "-c", 1, "--", lives, "stub")
    assert rows(report, keys="dso,sym")["lives", "pthread_testcancel@plt"] > MANY


def test_vdso(record, report, lives):
    profile(record, lives, "vdso")
    counts = rows(report, keys="dso,sym")
    assert max(n for (dso, sym), n in counts.items() if dso == "[vdso]" and "clock_gettime" in sym)


def test_cpp_names_and_inlined_frames(record, report, compile_program):
    profile(record, compile_program("hot-inlined.cpp"), flags=["--call-graph", "dwarf"])
    assert hottest(report, "--no-inline") == "shapes::Box<int>::outer"
    stack = [frame.removesuffix(" (inlined)") for frame in stacks(report).most_common(1)[0][0]]
    assert stack[-4:] == [
        "main",
        "shapes::Box<int>::outer",
        "shapes::Box<int>::middle",
        "innermost",
    ]


@pytest.mark.parametrize(
    "symbol",
    ["_ZN5crate6module8hot_loop17h0123456789abcdefE", "_RNvNtCs1234_5crate6module8hot_loop"],
)
def test_rust_names(record, report, compile_program, symbol):
    profile(record, compile_program("hot.c", f'-DSYMBOL="{symbol}"'))
    assert hottest(report) == "crate::module::hot_loop"
    assert hottest(report, "--no-demangle") == symbol


@pytest.mark.parametrize("packing", ["none", "zlib", "zlib-gnu", "zstd"])
def test_source_line(record, report, hot, packing):
    run("objcopy", f"--compress-debug-sections={packing}", hot)
    source = (Path(__file__).parent / "programs" / "hot.c").read_text()
    line = source[: source.index("the hot line")].count("\n") + 1
    profile(record, hot)
    assert hottest(report, keys="srcline") == f"hot.c:{line}"


def test_another_library_at_the_same_address(record, report, compile_program, lives):
    libraries = [compile_program("hot.c", "-shared", "-fPIC", f"-DHOT=in_{n}") for n in "ab"]
    first, second = profile(record, lives, "dlopen", *libraries).stdout.split()
    counts = rows(report)
    assert first == second and min(counts["in_a"], counts["in_b"]) > MANY


def test_fork_without_exec(record, report, lives):
    profile(record, lives, "fork")
    counts = rows(report)
    assert min(counts["in_parent"], counts["in_child"]) > MANY


def test_exec_of_a_program_at_the_same_address(record, report, compile_program):
    first, second = (compile_program(name, "-no-pie") for name in ("lives.c", "hot.c"))
    profile(record, first, "exec", second)
    counts = rows(report, keys="comm,sym")
    assert min(counts["lives", "before_exec"], counts["hot", "hot_function"]) > MANY


def test_main_thread_exits_first(record, report, lives):
    profile(record, lives, "leave")
    assert hottest(report) == "in_last_thread"


def test_main_thread_exited_before_the_attach(record, report, lives):
    shutil.copy(lives, "gone")
    with subprocess.Popen(["./gone", "leave", "for ever"]) as process:
        try:
            wait_for(lambda: ") Z " in Path(f"/proc/{process.pid}/stat").read_text())
            os.unlink("gone")
            profile(record, "sleep", 0.4, flags=["-p", process.pid])
        finally:
            process.kill()
    assert hottest(report) == "in_last_thread"


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_binary_deleted_while_it_runs(record, report, compile_program, ids):
    shutil.copy(compile_program("lives.c", f"-Wl,--build-id={ids}"), "doomed")
    profile(record, "./doomed", "delete", "doomed")
    assert not Path("doomed").exists() and rows(report)["after_deletion"] > MANY


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_another_mount_namespace(record, report, compile_program, namespaces, other, ids):
    inside = compile_program("hot.c", f"-Wl,--build-id={ids}")
    os.mkdir("app")
    shutil.copy(other, "app/hot")
    profile(record, *namespaces, "sh", "-c", f"mount -t tmpfs - app && cp {inside} app && app/hot")
    assert hottest(report) == "hot_function"
    # With no build id there is a cache only if a sample hit another file, such as the vdso.
    if ids != "none" or os.path.exists(".debug"):
        shutil.rmtree(".debug")
    assert hottest(report) == "hot_function"


@pytest.mark.parametrize("in_place", [False, True])
def test_rebuilt_binary_is_named_from_the_cache_or_not_at_all(record, report, hot, other, in_place):
    profile(record, hot)
    if not in_place:
        hot.unlink()
    shutil.copy(other, hot)
    assert hottest(report) == "hot_function"
    shutil.rmtree(".debug")
    assert hottest(report).startswith("0x")
    assert any(f"{hot} is not the build" in line for line in report.json()["warnings"])


def test_rebuilt_binary_with_no_build_id(record, report, compile_program, other):
    shutil.copy(compile_program("hot.c", "-Wl,--build-id=none"), "hot")
    profile(record, "./hot")
    shutil.copy(other, "hot")
    assert hottest(report) == "hot_function"


def test_binary_written_over_during_the_recording(record, report, hot, other):
    profile(record, "sh", "-c", f"./hot; : >hot; sleep 0.1; cp {other} hot")
    assert "other_build" not in rows(report)


def test_perf_finds_what_was_hit_in_the_cache(record, hot):
    ident = build_id(hot)
    profile(record, hot)
    hot.unlink()
    assert "hot_function" in addresses(f".debug/.build-id/{ident[:2]}/{ident[2:]}/elf")
    assert "hot_function" in run("perf", "report", "--stdio", stderr=subprocess.DEVNULL)


@pytest.mark.parametrize("chains", ["fp", "dwarf"])
def test_embedded_symbols_report_the_same_with_no_files(record, report, lives, chains):
    flags = ["--embed-symbols", "--call-graph", chains]
    profile(record, lives, "signal", flags=flags, event="cpu-clock")
    os.mkdir("empty")
    assert stacks(report, "--symfs", "empty") == stacks(report)
    assert hottest(report, "--symfs", "empty") == "in_handler"
    assert hottest(report, "--symfs", "empty", keys="srcline").startswith("lives.c:")


def test_embedded_symbols_agree_with_the_files(record, report, compile_program):
    profile(record, compile_program("hot-inlined.cpp"), flags=["--embed-symbols", "-g"])
    embedded = stacks(report), rows(report, keys="srcline")
    data = Path("perf.data").read_bytes()
    # An entry of an unknown letter is skipped, and with an object's all that belongs to it.
    Path("perf.data").write_bytes(data.replace(b"O0 ", b"?0 "))
    assert b"O0 " in data and (stacks(report), rows(report, keys="srcline")) == embedded


def test_odd_characters_in_a_path_and_a_comm(record, report, hot):
    name = "a (b); é\udcff c"
    os.mkdir("x (deleted); y")
    profile(record, hot.rename(f"x (deleted); y/{name}").resolve(), flags=["-g"])
    shown = name.replace("\udcff", "\ufffd")
    assert hottest(report, keys="comm,dso,sym") == (shown, shown, "hot_function")
    assert not any(frame.startswith(" é") for stack in stacks(report) for frame in stack)


def test_jit_functions_that_reuse_one_address(record, report, lives):
    names = ["first (old); é", "second", "third"]
    os.unlink(profile(record, lives, "jit", *names).stdout.strip())
    counts = rows(report)
    assert min(counts[name] for name in names) > MANY
    assert sum("first" in stack[-1] and "é" in stack[-1] for stack in stacks(report)) == 1


def test_jit_map_that_grows_behind_a_pipe(record, read, lives):
    Path("run").write_text(
        f"{record.path} -q -e cpu-clock:u -o - -- sh -c '{lives} jit early late later >map' | "
        f"{read.path} -i - --format script"
    )
    said = run("sh", "run")
    os.unlink(Path("map").read_text().strip())
    assert min(said.count(f" {name}+") for name in ("early", "late", "later")) > MANY


def test_jit_map_that_is_whole_before_the_pipe_is_read(record, read, lives):
    """The reader finds every line in the map long before it meets the records of their reuse."""
    names = ["early", "late", "later"]
    run("sh", "-c", f"{record.path} -q -e cpu-clock:u -m 1 -o - -- "
        f"sh -c '{lives} jit {' '.join(names)} >map' | cat >piped")  # fmt: skip
    said = run("sh", "-c", f"cat piped | {read.path} -i - --format script")
    os.unlink(Path("map").read_text().strip())
    assert min(said.count(f" {name}+") for name in names) > MANY


def test_jit_map_in_another_namespace(record, report, lives, namespaces):
    shutil.copy(lives, "lives")
    script = "mount -t tmpfs - /tmp && exec ./lives jit contained"
    assert profile(record, *namespaces, "sh", "-c", script).stdout == "/tmp/perf-1.map\n"
    assert hottest(report) == "contained"


def test_node(record, report):
    Path("hot.js").write_text(
        """function hotLoop(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x; }
        while (process.cpuUsage().user < 400e3) hotLoop(1e6);
        console.log(process.pid);"""
    )
    pid = profile(record, "node", "--perf-basic-prof", "hot.js", flags=["-N"]).stdout.strip()
    os.unlink(f"/tmp/perf-{pid}.map")
    dso, sym = hottest(report, keys="dso,sym")
    assert dso == f"[JIT] tid {pid}" and "hotLoop" in sym


def test_running_kernel(record, report):
    if not int(run("awk", "/ _stext$/ { print $1; exit }", "/proc/kallsyms"), 16):
        pytest.skip("the kernel's addresses are hidden from this user")
    dd = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=32"]
    profile(record, *dd, event="cpu-clock:k")
    assert "chacha" in hottest(report)
    assert list(Path(".debug").glob(".build-id/*/*/kallsyms"))


def test_report_says_what_has_no_name_and_what_to_do(record, report, hot):
    run("strip", hot)
    profile(record, hot)
    done = report()
    assert "hot" in done.stderr and "%" in done.stderr and "it is stripped" in done.stderr


@pytest.mark.parametrize("ids", ["sha1", "none"])
def test_overwritten_after_the_reader_has_opened_it(read, compile_program, ids):
    """A small pipe holds the reader between its first look at the file and its next."""
    filler = Path("filler.c")
    filler.write_text("const char filler[1 << 20] = { 1 };")
    program = compile_program("hot.c", f"-Wl,--build-id={ids}", str(filler.resolve()))
    shutil.copy(program, "app")
    data = Recording()
    data.event(sample_type=USUAL | CALLCHAIN)
    data.mmap(1, BASE, 1 << 24, Path("app").resolve())
    hot = BASE + addresses("app")["hot_function"] + 8
    for when in range(5000):
        data.sample(ip=hot, time=when, chain=[])
    # Only a chain needs the debug information.
    data.sample(ip=hot, time=5000, chain=[hot])
    data.write()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([read.path, "--show", "samples", "-i", "perf.data"], **pipes) as reader:
        assert "hot_function" in reader.stdout.readline()
        Path("app").write_bytes(b"\177ELF")
        assert "hot_function" in reader.communicate()[0][-200:]
    assert reader.returncode == 0


def test_library_deleted_before_an_ordinary_user_can_open_it(record, report, compile_program):
    shutil.copy(
        compile_program("hot.c", "-shared", "-fPIC", "-Dstatic=", "-fgnu89-inline"), "unpacked.so"
    )
    Path("host.c").write_text(
        """#include <dlfcn.h>
        #include <fcntl.h>
        #include <unistd.h>
        int main(void) {
            int fd = open("unpacked.so", O_RDONLY);
            unlink("unpacked.so");
            dup2(fd, 99);
            void (*hot)(void) = dlsym(dlopen("/proc/self/fd/99", RTLD_NOW), "hot_function");
            hot();
            return sleep(1);
        }"""
    )
    run("cc", "host.c", "-o", "host")
    # These are what lets root open /proc/PID/map_files.
    weaker = ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"] * (os.geteuid() == 0)
    run(*weaker, record.path, "-q", "--backend", "perf", "-e", "cpu-clock:u", "--", "./host")
    assert hottest(report) == "hot_function"


def test_split_dwarf(record, report, monkeypatch):
    # A cached object would name the folder of an earlier run.
    monkeypatch.setenv("CCACHE_DISABLE", "1")
    source = Path(__file__).parent / "programs" / "hot-inlined.cpp"
    run("c++", "-O1", "-g", "-gsplit-dwarf", "-c", source, "-o", "split.o")
    run("c++", "split.o", "-o", "split")
    profile(record, "./split", flags=["--unwind"])
    assert stacks(report).most_common(1)[0][0][-1] == "innermost (inlined)"
    Path("split.dwo").unlink()
    os.mkfifo("split.dwo")
    assert stacks(report).most_common(1)[0][0][-1] == "shapes::Box<int>::outer"


@pytest.mark.parametrize("linker", ["-fuse-ld=bfd", "-fuse-ld=lld", "-no-pie"])
def test_debug_file_in_the_place_of_the_program(record, report, compile_program, linker):
    program = Path(shutil.copy(compile_program("hot.c", linker), "hot")).resolve()
    split_debug(program, f"root{program}")
    profile(record, program, flags=["-N"])
    assert hottest(report, "--symfs", "root") == "hot_function"


def test_stubs_of_mold(record, report, compile_program):
    shutil.copy(compile_program("lives.c", "-fuse-ld=mold", "-s"), "lives")
    record("--backend", "perf", "-e", "page-faults:u", "-c", 1, "--", "./lives", "stub")
    assert rows(report)["pthread_testcancel@plt"] > MANY


def test_name_of_some_thousand_characters(record, report, compile_program):
    parts = [f"part{n:04}" for n in range(400)]
    symbol = "_Z4pipeI" + "".join(f"8{part}" for part in parts) + "Evv"
    profile(record, compile_program("hot.c", f'-DSYMBOL="{symbol}"'))
    assert hottest(report) == f"pipe<{', '.join(parts)}>"


def test_advice_does_not_ask_for_what_is_set(record, report, hot, monkeypatch):
    run("strip", hot)
    profile(record, hot)
    assert "set DEBUGINFOD_URLS" in report().stderr
    os.mkdir("served")
    monkeypatch.setenv("DEBUGINFOD_URLS", Path("served").resolve().as_uri())
    said = report().stderr
    assert "debuginfod gave no symbols" in said and "set DEBUGINFOD_URLS" not in said
