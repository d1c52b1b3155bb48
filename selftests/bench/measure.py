# SPDX-License-Identifier: GPL-2.0
"""What the benchmarks share: their recordings, and a command's wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# How many times a peer that takes minutes is run.
ROUNDS = int(os.environ.get("ROUNDS", 1))


def recordings(length: str = "short") -> Path:
    """The folder of the short recordings, or of the long ones."""
    maker = Path(__file__).resolve().parent / "recordings"
    return Path(subprocess.check_output([maker, length], text=True).strip())


def measure(argv: list[str], runs: int, output: str = os.devnull) -> tuple[float, float]:
    """Best wall seconds, and peak resident MiB by GNU time, which leaves Python's own out."""
    best, peak = float("inf"), 0.0
    for _ in range(runs):
        with tempfile.NamedTemporaryFile("r") as rss, open(output, "wb") as out:
            timed = ["time", "-f", "%M", "-o", rss.name, *argv]
            start = time.perf_counter()
            done = subprocess.run(timed, stdout=out, stderr=subprocess.PIPE)
            best = min(best, time.perf_counter() - start)
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip()[-120:]
                sys.exit(f"{argv[0]} exited {done.returncode}: {said}")
            peak = max(peak, int(rss.read()) / 1024)
    return best, peak
