# SPDX-License-Identifier: GPL-2.0
"""--annotate, with objdump as the oracle."""

import re
import subprocess
from pathlib import Path

import pytest
from disassembly import HOT_LINE, objdump, sample_every_instruction
from pagedata import page_facts
from perfdata import Recording
from stacks import NAMED, small


@pytest.mark.parametrize("link", ["-pie", "-no-pie"])
def test_samples_fall_on_their_instructions_and_lines(report, compile_program, link):
    instructions = sample_every_instruction(compile_program("hot-line.c", link))
    [churn] = report.json("--annotate", "churn")["annotations"]
    assert {int(i["address"], 16): (i["line"], i["samples"]) for i in churn["instructions"]} == {
        address: (line, 10 if line == HOT_LINE else 1)
        for address, (_, line) in instructions.items()
    }
    assert churn["lines"][0]["line"] == HOT_LINE and "the hot line" in churn["lines"][0]["text"]
    assert sum(line["samples"] for line in churn["lines"]) == churn["samples"]

    text = report("--annotate", "churn").stdout
    assert re.search(rf"Source line\n#\n +[\d.]+% +\d+  hot-line.c:{HOT_LINE}  sink = sink", text)
    assert re.search(r"(call|bl).* <finish>\n", text) and "<churn+0x" in text


def test_without_debug_information_there_are_still_instructions(report, compile_program):
    sample_every_instruction(compile_program("hot-line.c", "-g0"))
    done = report("--annotate", "churn")
    assert "no line information" in done.stderr and " <finish>" in done.stdout


def test_without_code_there_are_still_addresses(report):
    data = small()
    data.run([data.address("draw") + 0x10], 5).write()
    done = report(*NAMED, "--annotate", "draw")
    assert re.search(r"90.00% +45 .*<draw\+0>\n +10.00% +5 .*<draw\+0x10>", done.stdout)
    assert "by address only" in done.stderr


def test_an_unknown_function_is_an_error_with_a_hint(report):
    small().write()
    done = report(*NAMED, "--annotate", "allo", status=1)
    assert "did you mean 'alloc'" in done.stderr and done.stdout == ""


def test_with_no_name_every_function_is_annotated(report):
    small().write()
    annotations = report.json(*NAMED, "--annotate", "--percent-limit", 20)["annotations"]
    assert {a["sym"]: a["samples"] for a in annotations} == {"alloc": 45, "draw": 45}


def test_an_inlined_function_is_annotated_across_its_copies(report, compile_program):
    program, data = compile_program("hot-copies.c"), Recording()
    data.event()
    data.mmap(1, 0x5000000, 0x100000, program)
    lines = []
    for name in ("first", "second"):
        for offset, line in objdump(program, name).values():
            data.sample(ip=0x5000000 + offset, time=1)
            lines.append(line)
    data.write()
    [mix] = report.json("--annotate", "mix")["annotations"]
    assert mix["inlined"] and {i["inlined_in"] for i in mix["instructions"]} == {"first", "second"}
    assert {line["line"]: line["samples"] for line in mix["lines"]} == {
        line: lines.count(line) for line in (8, 9)
    }
    assert "inlined in second:" in report("--annotate", "mix").stdout
    rows = report.json("--inline-self", "-s", "sym")["events"][0]["rows"]
    assert (rows[0]["sym"].split()[0], rows[0]["samples"]) == ("mix", mix["samples"])


def test_namesakes_are_added_up_in_the_listing_and_in_the_page(report, compile_program):
    program, data = compile_program("namesakes.c"), Recording()
    subprocess.run(["objcopy", "--redefine-sym", "twin=work", program, "app"], check=True)
    data.event()
    data.mmap(1, 0x5000000, 0x100000, Path("app").resolve())
    # Each alone has less than the 0.5% that the page asks for.
    for name, period in (("work", 3), ("twin", 4), ("main", 993)):
        offset, _ = next(iter(objdump(program, name).values()))
        data.sample(ip=0x5000000 + offset, time=1, period=period)
    data.write()
    [work] = report.json("--annotate", "work")["annotations"]
    assert [line["period"] for line in work["lines"]] == [4, 3] and work["period"] == 7
    lines = page_facts(report("--format", "html").stdout)["events"][0]["lines"]
    assert [[line["period"] for line in each["lines"]] for each in lines] == [[993], [4, 3]]
