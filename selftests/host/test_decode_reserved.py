# SPDX-License-Identifier: GPL-2.0
"""The black box that an earlier boot left in reserved memory. The guest suite has real resets."""

import random

import pytest
from cores import Machine, Reserved, words


def reset(count):
    """Three records of drv:rare, and then steps. Also gives the bytes of each step's frame."""
    machine = Machine()
    rare, step = (machine.site(machine.event(name)) for name in ("drv:rare", "drv:step"))
    memory = Reserved(machine)
    for n in range(3):
        memory.write(rare, 100 + n, words(n), comm=b"setup", tid=5)
    frames = [memory.write(step, 1000 + n, words(n), b"io" * (n % 9 == 0)) for n in range(count)]
    memory.finish()
    return memory, frames


def tally(read, path, event):
    """The event's numbers, its loss, and the warnings."""
    lines = [line for line in read.json_lines("-i", path) if line.get("event") == event]
    numbers = [line["fields"]["n"] for line in lines if line["type"] == "SAMPLE"]
    return numbers, sum(line.get("count", 0) for line in lines), read("-i", path).stderr


def test_the_records_come_with_their_threads_and_functions(read):
    lines = read("-i", reset(2)[0].save(), "-F", "comm,ip,sym").stdout.splitlines()
    assert [line.split()[::2] for line in lines] == [["setup", "drv_irq"]] * 3 + [
        ["io", "drv_irq"]
    ] * 2


@pytest.mark.parametrize("count", [0, 10, 755, 756, 757, 3000])
def test_what_was_overwritten_is_loss_and_no_fault(read, count):
    path = reset(count)[0].save()
    numbers, lost, said = tally(read, path, "drv:step")
    assert numbers == list(range(lost, count)) and len(numbers) >= min(count, 750) and not said
    numbers, lost, _ = tally(read, path, "drv:rare")
    assert numbers == list(range(lost, 3))


@pytest.mark.parametrize("seed", range(12))
def test_spoiled_memory_gives_each_whole_record_and_no_other(read, seed):
    generator = random.Random(seed)
    memory, frames = reset(generator.choice([400, 2000]))
    before, lost_before, _ = tally(read, memory.save(), "drv:step")
    data = bytearray(memory.memory)
    for _ in range(3):
        start = generator.choice(frames[generator.choice(before)])
        for at in range(
            start, min(start + generator.choice([1, 64, 4096]), 2 * memory.DESCRIPTION)
        ):
            data[at] = [0, data[at] ^ 1, generator.randrange(256)][seed % 3]
    whole = [n for n in before if all(data[at] == memory.memory[at] for at in frames[n])]
    numbers, lost, said = tally(read, memory.save(data), "drv:step")
    assert numbers == whole and len(numbers) + lost == len(before) + lost_before
    assert "spoiled" in said


def test_a_frame_that_the_reset_kept_from_memory_is_not_replaced_by_an_older_one(read):
    memory, frames = reset(2000)
    older = reset(1000)[0].memory
    for at in frames[1990]:
        memory.memory[at] = older[at]
    numbers, lost, said = tally(read, memory.save(), "drv:step")
    assert 1990 not in numbers and numbers[-1] == 1999 and len(numbers) + lost == 2000
    assert "spoiled" in said


@pytest.mark.parametrize("count", [10, 2000])
@pytest.mark.parametrize("is_sealed", [False, True])
def test_a_frame_that_was_under_way_at_the_reset_is_no_spoiling(read, count, is_sealed):
    memory, _ = reset(count)
    offsets = memory.write(memory.machine.sites[1], 5000, words(count))
    memory.memory[offsets[2]] ^= not is_sealed
    numbers, lost, said = tally(read, memory.save(), "drv:step")
    assert numbers == list(range(lost, count + is_sealed)) and not said


def test_one_description_is_enough(read):
    memory, _ = reset(10)
    memory.memory[: memory.DESCRIPTION] = bytes(memory.DESCRIPTION)
    numbers, _, said = tally(read, memory.save(), "drv:step")
    assert numbers == list(range(10)) and "spoiled" in said
    memory.memory[-memory.DESCRIPTION :] = bytes(memory.DESCRIPTION)
    assert "spoiled beyond reading" in read("-i", memory.save(), status=1).stderr


def test_an_event_whose_description_is_gone_takes_no_other_events_name(read):
    memory, _ = reset(10)
    for start in (0, memory.SIZE - memory.DESCRIPTION):
        memory.memory[start + 1100] ^= 1
    numbers, _, said = tally(read, memory.save(), "drv:step")
    assert numbers == list(range(10)) and "spoiled" in said
    assert "drv:rare" not in read("-i", "saved:previous").stdout


def test_a_box_from_before_the_last_boot_says_so(read):
    memory, _ = reset(1)
    memory.finish(age=3)
    assert "3 boots ago" in read("-i", memory.save()).stderr
    assert "saved:previous" in read("-i", "saved", status=1).stderr


def test_a_small_box_fits_in_a_seed_for_the_fuzzer(tmp_path):
    """Leaves the halves that selftests/fuzz/reserved.c takes, which must be whole to be of use."""
    memory, frames = reset(20)
    half = 2560
    items, part = memory.memory[1024:], memory.memory[memory.DESCRIPTION :]
    (tmp_path / "seed").write_bytes(items[:half] + part[:half])
    assert not any(items[half : 2 * half]) and frames[-1][-1] < memory.DESCRIPTION + half
