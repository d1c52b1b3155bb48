# SPDX-License-Identifier: GPL-2.0
"""make install and uninstall, the package set-up, and bash completion."""

import os
import subprocess

import pytest

from conftest import BUILD, ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(*arguments):
    run("make", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments)


def files_below(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_uninstall_removes_what_install_put_and_nothing_else(tmp_path):
    stage = tmp_path / "a stage"
    prefix = stage / "opt/p"
    where = [f"DESTDIR={stage}", "PREFIX=/opt/p"]
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/other").touch()

    make("install", "install-dkms", *where)
    for tool in ("profring-read", "profring-record", "profring-report"):
        assert tool in run(prefix / "bin" / tool, "--version")
        assert (prefix / f"share/man/man1/{tool}.1").exists()
        assert (prefix / f"share/bash-completion/completions/{tool}").exists()
    assert (prefix / "lib/libprofring.so").exists()
    assert "/opt/p" in (prefix / "lib/pkgconfig/libprofring.pc").read_text()
    assert str(stage) not in (prefix / "lib/pkgconfig/libprofring.pc").read_text()
    assert list(stage.glob("usr/src/profring-*/module/include/linux/profring.h"))

    make("uninstall", "uninstall-dkms", *where)
    assert files_below(stage) == {"opt/p/bin/other"}
    assert not list(stage.rglob("*profring*"))


def test_the_packages_depend_on_every_library_that_the_tools_need():
    needed = (ROOT / "scripts/packages/tools.txt").read_text().split()
    declared = (ROOT / "debian/control").read_text().split("Standards-Version")[0].split()
    libraries = {f"{name}," for name in needed if name.endswith("-dev")} - {"libc6-dev,"}
    assert libraries and libraries <= set(declared)


def test_another_distribution_is_told_what_to_install(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("no mount namespace in which to replace /etc/os-release")
    (tmp_path / "os-release").write_text("ID=fedora\n")
    script = 'mount --bind os-release /etc/os-release && "$0" tools'
    said = run("unshare", "-rm", "sh", "-c", script, ROOT / "scripts/deps")
    assert "nothing is installed" in said
    assert "libdw-dev" in said.split()


@pytest.mark.parametrize(
    "line, offered",
    [
        ("profring-report --no-ch", ["--no-children"]),
        ("profring-report --format f", ["folded"]),
        ("profring-report -s comm,srcl", ["comm,srcline"]),
        ("profring-record --back", ["--backend"]),
        ("profring-record --backend m", ["module"]),
        ("profring-record -e task-clock,cpu-cl", ["task-clock,cpu-clock"]),
        ("profring-read --format j", ["json"]),
    ],
)
def test_bash_completes(line, offered):
    script = """
        . /usr/share/bash-completion/bash_completion
        . "$0"
        COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=($1)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _profring "${COMP_WORDS[0]}"
        echo "${COMPREPLY[@]}"
    """
    env = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
    completion = ROOT / "packaging/profring.bash"
    assert run("bash", "-c", script, completion, line, env=env).split() == offered
