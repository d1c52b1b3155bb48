# SPDX-License-Identifier: GPL-2.0
"""What the benchmarks share: their recordings, and a command's wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

MODES = {"flat": "--no-children", "stacks": "--children", "churn": "--children"}
MODES["dwarf"] = "--children"


class Comparison(NamedTuple):
    ours_s: float
    ours_mib: float
    perf_s: float
    perf_mib: float


def recordings() -> Path:
    """The folder of flat.data, stacks.data, dwarf.data and churn.data."""
    maker = Path(__file__).resolve().parent / "recordings"
    return Path(subprocess.check_output([maker], text=True).strip())


def measure(argv: list[str], runs: int) -> tuple[float, float]:
    """Best wall seconds, and peak resident MiB by GNU time, which leaves Python's own out."""
    best, peak = float("inf"), 0.0
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as rss:
            timed = ["time", "-f", "%M", "-o", rss.name, *argv]
            start = time.perf_counter()
            done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            best = min(best, time.perf_counter() - start)
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip()[-120:]
                sys.exit(f"{argv[0]} exited {done.returncode}: {said}")
            peak = max(peak, int(rss.read()) / 1024)
    return best, peak


def compare(tool: str, recording: Path) -> Comparison:
    """perf gets its fastest flags for the same table: no call trees, inlining or debuginfod."""
    os.environ["DEBUGINFOD_URLS"] = ""
    table = ["-i", str(recording), "--stdio", "-s", "comm,dso,sym", MODES[recording.stem]]
    table += ["-g", "none", "--no-inline"]
    return Comparison(*measure([tool, *table], 5), *measure(["perf", "report", *table], 3))
