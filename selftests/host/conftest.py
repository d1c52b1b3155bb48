# SPDX-License-Identifier: GPL-2.0
"""Fixtures for the tools' tests, and their results as TAP."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
SHARED = ROOT.parent / "shared"
# A sanitizer's verdict must not look like one of the tools' own statuses.
SANITIZER_STATUS = 86


class Tool:
    """Runs one of the tools. Output is text, with bytes that are not UTF-8 kept as surrogates."""

    def __init__(self, name, build=BUILD):
        self.path = build / "bin" / f"profring-{name}"

    def __call__(self, *args, status=0, **options):
        options = {"timeout": 120, "errors": "surrogateescape", "capture_output": True, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run([self.path, *map(str, args)], **options)
        assert done.returncode == status, done.stderr
        return done

    def json(self, *args, **options):
        return json.loads(self("--format", "json", *args, **options).stdout)

    def json_lines(self, *args, **options):
        out = self("--format", "json", *args, **options).stdout
        return [json.loads(line) for line in out.split("\n") if line]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Every test runs in a folder of its own, which is also its home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("DEBUGINFOD_URLS", "PERF_BUILDID_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for sanitizer in ("ASAN", "UBSAN", "TSAN"):
        monkeypatch.setenv(f"{sanitizer}_OPTIONS", f"exitcode={SANITIZER_STATUS}")


@pytest.fixture(autouse=True, scope="session")
def signals():
    """The tools get what a terminal would give them, also when we run under nohup or with "&"."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def read():
    return Tool("read")


@pytest.fixture(scope="session")
def record():
    return Tool("record")


@pytest.fixture(scope="session")
def report():
    return Tool("report")


@pytest.fixture(scope="session")
def compile_program(tmp_path_factory):
    """compile_program("spin.c", "-static") builds programs/spin.c once, and gives its path."""
    built = {}

    def build(source, *flags):
        if (source, flags) not in built:
            out = tmp_path_factory.mktemp("program") / Path(source).stem
            compiler = "c++" if source.endswith(".cpp") else "cc"
            usual = ["-O1", "-g", "-D_GNU_SOURCE", "-fno-omit-frame-pointer", "-pthread"]
            subprocess.run(
                [compiler, *usual, HERE / "programs" / source, "-o", out, *flags], check=True
            )
            built[source, flags] = out
        return built[source, flags]

    return build


@pytest.fixture(scope="session")
def corpus():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("the corpus of real recordings, ../shared/corpus, is not here")
    return SHARED / "corpus"


def pytest_configure(config):
    config.addinivalue_line("markers", "parallel: also run under ThreadSanitizer")


def pytest_terminal_summary(terminalreporter):
    if "TAP" not in os.environ:
        return
    lines = []
    for outcome in ("passed", "skipped", "failed", "error"):
        for result in terminalreporter.stats.get(outcome, []):
            verdict = "ok" if outcome in ("passed", "skipped") else "not ok"
            skip = f" # SKIP {result.longrepr[2]}" if outcome == "skipped" else ""
            name = result.nodeid.replace("#", "%23")  # in TAP, that begins a directive
            lines.append(f"{verdict} {len(lines) + 1} {name}{skip}\n")
    Path(os.environ["TAP"]).write_text(f"TAP version 13\n1..{len(lines)}\n" + "".join(lines))
