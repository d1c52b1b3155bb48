# SPDX-License-Identifier: GPL-2.0
"""A program's instructions as objdump lists them, and a recording that samples each."""

import re
import subprocess
from pathlib import Path

from perfdata import Recording

SOURCE = Path(__file__).parent / "programs" / "hot-line.c"
HOT_LINE = 1 + next(i for i, text in enumerate(SOURCE.open()) if "the hot line" in text)


def objdump(program, name="churn"):
    """The offset in the file and the source line of a function's instructions, by address."""
    argv = ["objdump", f"--disassemble={name}", "-l", "-F", "--no-show-raw-insn", program]
    listing = subprocess.check_output(argv, text=True)
    [(start, offset)] = re.findall(
        rf"^(\w+) <{name}> \(File Offset: (\w+)\)", listing, re.MULTILINE
    )
    found, line = {}, 0
    for number, address in re.findall(r"^(?:/.*\.c:(\d+)| +(\w+):\t)", listing, re.MULTILINE):
        line = int(number or line)
        if address:
            found[int(address, 16)] = (int(address, 16) - int(start, 16) + int(offset, 16), line)
    return found


def sample_every_instruction(program):
    """Once each, but ten times on the hot line."""
    data, instructions = Recording(), objdump(program)
    data.event()
    data.mmap(1, 0x5000000, 0x100000, program)
    for offset, line in instructions.values():
        for _ in range(10 if line == HOT_LINE else 1):
            data.sample(ip=0x5000000 + offset, time=1)
    data.write()
    return instructions
