# SPDX-License-Identifier: GPL-2.0
"""Runs Documentation/fleet.md's ClickHouse commands against a throwaway server on loopback."""

import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from stacks import HOSTILE, Stacks

PAGE = Path(__file__).resolve().parents[2] / "Documentation/fleet.md"
SERVER = """<yandex>
<listen_host>127.0.0.1</listen_host><tcp_port>{port}</tcp_port>
<path>./store/</path><mark_cache_size>100000000</mark_cache_size>
<logger><log>server.log</log></logger>
<profiles><default/></profiles><quotas><default/></quotas>
<users><default>
<password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
</default></users>
</yandex>"""
# The client reads this from its working folder, so the page's commands need no address.
CLIENT = "<config><host>127.0.0.1</host><port>{port}</port></config>"


def query(sql):
    argv = ["clickhouse-client", "--query", sql]
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.fixture
def server():
    program = shutil.which("clickhouse-server", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("ClickHouse is not installed: `make test-fleet` installs it")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("server.xml").write_text(SERVER.format(port=port))
    Path("clickhouse-client.xml").write_text(CLIENT.format(port=port))
    with subprocess.Popen([program, "--config-file=server.xml"]) as process:
        deadline = time.monotonic() + 60
        while query("SELECT 1").returncode and time.monotonic() < deadline:
            time.sleep(0.2)
        yield
        process.kill()


def test_clickhouse_adds_up_two_hosts(report, server):
    section = PAGE.read_text().split("### ClickHouse")[1]
    create, insert, select = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[:3]
    assert query(create).stderr == ""
    for pid, host in enumerate(("web1", "web2"), 1):
        data = Stacks(pid=pid, host=host).run("main draw", 100 * pid).run(f"main {host}", 50 + pid)
        for name in HOSTILE:
            data.run([name])
        data.write(host)
        command = insert.replace("profring-report", f"piece={host}; '{report.path}' --symfs .")
        subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True)
    rows = query(select).stdout.splitlines()
    assert rows[:3] == ["draw\t300\t2", "web2\t52\t1", "web1\t51\t1"]
    assert [row[-4:] for row in rows[3:]] == ["\t2\t2"] * len(HOSTILE)
