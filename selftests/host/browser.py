# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium and Firefox, kept off the network, behind the few WebDriver calls we need.

Debian has no geckodriver, so Firefox is driven through its own protocol, Marionette.
"""

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

WIDTH, HEIGHT = 1400, 1000
PATIENCE = 120
CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage"
)
FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.region.network.url": "",
    "browser.newtabpage.enabled": False,
    "browser.startup.page": 0,
    "media.gmp-manager.updateEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Browser:
    def command(self, name: str, **parameters: Any) -> Any:
        """`name` is Marionette's for a WebDriver command."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def visit(self, url: str) -> None:
        self.command("Navigate", url=url)

    def run(self, script: str, *args: Any) -> Any:
        """The script may return a promise."""
        return self.command("ExecuteScript", script=script, args=args)

    def act(self, kind: str, actions: list[dict]) -> None:
        self.command("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def resize(self, width: int = WIDTH, height: int = HEIGHT) -> None:
        self.command("SetWindowRect", width=width, height=height)

    def screenshot(self, path: str) -> None:
        Path(path).write_bytes(base64.b64decode(self.command("TakeScreenshot", full=False)))


class Chromium(Browser):
    PROGRAMS = ("chromium", "chromedriver")
    COMMANDS = {
        "Navigate": "get",
        "Refresh": "refresh",
        "ExecuteScript": "w3cExecuteScript",
        "PerformActions": "actions",
        "SetWindowRect": "setWindowRect",
        "TakeScreenshot": "screenshot",
    }

    def __init__(self) -> None:
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service

        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or "chromium"
        for flag in CHROMIUM_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        service = Service(shutil.which("chromedriver") or "chromedriver")
        self.driver = webdriver.Chrome(service=service, options=options)
        self.resize()

    def command(self, name: str, **parameters: Any) -> Any:
        return self.driver.execute(self.COMMANDS[name], parameters)["value"]

    def close(self) -> None:
        self.driver.quit()


class Firefox(Browser):
    PROGRAMS = ("firefox-esr",)

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        profile = Path(self.folder.name)
        lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in FIREFOX_PREFERENCES.items())
        (profile / "user.js").write_text("".join(lines))
        self.process = subprocess.Popen(
            [*self.PROGRAMS, "--headless", "--marionette", "--no-remote", "--profile", profile],
            env={**os.environ, "HOME": str(profile), "XDG_CACHE_HOME": str(profile)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            self.connect(profile / "MarionetteActivePort")
        except BaseException:
            self.close()
            raise

    def connect(self, port: Path) -> None:
        deadline = time.monotonic() + PATIENCE
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, "Firefox has exited"
            assert time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE) as link:
            self.stream = link.makefile("rwb")
        self.serial = 0
        self.receive()
        self.command("NewSession")
        self.resize()

    def receive(self) -> Any:
        size = b""
        while (digit := self.stream.read(1)).isdigit():
            size += digit
        return json.loads(self.stream.read(int(size)))

    def command(self, name: str, **parameters: Any) -> Any:
        self.serial += 1
        body = json.dumps([0, self.serial, f"WebDriver:{name}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(body), body))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        self.folder.cleanup()


BROWSERS = {"chromium": Chromium, "firefox": Firefox}
