# SPDX-License-Identifier: GPL-2.0
"""Choosing what is recorded, when, and what a sample holds."""

import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from live import agreed, hottest, needs_root, perf, records, require_perf_events, running, wait_for

CLOCK = ["-N", "-e", "cpu-clock:u"]
FIELDS = {"type", "config", "config1", "config2", "bp_type", "bp_addr", "bp_len"}
FIELDS |= {"branch_sample_type", "exclude_user", "exclude_kernel", "inherit"}
EXTRAS = {"ADDR", "DATA_SRC", "WEIGHT", "WEIGHT_STRUCT", "BRANCH_STACK", "CGROUP"}


@pytest.fixture(autouse=True)
def subject(compile_program):
    require_perf_events()
    return compile_program("subject.c")


def comms():
    return {sample["comm"] for sample in records()}


def details():
    return re.findall(rb"cmdline=([^\0]*)\0", Path("perf.data").read_bytes())


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    tops = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3]]
    tops += [m[1] for m in mounts if m[2] == "cgroup2"]
    if not tops or not os.access(tops[0], os.W_OK):
        pytest.skip("needs a cgroup hierarchy that it may add to")
    folder = Path(tops[0]) / f"profring-test-{os.getpid()}"
    (folder / "inner").mkdir(parents=True)
    yield folder
    for path in (folder / "inner", folder):
        wait_for(lambda: not (path / "cgroup.procs").read_text())
        path.rmdir()


def within(folder, *argv):
    return running("sh", "-c", 'echo $$ >"$0"; exec "$@"', folder / "cgroup.procs", *argv)


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_a_cgroup_is_followed_when_it_is_made_anew(record, report, subject, cgroup, output):
    os.mkfifo("ctl"), os.mkfifo("ack")
    for name in ("first", "second", "paused", "third"):
        Path(name).symlink_to(subject)
    script = """say() { echo $1 >ctl; read reply <ack; }
        run() { sh -c 'echo $$ >"$0"/cgroup.procs; exec ./$1 spin 50' "$0" $1; }
        restart() { rmdir "$0"; mkdir "$0"; say ping; }
        run first; restart; run second; say disable; restart; run paused; say enable
        restart; run third; rmdir "$0"; say ping"""
    flags = [*CLOCK, "--control", "fifo:ctl,ack", "-G", cgroup / "inner", "-o", output]
    with open("piped", "wb") as out:
        options = {"capture_output": False, "stdout": out}
        record(*flags, "--", "sh", "-c", script, cgroup / "inner", **options)
    (cgroup / "inner").mkdir()
    if output == "-":
        os.rename("piped", "perf.data")
    assert comms() - {"sh"} == {"first", "second", "third"}
    assert {gap["count"] for gap in records(kind="LOST")} == {0}
    said = "\n".join(agreed()["warnings"])
    assert said.count("inner was made anew") == 3 and said.count("inner was removed") == 1


def test_a_cgroup_that_is_made_anew_loses_no_stack_of_a_wait(record, cgroup):
    remake = ["sh", "-c", 'rmdir "$0"; mkdir "$0"', cgroup / "inner"]
    said = record("-N", "--off-cpu", "-G", cgroup / "inner", "--", *remake).stderr
    assert "made anew" in said and "raise -m" not in said


def test_a_cgroup_has_its_own_samples_and_those_of_the_ones_below(record, subject, cgroup):
    with within(cgroup / "inner", subject, "ready", "spin", 60_000) as inside:
        with within(cgroup, subject, "ready", "sleep", 60_000) as sleeper:
            inside.stdout.readline(), sleeper.stdout.readline()
            record(*CLOCK, "--off-cpu", "-G", cgroup.name, "--", subject, "spin", 100)
    pids = Counter((s["event"], s["pid"]) for s in records() if s["event"] != "waker-time")
    assert pids["cpu-clock:u", inside.pid] and pids["offcpu-time", sleeper.pid]
    assert {pid for _, pid in pids} == {inside.pid, sleeper.pid}
    assert f"/{cgroup.name}/inner" in perf("report", "--stdio", "-gnone", "-s", "cgroup")
    assert hottest(agreed(keys="cgroup"))["cgroup"].endswith(f"/{cgroup.name}/inner")


def test_command_lines_outside_the_cgroup_stay_out(record, subject, cgroup):
    with within(cgroup / "inner", subject, "ready", "sleep", 61_234) as inside:
        with within(cgroup, subject, "ready", "sleep", 65_678) as outside:
            inside.stdout.readline(), outside.stdout.readline()
            record(*CLOCK, "-G", f"{cgroup.name}/inner/", "--", subject, "spin", 20)
    with open("perf.data", "rb") as file:
        stored = file.read()
    assert b"sleep 61234" in stored
    assert b"sleep 65678" not in stored and b"spin 20" not in stored


def test_each_event_may_have_a_cgroup_of_its_own(record, subject, cgroup):
    flags = [*CLOCK, "-G", f"{cgroup.name}/inner", "-e", "task-clock:u", "-G", cgroup.name]
    with within(cgroup, subject, "ready", "spin", 60_000) as outer:
        outer.stdout.readline()
        record(*flags, "--", subject, "spin", 100)
    assert {(s["event"], s["pid"]) for s in records()} == {("task-clock:u", outer.pid)}


@needs_root
def test_a_users_processes_are_found(record, subject):
    uid = 40_000 + os.getpid() % 20_000
    with running("sh", "-c", "echo; while :; do :; done", user=uid, cwd="/") as theirs:
        theirs.stdout.readline()
        record(*CLOCK, "-u", uid, "--", subject, "spin", 100)
    assert {sample["pid"] for sample in records()} == {theirs.pid}


@pytest.mark.parametrize("quoted", [True, False])
def test_p_takes_what_pidof_prints(record, subject, quoted):
    spin = [subject, "ready", "spin", 60_000]
    with running(*spin) as one, running(*spin) as other:
        one.stdout.readline(), other.stdout.readline()
        pids = [f"{one.pid} {other.pid}\n"] if quoted else [one.pid, other.pid]
        record(*CLOCK, "-p", *pids, "--", subject, "spin", 100)
    assert {sample["pid"] for sample in records()} == {one.pid, other.pid}


def test_existing_children_are_followed_on_request(record, subject):
    inner = f"{subject} ready spin 60000; :"
    with running("sh", "-c", 'sh -c "$0"; :', inner, start_new_session=True) as parent:
        try:
            parent.stdout.readline()
            alone = record(*CLOCK, "-p", parent.pid, "--duration", 0.05)
            record(*CLOCK, "-p", parent.pid, "--follow-children", "--", subject, "spin", 100)
        finally:
            os.killpg(parent.pid, signal.SIGKILL)
    assert "no samples" in alone.stderr and "--follow-children" in alone.stderr
    assert hottest(agreed())["sym"] == "hot_function"


def test_no_inherit_leaves_out_children(record, subject):
    script = f"{subject} spin 50; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done"
    record(*CLOCK, "-i", "--", "sh", "-c", script)
    assert comms() == {"sh"}


def test_a_delay_leaves_out_the_start(record, subject):
    record(*CLOCK, "-D", 300, "--", subject, "spin", 500)
    started = min(comm["time"] for comm in records(kind="COMM") if comm["time"])
    assert records()[0]["time"] - started > 200e6
    assert hottest(agreed())["sym"] == "hot_function"


@pytest.mark.parametrize("kind", ["fifo", "fd"])
def test_control_enables_and_disables_and_acknowledges(record, subject, kind):
    os.mkfifo("ctl"), os.mkfifo("ack")
    names = ("before", "during", "after", "again")
    for name in names:
        Path(name).symlink_to(subject)
    script = """say() { echo $1 >ctl; read reply <ack; }
        ./before spin 30; say enable; ./during spin 30; say disable; ./after spin 30
        say enable; ./again spin 30; say stop; exec sleep 600"""
    fds = [os.open(name, os.O_RDWR) for name in ("ctl", "ack")]
    channel = "fifo:ctl,ack" if kind == "fifo" else "fd:%d,%d" % tuple(fds)
    record(*CLOCK, "-D", -1, "--control", channel, "--", "sh", "-c", script, pass_fds=fds)
    for fd in fds:
        os.close(fd)
    assert comms() & set(names) == {"during", "again"}


def test_a_control_command_may_come_in_pieces_or_with_no_newline(record, subject):
    os.mkfifo("ctl"), os.mkfifo("ack")
    for name in ("during", "after", "again"):
        Path(name).symlink_to(subject)
    script = """say() { for part; do printf "$part" >ctl; sleep 0.15; done; read reply <ack; }
        say ena 'ble cpu-' 'clock:u\\r\\n'; ./during spin 30; say 'disable cpu-clock:u'
        ./after spin 30; say en able; ./again spin 30"""
    done = record(*CLOCK, "-D", -1, "--control", "fifo:ctl,ack", "--", "sh", "-c", script)
    assert "warning" not in done.stderr
    assert comms() & {"during", "after", "again"} == {"during", "again"}


def test_switch_events_are_recorded(record, subject):
    record(*CLOCK, "--switch-events", "--", subject, "sleep", 1, "sleep", 1, "spin", 10)
    assert len(records(kind="SWITCH")) >= 4
    assert "PERF_RECORD_SWITCH OUT" in perf("script", "--show-switch-events")


@pytest.mark.parametrize("flags", [[], ["--unwind"]])
def test_max_size_ends_the_recording(record, subject, flags):
    done = record(*CLOCK, *flags, "--max-size", "30K", "--", subject, "spin", 600_000)
    assert "--max-size" in done.stderr and 30 << 10 <= os.path.getsize("perf.data") < 40 << 10
    assert agreed()["complete"]


def writes_of(program, variable):
    if not Path("/sys/bus/event_source/devices/breakpoint").exists():
        pytest.skip("needs hardware breakpoints")
    symbols = subprocess.run(["nm", program], capture_output=True, text=True).stdout
    return "mem:0x%s/8:w:u" % re.findall(rf"(\w+) [bB] {variable}", symbols)[0]


def test_a_breakpoint_counts_each_write(record, compile_program):
    waiter = compile_program("waiter.c", "-no-pie")
    record("-N", "-e", writes_of(waiter, "watched"), "--", waiter, "store", 77)
    assert (hottest(agreed())["sym"], len(records())) == ("main", 77)


def test_control_reaches_a_program_that_is_forking(record, compile_program):
    os.mkfifo("ctl"), os.mkfifo("ack")
    toggler = compile_program("toggler.c", "-no-pie")
    on, off = writes_of(toggler, "when_on"), writes_of(toggler, "when_off")
    flags = ["-N", "-D", -1, "--control", "fifo:ctl,ack"]
    record(*flags, "-e", on, "-e", off, "--", toggler, 1000)
    assert Counter(sample["event"] for sample in records()) == {on: 1000}


@pytest.mark.parametrize("flags", [[], ["--unwind"]])
def test_data_addresses_are_recorded_with_their_mappings(record, subject, flags):
    record("-N", "-e", "page-faults:u", "-c", 1, "-d", "-W", *flags, "--", subject, "idle", 3)
    agreed()
    assert "[stack]" in perf("report", "--stdio", "-gnone", "--mem-mode", "-s", "dso_daddr")


def test_command_lines_are_recorded_unless_refused(record, subject):
    command = ["--", "sh", "-c", f"{subject} spin 1 sleep 500; :"]
    record(*CLOCK, *command)
    assert f"{subject} spin 1 sleep 500".encode() in details()
    assert hottest(agreed(keys="comm"))["comm"] in ("subject", "sh")
    record(*CLOCK, "--no-cmdline", *command)
    assert not details()


@pytest.mark.parametrize(
    "flags, why",
    [
        ("-e cpu-clock:u -D 60000", "-D"),
        ("-e cpu-clock:u -F 1", "-F"),
        ("-e page-faults:u -c 1000000", "lower -c"),
        ("-e alignment-faults:u", "never occurred"),
    ],
)
def test_a_recording_with_no_samples_says_why(record, flags, why):
    said = record("-q", *flags.split(), "--", "true").stderr
    assert "there are no samples" in said and why in said


@pytest.fixture
def fake_pmu(monkeypatch):
    """A sysfs whose PMU is the software one, so that both recorders can open its events."""
    pmu = Path("sys/bus/event_source/devices/fake")
    files = {
        "type": "1",
        "format/event": "config:0-1",
        "format/split": "config1:0-3,32-35",
        "format/edge": "config1:18",
        "format/ldlat": "config2:0-15",
        "events/loads": "event=0x2,ldlat=3",
    }
    for name, text in files.items():
        (pmu / name).parent.mkdir(parents=True, exist_ok=True)
        (pmu / name).write_text(text + "\n")
    Path("sys/devices").symlink_to("/sys/devices")
    monkeypatch.setenv("SYSFS_PATH", str(Path("sys").resolve()))


def shape(attr):
    kept = {k: v for k, v in attr.items() if k in FIELDS}
    return kept | {"extras": set(attr["sample_type"].split("|")) & EXTRAS}


def listed_attr(path):
    text = re.sub(r"{[^}]*?(\w+) }", r"\1", perf("evlist", "-v", "-i", path).splitlines()[0])
    return dict(re.findall(r"(\w+): ([^,]+)", text.partition(": ")[2]))


@pytest.mark.parametrize(
    "flags",
    [
        "-e fake/event=2,split=0xab,edge/u",
        "-e fake/loads,edge/u",
        "-e fake/config=2,config1=0x77/u -i",
        "-e page-faults --all-user -d -W",
        "-e mem:0x1000:u",
        "-e mem:0x1000/2:w:u",
        "-e mem:0x1000:x:u",
    ],
)
def test_the_attr_is_the_one_that_perf_makes(record, fake_pmu, flags):
    record("-N", *flags.split(), "--", "true")
    perf("record", "-N", "-B", "--no-bpf-event", "-o", "theirs", *flags.split(), "--", "true")
    assert shape(listed_attr("perf.data")) == shape(listed_attr("theirs"))


@pytest.mark.parametrize("flags", ["-b", "-j any,u", "-j any_call,k", "-j cond,ind_jmp,save_type"])
def test_branches_are_asked_for_as_perf_asks(record, compile_program, flags):
    log = compile_program("attr-log.c", "-shared", "-fPIC")
    env = {**os.environ, "LD_PRELOAD": str(log)}
    env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    args = [*CLOCK, *flags.split(), "-o", "out", "--", "true"]
    ours = record(*args, status=1, env=env)
    theirs = subprocess.run(["perf", "record", *args], env=env, capture_output=True, text=True)
    assert ours.stdout.split()[:2] == theirs.stdout.split()[:2] != []
    assert "branch" in ours.stderr


@pytest.mark.parametrize(
    "args, status, said",
    [
        ("-e fake/event=4/", 2, "does not fit"),
        ("-e fake/evnt=1/", 2, "no term or event 'evnt'"),
        ("-e fake/event=x/", 2, "needs a number"),
        ("-e absent/mem-loads,ldlat=30/P", 1, "no PMU or counter 'absent'"),
        ("-e fake/event=1", 2, "PMU/TERMS/"),
        ("-e mem:zz", 2, "mem:ADDRESS"),
        ("-e mem:0x10:wx", 2, "mem:ADDRESS"),
        ("-j often", 2, "any_call"),
        ("-G no/such/cgroup", 1, "cgroup"),
        ("-u no-such-user", 2, "no user"),
        ("-D -1", 2, "--control"),
        ("-D soon", 2, "milliseconds"),
        ("--control ctl", 2, "fifo:"),
        ("--control fifo:/dev/null", 2, "mkfifo"),
        ("--control fd:99", 1, "descriptor 99"),
        ("--max-size 100", 2, "500M"),
        ("--follow-children", 2, "needs -p"),
        ("--all-user --all-kernel", 2, "exclude each other"),
    ],
)
def test_a_wrong_aim_is_refused_in_one_line(record, fake_pmu, args, status, said):
    done = record(*args.split(), "--", "true", status=status)
    assert said in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("flags", [[], ["--unwind"]])
def test_an_event_may_have_its_own_call_graph(record, report, subject, flags):
    chained = "cpu-clock/freq=999,call-graph=fp/u,cpu-clock/call-graph=dwarf,stack-size=4096/u"
    bare = "task-clock/call-graph=no,period=1000000/u"
    record("-N", *flags, "-e", f"{chained},{bare}", "--", subject, "spin", 60)
    names = [event["name"] for event in agreed()["events"]]
    assert ",".join(names) == f"{chained},{bare}"
    stacks = [report("-e", name, "--format", "folded").stdout for name in names]
    assert ["main;" in text for text in stacks] == [True, True, False]
    assert "sample_stack_user: 4096" in perf("evlist", "-v") or flags


@pytest.mark.parametrize(
    "terms, cause", [("freq=99,colour=red", "no term 'colour'"), ("freq=9,call-graph=lbr", "'lbr'")]
)
def test_a_term_that_is_refused_is_the_one_named(record, terms, cause):
    assert cause in record("-e", f"cpu-clock/{terms}/", "true", status=2).stderr
