# SPDX-License-Identifier: GPL-2.0
"""A program on a terminal of 80 by 24, in a tmux server of its own."""

import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Optional

PATIENCE = 60
# The outer shell outlives the program and Ctrl-C, so that the terminal can be looked at afterwards.
SCRIPT = """
trap : INT; ulimit -c 0; echo before; read -r go
{before} sh -c 'echo $$ >"$0"; exec "$@"' {folder}/pid {command}
echo $? >{folder}/draft; mv {folder}/draft {folder}/status; read -r go
"""


class Terminal:
    def __enter__(self) -> "Terminal":
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        return self

    def __exit__(self, *_: Any) -> None:
        if (self.folder / "socket").exists():
            self.tmux("kill-server")
        self.scratch.cleanup()

    def tmux(self, *args: Any) -> str:
        argv = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder}/socket", *map(str, args)]
        return subprocess.check_output(argv, encoding="utf-8", timeout=PATIENCE)

    def start(self, argv: list, before: str = "") -> None:
        """`before` is shell text that goes in front of the command."""
        command = shlex.join(map(str, argv))
        script = SCRIPT.format(before=before, folder=self.folder, command=command)
        shell = ["env", "-u", "NO_COLOR", "TERM=screen", "sh", "-c", script]
        self.tmux("set", "-g", "status", "off", ";", "new", "-d", "-x", 80, "-y", 24, *shell)
        self.expect("before")
        self.first_modes = self.modes()
        self.press("Enter")

    def until(self, look: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (found := look()):
            assert time.monotonic() < deadline, "\n".join(self.screen())
            time.sleep(0.01)
        return found

    def screen(self) -> list[str]:
        return self.tmux("capture-pane", "-p").splitlines()

    def styled(self) -> str:
        return self.tmux("capture-pane", "-p", "-e")

    def cursor_line(self) -> str:
        return self.screen()[int(self.tmux("display", "-p", "#{cursor_y}"))]

    def expect(self, until: str = "", gone: str = "(?!)") -> list[str]:
        """The screen, once it matches `until` but not `gone`, and has stopped changing."""

        def look() -> Optional[list[str]]:
            screen = self.screen()
            text = "\n".join(screen)
            right = re.search(until, text, re.M) and not re.search(f"Counting|{gone}", text, re.M)
            return screen if right and self.screen() == screen else None

        return self.until(look)

    def press(self, *keys: str, **awaited: str) -> list[str]:
        for key in keys:
            self.tmux("send-keys", "--", key)
        return self.expect(**awaited) if awaited else []

    def resize(self, width: int, height: int) -> None:
        self.tmux("resize-window", "-x", width, "-y", height)

    def modes(self) -> list[str]:
        flags = "#{pane_tty} #{alternate_on} #{cursor_flag} #{keypad_flag} #{keypad_cursor_flag}"
        tty, *modes = self.tmux("display", "-p", flags).split()
        return [*modes, subprocess.check_output(["stty", "-g", "-F", tty], text=True)]

    def pid(self) -> int:
        return int((self.folder / "pid").read_text())

    def status(self) -> Optional[int]:
        path = self.folder / "status"
        return int(path.read_text()) if path.exists() else None

    def wait(self) -> Optional[int]:
        """The program's exit status, once the terminal has shown all that it wrote."""
        self.until(lambda: self.status() is not None)
        self.press("after", until="after")
        return self.status()
