# SPDX-License-Identifier: GPL-2.0
"""The black box in a crash dump. The guest suite has dumps of real machines."""

import random
import struct
import subprocess

import pytest
from cores import NONCE, PAGE, PRINTK, TYPED, VARIES, Machine, flattened, words


def crashed(**options):
    """CPU 0 has the even steps from 0 to 18, and CPU 1 the odd ones."""
    machine = Machine(**options)
    step = machine.site(machine.event("drv:step"))
    for n in range(20):
        machine.write(step, 1000 + n, words(n), cpu=n % 2, context=n % 4)
    return machine, step


def dump(machine, **options):
    machine.build_box()
    return machine.dump(**options)


def samples(read, path):
    return [line for line in read.json_lines("-i", path) if line["type"] == "SAMPLE"]


def steps(read, path):
    return [line["fields"]["n"] for line in samples(read, path)]


def test_the_records_of_all_cpus_come_in_time_order(read):
    lines = samples(read, dump(crashed()[0]))
    assert [line["fields"]["n"] for line in lines] == list(range(20))
    assert [line["context"] for line in lines[:4]] == ["task", "softirq", "irq", "nmi"]
    wanted = {"event": "drv:step", "time": 1003, "cpu": 1, "pid": 7, "tid": 8}
    assert {key: lines[3][key] for key in wanted} == wanted


def test_a_report_counts_them_and_names_their_function(report):
    machine, _ = crashed()
    machine.overwritten(0, 5, first=10, last=90)
    (event,) = report.json("-i", dump(machine), "-s", "sym")["events"]
    assert (event["name"], event["samples"], event["lost"]) == ("drv:step", 20, 5)
    assert [row["sym"] for row in event["rows"]] == ["drv_irq"]


def test_the_requests_that_a_driver_still_held_are_open_spans(report):
    machine = Machine()
    submit, done = (machine.site(machine.event(f"drv:{name}")) for name in ("submit", "done"))
    for time, site, tag in (100, submit, 1), (300, submit, 2), (400, submit, 3), (900, done, 3):
        machine.write(site, time, words(tag), cpu=site is done)
    machine.overwritten(1, 5, first=10, last=200, cpu=1)
    flags = "--span", "submit,done,n", "--open", "--worst", 9
    (event,) = report.json("-i", dump(machine), *flags)["events"]
    held = [(w["fields"]["n"], w["value"], w["fields"]["across_loss"]) for w in event["worst"]]
    assert held == [(1, 800, True), (2, 600, False)]


def test_a_dump_can_come_through_a_pipe(read):
    with subprocess.Popen(["cat", dump(crashed()[0])], stdout=subprocess.PIPE) as cat:
        assert read("-i", "-", stdin=cat.stdout).stdout.count("drv:step") == 20


@pytest.mark.parametrize("before_the_end", [8, 16, 24, 32])
def test_a_record_may_wrap_round_the_ring(read, before_the_end):
    machine = Machine(start=6 * PAGE - before_the_end)
    blob = machine.site(machine.event("drv:blob", flags=0), VARIES)
    machine.write(blob, 1, bytes(range(1, 21)))
    machine.write(blob, 2, b"\xff")
    assert [line["raw"] for line in samples(read, dump(machine))] == [
        bytes(range(1, 21)).hex(),
        "ff000000",
    ]


def test_a_record_that_is_counted_as_overwritten_is_not_given_too(read):
    machine, _ = crashed()
    machine.overwritten(0, 101, first=5, last=1000, end=24)
    lines = read.json_lines("-i", dump(machine))
    (lost,) = (line for line in lines if line["type"] == "LOST")
    assert (lost["count"], lost["first_time"], lost["last_time"], lost["cpu"]) == (101, 5, 1000, 0)
    assert steps(read, "vmcore") == list(range(1, 20))


def test_whole_records_past_a_torn_one_come_out(read):
    machine, step = crashed()
    ring = machine.rings[0]
    head = ring.head
    ring.put(b"\xee" * 40)
    for n in (20, 21):
        machine.write(step, 1000 + n, words(n))
    ring.whole = [(ring.head - 24, ring.head), (ring.head - 48, ring.head), (head - 48, head - 24)]
    ring.head = head
    assert steps(read, dump(machine)) == list(range(22))


def test_a_printk_reads_as_the_kernel_would_print_it(read):
    cases = {
        "irq 7 status 0x1f on eth0": ("irq %u status %#x on %s", 7, 31, "eth0"),
        "-1 255 -2 4294967295": ("%d %hhu %hd %u", 2**32 - 1, -1, 0xFFFE, -1),
        "-5 ffffffffffffffff 17": ("%lld %zx %lo", -5, -1, 15),
        "[   42] [42   ] [00042] +42": ("[%5d] [%-5d] [%05d] %+d", 42, 42, 42, 42),
        "[  ab] [ab  ] x 100%": ("[%*.*s] [%*s] %c 100%%", 4, 2, "abcdef", -4, "ab", 120),
        "ffff888000001000 0000000000000000": ("%px %p", 0xFFFF888000001000, 0),
        "-ENOMEM -4000": ("%pe %pe", -12, -4000),
        "10.0.0.1 01 02, 9": ("%pI4 %*ph, %d", "10.0.0.1", 2, "01 02", 9),
        "1 (missing) (missing)": ("%d %s %d", 1),
        "1 %n %d": ("%d %n %d", 1, 2),
        "": ("",),
    }
    machine = Machine()
    event = machine.event("drv:printk", TYPED | PRINTK)
    for time, case in enumerate(cases.values(), 1):
        machine.printk(event, time, *case)
    assert [line["fields"]["message"] for line in samples(read, dump(machine))] == list(cases)


def test_a_message_that_no_record_can_hold_says_that_it_is_cut(read):
    machine = Machine()
    machine.printk(machine.event("drv:printk", TYPED | PRINTK), 1, "%256d" * 300, *[1] * 300)
    (line,) = samples(read, dump(machine))
    assert line["fields"]["message"].endswith(" ...") and len(line["fields"]["message"]) > 59000


def test_the_box_of_an_earlier_boot_and_a_copy_are_passed_over(read):
    machine, step = crashed()
    machine.build_box(created=1)
    machine.write(step, 2000, words(20))
    machine.build_box(created=2)
    machine.write(step, 2001, words(21))
    machine.build_box(created=3, moved=PAGE)
    machine.build_box(created=1)
    assert steps(read, machine.dump()) == list(range(21))


def test_only_the_box_whose_witness_stands_is_this_boots(read):
    machine, step = crashed()
    machine.build_box(created=1)
    machine.build_box(created=5, witness=0)
    assert "earlier boot's" in read("-i", machine.dump(), status=1).stderr
    machine.write(step, 2000, words(20))
    machine.build_box(created=2, witness=NONCE)
    assert steps(read, machine.dump()) == list(range(21))


def test_a_count_of_loss_that_cannot_be_is_not_believed(read):
    machine, _ = crashed()
    machine.overwritten(0, 0xFFFF888001234000, first=10, last=90)
    done = read("-i", dump(machine))
    assert "LOST" not in done.stdout and "corrupt on CPU 0" in done.stderr


def test_modules_that_had_the_same_address_each_keep_their_records(read):
    machine = Machine()
    event = machine.event("drv:step")
    one = machine.site(event, symbol="first+0x10/0x80 [one]")
    two = machine.site(event, symbol="second+0x8/0x40 [two]")
    for time, site in enumerate([one, one, two, one, two], 1):
        machine.write(site, 100 * time, words(time), cpu=time % 2)
    lines = read("-i", dump(machine), "-F", "ip,sym,dso").stdout.splitlines()
    assert [line.split()[1] for line in lines] == ["first", "first", "second", "first", "second"]
    assert "[one]" in lines[0] and "[two]" in lines[2]


def test_a_thread_has_the_name_that_it_had_at_each_record(read):
    machine, _ = crashed()
    names = {1: b"sh", 900: b"dd", 1010: b"renamed", 5000: b"later"}
    machine.threads = [(8, 7, time, name) for time, name in names.items()] + [(9, 9, 1, b"other")]
    assert [line["comm"] for line in samples(read, dump(machine))] == ["dd"] * 10 + ["renamed"] * 10


def test_a_flattened_dump_reads_as_the_dump_does(read, tmp_path):
    (tmp_path / "flat").write_bytes(flattened(dump(crashed()[0]).read_bytes()))
    assert steps(read, "flat") == list(range(20))


def test_a_part_that_a_file_lacks_is_refused(read):
    path = dump(crashed()[0])
    assert "has no incident" in read("-i", path, "--blackbox=incident", status=1).stderr
    assert "earlier boot" in read("-i", f"{path}:previous", status=1).stderr
    assert "incident or previous" in read("--blackbox=next", status=2).stderr


def test_memory_does_not_grow_with_the_dump(read):
    def peak(hole):
        path = dump(crashed()[0], hole=hole)
        done = subprocess.run(
            ["/usr/bin/time", "-f%M", read.path, "-i", path], capture_output=True, text=True
        )
        assert done.stdout.count("drv:step") == 20
        return int(done.stderr.split()[-1])

    assert peak(256 << 20) < peak(0) + 8192


@pytest.mark.parametrize("tool", ["read", "report"])
def test_each_fault_has_its_cause_and_its_remedy(request, tmp_path, tool):
    whole = dump(crashed()[0]).read_bytes()
    empty = Machine()
    empty.page(bytes(PAGE))
    process = bytearray(whole)
    for at in range(64 + 24, 64 + 4 * 56, 56):
        process[at : at + 8] = bytes(8)
    faults = [
        (empty.dump().read_bytes(), "has no black box", "blackbox="),
        (whole[: len(whole) // 2], "is cut short", "again"),
        (whole[:100], "is cut short", "again"),
        (b"KDUMP   " + bytes(PAGE), "compressed", "again"),
        (flattened(whole)[:-2000], "cut short", "its header"),
        (b"QEVM\0\0\0\3\x09", "QEMU's saved state", "--memory-only"),
        (b"profring-saved1\0" + words(1000, 0), "is cut short", "again"),
        (process, "core of a process", "kdump"),
        (whole[:16] + struct.pack("<H", 3) + whole[18:], "is not a perf.data", "no crash dump"),
        (whole.replace(words(PAGE) + b"6.12", words(3) + b"6.12"), "is corrupt", "kernel's log"),
    ]
    for data, cause, remedy in faults:
        (tmp_path / "bad").write_bytes(data)
        done = request.getfixturevalue(tool)("-i", "bad", status=1)
        assert cause in done.stderr and remedy in done.stderr and not done.stdout


def test_a_dump_that_is_cut_after_the_box_gives_it_with_a_warning(read, tmp_path):
    machine, _ = crashed()
    machine.build_box()
    machine.page(bytes(PAGE))
    (tmp_path / "cut").write_bytes(machine.dump().read_bytes()[:-100])
    done = read("-i", "cut")
    assert done.stdout.count("drv:step") == 20 and "cut short" in done.stderr


def test_a_corrupt_ring_gives_its_older_records_and_says_so(read):
    machine, _ = crashed()
    machine.rings[1].data[5 * 24 : 6 * 24] = bytes(24)
    done = read("-i", dump(machine))
    assert done.stdout.count("drv:step") == 15 and "corrupt on CPU 1" in done.stderr


def test_no_damage_to_a_dump_crashes_the_reader(read, tmp_path):
    machine, _ = crashed(ring_size=PAGE)
    machine.printk(machine.event("drv:printk", TYPED | PRINTK), 1, "%s %*d", "a", 3, 4)
    whole = dump(machine).read_bytes()
    used, generator = [at for at, byte in enumerate(whole) if byte], random.Random(1)
    for _ in range(60):
        data = bytearray(whole)
        for at in generator.sample(used, 3):
            data[at - generator.randrange(2)] = generator.choice([0, 1, 0x7F, 0xFF])
        (tmp_path / "bad").write_bytes(data)
        assert subprocess.run([read.path, "-i", "bad"], capture_output=True).returncode in (0, 1)
